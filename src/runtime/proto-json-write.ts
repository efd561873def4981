import { fitsUtf8 } from "./binary-values.js";
import { loneSurrogate } from "./binary-writer.js";
import { COLON } from "./json-buffer.js";
import { printBigInt, printMark } from "./json-print.js";
import { printString } from "./json-print-string.js";
import { streamItem, streamMark, streamString, streamText } from "./json-stream.js";
import { quoteJson } from "./json-write.js";
import { unknownProtoEnumNumber } from "./proto-write.js";

export function streamProtoString(text: string, path: string): void {
  if (printString(text)) return;
  if (!fitsUtf8(text)) loneSurrogate(path);
  streamString(text);
}

export function streamProtoMapKey(key: string, path: string): void {
  streamItem();
  streamProtoString(key, path);
  streamMark(COLON);
}

export function streamProtoInt64(value: bigint): void {
  printMark(34);
  printBigInt(value);
  printMark(34);
}

export function streamProtoBytes(bytes: Uint8Array): void {
  printMark(34);
  streamText(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64"));
  printMark(34);
}

/** Unlike bytes, JSON can also pass on an unknown value's name. */
export function unknownProtoEnumText(value: unknown, path: string, name: string): string {
  const written = (value as { unknown?: unknown } | null | undefined)?.unknown;
  return typeof written === "string" ? quoteJson(written) : `${unknownProtoEnumNumber(value, path, name)}`;
}
