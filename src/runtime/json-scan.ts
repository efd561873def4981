// Reads the JSON value at the cursor, which is never at white space. Each scanner gives `undefined` or `false` for text
// that is unusual or wrong; the caller then starts again with `JSON.parse`.
import { newList } from "./binary-values.js";
import { HIGH_HALF, int64Word, LOW_HALF, wordHalves } from "./binary-words.js";
import { JSON_CAPACITY, jsonCursor, jsonUnits, MAX_FAST_DEPTH } from "./json-buffer.js";
import { leavesToGeneralPath, parseJsonPayload, setJsonMember } from "./json-read.js";
import { loadJsonText, scanMapKey, scanString, skipJsonString, textBetween } from "./json-scan-string.js";
import { unitAt, unitCount } from "./text-units.js";

// The engine folds a local constant into compiled code, but not an import.
const units = jsonUnits;
const cursor = jsonCursor;

export function scanJson(
  text: string,
  scan: (depth: number) => unknown,
  fromParsed: (json: unknown) => unknown,
): unknown {
  const length = typeof text === "string" ? unitCount(text) : -1;
  if (length >= 0 && length <= JSON_CAPACITY && !cursor.busy) {
    loadJsonText(text, length);
    cursor.retries = 8 * length;
    cursor.at = afterSpace(0);
    cursor.busy = true;
    try {
      const value = scan(0);
      if (value !== undefined && afterSpace(cursor.at) === length) return value;
    } catch (error) {
      leavesToGeneralPath(error);
    } finally {
      cursor.busy = false;
    }
  }
  return fromParsed(parseJsonPayload(text));
}

/** Beyond this, a match that fails late would cost more than one that succeeds saves. */
const LONGEST_MATCH = 512;

/** Gives `undefined` for text that has to be scanned. */
export function matchJson(text: string, expression: RegExp, build: (found: RegExpExecArray) => unknown): unknown {
  const found = typeof text === "string" && unitCount(text) <= LONGEST_MATCH ? expression.exec(text) : null;
  try {
    return found === null ? undefined : build(found);
  } catch (error) {
    return leavesToGeneralPath(error);
  }
}

/** `Number(digits)` in half the time. The result is exact while it is a safe integer. */
export function matchedInteger(digits: string): number {
  const count = unitCount(digits);
  const negative = unitAt(digits, 0) === 45;
  let value = 0;
  for (let at = negative ? 1 : 0; at < count; at++) value = value * 10 + (unitAt(digits, at) - 48);
  return negative ? -value : value;
}

export function afterSpace(from: number): number {
  let at = from;
  let unit = units[at] as number;
  while (unit <= 32 && (unit === 32 || unit === 10 || unit === 13 || unit === 9)) unit = units[++at] as number;
  return at;
}

/** Appends the digits at `from` to `leading`, and moves past them. The result is exact while it is a safe integer. */
function scanDigits(from: number, leading: number): number {
  let at = from;
  let value = leading;
  for (let digit = (units[at] as number) - 48; digit >>> 0 <= 9; digit = (units[++at] as number) - 48)
    value = value * 10 + digit;
  cursor.at = at;
  return value;
}

/** The digits before any point, without their sign; -1 if there are none, or a zero leads. */
function scanMagnitude(from: number): number {
  let at = from;
  let value = 0;
  for (let digit = (units[at] as number) - 48; digit >>> 0 <= 9; digit = (units[++at] as number) - 48)
    value = (Math.imul(value, 10) + digit) | 0;
  cursor.at = at;
  const count = at - from;
  if (count === 0 || (count > 1 && units[from] === 48)) return -1;
  // Nine digits fit 32 bits, whose arithmetic is the quicker.
  return count <= 9 ? value : scanDigits(from, 0);
}

/** A fraction or exponent is left unread, so whatever is scanned next gives up. */
export function scanInteger(): number | undefined {
  const negative = units[cursor.at] === 45;
  const value = scanMagnitude(negative ? cursor.at + 1 : cursor.at);
  if (value < (negative ? 1 : 0) || value > Number.MAX_SAFE_INTEGER) return undefined;
  return negative ? -value : value;
}

function widen(value: number): bigint {
  wordHalves[LOW_HALF] = value;
  wordHalves[HIGH_HALF] = Math.floor(value / 2 ** 32);
  return int64Word[0] as bigint;
}

export function scanBigInt(): bigint | undefined {
  const negative = units[cursor.at] === 45;
  const start = negative ? cursor.at + 1 : cursor.at;
  const value = scanMagnitude(start);
  const end = cursor.at;
  if (value < (negative ? 1 : 0) || end - start > 20) return undefined;
  if (value <= Number.MAX_SAFE_INTEGER) return widen(negative ? -value : value);
  // The rounded value is within thousands of the true one, which its last nine digits then settle.
  const low = scanDigits(end - 9, 0);
  const high = Math.round((value - low) / 1e9);
  return widen(negative ? -high : high) * 1_000_000_000n + widen(negative ? -low : low);
}

