import { EncodeError } from "./errors.js";
import { isJsonMembers, limitJsonDepth } from "./json-equality.js";
import { type JsonRule, jsonRule, type WrittenRule } from "./json-rule.js";
import { decodeJsonValue, stringifyJsonValue } from "./json-values.js";

/** The rules, and all that they may apply to the same value. */
function withBranches(rules: readonly (JsonRule | undefined)[]): JsonRule[] {
  const found = new Set(rules.filter((rule) => rule !== undefined));
  for (const { allOf = [], anyOf = [], oneOf = [], consequent, alternative, dependentSchemas = [] } of found)
    for (const rule of [...allOf, ...anyOf, ...oneOf, consequent, alternative, ...dependentSchemas.map(([, it]) => it)])
      if (rule) found.add(rule);
  return [...found];
}

function rulesOfMember(rule: JsonRule, key: string): (JsonRule | undefined)[] {
  const patterned = (rule.patternProperties ?? []).filter(([pattern]) => pattern.test(key)).map(([, inner]) => inner);
  return [rule.properties?.get(key) ?? rule.additionalProperties ?? rule.unevaluatedProperties, ...patterned];
}

/** Puts what `{ unknown }` holds in its place, where an enum may stand. Elsewhere it is an object like any other. */
function unwrapped(
  outer: readonly (JsonRule | undefined)[],
  value: unknown,
  onUnknown: (held: unknown) => void,
  depth = 0,
): unknown {
  if (typeof value !== "object") return value;
  limitJsonDepth(depth);
  const rules = withBranches(outer);
  const inner = (item: unknown, of: (rule: JsonRule) => (JsonRule | undefined)[]): unknown =>
    unwrapped(rules.flatMap(of), item, onUnknown, depth + 1);
  if (Array.isArray(value))
    return value.map((item, at) =>
      inner(item, (rule) => [rule.prefixItems?.[at] ?? rule.items ?? rule.unevaluatedItems]),
    );
  if (!isJsonMembers(value)) return value;
  const isEnum = rules.some((rule) => rule.enum) && !rules.some(({ properties }) => properties?.has("unknown"));
  if (isEnum && Object.keys(value).join() === "unknown") {
    onUnknown(value.unknown);
    return value.unknown;
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, inner(member, (rule) => rulesOfMember(rule, key))]),
  );
}

/** `encodeJsonValue`, for a value that may hold what a decoder gave for an open enum. */
export function encodeJsonWithUnknowns(schema: WrittenRule, value: unknown): string {
  const rules = [jsonRule(schema)];
  const given = new Set<unknown>();
  const decoded = decodeJsonValue(
    schema,
    unwrapped(rules, value, (held) => given.add(held)),
  );
  return stringifyJsonValue(
    unwrapped(rules, decoded, (held) => {
      if (!given.has(held)) throw new EncodeError("enum", "", "it gives a value that an enum does not list");
    }),
  );
}
