// The fast path for JSON that is already parsed, as `pg` delivers a `jsonb` column.
import { newList } from "./binary-values.js";
import { MAX_FAST_DEPTH } from "./json-buffer.js";
import { leavesToGeneralPath, setJsonMember } from "./json-read.js";

/** Unions inside unions could try exponentially many branches, so past this many the general path takes over. */
const MAX_CHOICES = 100_000;

const choices = { left: 0 };

export function mayChoose(): boolean {
  return choices.left-- > 0;
}

export function copyJson(json: unknown, copy: (json: unknown, depth: number) => unknown): unknown {
  choices.left = MAX_CHOICES;
  try {
    return copy(json, 0);
  } catch (error) {
    return leavesToGeneralPath(error);
  }
}

export function isPlainInteger(json: unknown): boolean {
  return Number.isSafeInteger(json) && !Object.is(json, -0);
}

export function copyBigInt(json: unknown): bigint | undefined {
  return typeof json === "bigint" ? json : Number.isSafeInteger(json) ? BigInt(json as number) : undefined;
}

/** For a value of which its schema says nothing. */
export function copyAny(json: unknown, depth: number): unknown {
  if (typeof json === "string" || typeof json === "boolean" || json === null || Number.isFinite(json)) return json;
  if (typeof json !== "object" || depth > MAX_FAST_DEPTH) return undefined;
  if (Array.isArray(json)) {
    const list = newList();
    for (const written of json) {
      const item = copyAny(written, depth + 1);
      if (item === undefined) return undefined;
      list.push(item);
    }
    return list;
  }
  if (json.constructor !== Object) return undefined;
  const members = {};
  for (const key of Object.keys(json)) {
    const item = copyAny((json as Record<string, unknown>)[key], depth + 1);
    if (item === undefined) return undefined;
    setJsonMember(members, key, item);
  }
  return members;
}
