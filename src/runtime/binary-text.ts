import { input, inputScratch, malformedBytes } from "./binary-reader.js";

/** A slice keeps the string that it was cut from alive, so this is the most that a decoded string can hold on to. */
const WINDOW = 2048;

/** Past these sizes the platform's decoder is the faster, for ASCII and for other text. */
const LONG_ASCII = 256;
const LONG_TEXT = 48;

// `latin1Slice` is what `toString("latin1")` calls, after checks that cost as much as a short text does.
const scratch = inputScratch as Buffer & { latin1Slice(start: number, end: number): string };
const view = new DataView(scratch.buffer);

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The text from `start` to `end`, which the caller has checked to be in order and in the payload. */
export function readUtf8(b: Buffer, start: number, end: number): string {
  if (b !== scratch) return decodeUtf8(b, start, end);
  return end - start < 8 ? readWord(b, start, end) : readText(b, start, end);
}

// Codes, tags and map keys recur, so the last short texts are kept under their bytes: two numbers for each.
const WORD_SLOTS = 1024;
const wordBytes = new Int32Array(2 * WORD_SLOTS);
const words: string[] = Array.from({ length: WORD_SLOTS }, () => "");

function readWord(b: Buffer, start: number, end: number): string {
  const size = end - start;
  const low = view.getInt32(start, true) & (size < 4 ? ~(-1 << (8 * size)) : -1);
  // A shift counts modulo 32, so the same mask keeps the bytes past the fourth.
  const high = (size > 4 ? view.getInt32(start + 4, true) & ~(-1 << (8 * size)) : 0) | (size << 24);
  const slot = Math.imul(low ^ Math.imul(high, 0x85ebca6b), 0x9e3779b1) >>> 22;
  if (wordBytes[2 * slot] === low && wordBytes[2 * slot + 1] === high) return words[slot] as string;
  const text = readText(b, start, end);
  wordBytes[2 * slot] = low;
  wordBytes[2 * slot + 1] = high;
  words[slot] = text;
  return text;
}

function readText(b: Buffer, start: number, end: number): string {
  if (end - start > LONG_ASCII || !isAscii(start, end)) return decodeUtf8(b, start, end);
  if (end > input.textEnd || start < input.textStart) return readOutsideWindow(start, end);
  return input.text.substring(start - input.textStart, end - input.textStart);
}

function isAscii(start: number, end: number): boolean {
  let bits = 0;
  if (end - start < 4) for (let p = start; p < end; p++) bits |= view.getUint8(p);
  else {
    bits = view.getInt32(end - 4, true);
    for (let p = start; p < end - 4; p += 4) bits |= view.getInt32(p, true);
  }
  return (bits & 0x80808080) === 0;
}

function readOutsideWindow(start: number, end: number): string {
  input.textStart = start;
  input.textEnd = Math.min(start + WINDOW, input.end);
  input.text = scratch.latin1Slice(start, input.textEnd);
  return input.text.substring(0, end - start);
}

/** An array of each length, to pass UTF-16 units to `String.fromCharCode` without making one. */
const unitArrays = Array.from({ length: LONG_TEXT + 1 }, (_, length) => Array.from({ length }, () => 0));

function decodeUtf8(b: Buffer, start: number, end: number): string {
  if (end - start > LONG_TEXT) return decodeLongUtf8(b, start, end);
  const units = unitArrays[end - start] as number[];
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
  // Wide units left from earlier text would double the size of this string.
  for (let index = count; index < units.length; index++) units[index] = 0;
  return String.fromCharCode.apply(null, units).substring(0, count);
}

function decodeLongUtf8(b: Buffer, start: number, end: number): string {
  const text = b.toString(undefined, start, end);
  if (!text.includes("\ufffd")) return text;
  try {
    return strictUtf8.decode(b.subarray(start, end));
  } catch {
    return invalidUtf8();
  }
}

function invalidUtf8(): never {
  return malformedBytes("the text is not valid UTF-8");
}
