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
  const { view } = input;
  const first = view.getInt32(p, true);
  const isShort = (~first & 0x80808080) !== 0;
  const word = isShort ? first : view.getInt32(p + 4, true);
  const ends = ~word & 0x80808080;
  if (ends === 0) return readLongVarint(p, packSevens(first), packSevens(word));
  // The bits of `word` up to the first byte that ends a varint.
  const mask = ends ^ ((ends - 1) | 0);
  const next = p + (isShort ? 4 : 8) - (Math.clz32(mask) >> 3);
  if (next > input.end) truncatedBytes();
  const last = packSevens(word & mask);
  input.next = next;
  input.high = isShort ? 0 : last >> 4;
  return isShort ? last : packSevens(first) | (last << 28);
}

/** The lower seven bits of each byte, side by side. */
function packSevens(word: number): number {
  return (word & 0x7f) | ((word >> 1) & 0x3f80) | ((word >> 2) & 0x1fc000) | ((word >> 3) & 0xfe00000);
}

/** Of nine or ten bytes, given the 28 bits of each of its first two words. */
function readLongVarint(p: number, first: number, second: number): number {
  const ninth = input.bytes[p + 8] as number;
  const tenth = ninth > 127 ? (input.bytes[p + 9] as number) : 0;
  input.next = p + 9 + (ninth >> 7);
  if (input.next > input.end) truncatedBytes();
  if (tenth > 1) malformedBytes("a varint holds more than 64 bits");
  input.high = (second >> 4) | ((ninth & 127) << 24) | (tenth << 31);
  return first | (second << 28);
}

/** Written just so, V8 does this in machine words and makes only the result. */
export function int64Of(low: number, high: number): bigint {
  return BigInt.asIntN(64, (BigInt(high | 0) << 32n) | BigInt(low >>> 0));
}

export function uint64Of(low: number, high: number): bigint {
  return BigInt.asUintN(64, (BigInt(high | 0) << 32n) | BigInt(low >>> 0));
}

export function readInt64(p: number): bigint {
  return int64Of(readVarint(p), input.high);
}

export function readUint64(p: number): bigint {
  return uint64Of(readVarint(p), input.high);
}

export function readZigzag64(p: number): bigint {
  const low = readVarint(p);
  const sign = -(low & 1);
  return int64Of(((low >>> 1) | (input.high << 31)) ^ sign, (input.high >>> 1) ^ sign);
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
  const copy = new Uint8Array(size);
  if (size > 64) copy.set(new Uint8Array(b.buffer, start, size));
  else for (let index = 0; index < size; index++) copy[index] = b[start + index] as number;
  return copy;
}
