// Reads the JSON value at the cursor of the loaded chunk, and never past its line. Each reader gives `undefined`, or an
// end of -1, for text that is unusual or wrong; the row then takes the general path.
import { parseExactJson } from "./exact-json.js";
import { MAX_FAST_DEPTH } from "./json-buffer.js";
import { asciiAt, chunkBytes, digitsEnd, plainBytesEnd, textAt, unescapedEnd } from "./json-bytes.js";
import { leavesToGeneralPath } from "./json-read.js";

export const skimCursor = { at: 0, retries: 0 };

// The engine folds a local constant into compiled code, but not an import.
const bytes = chunkBytes;
const cursor = skimCursor;

export type Skimmer = (depth: number) => unknown;

/** How many bytes of one payload may be read again. */
const MAX_RETRIES = 2 ** 14;

/** The value at `start`, or `undefined`. The cursor is then at its end. */
export function skimFrom(start: number, skim: Skimmer): unknown {
  cursor.at = start;
  cursor.retries = MAX_RETRIES;
  try {
    return skim(0);
  } catch (error) {
    return leavesToGeneralPath(error);
  }
}

/** Goes back to try another branch, unless so much was done twice that the general path would be quicker. */
export function skimAgainFrom(start: number): boolean {
  cursor.retries -= cursor.at - start + 1;
  cursor.at = start;
  return cursor.retries > 0;
}

export function blanksEnd(from: number): number {
  let at = from;
  while (bytes[at] === 32 || bytes[at] === 9) at++;
  return at;
}

/** Moves past one punctuation mark and the blanks around it, if that mark is next. */
export function skimMark(mark: number): boolean {
  const at = blanksEnd(cursor.at);
  if (bytes[at] !== mark) return false;
  cursor.at = blanksEnd(at + 1);
  return true;
}

/** The code unit that four hexadecimal digits spell, or a number below zero. */
export function hexUnitAt(start: number): number {
  let unit = 0;
  for (let at = start; at < start + 4; at++) {
    const byte = bytes[at] as number;
    const letter = (byte | 32) - 97;
    unit = (unit << 4) | ((byte - 48) >>> 0 <= 9 ? byte - 48 : letter >>> 0 <= 5 ? letter + 10 : -1);
  }
  return unit;
}

/** What the letter after a backslash stands for, or 0. */
export const ESCAPED_BYTES = new Uint8Array(256);
for (const letter of '"\\/bfnrt') ESCAPED_BYTES[letter.charCodeAt(0)] = JSON.parse(`"\\${letter}"`).charCodeAt(0);

/** A lone surrogate counts as unusual, since Protobuf refuses one wherever it stands. */
function escapeEnd(start: number): number {
  if (bytes[start + 1] !== 117) return ESCAPED_BYTES[bytes[start + 1] as number] === 0 ? -1 : start + 2;
  const unit = hexUnitAt(start + 2);
  if (unit < 0xd800 || unit > 0xdfff) return unit < 0 ? -1 : start + 6;
  const isPair = unit < 0xdc00 && bytes[start + 6] === 92 && bytes[start + 7] === 117;
  return isPair && hexUnitAt(start + 8) >> 10 === 0xdc00 >> 10 ? start + 12 : -1;
}

/** Past the closing quote of the string that `from` is inside. */
export function stringEnd(from: number): number {
  for (let at = from; at >= 0; at = escapeEnd(at)) {
    at = unescapedEnd(at);
    if (bytes[at] !== 92) return bytes[at] === 34 ? at + 1 : -1;
  }
  return -1;
}

export function skimString(): string | undefined {
  const start = cursor.at;
  if (bytes[start] !== 34) return undefined;
  const end = plainBytesEnd(start + 1);
  if (bytes[end] !== 34) return skimRareString(start, unescapedEnd(end));
  cursor.at = end + 1;
  return asciiAt(start + 1, end);
}

function skimRareString(start: number, stop: number): string | undefined {
  const end = stringEnd(stop);
  if (end < 0) return undefined;
  cursor.at = end;
  return end === stop + 1 ? textAt(start + 1, stop) : JSON.parse(textAt(start, end));
}

/** Checks a string and moves past it. An empty string stands for it. */
export function skimPastString(): "" | undefined {
  const end = bytes[cursor.at] === 34 ? stringEnd(cursor.at + 1) : -1;
  if (end < 0) return undefined;
  cursor.at = end;
  return "";
}

/** Appends the digits at `from` to `leading`, and moves past them. The result is exact while it is a safe integer. */
function skimDigits(from: number, leading: number): number {
  let at = from;
  let value = leading;
  for (let digit = (bytes[at] as number) - 48; digit >>> 0 <= 9; digit = (bytes[++at] as number) - 48)
    value = value * 10 + digit;
  cursor.at = at;
  return value;
}

/** The digits before any point, without their sign; -1 if there are none, or a zero leads. */
function skimMagnitude(from: number): number {
  let at = from;
  let value = 0;
  for (let digit = (bytes[at] as number) - 48; digit >>> 0 <= 9; digit = (bytes[++at] as number) - 48)
    value = (Math.imul(value, 10) + digit) | 0;
  cursor.at = at;
  if (at === from || (bytes[from] === 48 && at > from + 1)) return -1;
  return at - from <= 9 ? value : longMagnitude(from, at, value);
}

/** The lowest 32 bits are known, so only the digits before the last nine are read again. */
function longMagnitude(start: number, end: number, lowBits: number): number {
  let high = 0;
  for (let at = start; at < end - 9; at++) high = high * 10 + ((bytes[at] as number) - 48);
  return high * 1e9 + ((lowBits - Math.imul(high, 1e9)) | 0);
}

