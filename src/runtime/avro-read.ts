// Each reader takes its value from `input.next` and moves that on. Errors have no path; callers add it with `within`.
import { avroDecimalText } from "./avro-decimal.js";
import { AVRO_MAX_EMPTY_VALUES, avroIsUuid } from "./avro-types.js";
import {
  copyBytes,
  input,
  malformedBytes,
  openInput,
  readDouble,
  readFloat,
  readVarint,
  readZigzag64,
  truncatedBytes,
} from "./binary-reader.js";
import { readUtf8 } from "./binary-text.js";
import { type CodecErrorCode, DecodeError, MAX_DEPTH } from "./errors.js";

const emptyValues = { left: 0 };

export function avroOpen(bytes: Uint8Array): Buffer {
  const b = openInput(bytes);
  input.next = 0;
  emptyValues.left = AVRO_MAX_EMPTY_VALUES + input.end;
  return b;
}

/** Bytes that are left over show that another schema wrote them. */
export function avroClose<Value>(value: Value): Value {
  return input.next === input.end ? value : malformedBytes("bytes are left after the value");
}

export function avroReject(code: CodecErrorCode, reason: string): never {
  throw new DecodeError(code, "", reason);
}

export function avroRejectDepth(): never {
  return avroReject("depth", `the payload nests deeper than ${MAX_DEPTH} levels`);
}

export function avroRejectIndex(of: "union" | "enum"): never {
  return malformedBytes(`the index is outside the writer's ${of}`);
}

export function avroReadBoolean(b: Buffer): boolean {
  const byte = b[take(1)] as number;
  return byte < 2 ? byte === 1 : malformedBytes("a boolean is neither 0 nor 1");
}

export function avroReadInt(b: Buffer): number {
  const p = input.next;
  let bits = b[p] as number;
  if (bits < 128 && p < input.end) input.next = p + 1;
  else bits = readWideInt(b, p);
  return (bits >>> 1) ^ -(bits & 1);
}

function readWideInt(b: Buffer, p: number): number {
  const bits = readVarint(b, p);
  return input.high === 0 ? bits : malformedBytes("a number does not fit 32 bits");
}

export function avroReadLong(b: Buffer): bigint {
  return readZigzag64(b, input.next);
}

export function avroReadFloat(): number {
  return readFloat(take(4));
}

export function avroReadDouble(): number {
  return readDouble(take(8));
}

/** Moves past `size` bytes, and gives where they start. */
function take(size: number): number {
  const start = input.next;
  if (size < 0) malformedBytes("a length is negative");
  if (size > input.end - start) truncatedBytes();
  input.next = start + size;
  return start;
}

export function avroReadString(b: Buffer): string {
  return readUtf8(b, take(avroReadInt(b)), input.next);
}

export function avroReadUuid(b: Buffer): string {
  const text = avroReadString(b);
  return avroIsUuid(text) ? text : avroReject("constraint", "expected a UUID");
}

/** A fixed gives its `size`; bytes are written after theirs. */
export function avroReadBytes(b: Buffer, size = avroReadInt(b)): Uint8Array {
  return copyBytes(b, take(size), input.next);
}

export function avroReadDecimal(b: Buffer, precision: number, scale: number, size = avroReadInt(b)): string {
  const text = avroDecimalText(b, take(size), input.next, precision, scale);
  return text ?? avroReject("range", `expected a decimal of at most ${precision} digits`);
}

/** The number of items in the next block of an array or map, which is never more than the bytes could hold. */
export function avroReadBlock(b: Buffer, itemsAreEmpty: boolean): number {
  let count = avroReadInt(b);
  if (count < 0) {
    count = -count;
    if (avroReadInt(b) < 0) malformedBytes("a length is negative");
  }
  if (itemsAreEmpty) avroCountEmpty(count);
  else if (count > input.end - input.next) truncatedBytes();
  return count;
}

/** Values that take no bytes are not bounded by the payload's size. */
export function avroCountEmpty(count: number): void {
  emptyValues.left -= count;
  if (emptyValues.left < 0) avroReject("range", `over ${AVRO_MAX_EMPTY_VALUES} values take no bytes`);
}

/** The specification lets these promotions round. A reader that did would be silently wrong. */
export function avroPromote(whole: number | bigint, to: "float" | "double"): number {
  const near = to === "float" ? Math.fround(Number(whole)) : Number(whole);
  return BigInt(near) === BigInt(whole) ? near : avroReject("range", `a ${to} cannot hold the written number exactly`);
}
