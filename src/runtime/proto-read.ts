import { input, malformedBytes, readVarint, truncatedBytes } from "./binary-reader.js";
import { HIGH_HALF, int64Word, LOW_HALF, uint64Word, wordHalves } from "./binary-words.js";
import { DecodeError, MAX_DEPTH, within } from "./errors.js";
import { protoTooDeep } from "./proto-errors.js";

/** A tag of several bytes. One that is malformed gives 0, which no field has, so no field takes the blame. */
export function readProtoTag(b: Buffer, p: number): number {
  let tag = 0;
  for (let shift = 0; shift <= 28 && p < input.end; shift += 7) {
    const byte = b[p++] as number;
    if (shift === 28 && byte > 15) break;
    tag |= (byte & 127) << shift;
    if (byte > 127) continue;
    input.next = p;
    return tag >>> 0;
  }
  return 0;
}

/** Reads a length. Gives where the content ends, at most at `end`, and leaves where it starts in `input.next`. */
export function readProtoExtent(b: Buffer, p: number, end: number): number {
  const size = b[p] as number;
  if (!(size < 128 && p + size < end)) return readLongExtent(b, p, end);
  input.next = p + 1;
  return p + 1 + size;
}

function readLongExtent(b: Buffer, p: number, end: number): number {
  const size = readVarint(b, p);
  if (input.high !== 0 || size < 0 || size > end - input.next) truncatedBytes();
  return input.next + size;
}

/** How many varints end between `p` and `end`: one at each byte whose top bit is clear. */
export function countProtoVarints(p: number, end: number): number {
  const { view } = input;
  let count = 0;
  for (; p + 4 <= end; p += 4) count += Math.imul((~view.getInt32(p, true) >> 7) & 0x01010101, 0x01010101) >> 24;
  for (; p < end; p++) count += (view.getUint8(p) >> 7) ^ 1;
  return count;
}

/** In place, since a list may come in any number of pieces. */
export function appendProtoItems(list: unknown[], items: unknown[]): unknown[] {
  for (const item of items) list.push(item);
  return list;
}

export function readProtoBool(b: Buffer, p: number): boolean {
  return (readVarint(b, p) | input.high) !== 0;
}

export function readProtoFixed32(p: number): number {
  if (p + 4 > input.end) truncatedBytes();
  return input.view.getInt32(p, true);
}

export function readProtoFixed64(p: number, signed: boolean): bigint {
  wordHalves[LOW_HALF] = readProtoFixed32(p);
  wordHalves[HIGH_HALF] = readProtoFixed32(p + 4);
  return (signed ? int64Word[0] : uint64Word[0]) as bigint;
}

/** Gives where the group that `opening` began has its closing tag, and leaves the position after it in `input.next`. */
export function findProtoGroupEnd(b: Buffer, p: number, end: number, opening: number, depth: number): number {
  if (depth >= MAX_DEPTH) protoTooDeep(DecodeError);
  while (p < end) {
    const tag = readProtoTag(b, p);
    if (tag === opening + 1) return p;
    p = skipProtoField(b, input.next, end, tag, depth + 1);
  }
  return truncatedBytes();
}

/** Gives the position after the value of a field that the reader does not know. */
export function skipProtoField(b: Buffer, p: number, end: number, tag: number, depth: number): number {
  switch (tag < 8 ? -1 : tag & 7) {
    case 0:
      readVarint(b, p);
      return input.next;
    case 1:
      return p + 8;
    case 2:
      return readProtoExtent(b, p, end);
    case 3:
      findProtoGroupEnd(b, p, end, tag, depth);
      return input.next;
    case 5:
      return p + 4;
    default:
      return malformedBytes("the bytes hold a tag that is not valid Protobuf");
  }
}

/** Other readers skip such a field and report its default, which is a wrong value. */
export function wrongWireType(): never {
  throw new DecodeError("type", "", "the field was written with another type");
}

/** Adds the field that was being read, if `paths` has its number, to the path of an error. */
export function withinProtoField(error: unknown, tag: number, paths: Record<number, string>): unknown {
  const path = paths[tag >>> 3];
  return path ? within(error, path) : error;
}
