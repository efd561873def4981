import type { Json, JsonObject } from "../../model/json.js";
import { type Constraint, constraints, DRAFT_07, DRAFT_2020, eachChild, reachable, spelling } from "./keywords.js";
import { isNever, type SchemaNode } from "./node.js";

type Keywords = Record<string, Json | undefined>;

const FIELDS = Object.keys(constraints) as Constraint[];

function needsLateDraft(node: SchemaNode): boolean {
  const { minContains, maxContains, unevaluatedItems, unevaluatedProperties, dependentRequired, dependentSchemas } =
    node;
  return (
    (minContains ??
      maxContains ??
      unevaluatedItems ??
      unevaluatedProperties ??
      (dependentRequired && dependentSchemas)) !== undefined
  );
}

/** A name for each node that a reference pointed at, or that is used twice. */
function definitionNames(root: SchemaNode, nodes: ReadonlySet<SchemaNode>): Map<SchemaNode, string> {
  const names = new Map<SchemaNode, string>();
  const taken = new Set<string>();
  const seen = new Set<SchemaNode>();
  const visit = (node: SchemaNode): void => {
    if (node !== root && !isNever(node) && !names.has(node) && (node.name !== undefined || seen.has(node))) {
      const wanted = node.name?.replace(/[^\w.-]|^(?=__proto__$)/g, "_") || "schema";
      let name = wanted;
      for (let count = 2; taken.has(name); count++) name = `${wanted}-${count}`;
      taken.add(name);
      names.set(node, name);
    }
    seen.add(node);
  };
  for (const node of nodes) eachChild(node, visit);
  return names;
}

class Printer {
  readonly late: boolean;
  readonly names: Map<SchemaNode, string>;
  readonly definitions: "$defs" | "definitions";

  constructor(readonly root: SchemaNode) {
    const nodes = reachable(root);
    this.late = [...nodes].some(needsLateDraft);
    this.names = definitionNames(root, nodes);
    this.definitions = this.late ? "$defs" : "definitions";
  }

  use(node: SchemaNode): Json {
    const name = this.names.get(node);
    if (isNever(node)) return false;
    if (node === this.root) return { $ref: "#" };
    if (name !== undefined) return { $ref: `#/${this.definitions}/${name}` };
    const keywords = this.keywords(node);
    return Object.keys(keywords).length === 0 ? true : keywords;
  }

  keywords(node: SchemaNode): Keywords {
    const keywords: Keywords = {};
    if (node.title !== undefined) keywords.title = node.title;
    if (node.description !== undefined) keywords.description = node.description;
    for (const field of FIELDS) {
      if (node[field] !== undefined) keywords[this.#spell(node, field)] = this.#value(node, field);
    }
    if (node.default !== undefined) keywords.default = node.default;
    if (node.deprecated) keywords.deprecated = true;
    if (node.annotations !== undefined) keywords["x-outbox"] = node.annotations;
    return node.extras ? { ...keywords, ...node.extras } : keywords;
  }

  #spell(node: SchemaNode, field: Constraint): string {
    if (field === "enum" && node.enum?.length === 1) return "const";
    if (!this.late) {
      if (field === "prefixItems") return "items";
      if (field === "items" && node.prefixItems) return "additionalItems";
      if (field === "dependentRequired" || field === "dependentSchemas") return "dependencies";
    }
    return spelling[field] ?? field;
  }

  #value(node: SchemaNode, field: Constraint): Json | undefined {
    const value = node[field];
    if ((field === "types" || field === "enum") && node[field]?.length === 1) return node[field][0];
    switch (constraints[field]) {
      case "schema":
        return this.use(value as SchemaNode);
      case "schemas":
        return (value as SchemaNode[]).map((child) => this.use(child));
      case "schemaMap":
        return Object.fromEntries(
          [...(value as Map<string, SchemaNode>)].map(([key, child]) => [key, this.use(child)]),
        );
      case "nameMap":
        return Object.fromEntries(value as Map<string, string[]>);
      default:
        return value as Json;
    }
  }
}

/** A graph as one schema: in draft-07, which every registry reads, unless it needs a keyword of 2020-12. */
export function documentOf(root: SchemaNode): JsonObject | false {
  if (isNever(root)) return false;
  const printer = new Printer(root);
  const definitions = [...printer.names].map(([node, name]) => [name, printer.keywords(node)]);
  return {
    $schema: printer.late ? DRAFT_2020 : DRAFT_07,
    ...printer.keywords(root),
    ...(definitions.length > 0 ? { [printer.definitions]: Object.fromEntries(definitions) } : undefined),
  };
}