/** Takes what `scan` takes, bare or in quotes. */
export function scanQuotable<Value>(scan: () => Value | undefined): Value | undefined {
  if (units[cursor.at] !== 34) return scan();
  cursor.at++;
  const value = scan();
  return units[cursor.at++] === 34 ? value : undefined;
}

const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

export function scanNumber(): number | undefined {
  const start = cursor.at;
  const negative = units[start] === 45;
  let digits = scanMagnitude(negative ? start + 1 : start);
  if (digits < 0 || digits > Number.MAX_SAFE_INTEGER) return undefined;
  let places = 0;
  if (units[cursor.at] === 46) {
    const fraction = cursor.at + 1;
    digits = scanDigits(fraction, digits);
    places = cursor.at - fraction;
    if (places === 0) return undefined;
  }
  if (((units[cursor.at] as number) | 32) === 101) {
    const sign = units[cursor.at + 1];
    scanDigits(cursor.at + (sign === 43 || sign === 45 ? 2 : 1), 0);
  } else if (digits <= Number.MAX_SAFE_INTEGER && places < POWERS_OF_TEN.length) {
    // Both are exact, so the quotient is rounded once, as the parser would round it.
    return (negative ? -digits : digits) / (POWERS_OF_TEN[places] as number);
  }
  const value = Number(textBetween(start, cursor.at));
  return Number.isFinite(value) ? value : undefined;
}

function skipFour(at: number, first: number, second: number, third: number, fourth: number): boolean {
  if (units[at] !== first || units[at + 1] !== second) return false;
  if (units[at + 2] !== third || units[at + 3] !== fourth) return false;
  cursor.at = at + 4;
  return true;
}

export function scanBoolean(): boolean | undefined {
  const { at } = cursor;
  if (units[at] === 102) return skipFour(at + 1, 97, 108, 115, 101) ? false : undefined;
  return skipFour(at, 116, 114, 117, 101) ? true : undefined;
}

export function scanNull(): null | undefined {
  return skipFour(cursor.at, 110, 117, 108, 108) ? null : undefined;
}

/** Moves past one punctuation mark and the white space around it, if that mark is next. */
export function scanMark(mark: number): boolean {
  let { at } = cursor;
  if (units[at] !== mark) {
    at = afterSpace(at);
    if (units[at] !== mark) return false;
  }
  cursor.at = afterSpace(at + 1);
  return true;
}

/** Checks the syntax of any value and moves past it. */
export function skipJsonValue(depth: number): boolean {
  const first = units[cursor.at] as number;
  if (first === 34) return skipJsonString();
  if (first === 110) return scanNull() === null;
  if (first === 116 || first === 102) return scanBoolean() !== undefined;
  if (first !== 91 && first !== 123) {
    const start = cursor.at;
    if (scanNumber() !== undefined) return true;
    cursor.at = start;
    return scanBigInt() !== undefined;
  }
  if (depth >= MAX_FAST_DEPTH) return false;
  scanMark(first);
  const closing = first + 2;
  if (scanMark(closing)) return true;
  do {
    if (first === 123 && !(skipJsonString() && scanMark(58))) return false;
    if (!skipJsonValue(depth + 1)) return false;
  } while (scanMark(44));
  return scanMark(closing);
}

export function scanAny(depth: number): unknown {
  const start = cursor.at;
  const first = units[start];
  if (first === 34) return scanString();
  if (first === 110) return scanNull();
  if (first === 116 || first === 102) return scanBoolean();
  if (first === 91 || first === 123) {
    if (depth >= MAX_FAST_DEPTH) return undefined;
    scanMark(first);
    return first === 91 ? scanAnyItems(depth) : scanAnyMembers(depth);
  }
  const number = scanNumber();
  if (number !== undefined) return number;
  cursor.at = start;
  return scanBigInt();
}

function scanAnyItems(depth: number): unknown {
  const list = newList();
  if (scanMark(93)) return list;
  do {
    const item = scanAny(depth + 1);
    if (item === undefined) return undefined;
    list.push(item);
  } while (scanMark(44));
  return scanMark(93) ? list : undefined;
}

function scanAnyMembers(depth: number): unknown {
  const members = {};
  if (scanMark(125)) return members;
  do {
    const key = scanMapKey();
    const item = key !== undefined && scanMark(58) ? scanAny(depth + 1) : undefined;
    if (item === undefined) return undefined;
    setJsonMember(members, key as string, item);
  } while (scanMark(44));
  return scanMark(125) ? members : undefined;
}
