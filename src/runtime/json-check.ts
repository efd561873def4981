// Validates a value against every keyword of JSON Schema.
import {
  hasUniqueItems,
  isJsonMembers,
  type JsonMembers,
  jsonKey,
  limitJsonDepth,
  presentKeys,
} from "./json-equality.js";
import { branchesProblem, countProblem, enumProblem, JSON_TYPE_WORDS, problemInside } from "./json-problems.js";
import { isPlainName } from "./json-read.js";
import type { JsonRule, JsonTypeName } from "./json-rule.js";
import { type JsonProblem, jsonProblem, numberProblem, stringProblem } from "./json-scalars.js";

/**
 * Whether an enum takes values that it does not list. For a producer it is `never`. For a consumer it is `unsaid` at
 * each property, until the outermost `open` annotation makes it `open` or `closed`.
 */
export type Openness = "never" | "unsaid" | "open" | "closed";

export function opennessOf(rule: JsonRule, outer: Openness): Openness {
  return outer !== "unsaid" || rule.open === undefined ? outer : rule.open ? "open" : "closed";
}

export function opennessOfProperty(outer: Openness): Openness {
  return outer === "never" ? outer : "unsaid";
}

/** `undefined` for what JSON cannot hold. */
export function jsonTypeOf(value: unknown): JsonTypeName | undefined {
  if (typeof value === "string") return "string";
  if (typeof value === "number")
    return Number.isInteger(value) ? "integer" : Number.isFinite(value) ? "number" : undefined;
  if (typeof value === "bigint") return "integer";
  if (typeof value === "boolean") return "boolean";
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : isJsonMembers(value) ? "object" : undefined;
}

function has(object: JsonMembers, name: string): boolean {
  return object[name] !== undefined && Object.hasOwn(object, name);
}

/** The step to an undeclared property. The key of a map, or one that code did not choose, is a value, and no error holds those. */
function shownKey({ patternProperties, properties }: JsonRule, key: string): string {
  return (patternProperties && !properties?.size) || !isPlainName(key) ? "{}" : `.${key}`;
}

/** Below this depth results are kept, or branches within branches could take exponential time. */
const REMEMBERED_DEPTH = 6;
/** They can on a shallow value too, so after this many combinations within others, all of theirs are kept. */
const FORGOTTEN_COMBINATIONS = 1000;

type Results = Map<JsonRule, Map<unknown, JsonProblem | undefined>>;

/** Checks one value, which must not change meanwhile. */
export class JsonChecker {
  #remembered: { [Kind in Openness]?: Results } | undefined;
  #nesting = 0;
  #combinations = 0;

