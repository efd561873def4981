// The general path of the JSON Schema codecs: it takes every schema and every value, and words every error.
import { CodecError, DecodeError, EncodeError } from "./errors.js";
import { JsonChecker, jsonTypeOf, type Openness, opennessOf, opennessOfProperty } from "./json-check.js";
import { type JsonMembers, limitJsonDepth } from "./json-equality.js";
import { printText } from "./json-print.js";
import { setJsonMember, undeclaredPath, undeclaredProperties } from "./json-read.js";
import { type JsonRule, jsonRule, type WrittenRule } from "./json-rule.js";
import type { JsonProblem } from "./json-scalars.js";
import { jsonNumber, quoteJson } from "./json-write.js";

function failure({ code, path, reason }: JsonProblem): CodecError {
  return new CodecError(code, path.replace(/^\./, ""), reason);
}

function declaresProperties({ properties, required, patternProperties }: JsonRule): boolean {
  return Boolean(properties?.size || required?.length || patternProperties?.length);
}

/** An object that needs more properties than it names plainly has others. */
function needsUnnamed(rules: readonly JsonRule[]): boolean {
  if (!rules.some((rule) => rule.minProperties) || rules.some((rule) => rule.patternProperties?.length)) return false;
  const names = new Set(rules.flatMap(({ properties, required = [] }) => [...(properties?.keys() ?? []), ...required]));
  return rules.some(({ minProperties = 0 }) => minProperties > names.size);
}

function isWide({ integerFormat }: JsonRule): boolean {
  return integerFormat === "int64" || integerFormat === "uint64";
}

function isIntegral({ types, integerFormat }: JsonRule): boolean {
  return integerFormat !== undefined || types?.includes("number") === false;
}

/** Copies a valid value without its undeclared properties, and gives each number the type that its schema names. */
class Copier {
  skipped = false;
  /** One for each level above the value being copied. */
  readonly #steps: string[] = [];
  readonly #checker: JsonChecker;
  readonly #report: Set<string> | undefined;

  constructor(checker: JsonChecker, depth: number, report?: Set<string>) {
    for (let level = 0; level < depth; level++) this.#steps.push("");
    this.#checker = checker;
    this.#report = report;
  }

  copy(written: JsonRule[], value: unknown, outer: Openness): unknown {
    const type = jsonTypeOf(value);
    if (type === undefined) throw this.#refusal("type", "must be a JSON value");
    const depth = this.#steps.length;
    let rules = written;
    if (written.some((rule) => rule.composite)) {
      rules = [];
      for (const rule of written) this.#checker.applying(rule, value, outer, depth, rules);
    }
    let openness = outer;
    for (const rule of rules) openness = opennessOf(rule, openness);
    if (type === "array" || type === "object") {
      limitJsonDepth(depth);
      return type === "array"
        ? this.#array(rules, value as unknown[], openness)
        : this.#object(rules, value as JsonMembers, openness);
    }
    const scalar = type === "integer" ? this.#integer(rules, value as number | bigint) : value;
    const isUnknown = outer !== "never" && written.some((rule) => this.#checker.problem(rule, value, "never", depth));
    return isUnknown ? { unknown: scalar } : scalar;
  }

  #refusal(code: "type" | "range", reason: string): CodecError {
    return failure({ code, path: this.#steps.join(""), reason });
  }

  #integer(rules: readonly JsonRule[], value: number | bigint): number | bigint {
    const double = Number(value);
    const wide = rules.some(isWide);
    if (Number.isSafeInteger(double))
      return wide ? BigInt(value) : double === 0 && rules.some((rule) => rule.enum ?? isIntegral(rule)) ? 0 : double;
    if (wide && typeof value === "bigint") return value;
    if (wide)
      throw this.#refusal(
        "range",
        "is beyond 2^53 and may have been rounded: it must be a bigint, or plain digits in JSON text",
      );
    if (!rules.some(({ types }) => types)) return value;
    // Writers spell a large double in plain digits too: either all of them, or the fewest that identify it.
    const isDouble =
      typeof value === "number" || (Number.isFinite(double) && BigInt(double) === value) || `${double}` === `${value}`;
    if (isDouble && !rules.some(isIntegral)) return double;
    throw this.#refusal(
      "range",
      'is beyond 2^53, where a number would round it; only the format "int64" holds such integers',
    );
  }

  #array(rules: readonly JsonRule[], items: readonly unknown[], openness: Openness): unknown[] {
    const copy: unknown[] = [];
    this.#steps.push("[]");
    for (let index = 0; index < items.length; index++) {
      const inner: JsonRule[] = [];
      for (const rule of rules) {
        const schema = rule.prefixItems?.[index] ?? rule.items;
        if (schema) inner.push(schema);
      }
      this.#addMatching(inner, rules, "contains", items[index], "never");
      if (inner.length === 0) this.#addMatching(inner, rules, "unevaluatedItems", items[index], openness);
      copy.push(this.copy(inner, items[index], openness));
    }
    this.#steps.pop();
    return copy;
  }

  #addMatching(
    inner: JsonRule[],
    rules: readonly JsonRule[],
    keyword: "contains" | "unevaluatedItems" | "unevaluatedProperties",
    value: unknown,
    openness: Openness,
  ): void {
    for (const { [keyword]: schema } of rules)
      if (schema && !this.#checker.problem(schema, value, openness, this.#steps.length)) inner.push(schema);
  }

  #object(rules: readonly JsonRule[], object: JsonMembers, openness: Openness): JsonMembers {
    const keepsRest = !rules.some(declaresProperties) || rules.some((rule) => rule.keepsRest) || needsUnnamed(rules);
    const copy = {};
    for (const key of Object.keys(object)) {
      const value = object[key];
      if (value === undefined) continue;
      const inner: JsonRule[] = [];
      let named = false;
      let patterned = false;
      for (const { properties, required, patternProperties, additionalProperties } of rules) {
        const before = inner.length;
        const declared = properties?.get(key);
        if (declared) inner.push(declared);
        named ||= declared !== undefined || required?.includes(key) === true;
        if (patternProperties)
          for (const [pattern, schema] of patternProperties) if (pattern.test(key)) inner.push(schema);
        if (inner.length > before) patterned = true;
        else if (additionalProperties) inner.push(additionalProperties);
      }
      if (!named && !patterned && !keepsRest) {
        this.skipped = true;
        this.#report?.add(undeclaredPath(this.#steps.join("").replace(/^\./, ""), key));
        continue;
      }
      this.#steps.push(named ? `.${key}` : "{}");
      if (inner.length === 0) this.#addMatching(inner, rules, "unevaluatedProperties", value, openness);
      setJsonMember(copy, key, this.copy(inner, value, named ? opennessOfProperty(openness) : openness));
      this.#steps.pop();
    }
    return copy;
  }
}

