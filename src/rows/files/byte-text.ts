// The chunk of UTF-8 that is being scanned. There is one buffer a thread, at an address that compiled code can hold.
import { JSON_CAPACITY } from "../../runtime/json-buffer.js";

/** Room for reading a word past the end. */
const SLACK = 16;
const HIGH_BITS = 0x80808080 | 0;

const bytes = new Uint8Array(JSON_CAPACITY + SLACK);
const words = new DataView(bytes.buffer);
const buffer = Buffer.from(bytes.buffer);

/** The bytes one to a character, which is much quicker to make than their text, and is the same where they are ASCII. */
export const loaded = { latin1: "" };

/** Takes the place of the chunk before it, unless it is too large. */
export function load(chunk: Buffer, latin1: string): boolean {
  if (chunk.length > JSON_CAPACITY) return false;
  bytes.set(chunk);
  bytes.fill(0, chunk.length, chunk.length + SLACK);
  loaded.latin1 = latin1;
  return true;
}

export function byteAt(at: number): number {
  return bytes[at] as number;
}

/** Where the first quote, backslash, control character or byte outside ASCII is. */
export function plainEnd(from: number): number {
  for (let at = from; ; at = (at + 4) | 0) {
    const word = words.getInt32(at, true);
    // A subtraction borrows the top bit of a byte that is too small. With bit 1 flipped, a quote is just above the controls.
    const stops = (word | ((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & HIGH_BITS;
    if (stops !== 0) return (at + ((31 - Math.clz32(stops & -stops)) >> 3)) | 0;
  }
}

/** Up to four bytes. */
function wordAt(at: number, end: number): number {
  const word = words.getInt32(at, true);
  return end - at >= 4 ? word : word & ((1 << ((end - at) << 3)) - 1);
}

/** Fixed bytes, which are compared four at a time. */
export class Literal {
  readonly length: number;
  readonly #words: number[] = [];
  readonly #lastMask: number;

  constructor(text: Buffer) {
    this.length = text.length;
    const padded = Buffer.concat([text, Buffer.alloc(4)]);
    for (let at = 0; at <= text.length; at += 4) this.#words.push(padded.readInt32LE(at));
    this.#lastMask = (1 << ((text.length & 3) << 3)) - 1;
  }

  isAt(start: number): boolean {
    const expected = this.#words;
    const last = expected.length - 1;
    for (let index = 0; index < last; index++)
      if (words.getInt32(start + (index << 2), true) !== expected[index]) return false;
    return (words.getInt32(start + (last << 2), true) & this.#lastMask) === expected[last];
  }
}

const SLOT_BITS = 9;

/** Remembers what was made of texts that come again and again, and finds it without making a string. */
export class TextCache<Value> {
  readonly #slots = new Array<{ text: Literal; value: Value } | undefined>(2 ** SLOT_BITS).fill(undefined);

  constructor(private readonly make: (text: string) => Value) {}

  get(start: number, end: number): Value {
    let hash = 0;
    for (let at = start; at < end; at += 4) hash = Math.imul(hash ^ wordAt(at, end), 0x9e3779b1 | 0);
    const slot = hash >>> (32 - SLOT_BITS);
    const known = this.#slots[slot];
    if (known !== undefined && known.text.length === end - start && known.text.isAt(start)) return known.value;
    return this.#add(slot, buffer.subarray(start, end));
  }

  #add(slot: number, text: Buffer): Value {
    const value = this.make(text.toString());
    this.#slots[slot] = { text: new Literal(text), value };
    return value;
  }
}

export function textAt(start: number, end: number): string {
  let bits = 0;
  for (let at = start; at < end; at += 4) bits |= wordAt(at, end);
  return (bits & HIGH_BITS) === 0 ? loaded.latin1.substring(start, end) : buffer.toString("utf8", start, end);
}