  problem(rule: JsonRule, value: unknown, outer: Openness, depth: number): JsonProblem | undefined {
    const openness = opennessOf(rule, outer);
    const isDeep = depth >= REMEMBERED_DEPTH && typeof value === "object" && value !== null;
    if (!isDeep && !(rule.composite && this.#combinations > FORGOTTEN_COMBINATIONS))
      return this.#check(rule, value, openness, depth);
    this.#remembered ??= {};
    const rules: Results = this.#remembered[openness] ?? new Map();
    const results = rules.get(rule) ?? new Map<unknown, JsonProblem | undefined>();
    this.#remembered[openness] = rules.set(rule, results);
    if (!results.has(value)) results.set(value, this.#check(rule, value, openness, depth));
    return results.get(value);
  }

  /** Adds `rule` and all that it applies to this very value, which it is known to accept. */
  applying(rule: JsonRule, value: unknown, outer: Openness, depth: number, found: JsonRule[]): JsonRule[] {
    if (found.includes(rule)) return found;
    found.push(rule);
    if (!rule.composite) return found;
    const openness = opennessOf(rule, outer);
    const parts = this.#obligations(rule, value, depth);
    for (const branches of [rule.anyOf, rule.oneOf])
      if (branches) parts.push(...this.#matching(branches, value, openness, depth));
    for (const part of parts) this.applying(part, value, openness, depth, found);
    return found;
  }

  #check(rule: JsonRule, value: unknown, openness: Openness, depth: number): JsonProblem | undefined {
    const { types } = rule;
    const type = jsonTypeOf(value);
    if (types !== undefined && !(type && (types.includes(type) || (type === "integer" && types.includes("number"))))) {
      if (types.length === 0) return jsonProblem("constraint", "is not allowed");
      return jsonProblem("type", `must be ${types.map((name) => JSON_TYPE_WORDS[name]).join(" or ")}`);
    }
    let problem: JsonProblem | undefined;
    if (rule.enum !== undefined && !rule.enumKeys?.has(jsonKey(value)))
      problem = enumProblem(rule.enum, value, openness === "open");
    if (type === "string") problem ??= stringProblem(rule, value as string);
    else if (type === "integer" || type === "number") problem ??= numberProblem(rule, value as number);
    else if (type === "array") problem ??= this.#array(rule, value as unknown[], openness, depth);
    else if (type === "object") problem ??= this.#object(rule, value as JsonMembers, openness, depth);
    if (rule.composite && !problem) {
      if (this.#nesting++ > 1) this.#combinations++;
      problem = this.#composition(rule, value, openness, depth);
      this.#nesting--;
    }
    if (type === "array" && rule.unevaluatedItems)
      problem ??= this.#unevaluatedItems(rule, value as unknown[], openness, depth);
    if (type === "object" && rule.unevaluatedProperties)
      problem ??= this.#unevaluatedProperties(rule, value as JsonMembers, openness, depth);
    return problem;
  }

  #array(rule: JsonRule, items: readonly unknown[], openness: Openness, depth: number): JsonProblem | undefined {
    limitJsonDepth(depth);
    const size = countProblem(items.length, rule.minItems, rule.maxItems, "items");
    if (size) return size;
    for (let index = 0; index < items.length; index++) {
      const inner = rule.prefixItems?.[index] ?? rule.items;
      const problem = inner && this.problem(inner, items[index], openness, depth + 1);
      if (problem) return problemInside("[]", problem);
    }
    if (rule.uniqueItems && !hasUniqueItems(items)) return jsonProblem("constraint", "must not repeat an item");
    const { contains } = rule;
    if (!contains) return undefined;
    const count = items.filter((item) => !this.problem(contains, item, "never", depth + 1)).length;
    return countProblem(count, rule.minContains ?? 1, rule.maxContains, "items that match `contains`");
  }

  #object(rule: JsonRule, object: JsonMembers, openness: Openness, depth: number): JsonProblem | undefined {
    limitJsonDepth(depth);
    const keys = presentKeys(object);
    let other: JsonProblem | undefined;
    for (const key of keys) {
      const problem = this.#member(rule, key, object[key], openness, depth + 1);
      // A wrong tag explains a failed branch better than whatever follows from it.
      if (problem?.code === "enum") return problem;
      other ??= problem;
    }
    const missing = rule.required?.find((name) => !has(object, name));
    if (missing !== undefined) return jsonProblem("required", "is required", `.${missing}`);
    for (const [trigger, names] of rule.dependentRequired ?? []) {
      const lacking = has(object, trigger) ? names.find((name) => !has(object, name)) : undefined;
      if (lacking !== undefined) return jsonProblem("required", `is required beside ${trigger}`, `.${lacking}`);
    }
    return other ?? countProblem(keys.length, rule.minProperties, rule.maxProperties, "properties");
  }

  #member(rule: JsonRule, key: string, value: unknown, openness: Openness, depth: number): JsonProblem | undefined {
    const named = rule.propertyNames && this.problem(rule.propertyNames, key, "never", depth);
    if (named) return jsonProblem("constraint", `each property name ${named.reason}`);
    const declared = rule.properties?.get(key);
    const problem = declared && this.problem(declared, value, opennessOfProperty(openness), depth);
    if (problem) return problemInside(`.${key}`, problem);
    let matched = declared !== undefined;
    if (rule.patternProperties) {
      for (const [pattern, inner] of rule.patternProperties) {
        if (!pattern.test(key)) continue;
        matched = true;
        const problem = this.problem(inner, value, openness, depth);
        if (problem) return problemInside(declared ? `.${key}` : "{}", problem);
      }
    }
    return matched || !rule.additionalProperties
      ? undefined
      : this.#rest(rule.additionalProperties, rule, key, value, openness, depth);
  }

  #rest(
    rule: JsonRule,
    holder: JsonRule,
    key: string,
    value: unknown,
    openness: Openness,
    depth: number,
  ): JsonProblem | undefined {
    if (rule.types?.length === 0) return jsonProblem("constraint", "is not a declared property", shownKey(holder, key));
    const problem = this.problem(rule, value, openness, depth);
    return problem && problemInside("{}", problem);
  }

