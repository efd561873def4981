// Readers of parsed JSON. Each gives `undefined` for what is not a value of its type.
import { avroDecimalExact, avroDecimalText } from "./avro-decimal.js";
import { avroReject } from "./avro-read.js";

export function avroUnexpected(json: unknown, expected: string): never {
  return json === undefined ? avroReject("required", "it is missing") : avroReject("type", `expected ${expected}`);
}

export function avroIsObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

export function avroJsonInt(json: unknown): number | undefined {
  return typeof json === "number" && (json | 0) === json ? json | 0 : undefined;
}

/** A `number` beyond 2^53 may already have been rounded. */
export function avroJsonLong(json: unknown): bigint | undefined {
  if (typeof json === "bigint") return BigInt.asIntN(64, json) === json ? json : undefined;
  return Number.isSafeInteger(json) ? BigInt(json as number) : undefined;
}

/** JSON has no numbers for these three, so Avro's libraries write them as text. */
export function avroJsonDouble(json: unknown): number | undefined {
  if (json === "NaN" || json === "Infinity" || json === "-Infinity") return Number(json);
  const value = typeof json === "bigint" ? Number(json) : json;
  return Number.isFinite(value) ? (value as number) : undefined;
}

export function avroJsonFloat(json: unknown): number | undefined {
  const value = avroJsonDouble(json);
  return value !== undefined && avroFitsFloat(value) ? value : undefined;
}

export function avroFitsFloat(value: number): boolean {
  return Number.isFinite(Math.fround(value)) || !Number.isFinite(value);
}

/** The specification writes one character for each byte. */
export function avroJsonBytes(json: unknown, size?: number): Uint8Array | undefined {
  if (typeof json !== "string" || (size !== undefined && json.length !== size) || /[\u0100-\uffff]/.test(json))
    return undefined;
  return new Uint8Array(Buffer.from(json, "latin1"));
}

/** A double tells any two decimals of this many digits apart, so its shortest text is what was written. */
const SURE_DIGITS = 15;

/** Digits, as text or a number. Text that is not all printable is the specification's spelling of the bytes. */
export function avroJsonDecimal(json: unknown, precision: number, scale: number, size?: number): string | undefined {
  if (typeof json === "bigint" || Number.isSafeInteger(json)) return avroDecimalExact(`${json}`, precision, scale);
  if (typeof json === "number") {
    const [mantissa = "", exponent] = json.toExponential().split("e");
    const digits = mantissa.replace(/\D/g, "").length;
    const places = digits - 1 - Number(exponent);
    const isSure = digits <= SURE_DIGITS && places > 0 && places <= 100;
    return isSure ? avroDecimalExact(json.toFixed(places), precision, scale) : undefined;
  }
  if (typeof json !== "string" || !/[^ -~]/.test(json)) return avroDecimalExact(json, precision, scale);
  const bytes = avroJsonBytes(json, size);
  return bytes && avroDecimalText(bytes, 0, bytes.length, precision, scale);
}

export function avroBytesOfText(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

export function avroTextOfBytes(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return avroReject("malformed", "the text is not valid UTF-8");
  }
}

/** The key of an object that has just one, as a union's value has when it names its branch. */
export function avroOnlyKey(value: unknown): string | undefined {
  if (!avroIsObject(value)) return undefined;
  const keys = Object.keys(value);
  return keys.length === 1 ? keys[0] : undefined;
}

/** The number in `{ "int": 5 }`: a newer producer may have made a union of this type and one that promotes to it. */
export function avroNamedNumber(json: unknown): unknown {
  const key = avroOnlyKey(json) ?? "";
  return ["int", "long", "float", "double"].includes(key) ? (json as Record<string, unknown>)[key] : undefined;
}

/** A record's fields: those that must be written, and all that may be. */
export type AvroKeys = readonly [required: readonly string[], declared: readonly string[]];

/**
 * Which of a union's records an object is, when it does not say: the one that declares all its keys, or else the
 * only one that it completes. Gives -1 for none, so that a map can take it.
 */
export function avroPickRecord(json: object, records: readonly AvroKeys[], hasMap: boolean): number {
  const complete = records.filter(([required]) => required.every((key) => Object.hasOwn(json, key)));
  const exact = complete.filter(([, declared]) => Object.keys(json).every((key) => declared.includes(key)));
  const [first, second] = exact.length > 0 || hasMap ? exact : complete;
  if (second) avroReject("type", 'several records of the union fit; write it as { "full.Name": value }');
  return first ? records.indexOf(first) : -1;
}

export function avroBytesJson(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
}
