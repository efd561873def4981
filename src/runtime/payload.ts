import { isByteArray } from "./binary-values.js";
import { DecodeError } from "./errors.js";

/** A payload with its text wrappers off. Bytes keep any Confluent prefix: only `decodePayload` can tell one from data. */
export type StoredPayload =
  | { readonly kind: "bytes"; readonly bytes: Uint8Array; readonly framed?: boolean }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "value"; readonly value: unknown };

export interface PayloadDecoders<T> {
  readonly format: string;
  readonly binary?: (bytes: Uint8Array) => T;
  readonly text: (text: string) => T;
  readonly value: (json: unknown) => T;
  /** Protobuf's message indexes. Needed only for a message that is nested four deep or more. */
  readonly messageIndexes?: readonly number[];
}

const ID_PREFIX = 5;
const HEX = /^\\x(?:[0-9a-fA-F]{2})*$/;
// Either alphabet; PostgreSQL's `encode` breaks lines.
const BASE64 = /^[\w+/\r\n-]*={0,2}\s*$/;
const JSON_OBJECT = /^\{\s*(?:"[^"]*"\s*:[\s\S]*)?\}\s*$/;
const JSON_STRING = /^"(?:\{[\s\S]*\}|[\w+/-]*={0,2})"$/;
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Takes an object, JSON text (also encoded twice), base64, `\x` hex or bytes. NULL and a tombstone give `undefined`. */
export function unwrapPayload(stored: unknown): StoredPayload | undefined {
  if (typeof stored === "string") return unwrapText(stored);
  if (isByteArray(stored)) return { kind: "bytes", bytes: stored };
  return stored === null || stored === undefined ? undefined : { kind: "value", value: stored };
}

function unwrapText(text: string): StoredPayload | undefined {
  const first = text.charCodeAt(0);
  if (first === 0x7b) return { kind: "text", text };
  if (text === "null") return undefined;
  if (first === 0x22) {
    const inner = unquote(text);
    if (inner !== undefined) return unwrapText(inner);
  }
  if (HEX.test(text)) return { kind: "bytes", bytes: Buffer.from(text.slice(2), "hex") };
  if (BASE64.test(text) && text.replace(/[\s=]/g, "").length % 4 !== 1)
    return { kind: "bytes", bytes: Buffer.from(text, "base64") };
  return { kind: "text", text };
}

/** The string that a JSON string literal stands for. */
export function unquote(literal: string): string | undefined {
  try {
    const value: unknown = JSON.parse(literal);
    return typeof value === "string" ? value : undefined;
  } catch {
    return undefined;
  }
}

export function textOf(bytes: Uint8Array): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

/** The id in what would be the payload's Confluent prefix. Bare Avro can begin the same way. */
export function schemaIdOf(payload: StoredPayload | undefined): number | undefined {
  if (payload?.kind !== "bytes" || payload.framed === false) return undefined;
  const { bytes } = payload;
  if (bytes.length < ID_PREFIX || bytes[0] !== 0) return undefined;
  return new DataView(bytes.buffer, bytes.byteOffset).getInt32(1);
}

/** The JSON object that bytes seem to hold, bare or framed, or the payload inside their JSON string. */
export function jsonWithin(bytes: Uint8Array): StoredPayload | undefined {
  const start = bytes[0] === 0 ? ID_PREFIX : 0;
  if (bytes[start] !== 0x7b && bytes[start] !== 0x22) return undefined;
  const text = textOf(bytes.subarray(start));
  if (text === undefined) return undefined;
  if (JSON_OBJECT.test(text)) return { kind: "text", text };
  const inner = JSON_STRING.test(text) ? unquote(text) : undefined;
  return inner === undefined ? undefined : unwrapText(inner);
}

/** Whether the format's own bytes can begin as Confluent's framing does. Neither JSON nor Protobuf begins with a zero. */
export function mayLookFramed({ format, binary }: PayloadDecoders<unknown>): boolean {
  return binary !== undefined && format !== "protobuf";
}

/** Runs the decoder that fits the payload, past any Confluent framing. Throws `DecodeError`. */
export function decodePayload<T>(payload: StoredPayload | undefined, decoders: PayloadDecoders<T>): T {
  if (payload === undefined) throw new DecodeError("malformed", "", "the row has no payload");
  if (payload.kind === "text") return decoders.text(payload.text);
  if (payload.kind === "value") return decoders.value(payload.value);
  const { bytes, framed } = payload;
  const prefixed = framed !== false && bytes[0] === 0 && bytes.length >= ID_PREFIX;
  const { binary } = decoders;
  if (binary === undefined) {
    const text = textOf(prefixed ? bytes.subarray(ID_PREFIX) : bytes);
    if (text === undefined) throw new DecodeError("malformed", "", "the payload is not UTF-8 text");
    const inner = text.charCodeAt(0) === 0x22 ? jsonWithin(bytes) : undefined;
    return inner ? decodePayload(inner, decoders) : decoders.text(text);
  }
  try {
    if (!prefixed) return binary(bytes);
    if (decoders.format === "protobuf") return binary(pastIndexes(bytes, decoders.messageIndexes));
    return framed ? binary(bytes.subarray(ID_PREFIX)) : framedOrBare(bytes, binary);
  } catch (error) {
    const json = jsonWithin(bytes);
    if (json === undefined) throw error;
    return decodePayload(json, decoders);
  }
}

/** No Protobuf message begins with a byte below 8, and kafkajs's registry client writes no indexes at all. */
function pastIndexes(bytes: Uint8Array, expected: readonly number[] = []): Uint8Array {
  const first = bytes[ID_PREFIX] ?? 8;
  const deep = first === expected.length * 2 && expected.every((index, at) => bytes[ID_PREFIX + 1 + at] === index * 2);
  if (first >= 8 && !deep) return bytes.subarray(ID_PREFIX);
  let at = ID_PREFIX + 1;
  for (let left = first >> 1; left > 0; at++) if ((bytes[at] ?? 0) < 0x80) left--;
  if (first % 2 === 1 || at > bytes.length)
    throw new DecodeError("malformed", "", "the Confluent framing has broken message indexes");
  return bytes.subarray(at);
}

/** Avro writes a leading zero, null or empty string as 0x00, which is also the framing's first byte. */
function framedOrBare<T>(bytes: Uint8Array, binary: (bytes: Uint8Array) => T): T {
  let value: T;
  try {
    value = binary(bytes.subarray(ID_PREFIX));
  } catch (asFramed) {
    try {
      return binary(bytes);
    } catch (asBare) {
      // Registries count ids from 1, so a real one begins with another zero byte.
      throw bytes[1] === 0 ? asFramed : asBare;
    }
  }
  try {
    binary(bytes);
  } catch {
    return value;
  }
  throw new DecodeError("malformed", "", "the bytes read both as bare Avro and as Confluent-framed Avro");
}
