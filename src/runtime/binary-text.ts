import { input, malformedBytes } from "./binary-reader.js";
import { cachedKey, keyCache } from "./key-cache.js";

/** A slice keeps the string that it was cut from alive, so this is the most that a decoded string can hold on to. */
const WINDOW = 2048;

/** Past these sizes, in bytes of ASCII and in units of other text, a native call of its own makes the string sooner. */
const LONG_ASCII = 256;
const LONG_TEXT = 32;

/** Past this size the platform decodes UTF-8. Node 20's decoder takes twice as long, unless the text is all ASCII. */
const HUGE_TEXT = 65536;

// `latin1Slice` is what `toString("latin1")` calls, after checks that cost as much as a short text does.
const latin1Slice: (this: Buffer, start: number, end: number) => string = Buffer.prototype.latin1Slice;

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The text from `start` to `end`, which the caller has checked to be in order and in the payload. */
export function readUtf8(start: number, end: number): string {
  return end - start < 8 ? readWord(start, end) : readText(start, end);
}

const mapKeys = keyCache();

/** `readUtf8`, for the key of a map. */
export function readUtf8Key(start: number, end: number): string {
  return cachedKey(mapKeys, input.view, start, end, readUtf8);
}

// Codes and tags recur, so the last short texts are kept under their bytes: two numbers for each.
const WORD_SLOTS = 1024;
const wordBytes = new Int32Array(2 * WORD_SLOTS);
const words: string[] = Array.from({ length: WORD_SLOTS }, () => "");

function readWord(start: number, end: number): string {
  const { view } = input;
  const size = end - start;
  const low = view.getInt32(start, true) & (size < 4 ? ~(-1 << (8 * size)) : -1);
  // A shift counts modulo 32, so the same mask keeps the bytes past the fourth.
  const high = (size > 4 ? view.getInt32(start + 4, true) & ~(-1 << (8 * size)) : 0) | (size << 24);
  const slot = Math.imul(low ^ Math.imul(high, 0x85ebca6b), 0x9e3779b1) >>> 22;
  if (wordBytes[2 * slot] === low && wordBytes[2 * slot + 1] === high) return words[slot] as string;
  const text = ((low | high) & 0x80808080) === 0 ? readAscii(start, end) : decodeUtf8(start, end);
  wordBytes[2 * slot] = low;
  wordBytes[2 * slot + 1] = high;
  words[slot] = text;
  return text;
}

/** Of eight bytes or more. */
function readText(start: number, end: number): string {
  if (end - start > LONG_ASCII) return readLongText(start, end);
  const { view } = input;
  let bits = view.getInt32(end - 8, true) | view.getInt32(end - 4, true);
  for (let p = start; p < end - 8; p += 8) bits |= view.getInt32(p, true) | view.getInt32(p + 4, true);
  return (bits & 0x80808080) === 0 ? readAscii(start, end) : decodeUtf8(start, end);
}

function readAscii(start: number, end: number): string {
  if (end > input.textEnd || start < input.textStart) return readOutsideWindow(start, end);
  return input.text.substring(start - input.textStart, end - input.textStart);
}

function readOutsideWindow(start: number, end: number): string {
  input.textStart = start;
  input.textEnd = Math.min(start + WINDOW, input.end);
  input.text = latin1Slice.call(input.bytes, start, input.textEnd);
  return input.text.substring(0, end - start);
}

function readLongText(start: number, end: number): string {
  if (end - start > HUGE_TEXT) return decodeHugeUtf8(start, end);
  const text = latin1Slice.call(input.bytes, start, end);
  return Buffer.byteLength(text) === end - start ? text : decodeUtf8(start, end);
}

const utf16 = Buffer.from(new ArrayBuffer(2 * HUGE_TEXT + 8)) as Buffer & {
  ucs2Slice(start: number, end: number): string;
};
const units = new DataView(utf16.buffer);

/** An array of each length, to pass UTF-16 units to `String.fromCharCode` without making one. */
const unitArrays = Array.from({ length: LONG_TEXT + 1 }, (_, length) => Array.from({ length }, () => 0));

/** Copies ASCII to `to` in `units`, a word at a time, and gives where it ends. */
function widenAscii(start: number, end: number, to: number): number {
  const last = (end - 4) | 0;
  for (let p = start | 0, at = to | 0; ; p = (p + 4) | 0, at = (at + 8) | 0) {
    const word = input.view.getInt32(p, true);
    units.setInt32(at, (word & 0xff) | ((word << 8) & 0xff0000), true);
    units.setInt32((at + 4) | 0, ((word >> 16) & 0xff) | ((word >> 8) & 0xff0000), true);
    const wide = word & 0x80808080;
    if (wide !== 0) return Math.min(p + ((31 - Math.clz32(wide & ~((wide - 1) | 0))) >> 3), end | 0);
    if (p >= last) return end | 0;
  }
}

function decodeUtf8(start: number, end: number): string {
  const b = input.bytes;
  let size = 0;
  for (let p = start | 0; p < end; ) {
    const wide = widenAscii(p, end, size);
    size += 2 * (wide - p);
    p = wide;
    for (; p < end && (b[p] as number) > 127; size += 2) {
      let point = b[p++] as number;
      const following = point < 0xe0 ? 1 : point < 0xf0 ? 2 : 3;
      if (point < 0xc2 || point > 0xf4 || p + following > end) invalidUtf8();
      point &= 63 >> following;
      for (const stop = p + following; p < stop; p++) {
        const bits = (b[p] as number) ^ 128;
        if (bits > 63) invalidUtf8();
        point = (point << 6) | bits;
      }
      if (following === 2 && (point < 0x800 || point >> 11 === 27)) invalidUtf8();
      if (following === 3) {
        if (point < 0x10000 || point > 0x10ffff) invalidUtf8();
        units.setUint16(size, 0xd7c0 + (point >> 10), true);
        size += 2;
        point = 0xdc00 | (point & 1023);
      }
      units.setUint16(size, point, true);
    }
  }
  if (size > 2 * LONG_TEXT) return utf16.ucs2Slice(0, size);
  const exact = unitArrays[size >> 1] as number[];
  for (let index = 0; index < exact.length; index++) exact[index] = units.getUint16(2 * index, true);
  return String.fromCharCode.apply(null, exact);
}

function decodeHugeUtf8(start: number, end: number): string {
  const text = input.bytes.toString(undefined, start, end);
  if (!text.includes("\ufffd")) return text;
  try {
    return strictUtf8.decode(input.bytes.subarray(start, end));
  } catch {
    return invalidUtf8();
  }
}

function invalidUtf8(): never {
  return malformedBytes("the text is not valid UTF-8");
}
