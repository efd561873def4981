// The fast path for JSON that is already parsed, as `pg` delivers a `jsonb` column.
import { leavesToGeneralPath } from "./json-read.js";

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
