import { input, malformedBytes } from "./binary-reader.js";

/** A slice keeps the string that it was cut from alive, so this is the most that a decoded string can hold on to. */
const WINDOW = 2048;

/** Past these sizes the platform's decoder is the faster, for ASCII and for other text. */
const LONG_ASCII = 256;
const LONG_TEXT = 48;

// `latin1Slice` is what `toString("latin1")` calls, after checks that cost as much as a short text does.
const latin1Slice: (this: Buffer, start: number, end: number) => string = Buffer.prototype.latin1Slice;

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The text from `start` to `end`, which the caller has checked to be in order and in the payload. */
export function readUtf8(start: number, end: number): string {
  return end - start < 8 ? readWord(start, end) : readText(start, end);
}

// Codes, tags and map keys recur, so the last short texts are kept under their bytes: two numbers for each.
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
  if (end - start > LONG_ASCII) return decodeLongUtf8(start, end);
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

const units = new Uint16Array(LONG_TEXT);

/** An array of each length, to pass UTF-16 units to `String.fromCharCode` without making one. */
const unitArrays = Array.from({ length: LONG_TEXT + 1 }, (_, length) => Array.from({ length }, () => 0));

function decodeUtf8(start: number, end: number): string {
  if (end - start > LONG_TEXT) return decodeLongUtf8(start, end);
  const b = input.bytes;
  let count = 0;
  for (let p = start; p < end; ) {
    let point = b[p++] as number;
    if (point > 127) {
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
        units[count++] = 0xd7c0 + (point >> 10);
        point = 0xdc00 | (point & 1023);
      }
    }
    units[count++] = point;
  }
  const exact = unitArrays[count] as number[];
  for (let index = 0; index < count; index++) exact[index] = units[index] as number;
  return String.fromCharCode.apply(null, exact);
}

function decodeLongUtf8(start: number, end: number): string {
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
