// Writers follow binary-writer.ts. Errors have no path; callers add it with `within`.
import { output } from "./binary-output.js";
import { writeRawBytes, writeZigzag32 } from "./binary-writer.js";
import { type CodecErrorCode, EncodeError, MAX_DEPTH } from "./errors.js";

export function avroRefuse(value: unknown, expected: string, code: CodecErrorCode = "type"): never {
  if (value === undefined) throw new EncodeError("required", "", "it is missing");
  throw new EncodeError(code, "", `expected ${expected}`);
}

/** A value of the right JavaScript type is refused for its range or its content. */
export function avroRefuseAs(value: unknown, type: string, expected: string, code: CodecErrorCode): never {
  return avroRefuse(value, expected, typeof value === type ? code : "type");
}

export function avroRefuseDepth(): never {
  throw new EncodeError("depth", "", `the value nests deeper than ${MAX_DEPTH} levels, or holds itself`);
}

/** A `Map`, a `Date` or the like has no keys of its own, and would be written as an empty map. */
export function avroIsMap(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

export function avroWriteByte(p: number, byte: number): number {
  output.written[p] = byte;
  return p + 1;
}

export function avroWriteBytes(p: number, bytes: Uint8Array): number {
  return writeRawBytes(writeZigzag32(p, bytes.length), bytes);
}
