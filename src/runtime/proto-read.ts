import { input, int64Of, malformedBytes, readVarint, truncatedBytes, uint64Of } from "./binary-reader.js";
import { DecodeError, MAX_DEPTH, within } from "./errors.js";
import { protoTooDeep } from "./proto-errors.js";

/** A tag of several bytes. One that is malformed gives 0, which no field has, so no field takes the blame. */
export function readProtoTag(p: number): number {
  let tag = 0;
  for (let shift = 0; shift <= 28 && p < input.end; shift += 7) {
    const byte = input.bytes[p++] as number;
    if (shift === 28 && byte > 15) break;
    tag |= (byte & 127) << shift;
    if (byte > 127) continue;
    input.next = p;
    return tag >>> 0;
  }
  return 0;
}

/** Reads a length. Gives where the content ends, at most at `end`, and leaves where it starts in `input.next`. */
export function readProtoExtent(p: number, end: number): number {
  const size = input.bytes[p] as number;
  if (!(size < 128 && p + size < end)) return readLongExtent(p, end);
  input.next = p + 1;
  return p + 1 + size;
}

function readLongExtent(p: number, end: number): number {
  const size = readVarint(p);
  if (input.high !== 0 || size < 0 || size > end - input.next) truncatedBytes();
  return input.next + size;
}

function topBitsAt(p: number): number {
  return (input.view.getInt32(p | 0, true) >> 7) & 0x01010101;
}

/** How many varints end between `p` and `end`: one at each byte whose top bit is clear. */
export function countProtoVarints(p: number, end: number): number {
  let count = end - p;
  for (; p + 16 <= end; p += 16) {
    const continued = topBitsAt(p) + topBitsAt(p + 4) + topBitsAt(p + 8) + topBitsAt(p + 12);
    count -= Math.imul(continued, 0x01010101) >> 24;
  }
  for (; p < end; p++) count -= input.view.getUint8(p) >> 7;
  return count;
}

/** How many items of a list lie in a row, from the length of the first, with a tag of `tagSize` bytes between each two. */
export function countProtoRun(p: number, end: number, tag: number, tagSize: number): number {
  for (let count = 1; ; count++) {
    p = readProtoExtent(p, end);
    if (p === end) return count;
    if (tagSize === 1 ? input.bytes[p] !== tag : readProtoTag(p) !== tag || input.next !== p + tagSize) return count;
    p += tagSize;
  }
}

/** In place, since a list may come in any number of pieces. */
export function appendProtoItems(list: unknown[], items: unknown[]): unknown[] {
  for (const item of items) list.push(item);
  return list;
}

export function readProtoBool(p: number): boolean {
  return (readVarint(p) | input.high) !== 0;
}

export function readProtoFixed32(p: number): number {
  if (p + 4 > input.end) truncatedBytes();
  return input.view.getInt32(p, true);
}

export function readProtoFixed64(p: number, signed: boolean): bigint {
  const low = readProtoFixed32(p);
  const high = readProtoFixed32(p + 4);
  return signed ? int64Of(low, high) : uint64Of(low, high);
}

/** Gives where the group that `opening` began has its closing tag, and leaves the position after it in `input.next`. */
export function findProtoGroupEnd(p: number, end: number, opening: number, depth: number): number {
  if (depth >= MAX_DEPTH) protoTooDeep(DecodeError);
  while (p < end) {
    const tag = readProtoTag(p);
    if (tag === opening + 1) return p;
    p = skipProtoField(input.next, end, tag, depth + 1);
  }
  return truncatedBytes();
}

/** Gives the position after the value of a field that the reader does not know. */
export function skipProtoField(p: number, end: number, tag: number, depth: number): number {
  switch (tag < 8 ? -1 : tag & 7) {
    case 0:
      readVarint(p);
      return input.next;
    case 1:
      return p + 8;
    case 2:
      return readProtoExtent(p, end);
    case 3:
      findProtoGroupEnd(p, end, tag, depth);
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
