import { isJsonObject, type Json, type JsonObject } from "../../model/json.js";
import type { SchemaNode } from "./node.js";

/** Draft-06 is read as draft-07, which only added keywords. */
export type Draft = 4 | 7 | 2019 | 2020;

export const DRAFT_07 = "http://json-schema.org/draft-07/schema#";
export const DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema";

/** The draft that a `$schema` names, if it is a known one. */
export function draftNamed(uri: Json | undefined): Draft | undefined {
  if (typeof uri !== "string") return undefined;
  if (/draft-0?4|iglucentral\.com/.test(uri)) return 4;
  if (/draft-0?[67]|json-schema\.org\/schema#?$/.test(uri)) return 7;
  if (uri.includes("2019-09")) return 2019;
  return /2020-12|openapis\.org\/oas\/3\.1/.test(uri) ? 2020 : undefined;
}

/** How a keyword's value is written. */
export type Syntax =
  "schema" | "schemas" | "schemaMap" | "number" | "count" | "text" | "flag" | "names" | "nameMap" | "any";

/** The fields of a node that constrain values, in the order in which they are printed. */
export const constraints = {
  types: "names",
  enum: "any",
  format: "text",
  minimum: "number",
  exclusiveMinimum: "number",
  maximum: "number",
  exclusiveMaximum: "number",
  multipleOf: "number",
  minLength: "count",
  maxLength: "count",
  pattern: "text",
  prefixItems: "schemas",
  items: "schema",
  minItems: "count",
  maxItems: "count",
  uniqueItems: "flag",
  contains: "schema",
  minContains: "count",
  maxContains: "count",
  unevaluatedItems: "schema",
  properties: "schemaMap",
  patternProperties: "schemaMap",
  required: "names",
  additionalProperties: "schema",
  propertyNames: "schema",
  minProperties: "count",
  maxProperties: "count",
  dependentRequired: "nameMap",
  dependentSchemas: "schemaMap",
  unevaluatedProperties: "schema",
  allOf: "schemas",
  anyOf: "schemas",
  oneOf: "schemas",
  not: "schema",
  condition: "schema",
  consequent: "schema",
  alternative: "schema",
} as const satisfies { [Field in keyof SchemaNode]?: Syntax };

export type Constraint = keyof typeof constraints;

export const syntaxOf: ReadonlyMap<string, Syntax> = new Map(Object.entries(constraints));

/** The fields whose keyword has another name. */
export const spelling: { readonly [Field in Constraint]?: string } = {
  types: "type",
  condition: "if",
  consequent: "then",
  alternative: "else",
};

/** Earlier drafts, and ajv reading them, ignore these. */
export const introducedIn: ReadonlyMap<string, Draft> = new Map([
  ["dependentRequired", 2019],
  ["dependentSchemas", 2019],
  ["minContains", 2019],
  ["maxContains", 2019],
  ["unevaluatedItems", 2019],
  ["unevaluatedProperties", 2019],
  ["$recursiveRef", 2019],
  ["$dynamicRef", 2019],
  ["prefixItems", 2020],
]);

/** They name schemas or hold them for `$ref`, and leave no trace in the graph. */
export const coreKeywords: ReadonlySet<string> = new Set(
  "$schema $id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $defs definitions".split(" "),
);

/** Standard keywords that constrain nothing, and Iglu's. */
export const remarks: ReadonlySet<string> = new Set([
  ..."$comment examples example readOnly writeOnly contentEncoding contentMediaType contentSchema".split(" "),
  ..."discriminator externalDocs self $supersedes $supersededBy".split(" "),
]);

export const knownKeywords: readonly string[] = [
  ...(Object.keys(constraints) as Constraint[]).map((field) => spelling[field] ?? field),
  ..."const nullable additionalItems dependencies $ref $dynamicRef $recursiveRef".split(" "),
  ..."title description default deprecated x-outbox".split(" "),
  ...coreKeywords,
  ...remarks,
];

export function isSchema(value: unknown): value is JsonObject | boolean {
  return typeof value === "boolean" || isJsonObject(value);
}

export function constrains(node: SchemaNode | undefined): node is SchemaNode {
  return (
    node !== undefined &&
    Object.keys(node).some((field) => syntaxOf.has(field) && node[field as Constraint] !== undefined)
  );
}

/** Calls `visit` with each schema directly inside `node`. */
export function eachChild(node: SchemaNode, visit: (child: SchemaNode) => void): void {
  for (const field in node) {
    const syntax = syntaxOf.get(field);
    const value = node[field as Constraint];
    if (value === undefined) continue;
    if (syntax === "schema") visit(value as SchemaNode);
    else if (syntax === "schemas" || syntax === "schemaMap") {
      for (const child of (value as readonly SchemaNode[]).values()) visit(child);
    }
  }
}

/** Every node of a graph, shallowest first. */
export function reachable(root: SchemaNode): Set<SchemaNode> {
  const nodes = new Set([root]);
  const add = (child: SchemaNode): unknown => nodes.add(child);
  for (const node of nodes) eachChild(node, add);
  return nodes;
}

/** The schemas of `node` that apply to the same value under some condition. */
export function branchesOf(node: SchemaNode): SchemaNode[] {
  const { anyOf = [], oneOf = [], consequent, alternative, dependentSchemas } = node;
  return [...anyOf, ...oneOf, consequent ?? [], alternative ?? [], ...(dependentSchemas?.values() ?? [])].flat();
}

/** A copy of `node` with other schemas directly inside it. */
export function mapChildren(node: SchemaNode, map: (child: SchemaNode, field: Constraint) => SchemaNode): SchemaNode {
  const entries = Object.entries(node).map(([field, value]) => {
    const inner = (child: SchemaNode): SchemaNode => map(child, field as Constraint);
    switch (value === undefined ? undefined : syntaxOf.get(field)) {
      case "schema":
        return [field, inner(value)];
      case "schemas":
        return [field, value.map(inner)];
      case "schemaMap":
        return [field, new Map([...(value as Map<string, SchemaNode>)].map(([key, child]) => [key, inner(child)]))];
      default:
        return [field, value];
    }
  });
  return Object.fromEntries(entries);
}
