// Writes JSON text at the cursor. Each printer gives `false` for a value that is unusual or wrong, or does not fit;
// the caller then starts again on the general path.
import { HIGH_HALF, LOW_HALF, uint64Word, wordHalves } from "./binary-words.js";
import {
  JSON_CAPACITY,
  type JsonToken,
  jsonBuffer,
  jsonCursor,
  jsonToken,
  jsonUnits,
  jsonView,
} from "./json-buffer.js";
import { leavesToGeneralPath } from "./json-read.js";
import { jsonNumber } from "./json-write.js";
import { unitAt, unitCount } from "./text-units.js";

// The engine folds a local constant into compiled code, but not an import.
const units = jsonUnits;
const cursor = jsonCursor;
const view = jsonView;

export function printJson(value: unknown, print: (value: unknown, depth: number) => boolean): string | undefined {
  if (cursor.busy) return undefined;
  cursor.at = 0;
  cursor.retries = JSON_CAPACITY;
  cursor.busy = true;
  try {
    return print(value, 0) && cursor.at <= JSON_CAPACITY ? jsonBuffer.ucs2Slice(0, 2 * cursor.at) : undefined;
  } catch (error) {
    return leavesToGeneralPath(error);
  } finally {
    cursor.busy = false;
  }
}

export function printMark(mark: number): boolean {
  units[cursor.at++] = mark;
  return true;
}

/** Ends an array or object whose items each start with a comma: the first of those becomes the opening mark. */
export function printAround(start: number, opening: number, closing: number): boolean {
  if (cursor.at === start) cursor.at++;
  units[start] = opening;
  return printMark(closing);
}

/** From this length a native copy beats a loop. */
const LONG_TEXT = 40;

export function printText(text: string): boolean {
  const { at } = cursor;
  const length = unitCount(text);
  if (at + length > JSON_CAPACITY) return false;
  if (length >= LONG_TEXT) jsonBuffer.ucs2Write(text, 2 * at);
  else for (let unit = 0; unit < length; unit++) units[at + unit] = unitAt(text, unit);
  cursor.at = at + length;
  return true;
}

export function printToken(token: JsonToken): boolean {
  const { at } = cursor;
  const { lastOffset } = token;
  if (lastOffset < 0 || at > JSON_CAPACITY) return printText(token.text);
  const byte = at << 1;
  view.setFloat64(byte, token.first, true);
  view.setFloat64(byte + 8, token.second, true);
  view.setFloat64(byte + 16, token.third, true);
  view.setFloat64(byte + lastOffset, token.last, true);
  cursor.at = at + (token.rest === undefined ? token.length : 12);
  return token.rest === undefined || printToken(token.rest);
}

export function jsonSpellings(pairs: readonly (readonly [unknown, string])[]): ReadonlyMap<unknown, JsonToken> {
  return new Map(pairs.map(([value, text]) => [value, jsonToken(text)]));
}

export function printConstant(spellings: ReadonlyMap<unknown, JsonToken>, value: unknown): boolean {
  const token = spellings.get(value);
  return token !== undefined && printToken(token);
}

/** Exactly `count` digits of a value below 2^31. */
export function printDigits(value: number, count: number): void {
  const { at } = cursor;
  let rest = value >>> 0;
  for (let index = at + count - 1; index >= at; index--) {
    const tens = (rest / 10) >>> 0;
    units[index] = 48 + rest - Math.imul(tens, 10);
    rest = tens;
  }
  cursor.at = at + count;
}

function countDigits(value: number): number {
  if (value < 1e4) return value < 100 ? (value < 10 ? 1 : 2) : value < 1e3 ? 3 : 4;
  return value < 1e6 ? (value < 1e5 ? 5 : 6) : value < 1e7 ? 7 : value < 1e8 ? 8 : 9;
}

function printShort(value: number): void {
  printDigits(value, countDigits(value));
}

function printMagnitude(value: number): void {
  if (value < 1e9) printShort(value | 0);
  else {
    const high = Math.floor(value / 1e9);
    printShort(high | 0);
    printDigits((value - high * 1e9) | 0, 9);
  }
}

export function printInteger(value: unknown): boolean {
  if (!Number.isSafeInteger(value) || cursor.at > JSON_CAPACITY) return false;
  if ((value as number) < 0) printMark(45);
  printMagnitude(Math.abs(value as number));
  return true;
}

/** The caller checks that it fits 64 bits. */
export function printBigInt(value: unknown): boolean {
  if (typeof value !== "bigint" || cursor.at > JSON_CAPACITY) return false;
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
  if (millions > 0) printDigits((rest - carried * 1e6) | 0, 6);
  return true;
}

export function printNumber(value: unknown): boolean {
  if (typeof value !== "number" || !Number.isFinite(value) || cursor.at > JSON_CAPACITY) return false;
  if (Number.isSafeInteger(value)) return Object.is(value, -0) ? printText("-0") : printInteger(value);
  // A decimal of at most 15 digits that gives this double is the shortest that does.
  const size = Math.abs(value);
  const millionths = Math.floor(size * 1e6 + 0.5);
  if (size >= 1e9 || millionths / 1e6 !== size) return printText(jsonNumber(value));
  if (value < 0) printMark(45);
  const whole = Math.floor(size);
  printShort(whole | 0);
  printMark(46);
  printDigits((millionths - whole * 1e6) | 0, 6);
  while (units[cursor.at - 1] === 48) cursor.at--;
  return true;
}

const TRUE = jsonToken("true");
const FALSE = jsonToken("false");
const NULL = jsonToken("null");

export function printBoolean(value: unknown): boolean {
  return typeof value === "boolean" && printToken(value ? TRUE : FALSE);
}

export function printNull(value: unknown): boolean {
  return value === null && printToken(NULL);
}
