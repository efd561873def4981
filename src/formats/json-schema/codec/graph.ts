// What can be told from schemas alone about the values that they accept.
import { canonicalJson, type Json } from "../../../model/json.js";
import { conjuncts, isNever, type SchemaNode } from "../node.js";

/** Objects without a tag are told apart pair by pair. A wider union of them takes the general path. */
export const MAX_UNTAGGED_BRANCHES = 200;

export const kinds = ["object", "array", "string", "number", "boolean", "null"] as const;
export type Kind = (typeof kinds)[number];

export function kindOf(value: Json): Kind {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value === "bigint" ? "number" : (typeof value as Kind);
}

function present(nodes: readonly (SchemaNode | undefined)[]): SchemaNode[] {
  return nodes.filter((node) => node !== undefined);
}

/** The subschemas that are about the same value. */
export function inPlace(node: SchemaNode): SchemaNode[] {
  const { allOf = [], anyOf = [], oneOf = [], not, condition, consequent, alternative, dependentSchemas } = node;
  return present([
    ...allOf,
    ...anyOf,
    ...oneOf,
    not,
    condition,
    consequent,
    alternative,
    ...(dependentSchemas?.values() ?? []),
  ]);
}

/** The subschemas that are about its items, properties and keys. */
export function below(node: SchemaNode): SchemaNode[] {
  return present([
    ...(node.prefixItems ?? []),
    node.items,
    node.contains,
    node.unevaluatedItems,
    ...(node.properties?.values() ?? []),
    ...(node.patternProperties?.values() ?? []),
    node.additionalProperties,
    node.propertyNames,
    node.unevaluatedProperties,
  ]);
}

export function reachable(
  nodes: readonly SchemaNode[],
  next: (node: SchemaNode) => readonly SchemaNode[],
): SchemaNode[] {
  const found = new Set(nodes);
  for (const node of found) for (const inner of next(node)) found.add(inner);
  return [...found];
}

export function allConjuncts(nodes: readonly SchemaNode[]): SchemaNode[] {
  return reachable(nodes, (node) => node.allOf ?? []);
}

export function declaredNames(parts: readonly SchemaNode[]): string[] {
  return [...new Set([...parts.flatMap((part) => [...(part.properties?.keys() ?? [])]), ...requiredNames(parts)])];
}

export function requiredNames(parts: readonly SchemaNode[]): string[] {
  return parts.flatMap((part) => part.required ?? []);
}

const knownKinds = new WeakMap<SchemaNode, readonly Kind[]>();

/** Every kind that a schema may accept, and perhaps more. */
export function kindsOf(node: SchemaNode): readonly Kind[] {
  const admits = (kind: Kind): boolean =>
    (node.types?.some((type) => type === kind || (type === "integer" && kind === "number")) ?? true) &&
    (node.enum?.some((value) => kindOf(value) === kind) ?? true) &&
    (node.allOf?.every((part) => kindsOf(part).includes(kind)) ?? true) &&
    [node.anyOf, node.oneOf].every((branches) => branches?.some((branch) => kindsOf(branch).includes(kind)) ?? true);
  const found = knownKinds.get(node) ?? kinds.filter(admits);
  knownKinds.set(node, found);
  return found;
}

/** The values that every `enum` among the parts lists, if there is any `enum`. */
export function listedValues(parts: readonly SchemaNode[]): Json[] | undefined {
  const [first, ...others] = parts.flatMap((part) => (part.enum ? [part.enum] : []));
  const texts = others.map((values) => new Set(values.map(canonicalJson)));
  return first?.filter((value) => texts.every((listed) => listed.has(canonicalJson(value))));
}

/** Whether some lists are all known and share no value. Numbers are compared as doubles, which may merge some. */
function areApart(lists: readonly (readonly Json[] | undefined)[]): boolean {
  const all = lists.flatMap((list) => [
    ...new Set(list?.map((value) => (typeof value === "bigint" ? Number(value) : value))),
  ]);
  const comparable = lists.every((list) => list?.every((value) => typeof value !== "object" || value === null));
  return comparable && new Set(all).size === all.length;
}

function listedAt(parts: readonly SchemaNode[], name: string): Json[] | undefined {
  return listedValues(allConjuncts(present(parts.map((part) => part.properties?.get(name)))));
}

function forbids(parts: readonly SchemaNode[], name: string): boolean {
  return parts.some(({ properties, patternProperties, additionalProperties }) => {
    const schema = properties?.get(name) ?? (patternProperties ? undefined : additionalProperties);
    return schema !== undefined && isNever(schema);
  });
}

/** Whether no value of this kind that matches `parts` can match two of the branches. */
export function areExclusive(parts: readonly SchemaNode[], branches: readonly SchemaNode[], kind: Kind): boolean {
  if (branches.length < 2) return true;
  const sides = branches.map((branch) => [...parts, ...conjuncts(branch)]);
  if (kind !== "object") return areApart(sides.map(listedValues));
  const required = sides.map(requiredNames);
  const isTag = (name: string): boolean =>
    required.every((names) => names.includes(name)) && areApart(sides.map((side) => listedAt(side, name)));
  if (required[0]?.some(isTag)) return true;
  if (branches.length > MAX_UNTAGGED_BRANCHES) return false;
  return sides.every((one, index) => sides.slice(0, index).every((other) => areObjectsApart(one, other)));
}

function kindsAt(parts: readonly SchemaNode[], name: string): Kind[] {
  const schemas = present(parts.map((part) => part.properties?.get(name)));
  return kinds.filter((kind) => schemas.every((schema) => kindsOf(schema).includes(kind)));
}

/** Whether no object can match all of `one` and all of `other`. */
export function areObjectsApart(one: readonly SchemaNode[], other: readonly SchemaNode[]): boolean {
  const excludes = (mine: readonly SchemaNode[], theirs: readonly SchemaNode[]): boolean =>
    requiredNames(mine).some(
      (name) =>
        forbids(theirs, name) ||
        areApart([listedAt(mine, name), listedAt(theirs, name)]) ||
        kindsAt([...mine, ...theirs], name).length === 0,
    );
  return excludes(one, other) || excludes(other, one);
}
