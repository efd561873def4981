import { fitsUtf8 } from "./binary-values.js";
import { loneSurrogate } from "./binary-writer.js";
import { escapeJson, jsonNumber, quoteJson } from "./json-write.js";
import { unknownProtoEnumNumber } from "./proto-write.js";

export function protoStringText(text: string, path: string): string {
  const escaped = escapeJson(text);
  // A lone surrogate would have been escaped.
  return escaped === text || fitsUtf8(text) ? `"${escaped}"` : loneSurrogate(path);
}

export function protoFloatText(value: number): string {
  return Number.isFinite(value) ? jsonNumber(value) : `"${value}"`;
}

export function protoBytesText(bytes: Uint8Array): string {
  return `"${Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64")}"`;
}

/** Unlike bytes, JSON can also pass on an unknown value's name. */
export function unknownProtoEnumText(value: unknown, path: string, name: string): string {
  const written = (value as { unknown?: unknown } | null | undefined)?.unknown;
  return typeof written === "string" ? quoteJson(written) : `${unknownProtoEnumNumber(value, path, name)}`;
}
