// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes them
const NEEDS_NO_ESCAPE = /^[^"\\\x00-\x1f\ud800-\udfff]*$/;

export function needsNoEscape(text: string): boolean {
  return NEEDS_NO_ESCAPE.test(text);
}

/** A lone surrogate is escaped, so it survives UTF-8. */
export function quoteJson(text: string): string {
  return needsNoEscape(text) ? `"${text}"` : JSON.stringify(text);
}

/** Printing a `bigint` is slow, and most fit a double. */
export function jsonBigInt(value: bigint): string {
  const double = Number(value);
  return Number.isSafeInteger(double) ? `${double}` : `${value}`;
}

/** A finite number, as text that reads back as the same `number`: -0 keeps its sign, and 1e20 is no exact integer. */
export function jsonNumber(value: number): string {
  if (value === 0) return 1 / value < 0 ? "-0" : "0";
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : `${value}`;
}