export function stringifyJsonValue(value: unknown): string {
  if (typeof value === "string") return quoteJson(value);
  if (typeof value === "number") return jsonNumber(value);
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(stringifyJsonValue).join(",")}]`;
  const members = Object.entries(value).map(([key, member]) => `${quoteJson(key)}:${stringifyJsonValue(member)}`);
  return `{${members.join(",")}}`;
}

function asError(error: unknown, Kind: typeof DecodeError): unknown {
  if (error instanceof CodecError) return new Kind(error.code, error.path, error.reason);
  return error instanceof RangeError ? new Kind("depth", "", "the value is too large or too deep to check") : error;
}

export function decodeJsonValue(schema: WrittenRule, json: unknown): unknown {
  const rule = jsonRule(schema);
  const checker = new JsonChecker();
  try {
    const openness = checker.problem(rule, json, "never", 0) ? "unsaid" : "never";
    const problem = openness === "unsaid" && checker.problem(rule, json, openness, 0);
    if (problem) throw failure(problem);
    return new Copier(checker, 0, undeclaredProperties.paths).copy([rule], json, openness);
  } catch (error) {
    throw asError(error, DecodeError);
  }
}

/** Decodes one part for the fast path, which gives up on the error. Only the whole can tell paths and open enums. */
export function decodeJsonPart(schema: WrittenRule, json: unknown, depth = 0): unknown {
  const rule = jsonRule(schema);
  const checker = new JsonChecker();
  const problem = checker.problem(rule, json, "never", depth);
  if (problem) throw failure(problem);
  const copier = new Copier(checker, depth);
  const value = copier.copy([rule], json, "never");
  if (copier.skipped && undeclaredProperties.paths) throw new CodecError("constraint", "", "has undeclared properties");
  return value;
}

function encode(rule: JsonRule, value: unknown, depth: number): string {
  const checker = new JsonChecker();
  const problem = checker.problem(rule, value, "never", depth);
  if (problem) throw failure(problem);
  const copier = new Copier(checker, depth);
  const declared = copier.copy([rule], value, "never");
  // Leaving properties out can break `minProperties` or `uniqueItems`, and what is written must be valid.
  const afterwards = copier.skipped && checker.problem(rule, declared, "never", depth);
  if (afterwards)
    throw failure({ ...afterwards, reason: `${afterwards.reason}, once undeclared properties are left out` });
  return stringifyJsonValue(declared);
}

export function encodeJsonValue(schema: WrittenRule, value: unknown): string {
  try {
    return encode(jsonRule(schema), value, 0);
  } catch (error) {
    throw asError(error, EncodeError);
  }
}

/** Prints one part for the fast path, which gives up on any error. */
export function printJsonPart(schema: WrittenRule, value: unknown, depth: number): boolean {
  return printText(encode(jsonRule(schema), value, depth));
}

/** Whether a value is valid as it stands. */
export function matchesJsonRule(schema: WrittenRule, value: unknown): boolean {
  return !new JsonChecker().problem(jsonRule(schema), value, "never", 0);
}
