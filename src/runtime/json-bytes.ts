// A chunk of UTF-8 that holds many JSON values, which are scanned where they lie. There is one buffer a thread, at an
// address that compiled code can hold. Replay uses this; generated files do not.
import { JSON_CAPACITY, jsonBuffer, jsonCursor, jsonUnits } from "./json-buffer.js";
import { leavesToGeneralPath } from "./json-read.js";
import { jsonSource, scanString, skipRestOfString } from "./json-scan.js";

/** Room for reading a word past the end. */
const SLACK = 16;
const HIGH_BITS = 0x80808080 | 0;

const bytes = new Uint8Array(JSON_CAPACITY + SLACK);
const words = new DataView(bytes.buffer);
const buffer = Buffer.from(bytes.buffer) as Buffer & { utf8Slice(start: number, end: number): string };
const cursor = jsonCursor;

/** The bytes one to a character, which is much quicker to make than their text, and is the same where they are ASCII. */
export const loadedChunk = { latin1: "" };

/** Runs `work` with the chunk loaded, and tells it if that could not be done. Codecs take their general path meanwhile. */
export function withChunk<Result>(chunk: Buffer, latin1: string, work: (loaded: boolean) => Result): Result {
  if (chunk.length > JSON_CAPACITY || cursor.busy) return work(false);
  bytes.set(chunk);
  bytes.fill(0, chunk.length, chunk.length + SLACK);
  loadedChunk.latin1 = latin1;
  jsonBuffer.ucs2Write(latin1, 0);
  jsonUnits[latin1.length] = 0;
  jsonSource.end = -1;
  jsonSource.utf8 = textAt;
  cursor.busy = true;
  try {
    return work(true);
  } finally {
    jsonSource.utf8 = undefined;
    cursor.busy = false;
  }
}

/** The value that fills a range of the chunk, or `undefined`. The keys and constants of `scan` must be ASCII. */
export function scanInPlace(start: number, end: number, scan: (depth: number) => unknown): unknown {
  cursor.at = start;
  cursor.retries = 8 * (end - start);
  try {
    const value = scan(0);
    return cursor.at === end ? value : undefined;
  } catch (error) {
    return leavesToGeneralPath(error);
  }
}

/** `scanString`, which is quicker on bytes for as long as they are plain. */
export function scanStringInPlace(): string | undefined {
  const start = cursor.at;
  if (bytes[start] !== 34) return undefined;
  const end = plainBytesEnd(start + 1);
  if (bytes[end] !== 34) return scanString();
  cursor.at = end + 1;
  return asciiAt(start + 1, end);
}

/** Checks a string and moves past it. An empty string stands for it. */
export function skipStringInPlace(): "" | undefined {
  if (bytes[cursor.at] !== 34) return undefined;
  const end = plainBytesEnd(cursor.at + 1);
  if (bytes[end] !== 34) return skipRestOfString(end) ? "" : undefined;
  cursor.at = end + 1;
  return "";
}

export function asciiAt(start: number, end: number): string {
  return loadedChunk.latin1.substring(start, end);
}

export function byteAt(at: number): number {
  return bytes[at] as number;
}

