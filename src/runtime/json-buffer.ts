import { LOW_HALF } from "./binary-words.js";

/** Text of more UTF-16 code units than this takes the general path. Pages that are never touched cost no memory. */
export const JSON_CAPACITY = 2 ** 20;

/** Deeper values take the general path, which holds the real limit. */
export const MAX_FAST_DEPTH = 32;

/** Room for the longest number, and for reading a word past the end. */
const SLACK = 64;

/** The text being scanned or printed. Indexing this is several times faster than `charCodeAt` or joining strings. */
export const jsonUnits = new Uint16Array(JSON_CAPACITY + SLACK);
export const jsonView = new DataView(jsonUnits.buffer);

interface Utf16Buffer {
  ucs2Write(text: string, offset: number): number;
  ucs2Slice(start: number, end: number): string;
}

/** Copies between strings and `jsonUnits`. Only Node's `Buffer` does so quickly. */
export const jsonBuffer = globalThis.Buffer?.from(jsonUnits.buffer) as unknown as Utf16Buffer;

/** While `busy`, callers take the general path: a getter may call a codec, and some hosts are big-endian or lack `Buffer`. */
export const jsonCursor = { at: 0, retries: 0, busy: !(LOW_HALF === 0 && jsonBuffer?.ucs2Write) };

/** Goes back to try another branch, unless so much was done twice that the general path would be quicker. */
export function retryFrom(start: number): boolean {
  jsonCursor.retries -= jsonCursor.at - start + 1;
  jsonCursor.at = start;
  return jsonCursor.retries > 0;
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
  for (let unit = 0; unit < 4; unit++) word.setUint16(2 * unit, text.charCodeAt(start + unit) || 32, true);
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
