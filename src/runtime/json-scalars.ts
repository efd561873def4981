import type { CodecErrorCode } from "./errors.js";
import type { JsonRule } from "./json-rule.js";
import { patternEngine, type TextTest } from "./pattern.js";

/** Why a value breaks a schema. Failing branches are routine, so this is plain data and no `Error`. */
export interface JsonProblem {
  readonly code: CodecErrorCode;
  /** Each step starts with `.`, `[]` or `{}`. */
  readonly path: string;
  readonly reason: string;
}

export function jsonProblem(code: CodecErrorCode, reason: string, path = ""): JsonProblem {
  return { code, path, reason };
}

export interface JsonPattern extends TextTest {
  readonly source: string;
}

/** A schema's regular expression, compiled on its first use. */
export function jsonPattern(source: string, flags: string): JsonPattern {
  let compiled: TextTest | undefined;
  return {
    source,
    test(text: string): boolean {
      compiled ??= patternEngine.compile(source, flags);
      return compiled.test(text);
    },
  };
}

export function countCodePoints(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; count++) at += (text.codePointAt(at) as number) > 0xffff ? 2 : 1;
  return count;
}

/** The digits and the power of ten of a number, as it is printed. */
function decimalOf(value: number | bigint): readonly [bigint, number] {
  const [mantissa = "", exponent = "0"] = String(value).split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  return [BigInt(whole + fraction), Number(exponent) - fraction.length];
}

/** Takes what ajv takes, by dividing doubles, and also the exact multiples that it misses, such as 19.99 of 0.01. */
export function isMultipleOf(value: number | bigint, step: number | bigint): boolean {
  if (typeof value === "number" && typeof step === "number") {
    const quotient = value / step;
    if (Number.isInteger(quotient) && Math.abs(quotient) < 1e21) return true;
  }
  const [[digits, exponent], [stepDigits, stepExponent]] = [decimalOf(value), decimalOf(step)];
  const scale = 10n ** BigInt(Math.abs(exponent - stepExponent));
  return (exponent >= stepExponent ? (digits * scale) % stepDigits : digits % (stepDigits * scale)) === 0n;
}

export const INTEGER_FORMAT_RANGES = {
  int32: [-(2 ** 31), 2 ** 31 - 1],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  uint64: [0n, 2n ** 64n - 1n],
} as const;

export function numberProblem(rule: JsonRule, value: number | bigint): JsonProblem | undefined {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, integerFormat } = rule;
  if (minimum !== undefined && value < minimum) return jsonProblem("range", `must be at least ${minimum}`);
  if (maximum !== undefined && value > maximum) return jsonProblem("range", `must be at most ${maximum}`);
  if (exclusiveMinimum !== undefined && value <= exclusiveMinimum)
    return jsonProblem("range", `must be more than ${exclusiveMinimum}`);
  if (exclusiveMaximum !== undefined && value >= exclusiveMaximum)
    return jsonProblem("range", `must be less than ${exclusiveMaximum}`);
  if (multipleOf !== undefined && !isMultipleOf(value, multipleOf))
    return jsonProblem("constraint", `must be a multiple of ${multipleOf}`);
  if (integerFormat === undefined) return undefined;
  if (typeof value === "number" && !Number.isInteger(value)) return jsonProblem("type", "must be an integer");
  const [lowest, highest] = INTEGER_FORMAT_RANGES[integerFormat];
  return value < lowest || value > highest ? jsonProblem("range", `must fit the format ${integerFormat}`) : undefined;
}

export function stringProblem(rule: JsonRule, value: string): JsonProblem | undefined {
  const { minLength, maxLength, pattern, format } = rule;
  if (minLength !== undefined && value.length < 2 * minLength && countCodePoints(value) < minLength)
    return jsonProblem("constraint", `must have a length of at least ${minLength}`);
  if (maxLength !== undefined && value.length > maxLength && countCodePoints(value) > maxLength)
    return jsonProblem("constraint", `must have a length of at most ${maxLength}`);
  if (pattern !== undefined && !pattern.test(value))
    return jsonProblem("constraint", `must match the pattern ${pattern.source}`);
  if (format !== undefined && !format[1].test(value))
    return jsonProblem("constraint", `must have the format ${format[0]}`);
  return undefined;
}
