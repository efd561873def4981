// A writer takes the buffer (`b`) and a position (`p`), and returns the position after what it wrote. None checks for
// room: a typed array ignores writes past its end, and `encodeBytes` starts again in a larger buffer if there were any.
import { fitsUtf8 } from "./binary-values.js";
import { HIGH_HALF, int64Word, LOW_HALF, wordHalves } from "./binary-words.js";
import { EncodeError } from "./errors.js";

const POOL_SIZE = 65536;
const MOST_EXPECTED = 2 * 1024 * 1024;

/** Results are views of a shared buffer, as small Buffers are. No part of it is used twice. */
const pool = {
  bytes: Buffer.alloc(0),
  view: new DataView(new ArrayBuffer(0)),
  memory: new ArrayBuffer(0),
  used: 0,
  expected: 256,
};

function renewPool(size: number): void {
  pool.memory = new ArrayBuffer(Math.max(POOL_SIZE, size));
  pool.bytes = Buffer.from(pool.memory);
  pool.view = new DataView(pool.memory);
  pool.used = 0;
}

/** Runs `write`, perhaps twice, and gives the bytes that it wrote. They stay valid after later calls. */
export function encodeBytes<Value>(
  write: (b: Buffer, p: number, value: Value, depth: number) => number,
  value: Value,
): Uint8Array {
  if (pool.bytes.length - pool.used < pool.expected) renewPool(2 * pool.expected);
  for (;;) {
    const { bytes, memory, used: start } = pool;
    // Taken whole for now, since a getter of the value may encode something too.
    pool.used = bytes.length;
    const end = write(bytes, start, value, 0);
    const size = end - start;
    if (end <= bytes.length) {
      if (pool.bytes === bytes) pool.used = end;
      pool.expected = Math.min(Math.max(size + (size >> 2), pool.expected - (pool.expected >> 4)), MOST_EXPECTED);
      return new Uint8Array(memory, start, size);
    }
    renewPool(size);
  }
}

/** Writes 32 bits as unsigned. */
export function writeVarint32(b: Buffer, p: number, bits: number): number {
  while ((bits & ~127) !== 0) {
    b[p++] = bits | 128;
    bits >>>= 7;
  }
  b[p] = bits;
  return p + 1;
}

export function writeVarintHalves(b: Buffer, p: number, low: number, high: number): number {
  if (high === 0) return writeVarint32(b, p, low);
  const middle = (low >>> 28) | (high << 4);
  const first = spreadSevens(low) | 0x80808080;
  // How many of the second word's bytes have another after them.
  const more = high >>> 24 !== 0 ? 4 : Math.imul(31 - Math.clz32(middle), 37) >> 8;
  const second = spreadSevens(middle) | (more === 4 ? 0x80808080 | 0 : 0x808080 & ~(-1 << (8 * more)));
  if (b === pool.bytes && p + 8 <= b.length) {
    pool.view.setInt32(p, first, true);
    pool.view.setInt32(p + 4, second, true);
  } else writeFixed32(b, writeFixed32(b, p, first), second);
  return more === 4 ? writeVarint32(b, p + 8, high >>> 24) : p + 5 + more;
}

/** The lower 28 bits, seven to a byte. */
function spreadSevens(bits: number): number {
  return (bits & 0x7f) | ((bits << 1) & 0x7f00) | ((bits << 2) & 0x7f0000) | ((bits << 3) & 0x7f000000);
}

/** Signed or unsigned; the caller has checked the range. */
export function writeVarint64(b: Buffer, p: number, value: bigint): number {
  int64Word[0] = value;
  return writeVarintHalves(b, p, wordHalves[LOW_HALF] as number, wordHalves[HIGH_HALF] as number);
}

export function writeZigzag32(b: Buffer, p: number, value: number): number {
  return writeVarint32(b, p, (value << 1) ^ (value >> 31));
}

export function writeZigzag64(b: Buffer, p: number, value: bigint): number {
  int64Word[0] = value;
  const low = wordHalves[LOW_HALF] as number;
  const high = wordHalves[HIGH_HALF] as number;
  const sign = high >> 31;
  return writeVarintHalves(b, p, (low << 1) ^ sign, ((high << 1) | (low >>> 31)) ^ sign);
}

