import { output } from "./binary-output.js";
import { HIGH_HALF, int64Word, LOW_HALF, wordHalves } from "./binary-words.js";
import { insertLength, writeFixed32, writeRawBytes, writeVarint32, writeVarintHalves } from "./binary-writer.js";
import { EncodeError } from "./errors.js";
import { undeclaredProtoEnum } from "./proto-errors.js";

/** A negative `int32` is written as the `int64` of the same value. */
export function writeProtoInt32(p: number, value: number): number {
  return value < 0 ? writeVarintHalves(p, value, -1) : writeVarint32(p, value);
}

export function writeProtoFixed64(p: number, value: bigint): number {
  int64Word[0] = value;
  return writeFixed32(writeFixed32(p, wordHalves[LOW_HALF] as number), wordHalves[HIGH_HALF] as number);
}

export function writeProtoBytes(p: number, bytes: Uint8Array): number {
  return writeRawBytes(writeVarint32(p, bytes.length), bytes);
}

/** Puts the length of what lies from `start` to `p` before it, where one byte was left free. */
export function closeProtoLength(start: number, p: number): number {
  if (p - start > 127) return insertLength(start - 1, start, p, p - start);
  output.written[start - 1] = p - start;
  return p;
}

/** The number in `{ unknown: 7 }`, which lets a consumer pass on what it read from a newer producer. */
export function unknownProtoEnumNumber(value: unknown, path: string, name: string): number {
  const number = (value as { unknown?: unknown } | null | undefined)?.unknown;
  return typeof number === "number" && (number | 0) === number ? number : undeclaredProtoEnum(EncodeError, path, name);
}

/** The value that a map's key spells. Only the one plain spelling is taken, so no two keys can mean the same. */
export function parseProtoKey(key: string, type: string, path: string): number | bigint | boolean {
  if (type === "boolean") {
    if (key === "true" || key === "false") return key === "true";
  } else if (/^(?:0|-?[1-9]\d{0,19})$/.test(key)) return type === "bigint" ? BigInt(key) : Number(key);
  throw new EncodeError("type", path, `expected keys that spell ${type === "boolean" ? "true or false" : "integers"}`);
}
