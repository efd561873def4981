import { isJsonObject, type Json } from "../../../model/json.js";
import { branchesOf, type Constraint, mapChildren, syntaxOf } from "../keywords.js";
import type { SchemaNode } from "../node.js";
import { namesFor, schemasOfProperty } from "./accepts.js";
import { isLocal } from "./facets.js";
import { candidatesFor, NARROW_UNION } from "./unions.js";

/** Where a schema that accepts more makes the whole accept more. */
const MONOTONE: ReadonlySet<Constraint> = new Set([
  "allOf",
  "anyOf",
  "consequent",
  "alternative",
  "dependentSchemas",
  "prefixItems",
  "items",
  "properties",
] as const);

/** A copy without remarks whose `properties` are only the kept ones. The others pass unchecked. */
function keeping(
  node: SchemaNode,
  keeps: (name: string) => boolean,
  map: Parameters<typeof mapChildren>[1],
): SchemaNode {
  // ajv refuses an empty list, which says what `false` says.
  if (node.enum?.length === 0 || node.anyOf?.length === 0 || node.oneOf?.length === 0) return { types: [] };
  const constraints: Record<string, unknown> = {};
  for (const field in node)
    if (syntaxOf.has(field) && field !== "properties") constraints[field] = node[field as Constraint];
  const copy = mapChildren(constraints, map);
  if (!node.properties) return copy;
  const properties = new Map<string, SchemaNode>();
  for (const [name, schema] of node.properties) if (keeps(name)) properties.set(name, map(schema, "properties"));
  return { ...copy, properties };
}

/** A union without the branches that none of these values can match: ajv compiles one in quadratic time. */
function narrowed(branches: readonly SchemaNode[], values: ReadonlySet<Json>): readonly SchemaNode[] {
  if (branches.length <= NARROW_UNION) return branches;
  const kept = new Set([...values].flatMap((value) => candidatesFor(branches, value)));
  // If all fail, one stands in for them, so that the error is still the union's.
  return kept.size === 0 ? branches.slice(0, 1) : branches.filter((branch) => kept.has(branch));
}

/** A schema that gives these payloads the verdicts that `root` gives them, less every part that they never reach. */
export function reachedBy(root: SchemaNode, payloads: readonly Json[]): SchemaNode {
  const reached = new Map<SchemaNode, { values: Set<Json>; names: Set<string>; copy: SchemaNode }>();
  const pending: [SchemaNode, Json, Set<string>][] = [];
  const reach = (node: SchemaNode | undefined, value: Json): void => {
    if (!node) return;
    const seen = reached.get(node) ?? { values: new Set<Json>(), names: new Set<string>(), copy: {} };
    if (seen.values.has(value)) return;
    seen.values.add(value);
    reached.set(node, seen);
    pending.push([node, value, seen.names]);
  };
  for (const payload of payloads) reach(root, payload);
  for (const [node, value, names] of pending) {
    if (!isLocal(node))
      for (const inner of [...(node.allOf ?? []), ...branchesOf(node), node.not, node.condition]) reach(inner, value);
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) {
        reach(node.prefixItems?.[index] ?? node.items, item);
        reach(node.contains, item);
        reach(node.unevaluatedItems, item);
      }
    } else if (isJsonObject(value)) {
      for (const name of namesFor(node, value)) {
        const item = value[name] ?? null;
        names.add(name);
        reach(node.propertyNames, name);
        reach(node.unevaluatedProperties, item);
        for (const inner of schemasOfProperty(node, name)) reach(inner, item);
      }
    }
  }
  for (const [node, { names, values, copy }] of reached) {
    const [anyOf, oneOf] = [node.anyOf, node.oneOf].map((branches) => branches && narrowed(branches, values));
    Object.assign(
      copy,
      keeping(
        anyOf || oneOf ? { ...node, anyOf, oneOf } : node,
        (name) => names.has(name),
        (child) => reached.get(child)?.copy ?? {},
      ),
    );
  }
  return reached.get(root)?.copy ?? root;
}

/** A schema that leaves other properties than these unchecked, so `root` rejects all that it rejects. */
export function checkingOnly(root: SchemaNode, names: ReadonlySet<string>): SchemaNode {
  const copies = new Map<SchemaNode, SchemaNode>([[root, {}]]);
  const weakened = (child: SchemaNode, field: Constraint): SchemaNode => {
    if (!MONOTONE.has(field)) return child;
    if (!copies.has(child)) copies.set(child, {});
    return copies.get(child) as SchemaNode;
  };
  for (const [node, copy] of copies) {
    if (node.unevaluatedItems ?? node.unevaluatedProperties) Object.assign(copy, node);
    else {
      const weak = keeping(node, (name) => names.has(name), weakened);
      const listed = node.additionalProperties && [...(node.properties?.keys() ?? [])];
      const properties = listed
        ? new Map(listed.map((name) => [name, weak.properties?.get(name) ?? {}]))
        : weak.properties;
      Object.assign(copy, weak, { properties });
    }
  }
  return copies.get(root) as SchemaNode;
}
