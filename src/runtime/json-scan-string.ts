// The strings of the text that json-scan.ts reads.
import {
  copyPlainUnits,
  countPlainUnits,
  JSON_SPARE,
  jsonBuffer,
  jsonCursor,
  jsonUnits,
  jsonView,
  NEEDS_CARE,
} from "./json-buffer.js";
import { cachedKey, keyCache } from "./key-cache.js";
import { isSurrogatePair } from "./text-units.js";

// The engine folds a local constant into compiled code, but not an import.
const units = jsonUnits;
const cursor = jsonCursor;
const view = jsonView;

/** A slice keeps its source alive, so strings are cut from pieces of the text that are no longer than this. */
const PIECE_LENGTH = 4096;

/** What strings are cut from. */
const source = { piece: "", start: 0, end: 0, length: 0 };

/** Puts the text in the buffer, with a zero after it, which no scanner goes past. */
export function loadJsonText(text: string, length: number): void {
  jsonBuffer.ucs2Write(text);
  units[length] = 0;
  source.piece = length <= PIECE_LENGTH ? text : "";
  source.start = 0;
  source.end = length <= PIECE_LENGTH ? length : 0;
  source.length = length;
}

const { substring } = String.prototype;

export function textBetween(start: number, end: number): string {
  if (end > source.end || start < source.start) {
    source.start = start;
    source.end = Math.max(end, Math.min(start + PIECE_LENGTH, source.length));
    source.piece = jsonBuffer.ucs2Slice(2 * start, 2 * source.end);
  }
  return substring.call(source.piece, start - source.start, end - source.start);
}

/** Where the first quote, backslash, control character or lone surrogate is. */
function plainEnd(from: number): number {
  let at = from | 0;
  for (let plain = 4; plain === 4; at = (at + plain) | 0)
    plain = countPlainUnits(view.getInt32(at << 1, true), view.getInt32(((at << 1) + 4) | 0, true));
  return units[at] === 34 ? at : plainEndByUnit(at);
}

function plainEndByUnit(from: number): number {
  for (let at = from; ; at += 2) {
    while (NEEDS_CARE[units[at] as number] === 0) at++;
    if (!isSurrogatePair(units[at] as number, units[at + 1] as number)) return at;
  }
}

const ESCAPED = new Map(
  Array.from('"\\/bfnrt', (letter) => [letter.charCodeAt(0), JSON.parse(`"\\${letter}"`).charCodeAt(0)]),
);

/** The unit that the escape at `at` stands for, or less than zero if it is none. */
function unitEscapedAt(at: number): number {
  if (units[at] !== 92) return -1;
  const letter = units[at + 1] as number;
  if (letter !== 117) return ESCAPED.get(letter) ?? -1;
  let unit = 0;
  for (let index = at + 2; index < at + 6; index++) {
    const digit = (units[index] as number) - 48;
    const lower = ((units[index] as number) | 32) - 97;
    unit = (unit << 4) | (digit >>> 0 <= 9 ? digit : lower >>> 0 <= 5 ? lower + 10 : -1);
  }
  return unit;
}

/** Copies a string from its first character to the spare room, and moves past it. Gives where the copy ends, or -1. */
function unescapeFrom(start: number): number {
  let from = start;
  let to = JSON_SPARE;
  for (;;) {
    const plain = copyPlainUnits(from, to);
    from += plain;
    to += plain;
    for (const end = plainEndByUnit(from); from < end; ) units[to++] = units[from++] as number;
    const unit = unitEscapedAt(from);
    if (unit < 0) break;
    units[to++] = unit;
    from += units[from + 1] === 117 ? 6 : 2;
    if ((unit & 0xf800) !== 0xd800) continue;
    const trail = unitEscapedAt(from);
    if (!isSurrogatePair(unit, trail)) return -1;
    units[to++] = trail;
    from += 6;
  }
  cursor.at = from + 1;
  return units[from] === 34 ? to : -1;
}

function scanEscaped(start: number): string | undefined {
  const end = unescapeFrom(start);
  return end < 0 ? undefined : jsonBuffer.ucs2Slice(2 * JSON_SPARE, 2 * end);
}

export function scanString(): string | undefined {
  const start = cursor.at;
  if (units[start] !== 34) return undefined;
  const end = plainEnd(start + 1);
  if (units[end] !== 34) return scanEscaped(start + 1);
  cursor.at = end + 1;
  return textBetween(start + 1, end);
}

export function skipJsonString(): boolean {
  return units[cursor.at] === 34 && unescapeFrom(cursor.at + 1) >= 0;
}

const mapKeys = keyCache();

function textOfBytes(start: number, end: number): string {
  return textBetween(start >> 1, end >> 1);
}

/** `textBetween`, for text that will be the key of an object. */
export function keyBetween(start: number, end: number): string {
  return cachedKey(mapKeys, view, start << 1, end << 1, textOfBytes);
}

export function scanMapKey(): string | undefined {
  const first = cursor.at + 1;
  const end = units[first - 1] === 34 ? plainEnd(first) : first - 1;
  if (units[end] !== 34) return scanString();
  cursor.at = end + 1;
  return keyBetween(first, end);
}
