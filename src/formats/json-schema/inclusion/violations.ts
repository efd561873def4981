import { integerFormats, stringFormats } from "../formats.js";
import { type JsonType, type SchemaNode, typeOfValue } from "../node.js";
import { spelledOut } from "./facets.js";
import { ANYTHING, type Demand, NOTHING, not } from "./goal.js";

/** One way in which a value of a given type can fail a local schema. */
export type Violation = Direct | Nested;

export interface Direct {
  readonly keyword: keyof SchemaNode;
  /** The property that is missing. */
  readonly key?: string;
  readonly demand: Demand;
}

/** An item or a property fails `child`. */
export interface Nested {
  readonly keyword: keyof SchemaNode;
  readonly key?: string | number;
  readonly child: SchemaNode;
  /** Asks for such an item or property that meets `inner`. */
  around(inner: Demand): Demand;
}

export function demandOf(violation: Violation): Demand {
  return "demand" in violation ? violation.demand : violation.around(not(violation.child));
}

export function atProperty(keyword: keyof SchemaNode, key: string, child: SchemaNode): Nested {
  return { keyword, key, child, around: (inner) => ({ required: [key], properties: new Map([[key, inner]]) }) };
}

/** What is already known to hold, so that what it rules out need not be tried. */
export interface Given {
  requires(name: string): boolean;
  has(keyword: "properties" | "patternProperties", key: string, schema: SchemaNode): boolean;
}

/** Together they cover every value of `type` that fails `node`, which allows that type. */
export function* violationsOf(node: Demand, type: JsonType, given: Given): Generator<Violation> {
  if (node.enum) yield { keyword: "enum", demand: outside(node.enum, type) };
  if (type === "integer" || type === "number") yield* ofNumber(node, type);
  else if (type === "string") yield* ofString(node);
  else if (type === "array") yield* ofArray(node);
  else if (type === "object") yield* ofObject(node, given);
}

function outside(values: NonNullable<SchemaNode["enum"]>, type: JsonType): Demand {
  if (type !== "array" && type !== "object") return { notEnum: values };
  return { not: { anyOf: values.filter((value) => typeOfValue(value) === type).map(spelledOut) } };
}

function* ofNumber(node: Demand, type: JsonType): Generator<Direct> {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, format = "" } = node;
  if (minimum !== undefined) yield { keyword: "minimum", demand: { exclusiveMaximum: minimum } };
  if (maximum !== undefined) yield { keyword: "maximum", demand: { exclusiveMinimum: maximum } };
  if (exclusiveMinimum !== undefined) yield { keyword: "exclusiveMinimum", demand: { maximum: exclusiveMinimum } };
  if (exclusiveMaximum !== undefined) yield { keyword: "exclusiveMaximum", demand: { minimum: exclusiveMaximum } };
  if (multipleOf !== undefined) yield { keyword: "multipleOf", demand: { notMultipleOf: multipleOf } };
  const range = integerFormats.get(format);
  if (!range) return;
  if (type === "number") yield { keyword: "format", demand: ANYTHING };
  // The ends of the 64-bit ranges matter only between decoders; `asDecoded` spells them out.
  else if (format !== "int64") {
    yield { keyword: "format", demand: { exclusiveMaximum: Number(range[0]) } };
    if (format === "int32") yield { keyword: "format", demand: { exclusiveMinimum: Number(range[1]) } };
  }
}

function* ofString({ minLength, maxLength, pattern, format }: Demand): Generator<Direct> {
  if (minLength) yield { keyword: "minLength", demand: { maxLength: minLength - 1 } };
  if (pattern !== undefined) yield { keyword: "pattern", demand: { notPattern: pattern } };
  if (format !== undefined && stringFormats.has(format)) yield { keyword: "format", demand: { notFormat: format } };
  if (maxLength !== undefined) yield { keyword: "maxLength", demand: { minLength: maxLength + 1 } };
}

function* ofArray(node: Demand): Generator<Violation> {
  const { prefixItems = [], items, minItems, maxItems, uniqueItems, contains, minContains = 1, maxContains } = node;
  if (minItems) yield { keyword: "minItems", demand: { maxItems: minItems - 1 } };
  for (const [key, child] of prefixItems.entries()) {
    const around = (inner: Demand): Demand => ({
      minItems: key + 1,
      prefixItems: [...Array(key).fill(ANYTHING), inner],
    });
    yield { keyword: "prefixItems", key, child, around };
  }
  if (items)
    yield { keyword: "items", child: items, around: (value) => ({ someItem: { from: prefixItems.length, value } }) };
  if (uniqueItems) yield { keyword: "uniqueItems", demand: { repeatsItem: true } };
  if (contains && minContains > 0)
    yield { keyword: "contains", demand: { contains, minContains: 0, maxContains: minContains - 1 } };
  if (contains && maxContains !== undefined)
    yield { keyword: "maxContains", demand: { contains, minContains: maxContains + 1 } };
  if (maxItems !== undefined) yield { keyword: "maxItems", demand: { minItems: maxItems + 1 } };
}

function* ofObject(node: Demand, given: Given): Generator<Violation> {
  const {
    required = [],
    properties,
    patternProperties,
    additionalProperties,
    propertyNames,
    minProperties,
    maxProperties,
  } = node;
  for (const key of required) {
    if (!given.requires(key)) yield { keyword: "required", key, demand: { properties: new Map([[key, NOTHING]]) } };
  }
  for (const [key, child] of properties ?? [])
    if (!given.has("properties", key, child)) yield atProperty("properties", key, child);
  for (const [pattern, child] of patternProperties ?? []) {
    if (given.has("patternProperties", pattern, child)) continue;
    const name = { pattern };
    yield { keyword: "patternProperties", child, around: (value) => ({ someProperty: { name, value } }) };
  }
  if (additionalProperties) yield atOtherProperty(node, []);
  if (propertyNames)
    yield { keyword: "propertyNames", demand: { someProperty: { name: not(propertyNames), value: ANYTHING } } };
  if (minProperties) yield { keyword: "minProperties", demand: { maxProperties: minProperties - 1 } };
  if (maxProperties !== undefined) yield { keyword: "maxProperties", demand: { minProperties: maxProperties + 1 } };
}

/** A property that `additionalProperties` applies to, and that has none of the names in `except`. */
export function atOtherProperty(
  { properties, patternProperties, additionalProperties = ANYTHING }: Demand,
  except: readonly string[],
): Nested {
  const patterns = [...(patternProperties?.keys() ?? [])].map((pattern) => ({ pattern }));
  const name = { not: { anyOf: [{ enum: [...(properties?.keys() ?? []), ...except] }, ...patterns] } };
  return {
    keyword: "additionalProperties",
    child: additionalProperties,
    around: (value) => ({ someProperty: { name, value } }),
  };
}
