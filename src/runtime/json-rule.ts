import { jsonKey } from "./json-equality.js";
import type { TextTest } from "./pattern.js";

export type JsonTypeName = "null" | "boolean" | "integer" | "number" | "string" | "array" | "object";

type Bound = number | bigint;

/** The keywords of a JSON Schema, as in draft 2020-12, with references resolved. */
interface Keywords<Schema> {
  types?: readonly JsonTypeName[];
  enum?: readonly unknown[];
  /** The `open` annotation. */
  open?: boolean;
  minimum?: Bound;
  maximum?: Bound;
  exclusiveMinimum?: Bound;
  exclusiveMaximum?: Bound;
  multipleOf?: Bound;
  integerFormat?: "int32" | "int64" | "uint64";
  minLength?: number;
  maxLength?: number;
  pattern?: TextTest & { readonly source: string };
  format?: readonly [name: string, test: TextTest];
  prefixItems?: readonly Schema[];
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  contains?: Schema;
  minContains?: number;
  maxContains?: number;
  unevaluatedItems?: Schema;
  patternProperties?: readonly (readonly [TextTest, Schema])[];
  additionalProperties?: Schema;
  required?: readonly string[];
  propertyNames?: Schema;
  minProperties?: number;
  maxProperties?: number;
  dependentRequired?: readonly (readonly [string, readonly string[]])[];
  dependentSchemas?: readonly (readonly [string, Schema])[];
  unevaluatedProperties?: Schema;
  /** It gives undeclared properties a schema, so a decoded value keeps them. */
  keepsRest?: boolean;
  allOf?: readonly Schema[];
  anyOf?: readonly Schema[];
  oneOf?: readonly Schema[];
  not?: Schema;
  condition?: Schema;
  consequent?: Schema;
  alternative?: Schema;
}

interface WrittenKeywords extends Keywords<WrittenRule> {
  properties?: Readonly<Record<string, WrittenRule>>;
}

/** A schema as generated code writes it. A function stands for one that is shared or recursive. */
export type WrittenRule = WrittenKeywords | (() => WrittenKeywords);

export interface JsonRule extends Keywords<JsonRule> {
  properties?: ReadonlyMap<string, JsonRule>;
  /** The `jsonKey` of each value of `enum`. */
  enumKeys?: ReadonlySet<unknown>;
  /** Other schemas apply to the same value. */
  composite?: boolean;
}

const SUBSCHEMAS = [
  "items",
  "contains",
  "unevaluatedItems",
  "additionalProperties",
  "propertyNames",
  "unevaluatedProperties",
  "not",
  "condition",
  "consequent",
  "alternative",
] as const;
const SUBSCHEMA_LISTS = ["prefixItems", "allOf", "anyOf", "oneOf"] as const;
const OTHER_KEYWORDS =
  `types enum enumKeys open minimum maximum exclusiveMinimum exclusiveMaximum multipleOf integerFormat
minLength maxLength pattern format minItems maxItems uniqueItems minContains maxContains properties patternProperties
required minProperties maxProperties dependentRequired dependentSchemas keepsRest composite`.split(/\s/);

/** Every rule has every key, so that all have one hidden class and reading a keyword is a plain load. */
const BLANK_RULE = JSON.stringify(
  Object.fromEntries([...SUBSCHEMAS, ...SUBSCHEMA_LISTS, ...OTHER_KEYWORDS].map((keyword) => [keyword, null])),
);

const linked = new WeakMap<WrittenRule, JsonRule>();

/** Links a written schema on its first use, so that importing generated code costs next to nothing. */
export function jsonRule(root: WrittenRule): JsonRule {
  const known = linked.get(root);
  if (known) return known;
  const pending: (readonly [WrittenKeywords, JsonRule])[] = [];
  const link = (written: WrittenRule): JsonRule => {
    let rule = linked.get(written);
    if (!rule) {
      rule = JSON.parse(BLANK_RULE) as JsonRule;
      for (const keyword in rule) rule[keyword as keyof JsonRule] = undefined;
      linked.set(written, rule);
      pending.push([typeof written === "function" ? written() : written, rule]);
    }
    return rule;
  };
  const top = link(root);
  for (const [written, rule] of pending) {
    Object.assign(rule, written);
    for (const keyword of SUBSCHEMAS) rule[keyword] = written[keyword] && link(written[keyword]);
    for (const keyword of SUBSCHEMA_LISTS) rule[keyword] = written[keyword]?.map(link);
    const { properties, patternProperties, dependentSchemas } = written;
    rule.properties = properties && new Map(Object.entries(properties).map(([name, inner]) => [name, link(inner)]));
    rule.patternProperties = patternProperties?.map(([pattern, inner]) => [pattern, link(inner)]);
    rule.dependentSchemas = dependentSchemas?.map(([name, inner]) => [name, link(inner)]);
    rule.enumKeys = written.enum && new Set(written.enum.map(jsonKey));
    rule.composite = Boolean(rule.allOf ?? rule.anyOf ?? rule.oneOf ?? rule.not ?? rule.condition ?? dependentSchemas);
  }
  return top;
}
