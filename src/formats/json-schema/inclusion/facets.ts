import { isJsonObject, type Json } from "../../../model/json.js";
import { constrains } from "../keywords.js";
import { isNever, type SchemaNode, typeOfValue } from "../node.js";
import { ANYTHING, cached, type Demand, NOTHING, not, Undecidable } from "./goal.js";

const MAX_UNEVALUATED_CASES = 1024;

/** Whether all its keywords speak of the value itself, or of its items and properties. */
export function isLocal(node: Demand): boolean {
  const combines = node.allOf ?? node.anyOf ?? node.oneOf ?? node.not ?? node.condition;
  return !(
    combines ??
    node.dependentRequired ??
    node.dependentSchemas ??
    node.unevaluatedItems ??
    node.unevaluatedProperties
  );
}

const hasProperty = (name: string): Demand => ({ types: ["object"], required: [name] });

/**
 * Schemas that together say what `node` says, each either local or one `anyOf`, `oneOf`, `not` or `if`. A facet that
 * did not change is recognised as such, whatever changed beside it.
 */
export function facetsOf(node: Demand): readonly Demand[] {
  return isLocal(node) ? [node] : split(node);
}

const split = cached((node: Demand): readonly Demand[] => {
  const { allOf, anyOf, oneOf, not: negated, condition, consequent, alternative, ...rest } = node;
  const { dependentRequired, dependentSchemas, unevaluatedItems, unevaluatedProperties, ...local } = rest;
  const { locate } = node;
  const facets: Demand[] = constrains(local) ? [local] : [];
  if (anyOf) facets.push({ anyOf, locate });
  if (oneOf) facets.push({ oneOf, locate });
  if (negated) facets.push({ not: negated, locate });
  if (condition) facets.push({ condition, consequent, alternative, locate });
  for (const [name, required] of dependentRequired ?? [])
    facets.push({ condition: hasProperty(name), consequent: { required, locate } });
  for (const [name, schema] of dependentSchemas ?? [])
    facets.push({ condition: hasProperty(name), consequent: schema });
  if (
    facets.length === 1 &&
    !allOf &&
    !unevaluatedItems &&
    !unevaluatedProperties &&
    !dependentRequired &&
    !dependentSchemas &&
    !constrains(local)
  )
    return [node];
  if (constrains(unevaluatedProperties)) facets.push(...unevaluated(node, propertyCoverage));
  if (constrains(unevaluatedItems)) facets.push(...unevaluated(node, itemCoverage));
  return [...new Set([...facets, ...(allOf ?? []).flatMap(facetsOf)])];
});

/** How `unevaluatedProperties` and `unevaluatedItems` differ. */
interface Coverage {
  readonly keyword: "unevaluatedProperties" | "unevaluatedItems";
  evaluates(node: SchemaNode): boolean;
  /** The keyword, said with the others, for a value to which exactly these nodes apply. */
  restate(applying: readonly SchemaNode[], rest: SchemaNode): Demand;
}

const propertyCoverage: Coverage = {
  keyword: "unevaluatedProperties",
  evaluates: (node) =>
    Boolean(node.properties ?? node.patternProperties ?? node.additionalProperties ?? node.unevaluatedProperties),
  restate(applying, rest): Demand {
    if (applying.some((node) => node.additionalProperties ?? node.unevaluatedProperties)) return ANYTHING;
    const keys = (field: "properties" | "patternProperties"): Map<string, SchemaNode> =>
      new Map(applying.flatMap((node) => [...(node[field]?.keys() ?? [])].map((key) => [key, ANYTHING])));
    return { properties: keys("properties"), patternProperties: keys("patternProperties"), additionalProperties: rest };
  },
};

const itemCoverage: Coverage = {
  keyword: "unevaluatedItems",
  evaluates: (node) => Boolean(node.prefixItems ?? node.items ?? node.contains ?? node.unevaluatedItems),
  restate(applying, rest): Demand {
    if (applying.some((node) => node.items ?? node.unevaluatedItems)) return ANYTHING;
    if (applying.some((node) => node.contains)) {
      throw new Undecidable('validators disagree on what "unevaluatedItems" means beside "contains"');
    }
    const length = Math.max(0, ...applying.map((node) => node.prefixItems?.length ?? 0));
    return { prefixItems: Array.from({ length }, () => ANYTHING), items: rest };
  },
};

/** Under these conditions, these are the nodes that evaluate properties or items. */
interface Case {
  readonly when: readonly Demand[];
  readonly applying: readonly SchemaNode[];
}

const ALWAYS: Case = { when: [], applying: [] };

function casesOf(node: SchemaNode | undefined, coverage: Coverage): Case[] {
  if (!node) return [ALWAYS];
  const under = (condition: Demand, cases: Case[]): Case[] =>
    cases.map(({ when, applying }) => ({ when: [condition, ...when], applying }));
  const choice = (cases: Case[]): Case[] => (cases.some(({ applying }) => applying.length > 0) ? cases : [ALWAYS]);
  const either = (condition: Demand, then: Case[], otherwise = [ALWAYS]): Case[] =>
    choice([...under(condition, then), ...under(not(condition), otherwise)]);
  const both = (left: Case[], right: Case[]): Case[] => {
    if (left.length * right.length > MAX_UNEVALUATED_CASES)
      throw new Undecidable(`"${coverage.keyword}" depends on too many branches`);
    return left.flatMap((one) =>
      right.map((other) => ({ when: [...one.when, ...other.when], applying: [...one.applying, ...other.applying] })),
    );
  };
  const inner = (part: SchemaNode | undefined): Case[] => casesOf(part, coverage);
  const { allOf = [], anyOf = [], oneOf = [], condition, consequent, alternative, dependentSchemas = [] } = node;
  return [
    ...allOf.map(inner),
    ...anyOf.map((branch) => either(branch, inner(branch))),
    choice(oneOf.flatMap((branch) => under(branch, inner(branch)))),
    condition ? either(condition, both(inner(condition), inner(consequent)), inner(alternative)) : [ALWAYS],
    ...[...dependentSchemas].map(([name, schema]) => either(hasProperty(name), inner(schema))),
  ].reduce(both, [{ when: [], applying: coverage.evaluates(node) ? [node] : [] }]);
}

function unevaluated(node: SchemaNode, coverage: Coverage): Demand[] {
  const rest = node[coverage.keyword] as SchemaNode;
  return casesOf({ ...node, [coverage.keyword]: undefined }, coverage).map(({ when, applying }) => {
    const consequent = { ...coverage.restate(applying, rest), locate: node.locate };
    return when.length === 0 ? consequent : { condition: { allOf: when }, consequent };
  });
}

/** Whether undeclared properties have a schema of their own, so that a producer is expected to write them. */
export function describesRest({ additionalProperties, unevaluatedProperties }: SchemaNode): boolean {
  return [additionalProperties, unevaluatedProperties].some((rest) => constrains(rest) && !isNever(rest));
}

/** One array or object, said without `const`. */
export function spelledOut(value: Json): Demand {
  const types = [typeOfValue(value)];
  if (Array.isArray(value))
    return { types, prefixItems: value.map(spelledOut), minItems: value.length, maxItems: value.length };
  if (!isJsonObject(value)) return { enum: [value] };
  const properties = new Map(Object.entries(value).map(([key, inner]) => [key, spelledOut(inner ?? null)]));
  return { types, properties, required: [...properties.keys()], additionalProperties: NOTHING };
}
