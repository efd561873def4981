import { crc32c } from "./crc32c.js";

export interface Message {
  readonly key: string | null;
  /** Names and values in turn. */
  readonly headers: readonly string[];
  readonly value: string | Buffer | null;
}

const ALL_REPLICAS = -1;
const BROKER_TIMEOUT_MS = 20_000;
const BATCH_HEADER_BYTES = 61;
const MAX_VARINT_BYTES = 5;
/** Up to here, encoding by hand beats a call into Node. */
const SHORT_TEXT = 63;
/** A shorter value is not worth measuring. */
const MEASURED_LENGTH = 256;

/** No less than the bytes that the message takes in a request. */
export function sizeBound({ key, headers, value }: Message): number {
  let size = 6 * MAX_VARINT_BYTES + 3 * (key?.length ?? 0);
  if (value !== null) size += value.length < MEASURED_LENGTH ? 3 * value.length : Buffer.byteLength(value);
  for (const text of headers) size += MAX_VARINT_BYTES + 3 * text.length;
  return size;
}

/** A Produce request's body. Each partition's messages are one record batch, which a broker takes whole or not at all. */
export function produceRequest(topic: string, partitions: ReadonlyMap<number, readonly Message[]>): Buffer {
  let size = 20 + topic.length;
  for (const messages of partitions.values()) {
    size += 8 + BATCH_HEADER_BYTES;
    for (const message of messages) size += sizeBound(message);
  }
  const out = Buffer.allocUnsafe(size);
  let at = out.writeInt16BE(-1); // No transactional id.
  at = out.writeInt16BE(ALL_REPLICAS, at);
  at = out.writeInt32BE(BROKER_TIMEOUT_MS, at);
  at = out.writeInt32BE(1, at);
  at = out.writeInt16BE(topic.length, at);
  at += out.write(topic, at, "latin1");
  at = out.writeInt32BE(partitions.size, at);
  for (const [partition, messages] of partitions) {
    const start = out.writeInt32BE(partition, at) + 4;
    at = writeBatch(out, start, messages);
    out.writeInt32BE(at - start, start - 4);
  }
  return out.subarray(0, at);
}

function writeBatch(out: Buffer, start: number, messages: readonly Message[]): number {
  // The time of sending: an event's own time could make the broker's retention drop it at once.
  const now = BigInt(Date.now());
  out.fill(0, start, start + 43);
  out[start + 16] = 2; // The format.
  out.writeInt32BE(messages.length - 1, start + 23);
  out.writeBigInt64BE(now, start + 27);
  out.writeBigInt64BE(now, start + 35);
  out.fill(0xff, start + 43, start + 57); // No producer id, epoch or sequence.
  let at = out.writeInt32BE(messages.length, start + 57);
  for (let offset = 0; offset < messages.length; offset++)
    at = writeRecord(out, at, offset, messages[offset] as Message);
  out.writeInt32BE(at - start - 12, start + 8);
  out.writeUInt32BE(crc32c(out.subarray(start + 21, at)), start + 17);
  return at;
}

function writeRecord(out: Buffer, start: number, offset: number, { key, headers, value }: Message): number {
  // Most records have a length that takes two bytes.
  const body = start + 2;
  out[body] = 0; // No attributes.
  out[body + 1] = 0; // The batch's time.
  let at = writeVarint(out, body + 2, offset);
  at = writeBytes(out, at, key);
  at = writeBytes(out, at, value);
  at = writeVarint(out, at, headers.length >> 1);
  for (let index = 0; index < headers.length; index++) at = writeText(out, at, headers[index] as string);
  return putLength(out, start, body, at);
}

function writeBytes(out: Buffer, start: number, content: string | Buffer | null): number {
  if (content === null) return writeVarint(out, start, -1);
  if (typeof content === "string") return writeText(out, start, content);
  const at = writeVarint(out, start, content.length);
  return at + content.copy(out, at);
}

function writeText(out: Buffer, start: number, text: string): number {
  const body = start + varintBytes(text.length);
  if (text.length <= SHORT_TEXT) {
    let index = 0;
    let at = body;
    for (; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code < 0x80) out[at++] = code;
      else if (code >= 0x800) break;
      else {
        out[at++] = 0xc0 | (code >> 6);
        out[at++] = 0x80 | (code & 0x3f);
      }
    }
    if (index === text.length) return putLength(out, start, body, at);
  }
  return putLength(out, start, body, body + out.write(text, body));
}

/** Writes at `start` the length of what lies from `body` to `end`, which moves if the room before it is not right. */
function putLength(out: Buffer, start: number, body: number, end: number): number {
  const place = start + varintBytes(end - body);
  if (place !== body) out.copyWithin(place, body, end);
  return writeVarint(out, start, end - body) + end - body;
}

function varintBytes(length: number): number {
  return length < 64 ? 1 : ((39 - Math.clz32(length)) / 7) | 0;
}

function writeVarint(out: Buffer, start: number, value: number): number {
  let at = start;
  let rest = (value << 1) ^ (value >> 31);
  for (; rest > 0x7f; rest >>>= 7) out[at++] = rest | 0x80;
  out[at] = rest;
  return at + 1;
}
