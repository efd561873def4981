import { fullFormats } from "ajv-formats/dist/formats.js";
import { boundedPattern } from "../../../emit/bounded-pattern.js";
import { canonicalJson, type Json, type JsonObject } from "../../../model/json.js";
import { integerFormats, stringFormats } from "../formats.js";
import { type Numeric, type SchemaNode, typeAllows, typeOfValue } from "../node.js";
import { matches } from "../patterns.js";
import { isMultiple } from "./decimal.js";
import { facetsOf, isLocal } from "./facets.js";
import { cached, type Demand } from "./goal.js";
import { candidatesFor } from "./unions.js";

export function hasFormat(format: string, text: string): boolean {
  if (!stringFormats.has(format)) return true;
  const definition = fullFormats[format as "date"] as
    | RegExp
    | ((text: string) => boolean)
    | { validate(text: string): boolean };
  if (definition instanceof RegExp) return boundedFormat(definition).test(text);
  return typeof definition === "function" ? definition(text) : definition.validate(text);
}

/** Of the formats' own expressions, only that of `url` backtracks without bound. */
const boundedFormat = cached((expression: RegExp) =>
  expression === fullFormats.url ? boundedPattern(expression.source, expression.flags) : expression,
);

const membersOf = cached((values: readonly Json[]) => new Set(values.map(canonicalJson)));

const doublesOf = cached(
  (values: readonly Json[]) => new Set(values.map((value) => (typeof value === "bigint" ? Number(value) : value))),
);

export function isAmong(values: readonly Json[], value: Json): boolean {
  if (typeof value !== "object" && typeof value !== "bigint") return doublesOf(values).has(value);
  return membersOf(values).has(canonicalJson(value));
}

/** The schemas that `node` gives a property. */
export function schemasOfProperty(node: SchemaNode, name: string): SchemaNode[] {
  const declared = node.properties?.get(name);
  const schemas = declared ? [declared] : [];
  for (const [pattern, schema] of node.patternProperties ?? []) if (matches(pattern, name)) schemas.push(schema);
  return schemas.length === 0 && node.additionalProperties ? [node.additionalProperties] : schemas;
}

const namesOf = cached((object: JsonObject) => Object.keys(object));

/** An object's names that `node` may speak of. For each part of a long `allOf` they are few. */
export function namesFor(node: SchemaNode, object: JsonObject): readonly string[] {
  const names = namesOf(object);
  const isGeneral =
    node.propertyNames ?? node.patternProperties ?? node.additionalProperties ?? node.unevaluatedProperties;
  if (isGeneral || (node.properties?.size ?? 0) >= names.length) return names;
  return [...(node.properties?.keys() ?? [])].filter((name) => Object.hasOwn(object, name));
}

const within = (count: number, least = 0, most = Number.POSITIVE_INFINITY): boolean => count >= least && count <= most;

function acceptsNumber(node: Demand, value: Numeric): boolean {
  // A reader of doubles also reads its bounds as doubles.
  const read = (bound: Numeric): Numeric => (typeof value === "bigint" ? bound : Number(bound));
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, notMultipleOf, format = "" } = node;
  if (minimum !== undefined && value < read(minimum)) return false;
  if (maximum !== undefined && value > read(maximum)) return false;
  if (exclusiveMinimum !== undefined && value <= read(exclusiveMinimum)) return false;
  if (exclusiveMaximum !== undefined && value >= read(exclusiveMaximum)) return false;
  if (multipleOf !== undefined && !isMultiple(value, multipleOf)) return false;
  if (notMultipleOf !== undefined && isMultiple(value, notMultipleOf)) return false;
  const range = integerFormats.get(format);
  if (!range) return true;
  return (
    typeOfValue(value) === "integer" &&
    (format === "int64" || value >= range[0]) &&
    (format !== "int32" || value <= range[1])
  );
}

function acceptsString(node: Demand, text: string): boolean {
  const { minLength, maxLength, pattern, notPattern, format, notFormat } = node;
  if ((minLength ?? maxLength) !== undefined) {
    const pairs = text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0;
    if (!within(text.length - pairs, minLength, maxLength)) return false;
  }
  if (pattern !== undefined && !matches(pattern, text)) return false;
  if (notPattern !== undefined && matches(notPattern, text)) return false;
  return (format === undefined || hasFormat(format, text)) && (notFormat === undefined || !hasFormat(notFormat, text));
}

/** Validates values against demands. It charges for its work, as schemas can share parts exponentially often. */
export class Validator {
  constructor(readonly spend: (steps: number) => void) {}

  accepts(node: Demand | undefined, value: Json): boolean {
    if (!node) return true;
    this.spend(1);
    return isLocal(node) ? this.#local(node, value) : facetsOf(node).every((facet) => this.#facet(facet, value));
  }

  #facet(facet: Demand, value: Json): boolean {
    const accepts = (node: Demand | undefined): boolean => this.accepts(node, value);
    if (facet.anyOf) return candidatesFor(facet.anyOf, value).some(accepts);
    if (facet.oneOf) return candidatesFor(facet.oneOf, value).filter(accepts).length === 1;
    if (facet.not) return !accepts(facet.not);
    if (facet.condition) return accepts(accepts(facet.condition) ? facet.consequent : facet.alternative);
    return this.#local(facet, value);
  }

  #local(node: Demand, value: Json): boolean {
    const type = typeOfValue(value);
    if (!typeAllows(node, type)) return false;
    if ((node.enum && !isAmong(node.enum, value)) || (node.notEnum && isAmong(node.notEnum, value))) return false;
    if (type === "integer" || type === "number") return acceptsNumber(node, value as Numeric);
    if (type === "string") return acceptsString(node, value as string);
    if (type === "array") return this.#array(node, value as Json[]);
    return type !== "object" || this.#object(node, value as JsonObject);
  }

  #array(node: Demand, items: readonly Json[]): boolean {
    const { contains, someItem, uniqueItems, repeatsItem } = node;
    if (!within(items.length, node.minItems, node.maxItems)) return false;
    if (!items.every((item, index) => this.accepts(node.prefixItems?.[index] ?? node.items, item))) return false;
    if (
      contains &&
      !within(items.filter((item) => this.accepts(contains, item)).length, node.minContains ?? 1, node.maxContains)
    )
      return false;
    if (someItem && !items.slice(someItem.from).some((item) => this.accepts(someItem.value, item))) return false;
    if (!uniqueItems && !repeatsItem) return true;
    return membersOf(items).size < items.length ? !uniqueItems : !repeatsItem;
  }

  #object(node: Demand, object: JsonObject): boolean {
    const { someProperty, propertyNames } = node;
    if (node.required?.some((name) => !Object.hasOwn(object, name))) return false;
    const names = namesOf(object);
    if (!within(names.length, node.minProperties, node.maxProperties)) return false;
    for (const name of namesFor(node, object)) {
      const fits = (schema: SchemaNode): boolean => this.accepts(schema, object[name] as Json);
      if (!this.accepts(propertyNames, name) || !schemasOfProperty(node, name).every(fits)) return false;
    }
    return (
      !someProperty ||
      names.some(
        (name) => this.accepts(someProperty.name, name) && this.accepts(someProperty.value, object[name] as Json),
      )
    );
  }
}
