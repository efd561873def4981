import { posix } from "node:path";
import { addTo } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import { isJsonObject, type JsonObject } from "../../model/json.js";
import { grouped } from "../../model/words.js";
import { branchesOf, coreKeywords, type Draft, introducedIn, isSchema } from "./keywords.js";
import type { SchemaNode } from "./node.js";
import { KeywordReader, type NodeUnderConstruction, type Skipped } from "./read-keywords.js";
import { errorAt, inside, type Place, pathOf, type Resource, type Resources } from "./resources.js";

export interface Graph {
  readonly root: SchemaNode;
  /** The files that were read, the root's first. */
  readonly files: ReadonlySet<string>;
  readonly skipped: ReadonlyMap<SchemaNode, readonly Skipped[]>;
}

/** How deep schemas may apply to one value through `allOf`, `$ref` and the like. It keeps recursion off the stack's end. */
const MAX_COMBINATION_DEPTH = 100;
/** A released version has no such limit, so that it always opens. */
const MAX_SCHEMAS = 100_000;

/** The dynamic anchors in force. Where they differ, one schema object becomes several nodes. */
class Scope {
  readonly nodes = new Map<JsonObject, NodeUnderConstruction>();
  readonly #entered = new Map<Resource, Scope>();

  constructor(readonly anchors: ReadonlyMap<string, Place> = new Map()) {}

  enter(resource: Resource): Scope {
    let scope = this.#entered.get(resource);
    if (!scope) {
      const anchors = new Map([...resource.index.dynamicAnchors, ...this.anchors]);
      scope = anchors.size === this.anchors.size ? this : new Scope(anchors);
      this.#entered.set(resource, scope);
    }
    return scope;
  }
}

function isBareReference(schema: JsonObject): boolean {
  return typeof schema.$ref === "string" && Object.keys(schema).every((key) => key === "$ref" || coreKeywords.has(key));
}

export function stem(file: string): string {
  return posix.basename(file).replace(/(?<=.)\..*/, "");
}

class Compiler {
  readonly files = new Set<string>();
  readonly skipped = new Map<SchemaNode, Skipped[]>();
  readonly #pending: [NodeUnderConstruction, Place, Scope][] = [];

  constructor(
    readonly resources: Resources,
    /** Also that of any file that names none. */
    readonly draft: Draft,
  ) {}

  compile(top: Place): SchemaNode {
    const root = this.#node(top, new Scope());
    for (const [node, place, scope] of this.#pending) this.#fill(node, place, scope);
    const depths = new Map<SchemaNode, number>();
    for (const [node] of this.#pending) combinationDepth(node, depths, 0);
    return root;
  }

  #node(start: Place, outer: Scope, referred = false): SchemaNode {
    let [place, scope] = [start, outer];
    for (let hops = 0; ; hops++) {
      const { value, resource } = place;
      if (resource.source.locate) this.files.add(resource.source.file);
      if (!isSchema(value)) throw errorAt(place, "a reference points at this value, which is not a schema.");
      if (typeof value === "boolean") return value ? {} : { types: [] };
      if ((resource.draft ?? this.draft) >= 2019) scope = scope.enter(resource);
      if (isBareReference(value)) {
        if (hops > MAX_COMBINATION_DEPTH)
          throw errorAt(place, "this reference leads back to itself, or never to a schema.");
        place = this.resources.resolve(inside(place, "$ref"));
        continue;
      }
      let node = scope.nodes.get(value);
      if (!node) {
        const { locate } = resource.source;
        node = locate ? { locate: (...keys) => locate([...pathOf(place), ...keys]) } : {};
        scope.nodes.set(value, node);
        if (this.#pending.push([node, place, scope]) > MAX_SCHEMAS && locate) {
          const reason = `with all that it refers to, this has over ${grouped(MAX_SCHEMAS)} subschemas, which is the limit.`;
          throw new InputError(reason, { file: [...this.files][0] });
        }
      }
      if (referred || hops > 0) node.name ??= String(place.key ?? stem(resource.source.file));
      return node;
    }
  }

  #fill(node: NodeUnderConstruction, place: Place, scope: Scope): void {
    const schema = place.value as JsonObject;
    const draft = place.resource.draft ?? this.draft;
    new KeywordReader(schema, node, {
      draft,
      child: (...keys) => this.#node(keys.reduce(inside, place), scope),
      skip: (skipped) => addTo(this.skipped, node, skipped),
    }).read();
    for (const keyword of draft >= 2019 ? ["$dynamicRef", "$recursiveRef", "$ref"] : ["$ref"]) {
      const reference = schema[keyword];
      if (typeof reference !== "string") continue;
      let target = this.resources.resolve(inside(place, keyword));
      if (keyword !== "$ref") {
        const [, anchor = ""] = reference.split("#");
        if (target.resource.index.dynamicAnchors.has(anchor)) target = scope.anchors.get(anchor) ?? target;
      }
      node.allOf = [this.#node(target, scope, true), ...(node.allOf ?? [])];
    }
  }
}

/** Refuses a schema that applies itself to the same value, on which a validator would never end. */
function combinationDepth(node: SchemaNode, depths: Map<SchemaNode, number>, above: number): number {
  if (!(node.allOf || node.anyOf || node.oneOf || node.not || node.condition || node.dependentSchemas)) return 0;
  let depth = depths.get(node);
  if (depth === Number.POSITIVE_INFINITY) {
    const fix = "Recursion must pass through a property or an item.";
    throw new InputError("this schema applies itself to the same value, without end.", { ...node.locate?.(), fix });
  }
  if (above + (depth ?? 0) > MAX_COMBINATION_DEPTH) {
    const reason = `schemas are combined deeper than the limit of ${MAX_COMBINATION_DEPTH} levels.`;
    throw new InputError(reason, node.locate?.());
  }
  if (depth === undefined) {
    depths.set(node, Number.POSITIVE_INFINITY);
    const parts = [node.allOf ?? [], branchesOf(node), node.not ?? [], node.condition ?? []].flat();
    depth = 1 + parts.reduce((most, part) => Math.max(most, combinationDepth(part, depths, above + 1)), 0);
    depths.set(node, depth);
  }
  return depth;
}

export function compile(resources: Resources, { top, draft, source }: Resource): Graph {
  if (!isJsonObject(top.value) && typeof top.value !== "boolean")
    throw errorAt(top, "a JSON Schema is an object, true or false.");
  const compileAs = (assumed: Draft): Graph => {
    const compiler = new Compiler(resources, assumed);
    compiler.files.add(source.file);
    return { root: compiler.compile(top), files: compiler.files, skipped: compiler.skipped };
  };
  const graph = compileAs(draft ?? 7);
  // Pydantic, for one, writes `prefixItems` and no `$schema`.
  const usesLaterDraft = [...graph.skipped.values()].flat().some(({ keyword }) => introducedIn.has(keyword));
  return draft === undefined && usesLaterDraft ? compileAs(2020) : graph;
}
