// A chunk of UTF-8 that holds many JSON values, which are read where they lie. There is one buffer a thread, at an
// address that compiled code can hold. Replay uses this; generated files do not.

const CAPACITY = 2 ** 20;
/** Room for comparing a key with what lies past the end. */
const SLACK = 4096;
const GOLDEN = 0x9e3779b1 | 0;
export const HIGH_BITS = 0x80808080 | 0;

/** Past the chunk there is as much room again, for a payload that has to be unescaped. */
export const SCRATCH = CAPACITY + SLACK;
export const chunkBytes = new Uint8Array(2 * SCRATCH);
export const chunkWords = new DataView(chunkBytes.buffer);

// The engine folds a local constant into compiled code, but not an import.
const bytes = chunkBytes;
const words = chunkWords;
const buffer = Buffer.from(bytes.buffer) as Buffer & Record<`${"utf8" | "latin1"}Slice`, typeof textAt>;

const WINDOW_BYTES = 1024;
/** Some of the bytes, one to a character. Cutting a string from this is much quicker than making one. */
const window = { latin1: "", start: 0, end: 0 };

/** Gives `false` if the chunk is too large. */
export function loadChunk(chunk: Buffer): boolean {
  if (chunk.length > CAPACITY) return false;
  bytes.set(chunk);
  endText(chunk.length);
  return true;
}

/** Is told where the bytes that were just written end. No reader goes past a zero. */
export function endText(end: number): void {
  bytes[end] = 0;
  window.end = 0;
}

const SHORT_BITS = 10;
const shortWords = new Int32Array(2 ** SHORT_BITS);
const shortTexts = new Array<string>(2 ** SHORT_BITS).fill("");

/** The text of bytes from 1 to 127. A currency code is found again sooner than it is made. */
export function asciiAt(start: number, end: number): string {
  if (end - start > 4) return latin1At(start, end);
  const word = wordAt(start, end);
  const slot = Math.imul(word, GOLDEN) >>> (32 - SHORT_BITS);
  if (shortWords[slot] !== word) {
    shortWords[slot] = word;
    shortTexts[slot] = latin1At(start, end);
  }
  return shortTexts[slot] as string;
}

function latin1At(start: number, end: number): string {
  if (start < window.start || end > window.end) {
    window.start = start;
    window.end = Math.min(Math.max(end, start + WINDOW_BYTES), bytes.length);
    window.latin1 = buffer.latin1Slice(start, window.end);
  }
  return window.latin1.substring(start - window.start, end - window.start);
}

export function textAt(start: number, end: number): string {
  let bits = 0;
  for (let at = start; at < end && (bits & HIGH_BITS) === 0; at += 4) bits |= wordAt(at, end);
  return (bits & HIGH_BITS) === 0 ? latin1At(start, end) : buffer.utf8Slice(start, end);
}

/** Which of a word's bytes is the first with a bit set. */
export function lowestByte(bits: number): number {
  return (31 - Math.clz32(bits & -bits)) >> 3;
}

/** Where the first of this ASCII character, or of any byte from zero to a line feed, is. */
export function byteOrLineEnd(byte: number, from: number): number {
  const wanted = Math.imul(byte, 0x01010101);
  for (let at = from; ; at = (at + 8) | 0) {
    const low = words.getInt32(at, true);
    const high = words.getInt32((at + 4) | 0, true);
    const inLow = ~low & (((low ^ wanted) - 0x01010101) | (low - 0x0b0b0b0b)) & HIGH_BITS;
    const inHigh = ~high & (((high ^ wanted) - 0x01010101) | (high - 0x0b0b0b0b)) & HIGH_BITS;
    if ((inLow | inHigh) !== 0) return (at + (inLow === 0 ? 4 + lowestByte(inHigh) : lowestByte(inLow))) | 0;
  }
}

