import { crc32c } from "./internals.js";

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
/** Up to here, copying ASCII by hand beats a call into Node. */
const SHORT_TEXT = 63;

/** No less than the bytes that the message takes in a request. */
export function sizeBound({ key, headers, value }: Message): number {
  let size = 6 * MAX_VARINT_BYTES + 3 * (key?.length ?? 0) + Buffer.byteLength(value ?? "");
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
  for (const [offset, message] of messages.entries()) at = writeRecord(out, at, offset, message);
  out.writeInt32BE(at - start - 12, start + 8);
  out.writeUInt32BE(crc32c(out.subarray(start + 21, at)), start + 17);
  return at;
}

function writeRecord(out: Buffer, start: number, offset: number, { key, headers, value }: Message): number {
  // The record's length comes first, so it is written further on and then moved up.
  const body = start + MAX_VARINT_BYTES;
  let at = out.writeInt16BE(0, body); // No attributes, and the batch's time.
  at = writeVarint(out, at, offset);
  at = writeBytes(out, at, key);
  at = writeBytes(out, at, value);
  at = writeVarint(out, at, headers.length / 2);
  for (const text of headers) at = writeBytes(out, at, text);
  const moved = writeVarint(out, start, at - body);
  out.copyWithin(moved, body, at);
  return moved + at - body;
}

function writeBytes(out: Buffer, start: number, content: string | Buffer | null): number {
  if (content === null) return writeVarint(out, start, -1);
  if (typeof content === "string" && content.length <= SHORT_TEXT) {
    let seen = 0;
    for (let index = 0; index < content.length; index++) {
      const code = content.charCodeAt(index);
      seen |= code;
      out[start + 1 + index] = code;
    }
    if (seen < 0x80) return writeVarint(out, start, content.length) + content.length;
  }
  const at = writeVarint(out, start, Buffer.byteLength(content));
  return at + (typeof content === "string" ? out.write(content, at) : content.copy(out, at));
}

function writeVarint(out: Buffer, start: number, value: number): number {
  let at = start;
  let rest = (value << 1) ^ (value >> 31);
  for (; rest > 0x7f; rest >>>= 7) out[at++] = rest | 0x80;
  out[at] = rest;
  return at + 1;
}
