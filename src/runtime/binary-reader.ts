// Generated decoders keep their position (`p`) in a local. A reader here takes it, returns the value, and leaves the
// position after it in `input.next`. Errors have no path; the caller adds it with `within`.
import { isByteArray } from "./binary-values.js";
import { DecodeError } from "./errors.js";

// Copying a payload here costs less than making a DataView of it, and decoders then see one and the same array.
// Memory that no payload reaches is never touched, so it costs nothing.
const CAPACITY = 4 * 1024 * 1024;

/** Readers take whole words, which may reach this far past a payload's end. */
const MARGIN = 16;

const usual = Buffer.from(new ArrayBuffer(CAPACITY + MARGIN));

/** The payload being decoded. Decoding calls no foreign code, so there is only ever one. */
export const input = {
  /** What it holds past `end` is junk. V8 takes it and `view` for constants until a payload outgrows them. */
  bytes: usual,
  view: new DataView(usual.buffer),
  end: 0,
  next: 0,
  /** The upper 32 bits of the last varint. */
  high: 0,
  /** The bytes from `textStart` to `textEnd` as Latin-1, from which ASCII strings are sliced. */
  text: "",
  textStart: 0,
  textEnd: 0,
};

/** Puts the payload in `input`, at position 0, and gives where it ends. */
export function openInput(payload: Uint8Array): number {
  if (!isByteArray(payload)) throw new DecodeError("type", "", "expected the payload as a Uint8Array");
  const size = payload.length;
  if (size > CAPACITY || input.bytes !== usual) fitInput(size);
  if (size > 0) setBytes.call(input.bytes, payload);
  // An unfinished varint, so that a decoder that reads one byte too far finds the payload truncated.
  input.bytes[size] = 128;
  input.end = size;
  input.textEnd = 0;
  return size;
}

const setBytes = Uint8Array.prototype.set;

function fitInput(size: number): void {
  input.bytes = size > CAPACITY ? Buffer.from(new ArrayBuffer(size + MARGIN)) : usual;
  input.view = new DataView(input.bytes.buffer);
}

export function malformedBytes(reason: string): never {
  throw new DecodeError("malformed", "", reason);
}

export function truncatedBytes(): never {
  return malformedBytes("the bytes end in the middle of a value");
}

/**
 * Gives the lower 32 bits, signed, and leaves the upper in `input.high`. It takes four bytes at a time, since the lengths
 * of amounts and times vary too much for a loop's branches to be predicted.
 */
export function readVarint(p: number): number {
  const first = input.view.getInt32(p, true);
  let mask = maskToEnd(first);
  let low = packSevens(first & mask);
  let high = 0;
  let reach = 4;
  if ((~first & 0x80808080) === 0) {
    const second = input.view.getInt32((p + 4) | 0, true);
    mask = maskToEnd(second);
    const middle = packSevens(second & mask);
    low |= middle << 28;
    high = middle >> 4;
    reach = 8;
    if ((~second & 0x80808080) === 0) {
      high |= readTopByte(p + 8) << 24;
      reach = 9 + (input.view.getUint8(p + 8) >> 7);
    }
  }
  // With one way out, V8 hands these to the caller in registers.
  const next = (p + reach - (Math.clz32(mask) >> 3)) | 0;
  if (next > input.end) truncatedBytes();
  input.next = next;
  input.high = high;
  return low;
}

/** The bits of a word up to the first byte that ends a varint, or all of them. */
function maskToEnd(word: number): number {
  const ends = ~word & 0x80808080;
  return ends ^ ((ends - 1) | 0);
}

/** The lower seven bits of each byte, side by side. */
function packSevens(word: number): number {
  const halves = (word & 0x7f007f) | ((word >> 1) & 0x3f803f80);
  return (halves & 0x3fff) | ((halves >> 16) << 14);
}

/** The upper eight bits, from the ninth byte of a varint and any tenth. */
function readTopByte(p: number): number {
  const ninth = input.bytes[p] as number;
  const tenth = ninth > 127 && p + 1 < input.end ? (input.bytes[p + 1] as number) : 0;
  if (tenth > 1) malformedBytes("a varint holds more than 64 bits");
  return (ninth & 127) | (tenth << 7);
}

/** Written just so, V8 does this in machine words and makes only the result. */
export function int64Of(low: number, high: number): bigint {
  return BigInt.asIntN(64, (BigInt(high | 0) << 32n) | BigInt(low >>> 0));
}

export function uint64Of(low: number, high: number): bigint {
  return BigInt.asUintN(64, (BigInt(high | 0) << 32n) | BigInt(low >>> 0));
}

export function zigzag64Of(low: number, high: number): bigint {
  const sign = -(low & 1) | 0;
  return int64Of(((low >>> 1) | (high << 31)) ^ sign, (high >>> 1) ^ sign);
}

export function readInt64(p: number): bigint {
  return int64Of(readVarint(p), input.high);
}

export function readUint64(p: number): bigint {
  return uint64Of(readVarint(p), input.high);
}

export function readZigzag64(p: number): bigint {
  return zigzag64Of(readVarint(p), input.high);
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
export function copyBytes(start: number, end: number): Uint8Array {
  const b = input.bytes;
  const size = end - start;
  if (size > 64) return new Uint8Array(new Uint8Array(input.view.buffer, start, size));
  const copy = new Uint8Array(size);
  for (let index = 0; index < size; index++) copy[index] = b[start + index] as number;
  return copy;
}
