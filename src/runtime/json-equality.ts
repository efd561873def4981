import { CodecError, MAX_DEPTH } from "./errors.js";

export type JsonMembers = Readonly<Record<string, unknown>>;

/** A `Date`, a `Map` or a typed array is no JSON object: its content would be lost. */
export function isJsonMembers(value: unknown): value is JsonMembers {
  if (typeof value !== "object" || value === null) return false;
  return value.constructor === Object || Object.prototype.toString.call(value) === "[object Object]";
}

/** The keys that JSON text would have: a property that is `undefined` is absent. */
export function presentKeys(object: JsonMembers): string[] {
  const keys = Object.keys(object);
  return keys.some((key) => object[key] === undefined) ? keys.filter((key) => object[key] !== undefined) : keys;
}

export function limitJsonDepth(depth: number): void {
  if (depth >= MAX_DEPTH) throw new CodecError("depth", "", `the value nests more than ${MAX_DEPTH} levels deep`);
}

function canonicalText(value: unknown, depth: number): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number" && Number.isInteger(value)) return String(BigInt(value));
  if (typeof value !== "object" || value === null) return String(value);
  limitJsonDepth(depth);
  if (Array.isArray(value)) return `[${value.map((item) => canonicalText(item, depth + 1))}]`;
  const members = value as JsonMembers;
  const keys = presentKeys(members).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalText(members[key], depth + 1)}`)}}`;
}

/** A `Set` holds two of these as one exactly where JSON Schema calls the values equal. */
export function jsonKey(value: unknown): unknown {
  if (typeof value === "string") return value.charCodeAt(0) === 0 ? `\0${value}` : value;
  if (typeof value === "bigint") return BigInt(Number(value % 2n ** 1023n)) === value ? Number(value) : value;
  return typeof value === "object" && value !== null ? `\0${canonicalText(value, 0)}` : value;
}

export function hasUniqueItems(items: readonly unknown[]): boolean {
  return items.length < 2 || new Set(items.map(jsonKey)).size === items.length;
}
