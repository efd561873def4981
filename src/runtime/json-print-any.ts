import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  jsonCursor,
  MAX_FAST_DEPTH,
  OPEN_BRACE,
  OPEN_BRACKET,
} from "./json-buffer.js";
import { isJsonMembers } from "./json-equality.js";
import { printAround, printBoolean, printMark, printNull, printNumber, printText } from "./json-print.js";
import { printString } from "./json-print-string.js";

/** For a value of which its schema says nothing. */
export function printAny(value: unknown, depth: number): boolean {
  if (typeof value === "string") return printString(value);
  if (typeof value === "number") return printNumber(value);
  if (typeof value === "bigint") return printText(`${value}`);
  if (typeof value !== "object" || value === null) return printBoolean(value) || printNull(value);
  if (depth > MAX_FAST_DEPTH) return false;
  const start = jsonCursor.at;
  if (Array.isArray(value)) {
    for (const item of value) if (!(printMark(COMMA) && printAny(item, depth + 1))) return false;
    return printAround(start, OPEN_BRACKET, CLOSE_BRACKET);
  }
  if (!isJsonMembers(value)) return false;
  for (const key in value) {
    // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 drops this test from such a loop, but not `Object.hasOwn`
    if (!Object.prototype.hasOwnProperty.call(value, key)) continue;
    const item = value[key];
    if (item === undefined) continue;
    if (!(printMark(COMMA) && printString(key) && printMark(COLON) && printAny(item, depth + 1))) return false;
  }
  return printAround(start, OPEN_BRACE, CLOSE_BRACE);
}
