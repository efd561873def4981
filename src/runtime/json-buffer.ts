import { LOW_HALF } from "./binary-words.js";

/** Text of more UTF-16 code units than this takes the general path. Pages that are never touched cost no memory. */
export const JSON_CAPACITY = 2 ** 20;

/** Deeper values take the general path, which holds the real limit. */
export const MAX_FAST_DEPTH = 32;

/** Room for the longest number, and for reading a word past the end. */
const SLACK = 64;

/** From here on there is as much room again, for a string on its way in or out. */
export const JSON_SPARE = JSON_CAPACITY + SLACK;

/** The text being scanned or printed. Indexing this is several times faster than `charCodeAt` or joining strings. */
export const jsonUnits = new Uint16Array(2 * JSON_SPARE);
export const jsonView = new DataView(jsonUnits.buffer);

interface Utf16Buffer {
  ucs2Write(text: string, offset?: number): number;
  ucs2Slice(start: number, end: number): string;
}

const isLittleEndian = LOW_HALF === 0;

const byUnit: Utf16Buffer = {
  ucs2Write(text: string, offset = 0): number {
    for (let unit = 0; unit < text.length; unit++) jsonUnits[offset / 2 + unit] = text.charCodeAt(unit);
    return 2 * text.length;
  },
  ucs2Slice: (start, end) =>
    Array.from(jsonUnits.subarray(start / 2, end / 2), (unit) => String.fromCharCode(unit)).join(""),
};

const byBuffer = globalThis.Buffer?.from(jsonUnits.buffer) as unknown as Utf16Buffer | undefined;

/** Copies between strings and `jsonUnits`. Only Node's `Buffer` does so quickly, and only in one byte order. */
export const jsonBuffer = isLittleEndian && byBuffer?.ucs2Write ? byBuffer : byUnit;

/** While `busy`, callers take the general path: a getter may call a codec. */
export const jsonCursor = { at: 0, retries: 0, busy: false };

/** 1 for a quote, a backslash, a control character or a surrogate. */
export const NEEDS_CARE = new Uint8Array(2 ** 16)
  .fill(1, 0, 32)
  .fill(1, 34, 35)
  .fill(1, 92, 93)
  .fill(1, 0xd800, 0xe000);

/**
 * How many of four units, read as two words, are sure to need no care. It stops at any unit from U+8000 up.
 */
export function countPlainUnits(first: number, second: number): number {
  if (!isLittleEndian) return 0;
  const early = specialBits(first);
  const late = specialBits(second);
  if ((early | late) === 0) return 4;
  const spread = (early >>> 15) | (late >>> 13);
  const stops = spread | (spread >>> 15);
  return 31 - Math.clz32(stops & ~(stops - 1));
}

/** A subtraction borrows the top bit of a unit that is too small. With bit 1 flipped, a quote is just above the controls. */
function specialBits(word: number): number {
  return (word | ((word ^ 0x00020002) - 0x00210021) | ((word ^ 0x005c005c) - 0x00010001)) & 0x80008000;
}

/** Goes back to try another branch, unless so much was done twice that the general path would be quicker. */
export function retryFrom(start: number): boolean {
  jsonCursor.retries -= jsonCursor.at - start + 1;
  jsonCursor.at = start;
  return jsonCursor.retries > 0;
}

/** Copies units for as long as `countPlainUnits` passes them, and up to four more. Gives how many it passed. */
export function copyPlainUnits(from: number, to: number): number {
  for (let count = 0; ; count = (count + 4) | 0) {
    const source = (from + count) << 1;
    const target = (to + count) << 1;
    const first = jsonView.getInt32(source, true);
    const second = jsonView.getInt32((source + 4) | 0, true);
    jsonView.setInt32(target, first, true);
    jsonView.setInt32((target + 4) | 0, second, true);
    const plain = countPlainUnits(first, second);
    if (plain < 4) return count + plain;
  }
}

/** Fixed text, with its first 16 code units packed four to a double, so that they are compared or copied at once. */
export interface JsonToken {
  readonly text: string;
  readonly length: number;
  /** In bytes, where `last` starts. It may overlap the word before it. Negative where doubles cannot hold the text. */
  readonly lastOffset: number;
  readonly first: number;
  readonly second: number;
  readonly third: number;
  readonly last: number;
  /** The text after the first 12 code units, where there are more than 16. */
  readonly rest: JsonToken | undefined;
}

const word = new DataView(new ArrayBuffer(8));

function wordAt(text: string, start: number): number {
  for (let unit = 0; unit < 4; unit++) word.setUint16(2 * unit, text.charCodeAt(start + unit) || 32, isLittleEndian);
  return word.getFloat64(0, true);
}

export function jsonToken(text: string): JsonToken {
  const { length } = text;
  const lastStart = Math.min(length, 16) - 4;
  // Some code units from U+7FF0 up would make a word NaN.
  const isPacked = length >= 4 && length <= 256 && !/[\u7ff0-\uffff]/.test(text);
  return {
    text,
    length,
    lastOffset: isPacked ? 2 * lastStart : -1,
    first: wordAt(text, 0),
    second: wordAt(text, 4),
    third: wordAt(text, 8),
    last: wordAt(text, lastStart),
    rest: isPacked && length > 16 ? jsonToken(text.slice(12)) : undefined,
  };
}

export const COMMA = 44;
export const COLON = 58;
export const OPEN_BRACKET = 91;
export const CLOSE_BRACKET = 93;
export const OPEN_BRACE = 123;
export const CLOSE_BRACE = 125;