/** Sets the top bit of the first quote, backslash, control character or byte outside ASCII, and of none before it. */
function unplainBits(word: number): number {
  // A subtraction borrows the top bit of a byte that is too small. With bit 1 flipped, a quote is just above the controls.
  return word | ((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101);
}

export function plainBytesEnd(from: number): number {
  for (let at = from; ; at = (at + 4) | 0) {
    const stops = unplainBits(words.getInt32(at, true)) & HIGH_BITS;
    if (stops !== 0) return (at + lowestByte(stops)) | 0;
  }
}

function stopsIn(word: number): number {
  return ~word & (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & HIGH_BITS;
}

/** Where the first quote, backslash or control character is. */
export function unescapedEnd(from: number): number {
  for (let at = from; ; at = (at + 4) | 0) {
    const stops = stopsIn(words.getInt32(at, true));
    if (stops !== 0) return (at + lowestByte(stops)) | 0;
  }
}

/** Copies up to `unescapedEnd`, and gives the length. It copies the byte that it stops at, and up to three more. */
export function copyToScratch(from: number, to: number): number {
  for (let length = 0; ; length = (length + 4) | 0) {
    const word = words.getInt32((from + length) | 0, true);
    words.setInt32((to + length) | 0, word, true);
    const stops = stopsIn(word);
    if (stops !== 0) return (length + lowestByte(stops)) | 0;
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

/** A text as words: the first two, the last, which may overlap, and all those between. */
interface Entry<Value> {
  readonly length: number;
  readonly first: number;
  readonly second: number;
  readonly last: number;
  readonly middle: readonly number[];
  readonly value: Value;
  readonly collision: Entry<Value> | undefined;
}

const MAX_SLOTS = 2 ** 16;

/** Remembers what was made of texts that come again and again, and finds it without making a string. */
export class TextCache<Value> {
  #slots = emptySlots<Value>(16);
  #size = 0;

  constructor(private readonly make: (text: string) => Value) {}

  get(start: number, end: number): Value {
    const length = (end - start) | 0;
    const first = wordAt(start, end);
    const second = length > 8 ? words.getInt32((start + 4) | 0, true) : 0;
    const last = length > 4 ? words.getInt32((end - 4) | 0, true) : 0;
    let hash = Math.imul(first + length, GOLDEN) ^ Math.imul(second, 31) ^ last;
    for (let at = (start + 8) | 0; at < ((end - 4) | 0); at = (at + 4) | 0)
      hash = Math.imul(hash, 31) ^ words.getInt32(at, true);
    const slots = this.#slots;
    const slot = Math.imul(hash, GOLDEN) >>> Math.clz32(slots.length - 1);
    for (let entry = slots[slot]; entry !== undefined; entry = entry.collision) {
      const differs = (entry.length ^ length) | (entry.first ^ first) | (entry.second ^ second) | (entry.last ^ last);
      if (differs === 0 && (length <= 12 || hasMiddle(entry, start))) return entry.value;
    }
    return this.#add(slot, start, end, first, second, last);
  }

  #add(slot: number, start: number, end: number, first: number, second: number, last: number): Value {
    const value = this.make(buffer.utf8Slice(start, end));
    const middle: number[] = [];
    for (let at = start + 8; at < end - 4; at += 4) middle.push(words.getInt32(at, true));
    const slots = this.#slots;
    slots[slot] = { length: end - start, first, second, last, middle, value, collision: slots[slot] };
    if (++this.#size * 4 > slots.length) {
      // It starts again, with more room if it may have that.
      this.#slots = emptySlots(Math.min(slots.length * 8, MAX_SLOTS));
      this.#size = 0;
    }
    return value;
  }
}

function emptySlots<Value>(count: number): (Entry<Value> | undefined)[] {
  return new Array<Entry<Value> | undefined>(count).fill(undefined);
}

function hasMiddle({ middle }: Entry<unknown>, start: number): boolean {
  for (let index = 0; index < middle.length; index++)
    if (words.getInt32(start + 8 + 4 * index, true) !== middle[index]) return false;
  return true;
}
