// Readers follow binary-reader.ts: each takes a position, and leaves the next position in `input.next`.
import { avroDecimalText } from "./avro-decimal.js";
import { AVRO_MAX_EMPTY_VALUES, avroIsUuid } from "./avro-types.js";
import { copyBytes, input, malformedBytes, openInput, readVarint, truncatedBytes } from "./binary-reader.js";
import { readUtf8 } from "./binary-text.js";
import { type CodecErrorCode, DecodeError, MAX_DEPTH } from "./errors.js";

const emptyValues = { left: 0 };

export function avroOpen(bytes: Uint8Array): void {
  emptyValues.left = AVRO_MAX_EMPTY_VALUES + openInput(bytes);
}

/** Bytes that are left over show that another schema wrote them. */
export function avroClose<Value>(value: Value, p: number): Value {
  return p === input.end ? value : malformedBytes("bytes are left after the value");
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

export function avroRejectLength(length: number): never {
  return length < 0 ? malformedBytes("a length is negative") : truncatedBytes();
}

export function avroRejectBoolean(p: number): never {
  return p < input.end ? malformedBytes("a boolean is neither 0 nor 1") : truncatedBytes();
}

export function avroReadInt(p: number): number {
  const bits = readVarint(p);
  return input.high === 0 ? (bits >>> 1) ^ -(bits & 1) : malformedBytes("a number does not fit 32 bits");
}

/** Moves past `size` bytes, or past a length and that many, and gives where they start. */
export function avroTake(p: number, size?: number): number {
  const length = size ?? avroReadInt(p);
  const start = size === undefined ? input.next : p;
  if (length < 0 || length > input.end - start) avroRejectLength(length);
  input.next = start + length;
  return start;
}

export function avroReadString(p: number): string {
  return readUtf8(avroTake(p), input.next);
}

export function avroAsUuid(text: string): string {
  return avroIsUuid(text) ? text : avroReject("constraint", "expected a UUID");
}

/** A fixed gives its `size`. */
export function avroReadBytes(p: number, size?: number): Uint8Array {
  return copyBytes(avroTake(p, size), input.next);
}

export function avroReadDecimal(p: number, precision: number, scale: number, size?: number): string {
  const text = avroDecimalText(input.bytes, avroTake(p, size), input.next, precision, scale);
  return text ?? avroReject("range", `expected a decimal of at most ${precision} digits`);
}

/** The number of items in the next block of an array or map, which is never more than the bytes could hold. */
export function avroReadBlock(p: number, itemsAreEmpty: boolean): number {
  let count = avroReadInt(p);
  if (count < 0) {
    count = -count;
    const size = avroReadInt(input.next);
    if (size < 0) avroRejectLength(size);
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
