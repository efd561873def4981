// Generated decoders keep the bytes (`b`) and their position (`p`) in locals. A reader here takes both, returns the
// value, and leaves the position after it in `input.next`. Errors have no path; the caller adds it with `within`.
import { isByteArray } from "./binary-values.js";
import { HIGH_HALF, int64Word, LOW_HALF, uint64Word, wordHalves } from "./binary-words.js";
import { DecodeError } from "./errors.js";

// Copying a payload here costs less than making a DataView of it, and decoders then see one kind of array.
// Memory that no payload reaches is never touched, so it costs nothing.
const CAPACITY = 4 * 1024 * 1024;
export const inputScratch = Buffer.from(new ArrayBuffer(CAPACITY + 8));
const scratch = inputScratch;
const scratchView = new DataView(scratch.buffer);

/** The payload being decoded. Decoding calls no foreign code, so there is only ever one. */
export const input = {
  view: scratchView as DataView,
  end: 0,
  next: 0,
  /** The upper 32 bits of the last varint. */
  high: 0,
  /** The bytes from `textStart` to `textEnd` as Latin-1, from which ASCII strings are sliced. */
  text: "",
  textStart: 0,
  textEnd: 0,
};

/** Gives the array to read from, at position 0. What it holds past `input.end` is junk. */
export function openInput(bytes: Uint8Array): Buffer {
  if (!isByteArray(bytes)) throw new DecodeError("type", "", "expected the payload as a Uint8Array");
  const size = bytes.length;
  input.end = size;
  input.textEnd = 0;
  if (size > CAPACITY) {
    input.view = new DataView(bytes.buffer, bytes.byteOffset, size);
    return Buffer.from(bytes.buffer, bytes.byteOffset, size);
  }
  input.view = scratchView;
  if (size > 0) scratch.set(bytes);
  // An unfinished varint, so that a decoder that reads one byte too far finds the payload truncated.
  scratch[size] = 128;
  return scratch;
}

export function malformedBytes(reason: string): never {
  throw new DecodeError("malformed", "", reason);
}

export function truncatedBytes(): never {
  return malformedBytes("the bytes end in the middle of a value");
}

/** Gives the lower 32 bits, signed, and leaves the upper in `input.high`. */
export function readVarint(b: Buffer, p: number): number {
  let byte = b[p++] as number;
  let low = byte & 127;
  for (let shift = 7; byte > 127; shift += 7) {
    if (shift === 28) return readUpperVarint(b, p, low);
    byte = b[p++] as number;
    low |= (byte & 127) << shift;
  }
  if (p > input.end) truncatedBytes();
  input.next = p;
  input.high = 0;
  return low;
}

/** Goes on from a varint's fifth byte. */
function readUpperVarint(b: Buffer, p: number, low: number): number {
  let byte = b[p++] as number;
  low |= byte << 28;
  let high = (byte & 127) >> 4;
  let shift = 3;
  for (; byte > 127 && shift < 32; shift += 7) {
    byte = b[p++] as number;
    high |= (byte & 127) << shift;
  }
  if (p > input.end) truncatedBytes();
  if (shift > 32 && byte > 1) malformedBytes("a varint holds more than 64 bits");
  input.next = p;
  input.high = high;
  return low;
}

export function readInt64(b: Buffer, p: number): bigint {
  wordHalves[LOW_HALF] = readVarint(b, p);
  wordHalves[HIGH_HALF] = input.high;
  return int64Word[0] as bigint;
}

export function readUint64(b: Buffer, p: number): bigint {
  wordHalves[LOW_HALF] = readVarint(b, p);
  wordHalves[HIGH_HALF] = input.high;
  return uint64Word[0] as bigint;
}

export function readZigzag64(b: Buffer, p: number): bigint {
  const low = readVarint(b, p);
  const sign = -(low & 1);
  wordHalves[LOW_HALF] = ((low >>> 1) | (input.high << 31)) ^ sign;
  wordHalves[HIGH_HALF] = (input.high >>> 1) ^ sign;
  return int64Word[0] as bigint;
}

/** Takes four bytes, and leaves `input.next` alone. */
export function readFloat(p: number): number {
  if (p + 4 > input.end) truncatedBytes();
  return input.view.getFloat32(p, true);
}

/** Takes eight bytes, and leaves `input.next` alone. */
export function readDouble(p: number): number {
  if (p + 8 > input.end) truncatedBytes();
  return input.view.getFloat64(p, true);
}

/** A copy of the bytes from `start` to `end`, which the caller has checked to be in order and in the payload. */
export function copyBytes(b: Buffer, start: number, end: number): Uint8Array {
  const size = end - start;
  const copy = new Uint8Array(size);
  if (size > 64) copy.set(new Uint8Array(b.buffer, b.byteOffset + start, size));
  else for (let index = 0; index < size; index++) copy[index] = b[start + index] as number;
  return copy;
}
