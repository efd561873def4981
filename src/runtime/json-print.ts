// Writes JSON text at the cursor. Each printer gives `false` for a value that is unusual or wrong, or does not fit;
// the caller then starts again on the general path.
import { HIGH_HALF, LOW_HALF, uint64Word, wordHalves } from "./binary-words.js";
import { CodecError } from "./errors.js";
import {
  JSON_CAPACITY,
  type JsonToken,
  jsonBuffer,
  jsonCursor,
  jsonToken,
  jsonUnits,
  jsonView,
} from "./json-buffer.js";
import { escapeJson, jsonNumber } from "./json-write.js";

export function printJson(value: unknown, print: (value: unknown, depth: number) => boolean): string | undefined {
  if (jsonCursor.busy) return undefined;
  jsonCursor.at = 0;
  jsonCursor.retries = JSON_CAPACITY;
  jsonCursor.busy = true;
  try {
    return print(value, 0) && jsonCursor.at <= JSON_CAPACITY ? jsonBuffer.ucs2Slice(0, 2 * jsonCursor.at) : undefined;
  } catch (error) {
    if (error instanceof CodecError || error instanceof RangeError) return undefined;
    throw error;
  } finally {
    jsonCursor.busy = false;
  }
}

export function printMark(mark: number): boolean {
  jsonUnits[jsonCursor.at++] = mark;
  return true;
}

/** Ends an array or object whose items each start with a comma: the first of those becomes the opening mark. */
export function printAround(start: number, opening: number, closing: number): boolean {
  if (jsonCursor.at === start) jsonCursor.at++;
  jsonUnits[start] = opening;
  return printMark(closing);
}

export function printText(text: string): boolean {
  const { at } = jsonCursor;
  if (at + text.length > JSON_CAPACITY) return false;
  for (let unit = 0; unit < text.length; unit++) jsonUnits[at + unit] = text.charCodeAt(unit);
  jsonCursor.at = at + text.length;
  return true;
}

export function printToken(token: JsonToken): boolean {
  const { length, words } = token;
  const { at } = jsonCursor;
  const last = words.length - 1;
  if (last < 0 || at + length > JSON_CAPACITY) return printText(token.text);
  for (let word = 0; word < last; word++) jsonView.setFloat64(2 * at + 8 * word, words[word] as number, true);
  jsonView.setFloat64(2 * (at + length) - 8, words[last] as number, true);
  jsonCursor.at = at + length;
  return true;
}

export function jsonSpellings(pairs: readonly (readonly [unknown, string])[]): ReadonlyMap<unknown, JsonToken> {
  return new Map(pairs.map(([value, text]) => [value, jsonToken(text)]));
}

export function printConstant(spellings: ReadonlyMap<unknown, JsonToken>, value: unknown): boolean {
  const token = spellings.get(value);
  return token !== undefined && printToken(token);
}

/** From this length, one native search and one native copy beat a loop. */
const LONG_STRING = 96;

function printEscaped(text: string): boolean {
  const escaped = escapeJson(text);
  if (jsonCursor.at + escaped.length > JSON_CAPACITY) return false;
  printMark(34);
  jsonBuffer.ucs2Write(escaped, 2 * jsonCursor.at);
  jsonCursor.at += escaped.length;
  return printMark(34);
}

export function printString(text: unknown): boolean {
  if (typeof text !== "string") return false;
  const { length } = text;
  let { at } = jsonCursor;
  if (length >= LONG_STRING || at + length > JSON_CAPACITY) return printEscaped(text);
  jsonUnits[at++] = 34;
  for (let index = 0; index < length; index++) {
    const unit = text.charCodeAt(index);
    if (unit <= 34 ? unit === 34 || unit < 32 : unit === 92 || unit >= 0xd800) return printEscaped(text);
    jsonUnits[at++] = unit;
  }
  jsonUnits[at] = 34;
  jsonCursor.at = at + 1;
  return true;
}

/** Exactly `count` digits of a value below 2^31. */
function printDigits(value: number, count: number): void {
  const { at } = jsonCursor;
  let rest = value | 0;
  for (let index = at + count - 1; index >= at; index--) {
    const tens = (rest / 10) | 0;
    jsonUnits[index] = 48 + rest - tens * 10;
    rest = tens;
  }
  jsonCursor.at = at + count;
}

function countDigits(value: number): number {
  if (value < 1e4) return value < 100 ? (value < 10 ? 1 : 2) : value < 1e3 ? 3 : 4;
  return value < 1e6 ? (value < 1e5 ? 5 : 6) : value < 1e7 ? 7 : value < 1e8 ? 8 : 9;
}

function printMagnitude(value: number): void {
  const high = value < 1e9 ? 0 : Math.floor(value / 1e9);
  if (high > 0) printDigits(high, countDigits(high));
  printDigits(value - high * 1e9, high > 0 ? 9 : countDigits(value));
}

export function printInteger(value: unknown): boolean {
  if (!Number.isSafeInteger(value) || jsonCursor.at > JSON_CAPACITY) return false;
  if ((value as number) < 0) printMark(45);
  printMagnitude(Math.abs(value as number));
  return true;
}

/** The caller checks that it fits 64 bits. */
export function printBigInt(value: unknown): boolean {
  if (typeof value !== "bigint" || jsonCursor.at > JSON_CAPACITY) return false;
  uint64Word[0] = value;
  if ((wordHalves[HIGH_HALF] as number) < 0 && value < 0n) {
    printMark(45);
    uint64Word[0] = -value;
  }
  // Long division by a million, in steps that a double holds exactly.
  const high = (wordHalves[HIGH_HALF] as number) >>> 0;
  const rest = (high % 1e6) * 2 ** 32 + ((wordHalves[LOW_HALF] as number) >>> 0);
  const carried = Math.floor(rest / 1e6);
  const millions = Math.floor(high / 1e6) * 2 ** 32 + carried;
  printMagnitude(millions === 0 ? rest : millions);
  if (millions > 0) printDigits(rest - carried * 1e6, 6);
  return true;
}

export function printNumber(value: unknown): boolean {
  if (typeof value !== "number" || !Number.isFinite(value) || jsonCursor.at > JSON_CAPACITY) return false;
  if (Number.isSafeInteger(value)) return Object.is(value, -0) ? printText("-0") : printInteger(value);
  // A decimal of at most 15 digits that gives this double is the shortest that does.
  const size = Math.abs(value);
  const millionths = Math.floor(size * 1e6 + 0.5);
  if (size >= 1e9 || millionths / 1e6 !== size) return printText(jsonNumber(value));
  if (value < 0) printMark(45);
  const whole = Math.floor(size);
  printDigits(whole, countDigits(whole));
  printMark(46);
  printDigits(millionths - whole * 1e6, 6);
  while (jsonUnits[jsonCursor.at - 1] === 48) jsonCursor.at--;
  return true;
}

export function printBoolean(value: unknown): boolean {
  return typeof value === "boolean" && printText(value ? "true" : "false");
}

export function printNull(value: unknown): boolean {
  return value === null && printText("null");
}
