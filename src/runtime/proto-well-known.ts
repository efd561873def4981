// What the ProtoJSON forms of FieldMask, Value and Any need beyond generated code.

import { encodeBytes } from "./binary-output.js";
import { openInput } from "./binary-reader.js";
import { CodecError, DecodeError, EncodeError } from "./errors.js";
import { spillJson, streamJson } from "./json-stream.js";
import { jsonNumber, quoteJson } from "./json-write.js";
import type { ProtoErrorClass } from "./proto-errors.js";
import { expectedProtoJson, protoJsonObject, protoJsonString } from "./proto-json-read.js";

export function protoJsonFieldMask(json: unknown): { paths: string[] } {
  const text = protoJsonString(json);
  if (text.includes("_")) expectedProtoJson("paths in lowerCamelCase");
  return { paths: text === "" ? [] : text.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`).split(",") };
}

export function protoFieldMaskText(paths: unknown[]): string {
  if (!paths.every((path) => typeof path === "string" && /^(?:[a-z\d.]|_[a-z])+$/.test(path)))
    throw new EncodeError("constraint", "paths[]", "expected a snake_case path that reads back from lowerCamelCase");
  return `"${paths.join(",").replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())}"`;
}

export function protoNumberValueText(value: number): string {
  if (Number.isFinite(value)) return jsonNumber(value);
  throw new EncodeError("range", "number_value", "expected a finite number");
}

export function emptyProtoValue(): never {
  throw new EncodeError("required", "", "expected one member of the oneof kind to be set");
}

/** How one type that an Any may hold goes from JSON to bytes. `wrapped`: its JSON stands under the key "value". */
type Packer = [
  fromJson: (json: unknown, depth: number) => unknown,
  write: (p: number, value: unknown, depth: number) => number,
  wrapped: boolean,
];

/** How one goes from bytes to JSON. */
type Unpacker = [
  read: (p: number, end: number, depth: number) => unknown,
  print: (value: unknown, depth: number) => void,
  wrapped: boolean,
];

function packedType<Entry>(types: Map<string, Entry>, url: string, Failure: ProtoErrorClass): Entry {
  const entry = url.includes("/") ? types.get(url.slice(url.lastIndexOf("/") + 1)) : undefined;
  if (entry) return entry;
  throw new Failure("type", "type_url", "in JSON, an Any must hold a well-known type or one that this event uses");
}

/** Going through the other encoding must not change the kind of error that the caller gets. */
function failingAs<Result>(Failure: ProtoErrorClass, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof CodecError ? new Failure(error.code, "value", error.reason) : error;
  }
}

export function protoJsonAny(
  json: unknown,
  depth: number,
  types: Map<string, Packer>,
): { type_url: string; value: Uint8Array } {
  const object = protoJsonObject(json, depth);
  if (Object.keys(object).length === 0) return { type_url: "", value: new Uint8Array(0) };
  const { "@type": url, ...members } = object;
  if (typeof url !== "string") expectedProtoJson('an object with a string under "@type"');
  const [fromJson, write, wrapped] = packedType(types, url, DecodeError);
  const held = fromJson(wrapped ? members.value : members, depth + 1);
  return { type_url: url, value: failingAs(DecodeError, () => encodeBytes(write, held).slice()) };
}

export function protoAnyText(url: string, bytes: Uint8Array, depth: number, types: Map<string, Unpacker>): string {
  if (url === "" && bytes.length === 0) return "{}";
  const [read, print, wrapped] = packedType(types, url, EncodeError);
  const held = failingAs(EncodeError, () => read(0, openInput(bytes), depth + 1));
  // Spilled first, there is next to nothing to set aside.
  spillJson();
  const text = streamJson(print, held, depth + 1);
  const members = wrapped ? `,"value":${text}}` : text === "{}" ? "}" : `,${text.slice(1)}`;
  return `{"@type":${quoteJson(url)}${members}`;
}