  /** The schemas that the value must match too, given what it is. A condition that holds is among them. */
  #obligations(rule: JsonRule, value: unknown, depth: number): JsonRule[] {
    const { allOf = [], condition, consequent, alternative, dependentSchemas = [] } = rule;
    const parts = [...allOf];
    if (condition && !this.problem(condition, value, "never", depth)) parts.push(condition, consequent ?? condition);
    else if (alternative) parts.push(alternative);
    for (const [trigger, part] of dependentSchemas) if (isJsonMembers(value) && has(value, trigger)) parts.push(part);
    return parts;
  }

  /** Unknown enum values count only where no branch matches without them. */
  #matching(branches: readonly JsonRule[], value: unknown, openness: Openness, depth: number): JsonRule[] {
    const strict = branches.filter((branch) => !this.problem(branch, value, "never", depth));
    if (strict.length > 0 || openness === "never") return strict;
    return branches.filter((branch) => !this.problem(branch, value, openness, depth)).slice(0, 1);
  }

  #composition(rule: JsonRule, value: unknown, openness: Openness, depth: number): JsonProblem | undefined {
    for (const part of this.#obligations(rule, value, depth)) {
      const problem = part !== rule.condition && this.problem(part, value, openness, depth);
      if (problem) return problem;
    }
    if (rule.not && !this.problem(rule.not, value, "never", depth))
      return jsonProblem("constraint", "must not match the schema under `not`");
    const { anyOf, oneOf } = rule;
    return (
      (anyOf && this.#branches(anyOf, false, value, openness, depth)) ??
      (oneOf && this.#branches(oneOf, true, value, openness, depth))
    );
  }

  #branches(
    branches: readonly JsonRule[],
    exclusive: boolean,
    value: unknown,
    openness: Openness,
    depth: number,
  ): JsonProblem | undefined {
    const problems: JsonProblem[] = [];
    for (const branch of branches) {
      const problem = this.problem(branch, value, openness, depth);
      if (problem) problems.push(problem);
      else if (!exclusive) return undefined;
    }
    const matches = branches.length - problems.length;
    if (matches === 0) return branchesProblem(problems);
    if (matches === 1 || this.#matching(branches, value, openness, depth).length === 1) return undefined;
    return jsonProblem("constraint", "must match only one of the schema's alternatives");
  }

  #unevaluatedItems(
    rule: JsonRule,
    items: readonly unknown[],
    openness: Openness,
    depth: number,
  ): JsonProblem | undefined {
    const rules = this.applying(rule, items, openness, depth, []);
    if (rules.some((part) => part.items || (part !== rule && part.unevaluatedItems))) return undefined;
    for (let index = Math.max(...rules.map((part) => part.prefixItems?.length ?? 0)); index < items.length; index++) {
      if (rules.some(({ contains }) => contains && !this.problem(contains, items[index], "never", depth + 1))) continue;
      const problem = this.problem(rule.unevaluatedItems as JsonRule, items[index], openness, depth + 1);
      if (problem) return problemInside("[]", problem);
    }
    return undefined;
  }

  #unevaluatedProperties(
    rule: JsonRule,
    object: JsonMembers,
    openness: Openness,
    depth: number,
  ): JsonProblem | undefined {
    const rules = this.applying(rule, object, openness, depth, []);
    if (rules.some((part) => part.additionalProperties || (part !== rule && part.unevaluatedProperties)))
      return undefined;
    for (const key of presentKeys(object)) {
      if (
        rules.some(
          (part) => part.properties?.has(key) || part.patternProperties?.some(([pattern]) => pattern.test(key)),
        )
      )
        continue;
      const problem = this.#rest(rule.unevaluatedProperties as JsonRule, rule, key, object[key], openness, depth + 1);
      if (problem) return problem;
    }
    return undefined;
  }
}
