// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes them
const MAY_NEED_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;

/** What goes between the quotes of a JSON string. A lone surrogate is escaped, so it survives UTF-8. */
export function escapeJson(text: string): string {
  return MAY_NEED_ESCAPE.test(text) ? JSON.stringify(text).slice(1, -1) : text;
}

export function quoteJson(text: string): string {
  return `"${escapeJson(text)}"`;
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
