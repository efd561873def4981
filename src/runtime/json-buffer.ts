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

/** Fixed text, with its code units four to a double, so that it is compared and copied in a few steps. */
export interface JsonToken {
  readonly text: string;
  readonly length: number;
  /** The last word overlaps the one before it. Empty where words cannot hold the text. */
  readonly words: readonly number[];
}

const word = new DataView(new ArrayBuffer(8));

export function jsonToken(text: string): JsonToken {
  // An array of doubles from the start, so that every token has the same kind.
  const words = [0.5].slice(1);
  for (let start = 0; text.length >= 4 && start < text.length; start += 4) {
    const from = Math.min(start, text.length - 4);
    for (let unit = 0; unit < 4; unit++) word.setUint16(2 * unit, text.charCodeAt(from + unit), true);
    words.push(word.getFloat64(0, true));
  }
  if (words.some(Number.isNaN)) words.length = 0;
  return { text, length: text.length, words };
}

export const COMMA = 44;
export const COLON = 58;
export const OPEN_BRACKET = 91;
export const CLOSE_BRACKET = 93;
export const OPEN_BRACE = 123;
export const CLOSE_BRACE = 125;