export function writeFixed32(b: Buffer, p: number, bits: number): number {
  b[p] = bits;
  b[p + 1] = bits >> 8;
  b[p + 2] = bits >> 16;
  b[p + 3] = bits >> 24;
  return p + 4;
}

function viewOf(b: Buffer): DataView {
  return b === pool.bytes ? pool.view : new DataView(b.buffer, b.byteOffset);
}

export function writeFloat(b: Buffer, p: number, value: number): number {
  if (p + 4 <= b.length) viewOf(b).setFloat32(p, value, true);
  return p + 4;
}

export function writeDouble(b: Buffer, p: number, value: number): number {
  if (p + 8 <= b.length) viewOf(b).setFloat64(p, value, true);
  return p + 8;
}

/** The bytes alone, with no length. */
export function writeRawBytes(b: Buffer, p: number, bytes: Uint8Array): number {
  if (p + bytes.length <= b.length) b.set(bytes, p);
  return p + bytes.length;
}

function varintSize(bits: number): number {
  return bits < 128 ? 1 : ((38 - Math.clz32(bits)) / 7) | 0;
}

/** Puts `length` in the room from `at` to `start`, moving what lies from `start` to `end` if it needs more. */
export function insertLength(b: Buffer, at: number, start: number, end: number, length: number): number {
  const missing = at + varintSize(length) - start;
  if (missing > 0) b.copyWithin(start + missing, start, end);
  writeVarint32(b, at, length);
  return end + missing;
}

/** Past this length the platform's own encoder is the faster. Up to it, the length of ASCII takes one byte. */
const LONG_TEXT = 40;

/** Writes the length in bytes, shifted left by `lengthShift` (1 makes it zig-zag), then the text as UTF-8. */
export function writeUtf8(b: Buffer, at: number, text: string, lengthShift: 0 | 1, path: string): number {
  const count = text.length;
  // The loops here run a fifth slower once they have been seen to write past the end.
  if (count > LONG_TEXT || at + 3 * count >= b.length) return writeLongUtf8(b, at, text, lengthShift, path);
  for (let index = 0; index < count; index++) {
    const unit = text.charCodeAt(index);
    if (unit > 127) return writeWideUtf8(b, at, text, index, lengthShift, path);
    b[at + 1 + index] = unit;
  }
  b[at] = count << lengthShift;
  return at + 1 + count;
}

/** Goes on from the first character that is not ASCII. Kept apart, it leaves `writeUtf8` small enough to inline. */
function writeWideUtf8(b: Buffer, at: number, text: string, from: number, lengthShift: 0 | 1, path: string): number {
  let p = at + 1 + from;
  for (let index = from; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit < 0x80) b[p++] = unit;
    else if (unit < 0x800) {
      b[p++] = 0xc0 | (unit >> 6);
      b[p++] = 0x80 | (unit & 63);
    } else if ((unit & 0xf800) !== 0xd800) {
      b[p++] = 0xe0 | (unit >> 12);
      b[p++] = 0x80 | ((unit >> 6) & 63);
      b[p++] = 0x80 | (unit & 63);
    } else {
      const point = text.codePointAt(index++) as number;
      if (point < 0x10000) loneSurrogate(path);
      b[p++] = 0xf0 | (point >> 18);
      b[p++] = 0x80 | ((point >> 12) & 63);
      b[p++] = 0x80 | ((point >> 6) & 63);
      b[p++] = 0x80 | (point & 63);
    }
  }
  const length = (p - at - 1) << lengthShift;
  if (length > 127) return insertLength(b, at, at + 1, p, length);
  b[at] = length;
  return p;
}

function writeLongUtf8(b: Buffer, at: number, text: string, lengthShift: 0 | 1, path: string): number {
  if (!fitsUtf8(text)) loneSurrogate(path);
  const start = at + varintSize(text.length << lengthShift);
  const surelyFits = start + 3 * text.length <= b.length;
  const size = surelyFits ? b.write(text, start) : Buffer.byteLength(text);
  if (!surelyFits && start + size <= b.length) b.write(text, start);
  return insertLength(b, at, start, start + size, size << lengthShift);
}

export function loneSurrogate(path: string): never {
  throw new EncodeError("type", path, "expected text that UTF-8 can hold, with no lone surrogate");
}