/** A fraction or exponent is left unread, so whatever is read next gives up. */
export function skimInteger(): number | undefined {
  const negative = bytes[cursor.at] === 45;
  const value = skimMagnitude(negative ? cursor.at + 1 : cursor.at);
  if (value < (negative ? 1 : 0) || value > Number.MAX_SAFE_INTEGER) return undefined;
  return negative ? -value : value;
}

export function skimBigInt(): bigint | undefined {
  const start = cursor.at;
  const value = skimInteger();
  if (value !== undefined) return BigInt(value);
  const first = bytes[start] === 45 ? start + 1 : start;
  const digits = cursor.at - first;
  return digits > 15 && digits <= 20 && bytes[first] !== 48 ? BigInt(asciiAt(start, cursor.at)) : undefined;
}

/** Takes what `skim` takes, bare or in quotes. */
export function skimQuotable<Value>(skim: () => Value | undefined): Value | undefined {
  if (bytes[cursor.at] !== 34) return skim();
  cursor.at++;
  const value = skim();
  return bytes[cursor.at++] === 34 ? value : undefined;
}

function numberEnd(start: number): number {
  const first = bytes[start] === 45 ? start + 1 : start;
  let end = bytes[first] === 48 ? first + 1 : someDigitsEnd(first);
  if (end >= 0 && bytes[end] === 46) end = someDigitsEnd(end + 1);
  if (end < 0 || ((bytes[end] as number) | 32) !== 101) return end;
  return someDigitsEnd(bytes[end + 1] === 43 || bytes[end + 1] === 45 ? end + 2 : end + 1);
}

function someDigitsEnd(start: number): number {
  const end = digitsEnd(start);
  return end === start ? -1 : end;
}

const EXACT_DIGITS = 15;
const DECADES = Float64Array.from({ length: EXACT_DIGITS }, (_, exponent) => Number(`1e${exponent}`));

export function skimNumber(): number | undefined {
  const start = cursor.at;
  const negative = bytes[start] === 45;
  const whole = skimMagnitude(negative ? start + 1 : start);
  if (whole < 0 || whole > Number.MAX_SAFE_INTEGER) return undefined;
  const point = cursor.at;
  const digits = bytes[point] === 46 ? skimDigits(point + 1, whole) : whole;
  const end = cursor.at;
  // Both are exact, so the quotient is rounded once, as the parser would round it.
  if (end - start <= EXACT_DIGITS && end !== point + 1 && ((bytes[end] as number) | 32) !== 101)
    return (negative ? -digits : digits) / (DECADES[Math.max(0, end - point - 1)] as number);
  return skimRareNumber(start);
}

function skimRareNumber(start: number): number | undefined {
  const end = numberEnd(start);
  if (end < 0) return undefined;
  cursor.at = end;
  const value = Number(asciiAt(start, end));
  return Number.isFinite(value) ? value : undefined;
}

function fourEnd(at: number, first: number, second: number, third: number, fourth: number): number {
  const matches = bytes[at] === first && bytes[at + 1] === second && bytes[at + 2] === third;
  return matches && bytes[at + 3] === fourth ? at + 4 : -1;
}

function wordEnd(start: number): number {
  if (bytes[start] === 102) return fourEnd(start + 1, 97, 108, 115, 101);
  return bytes[start] === 116 ? fourEnd(start, 116, 114, 117, 101) : fourEnd(start, 110, 117, 108, 108);
}

export function skimBoolean(): boolean | undefined {
  const first = bytes[cursor.at];
  const end = first === 110 ? -1 : wordEnd(cursor.at);
  if (end < 0) return undefined;
  cursor.at = end;
  return first === 116;
}

export function skimNull(): null | undefined {
  const end = fourEnd(cursor.at, 110, 117, 108, 108);
  if (end < 0) return undefined;
  cursor.at = end;
  return null;
}

/** Checks the syntax of any value. */
export function valueEnd(start: number, depth: number): number {
  const first = bytes[start] as number;
  if (first === 34) return stringEnd(start + 1);
  if (first !== 91 && first !== 123) return first > 57 ? wordEnd(start) : numberEnd(start);
  if (depth >= MAX_FAST_DEPTH) return -1;
  let at = blanksEnd(start + 1);
  if (bytes[at] === first + 2) return at + 1;
  for (;;) {
    if (first === 123) at = keyEnd(at);
    if (at >= 0) at = valueEnd(at, depth + 1);
    if (at < 0) return -1;
    at = blanksEnd(at);
    if (bytes[at] !== 44) return bytes[at] === first + 2 ? at + 1 : -1;
    at = blanksEnd(at + 1);
  }
}

/** Past a key, its colon and their blanks. */
export function keyEnd(start: number): number {
  const end = bytes[start] === 34 ? stringEnd(start + 1) : -1;
  if (end < 0) return -1;
  const colon = blanksEnd(end);
  return bytes[colon] === 58 ? blanksEnd(colon + 1) : -1;
}

export function skimPastValue(depth: number): boolean {
  const end = valueEnd(cursor.at, depth);
  if (end >= 0) cursor.at = end;
  return end >= 0;
}

export function skimAny(depth: number): unknown {
  const start = cursor.at;
  if (bytes[start] === 34) return skimString();
  return skimPastValue(depth) ? parseExactJson(textAt(start, cursor.at)) : undefined;
}