/** Where the first quote, backslash, control character or byte outside ASCII is. */
export function plainBytesEnd(from: number): number {
  for (let at = from; ; at = (at + 4) | 0) {
    const word = words.getInt32(at, true);
    // A subtraction borrows the top bit of a byte that is too small. With bit 1 flipped, a quote is just above the controls.
    const stops = (word | ((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & HIGH_BITS;
    if (stops !== 0) return (at + ((31 - Math.clz32(stops & -stops)) >> 3)) | 0;
  }
}

export function digitsEnd(from: number): number {
  let at = from;
  while (((bytes[at] as number) - 48) >>> 0 <= 9) at++;
  return at;
}

/** Four ASCII characters. */
export function wordOf(text: string): number {
  return Buffer.from(text).readInt32LE();
}

/** Whether each of four ASCII bytes lies between its counterparts in two words. */
export function isWordWithin(at: number, lowest: number, highest: number): boolean {
  const word = words.getInt32(at, true);
  return (((word - lowest) | (highest - word)) & HIGH_BITS) === 0;
}

/** Up to four bytes. */
function wordAt(at: number, end: number): number {
  const word = words.getInt32(at, true);
  return end - at >= 4 ? word : word & ((1 << ((end - at) << 3)) - 1);
}

/** Fixed bytes, none of them zero. From eight bytes up they are compared as doubles, of which the last may overlap. */
export class Literal {
  readonly length: number;
  readonly #text: Uint8Array;
  readonly #doubles: Float64Array;
  readonly #first: number;
  readonly #last: number;

  constructor(text: Uint8Array) {
    this.length = text.length;
    this.#text = Uint8Array.from(text);
    const view = new DataView(this.#text.buffer);
    this.#doubles = Float64Array.from({ length: text.length >> 3 }, (_, index) => view.getFloat64(8 * index, true));
    this.#last = text.length < 8 ? Number.NaN : view.getFloat64(text.length - 8, true);
    this.#first = this.#doubles[0] ?? Number.NaN;
  }

  isAt(start: number): boolean {
    const { length } = this;
    if (length < 8) return this.#isShortAt(start);
    if (words.getFloat64(start, true) !== this.#first) return false;
    for (let at = 8; at + 8 < length; at += 8)
      if (words.getFloat64(start + at, true) !== this.#doubles[at >> 3]) return false;
    return words.getFloat64(start + length - 8, true) === this.#last;
  }

  #isShortAt(start: number): boolean {
    for (let at = 0; at < this.length; at++) if (bytes[start + at] !== this.#text[at]) return false;
    return true;
  }
}

const SLOT_BITS = 10;

interface Cached<Value> {
  readonly text: Literal;
  readonly value: Value;
}

/** Remembers what was made of ASCII texts that come again and again, and finds it without making a string. */
export class TextCache<Value> {
  readonly #slots = new Array<Cached<Value> | undefined>(2 ** SLOT_BITS).fill(undefined);
  #latest: Cached<Value> | undefined;

  constructor(private readonly make: (text: string) => Value) {}

  get(start: number, end: number): Value {
    return this.#find(start, end).value;
  }

  /** `get`, for a text that is mostly the same as last time. */
  again(start: number, end: number): Value {
    if (!isCachedAt(this.#latest, start, end)) this.#latest = this.#find(start, end);
    return (this.#latest as Cached<Value>).value;
  }

  #find(start: number, end: number): Cached<Value> {
    let hash = end - start;
    for (let at = start; at < end; at += 4) hash = Math.imul(hash ^ wordAt(at, end), 0x9e3779b1 | 0);
    const slot = hash >>> (32 - SLOT_BITS);
    // A text may also be in the next slot, so that two with one hash do not keep putting each other out.
    const known = this.#slots[slot];
    if (isCachedAt(known, start, end)) return known as Cached<Value>;
    const other = this.#slots[slot ^ 1];
    return isCachedAt(other, start, end) ? (other as Cached<Value>) : this.#add(slot, start, end);
  }

  #add(slot: number, start: number, end: number): Cached<Value> {
    const made = { text: new Literal(bytes.subarray(start, end)), value: this.make(buffer.utf8Slice(start, end)) };
    this.#slots[slot ^ 1] = this.#slots[slot] ?? this.#slots[slot ^ 1];
    this.#slots[slot] = made;
    return made;
  }
}

function isCachedAt(cached: Cached<unknown> | undefined, start: number, end: number): boolean {
  return cached !== undefined && cached.text.length === end - start && cached.text.isAt(start);
}

export function textAt(start: number, end: number): string {
  let bits = 0;
  for (let at = start; at < end && (bits & HIGH_BITS) === 0; at += 4) bits |= wordAt(at, end);
  return (bits & HIGH_BITS) === 0 ? asciiAt(start, end) : buffer.utf8Slice(start, end);
}
