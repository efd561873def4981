import type { Contract } from "../../model/contract.js";
import { addTo } from "../../model/groups.js";
import type { Json, JsonObject } from "../../model/json.js";
import type { SourceLocation } from "../../model/location.js";

export const jsonTypes = ["null", "boolean", "integer", "number", "string", "array", "object"] as const;
export type JsonType = (typeof jsonTypes)[number];

/** A `bigint` only beyond 2^53. */
export type Numeric = number | bigint;

/**
 * One schema, with references resolved and draft differences gone: keywords mean what they mean in 2020-12, and one
 * that was not written, or was malformed, is `undefined`. The graph may be cyclic, but only through an item or a
 * property. A bare `$ref` is its target itself; with siblings, the target is the first of `allOf`.
 */
export interface SchemaNode {
  /** In the order of `jsonTypes`, with OpenAPI's `nullable` folded in. Empty for the schema `false`. */
  readonly types?: readonly JsonType[];
  /** `enum`, or the one value of `const`. */
  readonly enum?: readonly Json[];

  readonly minimum?: Numeric;
  readonly maximum?: Numeric;
  readonly exclusiveMinimum?: Numeric;
  readonly exclusiveMaximum?: Numeric;
  readonly multipleOf?: Numeric;

  readonly minLength?: number;
  readonly maxLength?: number;
  /** Compiles with `patternFlags(pattern)`. */
  readonly pattern?: string;
  /** As written, known or not. `int64` and `uint64` make an integer a `bigint`. */
  readonly format?: string;

  readonly prefixItems?: readonly SchemaNode[];
  /** The items after `prefixItems`. */
  readonly items?: SchemaNode;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly uniqueItems?: boolean;
  readonly contains?: SchemaNode;
  readonly minContains?: number;
  readonly maxContains?: number;
  readonly unevaluatedItems?: SchemaNode;

  readonly properties?: ReadonlyMap<string, SchemaNode>;
  readonly patternProperties?: ReadonlyMap<string, SchemaNode>;
  readonly additionalProperties?: SchemaNode;
  readonly required?: readonly string[];
  readonly propertyNames?: SchemaNode;
  readonly minProperties?: number;
  readonly maxProperties?: number;
  readonly dependentRequired?: ReadonlyMap<string, readonly string[]>;
  readonly dependentSchemas?: ReadonlyMap<string, SchemaNode>;
  readonly unevaluatedProperties?: SchemaNode;

  readonly allOf?: readonly SchemaNode[];
  readonly anyOf?: readonly SchemaNode[];
  readonly oneOf?: readonly SchemaNode[];
  readonly not?: SchemaNode;
  /** `if`, `then` and `else`. The last two are set only beside the first. */
  readonly condition?: SchemaNode;
  readonly consequent?: SchemaNode;
  readonly alternative?: SchemaNode;

  readonly title?: string;
  readonly description?: string;
  readonly default?: Json;
  readonly deprecated?: boolean;
  /** `x-outbox`, as written. */
  readonly annotations?: Json;
  /** Keywords that constrain nothing, such as `examples` and other tools' own. */
  readonly extras?: JsonObject;
  /** Set on the target of a `$ref`: its key under `$defs`, or its file's name. Not unique. */
  readonly name?: string;
  /** Where the schema, or a keyword inside it, is written. A released version has no positions. */
  readonly locate?: (...keys: (string | number)[]) => SourceLocation | undefined;
}

export interface JsonSchemaContract extends Contract {
  readonly format: "json-schema";
  readonly root: SchemaNode;
}

/** Whether this is the schema `false`. */
export function isNever(node: SchemaNode): boolean {
  return node.types?.length === 0;
}

/** A pattern is read in Unicode mode, as the specification asks, unless only the older syntax allows it (`\_`). */
export function patternFlags(pattern: string): "u" | "" {
  try {
    new RegExp(pattern, "u");
    return "u";
  } catch {
    return "";
  }
}

/** The node and all that `allOf` adds to it, outermost first: each holds for every value. */
export function conjuncts(node: SchemaNode): SchemaNode[] {
  if (!node.allOf) return [node];
  const found = new Set([node]);
  for (const next of found) for (const part of next.allOf ?? []) found.add(part);
  return [...found];
}

/** The schemas that the `properties` of these nodes give each name. */
export function schemasByName(nodes: readonly SchemaNode[]): Map<string, SchemaNode[]> {
  const schemas = new Map<string, SchemaNode[]>();
  for (const { properties } of nodes) for (const [name, schema] of properties ?? []) addTo(schemas, name, schema);
  return schemas;
}

export function typeAllows({ types }: SchemaNode, type: JsonType): boolean {
  return !types || types.includes(type) || (type === "integer" && types.includes("number"));
}

/** The narrowest type, so `number` only for a value with a fraction. */
export function typeOfValue(value: Json): JsonType {
  if (value === null) return "null";
  if (typeof value === "bigint" || Number.isInteger(value)) return "integer";
  return Array.isArray(value) ? "array" : (typeof value as JsonType);
}
