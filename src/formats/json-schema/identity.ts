import { digest } from "../../model/hash.js";
import { InputError } from "../../model/input-error.js";
import { canonicalJson, isJsonObject, type JsonObject } from "../../model/json.js";
import { formatLimits } from "./format-limits.js";
import { type Constraint, eachChild, syntaxOf } from "./keywords.js";
import type { SchemaNode } from "./node.js";

/** Each round of telling recursive schemas apart visits them all. */
const MAX_ROUNDS = 100;

type IdOf = (child: SchemaNode) => string;

/** What of a node counts, and how a description of it is shortened. */
export interface Viewpoint {
  /** Text for a field that is no constraint, or nothing if it does not count. */
  other(field: string, value: unknown, idOf: IdOf): string | undefined;
  shorten(description: string): string;
}

function describeField(field: Constraint, value: unknown, idOf: IdOf): string {
  switch (syntaxOf.get(field)) {
    case "schema":
      return idOf(value as SchemaNode);
    case "schemas": {
      const ids = (value as SchemaNode[]).map(idOf);
      return (field === "prefixItems" ? ids : ids.sort()).join();
    }
    case "schemaMap":
      return Array.from(value as Map<string, SchemaNode>, ([key, child]) => `${key.length}:${key}=${idOf(child)}`)
        .sort()
        .join();
    case "nameMap":
      return Array.from(value as Map<string, string[]>, ([key, names]) => JSON.stringify([key, names.toSorted()]))
        .sort()
        .join();
    case "names":
      return JSON.stringify((value as string[]).toSorted());
    case "any":
      return (value as unknown[]).map(canonicalJson).sort().join();
    default:
      return canonicalJson(value);
  }
}

/** A reference with nothing but remarks beside it is its target, with those remarks. */
function unwrapped(node: SchemaNode): SchemaNode {
  const [target] = node.allOf ?? [];
  if (
    !target ||
    node.allOf?.length !== 1 ||
    Object.keys(node).some((field) => field !== "allOf" && syntaxOf.has(field))
  )
    return node;
  const { allOf: _, ...remarks } = node;
  const inner = unwrapped(target);
  const merges = isJsonObject(inner.annotations) && isJsonObject(node.annotations);
  return {
    ...inner,
    ...remarks,
    ...(merges ? { annotations: { ...inner.annotations, ...node.annotations } } : undefined),
  };
}

/** Gives two nodes the same id only if they say the same, whatever their names, order and sharing. */
export class Identities {
  readonly #ids = new Map<SchemaNode, string>();

  constructor(readonly viewpoint: Viewpoint) {}

  of(node: SchemaNode): string {
    const known = this.#ids.get(node);
    if (known !== undefined) return known;
    this.add([node]);
    return this.#ids.get(node) as string;
  }

  /** Recursive schemas are recognised as the same only among graphs that are added together. */
  add(roots: readonly SchemaNode[]): void {
    const ids = this.#ids;
    const cyclic = new Map<SchemaNode, SchemaNode>();
    const opened = new Map<SchemaNode, SchemaNode>();
    const stack = [...roots];
    let complete = true;
    const idOf: IdOf = (child) => {
      const id = ids.get(child);
      if (id === undefined) complete = false;
      return id ?? "";
    };
    const push = (child: SchemaNode): unknown => ids.has(child) || opened.has(child) || stack.push(child);
    for (let node = stack.at(-1); node; node = stack.at(-1)) {
      const view = opened.get(node);
      if (!view && !ids.has(node)) {
        opened.set(node, unwrapped(node));
        eachChild(opened.get(node) as SchemaNode, push);
        continue;
      }
      stack.pop();
      if (!view || ids.has(node) || cyclic.has(node)) continue;
      complete = true;
      const description = this.#describe(view, idOf);
      if (complete) ids.set(node, this.viewpoint.shorten(description));
      else cyclic.set(node, view);
    }
    if (cyclic.size > 0) this.#refine(cyclic);
  }

  /** Starts with all nodes alike, and tells them apart by their children until nothing more splits. */
  #refine(views: ReadonlyMap<SchemaNode, SchemaNode>): void {
    let colours = new Map<SchemaNode, string>();
    let distinct = new Set<string>();
    for (let count = -1, round = 0; distinct.size > count; round++) {
      if (round > MAX_ROUNDS) {
        const reason = `recursive schemas are alike for over ${MAX_ROUNDS} levels, which is the limit, and then differ.`;
        throw new InputError(reason, views.keys().next().value?.locate?.());
      }
      count = distinct.size;
      const before = colours;
      const idOf: IdOf = (child) => this.#ids.get(child) ?? before.get(child) ?? "";
      colours = new Map([...views].map(([node, view]) => [node, digest(this.#describe(view, idOf))]));
      distinct = new Set(colours.values());
    }
    // A colour only reaches as deep as there were rounds; all colours together describe the graph.
    const graph = digest([...distinct].sort().join());
    for (const [node, colour] of colours) this.#ids.set(node, this.viewpoint.shorten(graph + colour));
  }

  #describe(node: SchemaNode, idOf: IdOf): string {
    const parts: string[] = [];
    for (const field in node) {
      const value = node[field as Constraint];
      if (value === undefined) continue;
      const text = syntaxOf.has(field)
        ? describeField(field as Constraint, value, idOf)
        : this.viewpoint.other(field, value, idOf);
      if (text !== undefined) parts.push(`${field}(${text})`);
    }
    return parts.sort().join("");
  }
}

export function fingerprintOf(root: SchemaNode): string {
  const counts = (field: string, value: unknown): boolean =>
    field === "annotations" || field === "default" || (field === "deprecated" && value === true);
  return new Identities({
    other(field, value): string | undefined {
      if (field === "extras") return formatLimits(value as JsonObject).join() || undefined;
      return counts(field, value) ? canonicalJson(value) : undefined;
    },
    shorten: digest,
  }).of(root);
}
