// A writer takes a position (`p`) in `output`, and returns the position after what it wrote. It may leave junk beyond
// that. Past `output.room` it only counts, and `encodeBytes` then starts again with enough room.
import { output } from "./binary-output.js";
import { fitsUtf8 } from "./binary-values.js";
import { HIGH_HALF, int64Word, LOW_HALF, wordHalves } from "./binary-words.js";
import { EncodeError } from "./errors.js";
import { isSurrogatePair, unitAt, unitCount } from "./text-units.js";

/** Writes 32 bits as unsigned. */
export function writeVarint32(p: number, bits: number): number {
  if ((bits & ~127) !== 0) return writeVarintHalves(p, bits, 0);
  output.written[p] = bits;
  return (p + 1) | 0;
}

/** It writes whole words, since the lengths of amounts and times vary too much for a loop's branches to be predicted. */
export function writeVarintHalves(p: number, low: number, high: number): number {
  if (p > output.room) return p + 10;
  let at = p | 0;
  let bits = low | 0;
  if ((high | (low >>> 28)) !== 0) {
    output.words.setInt32(at, spreadSevens(bits) | 0x80808080, true);
    at = (at + 4) | 0;
    bits = (low >>> 28) | (high << 4);
    if (high >>> 24 !== 0) {
      output.words.setInt32(at, spreadSevens(bits) | 0x80808080, true);
      at = (at + 4) | 0;
      bits = high >>> 24;
    }
  }
  const word = spreadSevens(bits);
  const spareBits = Math.clz32(word | 1) & 24;
  output.words.setInt32(at, word | (0x808080 >> spareBits), true);
  return (at + 4 - (spareBits >> 3)) | 0;
}

/** The lower 28 bits, seven to a byte. */
function spreadSevens(bits: number): number {
  const halves = (bits & 0x3fff) | ((bits << 2) & 0x3fff0000);
  return (halves + (halves & 0x3f803f80)) | 0;
}

/** Signed or unsigned; the caller has checked the range. */
export function writeVarint64(p: number, value: bigint): number {
  int64Word[0] = value;
  return writeVarintHalves(p, wordHalves[LOW_HALF] as number, wordHalves[HIGH_HALF] as number);
}

export function writeZigzag32(p: number, value: number): number {
  return writeVarint32(p, (value << 1) ^ (value >> 31));
}

export function writeZigzag64(p: number, value: bigint): number {
  int64Word[0] = value;
  const low = wordHalves[LOW_HALF] as number;
  const high = wordHalves[HIGH_HALF] as number;
  const sign = high >> 31;
  return writeVarintHalves(p, (low << 1) ^ sign, ((high << 1) | (low >>> 31)) ^ sign);
}

export function writeFixed32(p: number, bits: number): number {
  if (p <= output.room) output.words.setInt32(p, bits, true);
  return p + 4;
}

export function writeFloat(p: number, value: number): number {
  if (p <= output.room) output.words.setFloat32(p, value, true);
  return p + 4;
}

export function writeDouble(p: number, value: number): number {
  if (p <= output.room) output.words.setFloat64(p, value, true);
  return p + 8;
}

/** The bytes alone, with no length. */
export function writeRawBytes(p: number, bytes: Uint8Array): number {
  if (p + bytes.length <= output.room) output.written.set(bytes, p);
  return p + bytes.length;
}

function varintSize(bits: number): number {
  return bits < 128 ? 1 : ((38 - Math.clz32(bits)) / 7) | 0;
}

/** Puts `length` in the room from `at` to `start`, moving what lies from `start` to `end` if it needs more. */
export function insertLength(at: number, start: number, end: number, length: number): number {
  const b = output.written;
  const missing = at + varintSize(length) - start;
  if (end + missing > output.room) return end + missing;
  if (missing > 0) b.copyWithin(start + missing, start, end);
  let p = at;
  let rest = length;
  for (; rest > 127; rest >>>= 7) b[p++] = rest | 128;
  b[p] = rest;
  return end + missing;
}

/** Past this length the platform's own encoder is the faster. Up to it, the length of ASCII takes one byte. */
const LONG_TEXT = 44;

/** Writes the length in bytes, shifted left by `lengthShift` (1 makes it zig-zag), then the text as UTF-8. */
export function writeUtf8(at: number, text: string, lengthShift: 0 | 1, path: string): number {
  const count = unitCount(text);
  if (count > LONG_TEXT || at > output.room) return writeLongUtf8(at, text, lengthShift, path);
  const b = output.written;
  for (let index = 0; index < count; index++) {
    const unit = unitAt(text, index);
    if (unit > 127) return writeWideUtf8(at, text, index, lengthShift, path);
    b[(at + 1 + index) | 0] = unit;
  }
  b[at] = count << lengthShift;
  return at + 1 + count;
}

/** Goes on from the first character that is not ASCII. Kept apart, it leaves `writeUtf8` small enough to inline. */
function writeWideUtf8(at: number, text: string, from: number, lengthShift: 0 | 1, path: string): number {
  const count = unitCount(text);
  const b = output.written;
  let p = at + 1 + from;
  for (let index = from; index < count; index++) {
    const unit = unitAt(text, index);
    if (unit < 0x80) b[p++] = unit;
    else if (unit < 0x800) {
      b[p++] = 0xc0 | (unit >> 6);
      b[p++] = 0x80 | (unit & 63);
    } else if ((unit & 0xf800) !== 0xd800) {
      b[p++] = 0xe0 | (unit >> 12);
      b[p++] = 0x80 | ((unit >> 6) & 63);
      b[p++] = 0x80 | (unit & 63);
    } else {
      const trail = ++index < count ? unitAt(text, index) : 0;
      if (!isSurrogatePair(unit, trail)) loneSurrogate(path);
      const point = 0x10000 + ((unit & 1023) << 10) + (trail & 1023);
      b[p++] = 0xf0 | (point >> 18);
      b[p++] = 0x80 | ((point >> 12) & 63);
      b[p++] = 0x80 | ((point >> 6) & 63);
      b[p++] = 0x80 | (point & 63);
    }
  }
  const length = (p - at - 1) << lengthShift;
  if (length > 127) return insertLength(at, at + 1, p, length);
  b[at] = length;
  return p;
}

// `utf8Write` is what `write` calls, after checks that cost as much as a short text does.
const utf8Write: (this: Buffer, text: string, at: number) => number = Buffer.prototype.utf8Write;

function writeLongUtf8(at: number, text: string, lengthShift: 0 | 1, path: string): number {
  const count = unitCount(text);
  const start = at + varintSize(count << lengthShift);
  const fits = start + 3 * count <= output.room || start + Buffer.byteLength(text) <= output.room;
  const size = fits ? utf8Write.call(output.written, text, start) : Buffer.byteLength(text);
  if (fits && size > count && mayHoldReplacement(start, start + size) && !fitsUtf8(text)) loneSurrogate(path);
  return insertLength(at, start, start + size, size << lengthShift);
}

/** A lone surrogate is written as U+FFFD. In a long text, its first byte is found much sooner than the surrogate. */
function mayHoldReplacement(start: number, end: number): boolean {
  if (end - start < 200) return true;
  output.written[end] = 0xef;
  return output.written.indexOf(0xef, start) < end;
}

export function loneSurrogate(path: string): never {
  throw new EncodeError("type", path, "expected text that UTF-8 can hold, with no lone surrogate");
}
