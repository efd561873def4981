// ProtoJSON's scalars, from parsed JSON. Errors have no path; the caller adds it with `within`.
import { fitsUtf8 } from "./binary-values.js";
import { DecodeError, MAX_DEPTH } from "./errors.js";
import { protoTooDeep } from "./proto-errors.js";

export function expectedProtoJson(expected: string): never {
  throw new DecodeError("type", "", `expected ${expected}`);
}

export function protoJsonObject(json: unknown, depth: number): Record<string, unknown> {
  if (typeof json !== "object" || json === null || Array.isArray(json)) expectedProtoJson("an object");
  if (depth >= MAX_DEPTH) protoTooDeep(DecodeError);
  return json as Record<string, unknown>;
}

export function protoJsonList(json: unknown): unknown[] {
  return Array.isArray(json) ? json : expectedProtoJson("an array");
}

/** A field's value under whichever of its two names it was written. */
export function eitherProtoName(underJsonName: unknown, underName: unknown): unknown {
  if (underName === undefined) return underJsonName;
  if (underJsonName !== undefined) throw new DecodeError("malformed", "", "is written under both of its names");
  return underName;
}

export function protoJsonString(json: unknown): string {
  if (typeof json !== "string") expectedProtoJson("a string");
  return fitsUtf8(json) ? json : expectedProtoJson("text with no lone surrogate");
}

export function protoJsonBool(json: unknown): boolean {
  return typeof json === "boolean" ? json : expectedProtoJson("true or false");
}

export function protoJsonBoolKey(key: string): boolean {
  return key === "true" || (key !== "false" && expectedProtoJson("keys that spell true or false"));
}

/** Either alphabet, padded or not. */
export function protoJsonBytes(json: unknown): Uint8Array {
  if (typeof json !== "string" || !/^[\w+/-]*={0,2}$/.test(json)) expectedProtoJson("base64 text");
  const padding = json.indexOf("=");
  if (padding < 0 ? json.length % 4 === 1 : json.length % 4 !== 0) expectedProtoJson("base64 text");
  return new Uint8Array(Buffer.from(json, "base64"));
}

const QUOTED_NUMBER = /^(-?\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

function outOfRange(type: string): never {
  throw new DecodeError("range", "", `is out of range for ${type}`);
}

/** Exact for every spelling, such as "1.5e3". */
function integerOf(json: unknown, type: string): bigint {
  if (typeof json === "bigint") return json;
  if (typeof json === "number" && Number.isInteger(json)) {
    if (Number.isSafeInteger(json)) return BigInt(json);
    throw new DecodeError("range", "", "may have been rounded; write it in plain digits");
  }
  const [, whole, fraction = "", exponent = "0"] = (typeof json === "string" && QUOTED_NUMBER.exec(json)) || [];
  if (whole === undefined) expectedProtoJson("an integer");
  const digits = (whole + fraction).replace(/^-?0*/, "");
  if (digits === "") return 0n;
  const size = digits.length - fraction.length + Number(exponent);
  if (size > 20) outOfRange(type);
  if (size < 1 || /[1-9]/.test(digits.slice(size))) expectedProtoJson("an integer");
  const magnitude = BigInt(digits.slice(0, size).padEnd(size, "0"));
  return whole.startsWith("-") ? -magnitude : magnitude;
}

function plainOrAnyInteger(json: unknown, type: string): bigint {
  return typeof json === "string" && /^-?\d{1,20}$/.test(json) ? BigInt(json) : integerOf(json, type);
}

export function protoJsonInt32(json: unknown): number {
  const value = typeof json === "number" && (json | 0) === json ? json : Number(plainOrAnyInteger(json, "int32"));
  return (value | 0) === value ? value | 0 : outOfRange("int32");
}

export function protoJsonUint32(json: unknown): number {
  const value = typeof json === "number" && json >>> 0 === json ? json : Number(plainOrAnyInteger(json, "uint32"));
  return value >>> 0 === value ? value >>> 0 : outOfRange("uint32");
}

export function protoJsonInt64(json: unknown): bigint {
  const value = plainOrAnyInteger(json, "int64");
  return BigInt.asIntN(64, value) === value ? value : outOfRange("int64");
}

export function protoJsonUint64(json: unknown): bigint {
  const value = plainOrAnyInteger(json, "uint64");
  return BigInt.asUintN(64, value) === value ? value : outOfRange("uint64");
}

export function protoJsonDouble(json: unknown): number {
  if (json === "NaN" || json === "Infinity" || json === "-Infinity") return Number(json);
  const numeric =
    typeof json === "number" || typeof json === "bigint" || (typeof json === "string" && QUOTED_NUMBER.test(json));
  const value = numeric ? Number(json) : expectedProtoJson("a number");
  return Number.isFinite(value) ? value : outOfRange("double");
}

/** Rounded to 32 bits, so that both encodings of an event read the same. */
export function protoJsonFloat(json: unknown): number {
  const value = protoJsonDouble(json);
  const rounded = Math.fround(value);
  return Number.isFinite(rounded) || !Number.isFinite(value) ? rounded : outOfRange("float");
}

export function unknownProtoJsonEnum(json: unknown): { unknown: string | number } {
  if (typeof json === "string") return { unknown: json };
  return typeof json === "number" ? { unknown: protoJsonInt32(json) } : expectedProtoJson("an enum's name or number");
}
