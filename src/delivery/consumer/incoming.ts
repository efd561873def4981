import { digest } from "../../model/hash.js";
import type { DecodedEvent, EventInfo } from "../../runtime/codec.js";
import { EnvelopeReader, type KafkaRecord } from "../../runtime/envelope.js";
import type { Envelope } from "../../runtime/envelope-columns.js";
import { DecodeError } from "../../runtime/errors.js";

export type AnyEvent = DecodedEvent<string, unknown>;

/** The module that `generate` wrote. */
export interface GeneratedEvents<Event extends AnyEvent> {
  readonly codecs: Readonly<Record<string, EventInfo>>;
  decodeEvent(record: object): Event;
}

/** A message, and its place among its aggregate's. */
export interface Incoming {
  readonly record: KafkaRecord;
  readonly eventId: string;
  /** Absent if it could not be told. */
  readonly eventType: string | undefined;
  readonly stream: string;
  readonly aggregateId: string;
  readonly version: bigint | undefined;
}

/** Reads what orders a message, without decoding its payload. `undefined` is a message that is no event. */
export function incomingReader(events: GeneratedEvents<AnyEvent>): (record: KafkaRecord) => Incoming | undefined {
  // As `decodeEvent` has them, so that both take a message for the same type.
  const fields = Object.entries(events.codecs as Record<string, { reader?: { fields: string[] } }>);
  const reader = new EnvelopeReader({
    fields: Object.fromEntries(fields.map(([type, codec]) => [type, codec.reader?.fields ?? []])),
  });
  const envelopeOf = (record: KafkaRecord): Envelope | undefined => {
    try {
      return reader.message(record);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      // It has no type, so it will be decoded, fail again and be kept.
      return { aggregateId: record.key ? Buffer.from(record.key).toString() : undefined };
    }
  };
  return (record) => {
    const envelope = envelopeOf(record);
    if (!envelope || (record.value === null && envelope.eventType === undefined)) return undefined;
    const { eventType, aggregateId, aggregateVersion, eventSource } = envelope;
    const stream = envelope.aggregateType ?? record.topic ?? "";
    const stated = aggregateId === undefined || aggregateVersion === undefined ? undefined : BigInt(aggregateVersion);
    // PostgreSQL would refuse one beyond its bigint, and so stop the partition for good.
    const version = stated !== undefined && BigInt.asIntN(64, stated) === stated ? stated : undefined;
    // Each outbox counts its own rows, so a bare number may be another event's id too.
    const scope =
      eventSource || (/^\d+$/.test(envelope.eventId ?? "") && `${eventType ?? stream}/${aggregateId ?? ""}`);
    const named = scope && envelope.eventId ? `${scope}#${envelope.eventId}` : envelope.eventId;
    // A caller's own client may leave the offset out, and all its messages would then pass for one.
    const offset = (): string => record.offset ?? digest(storeMessage(record));
    const eventId =
      named ??
      (version === undefined ? [record.topic, record.partition, offset()] : [stream, aggregateId, version]).join("/");
    // An event of no aggregate holds back no other.
    const ids = { eventId: storable(eventId), stream: storable(stream), aggregateId: storable(aggregateId ?? eventId) };
    return { record, eventType, version, ...ids };
  };
}

/** PostgreSQL's text holds no NUL, which a binary key has. The message would stop its partition for good. */
function storable(id: string): string {
  return id.replaceAll("\0", "␀");
}

type Bytes = string | null;
interface StoredMessage extends Pick<KafkaRecord, "topic" | "partition" | "offset" | "timestamp"> {
  readonly formatVersion: number;
  readonly key: Bytes;
  readonly value: Bytes;
  readonly headers: Readonly<Record<string, Bytes>>;
}

/** The message as it came, so that newer code can read what this code could not. */
export function storeMessage({ topic, partition, offset, timestamp, key, value, headers }: KafkaRecord): string {
  const base64 = (bytes: unknown): Bytes =>
    bytes == null ? null : Buffer.from(bytes instanceof Uint8Array ? bytes : String(bytes)).toString("base64");
  const named = Object.entries(headers ?? {}).map(([name, all]) => [name, base64([all].flat().at(-1))]);
  const bytes = { key: base64(key), value: base64(value), headers: Object.fromEntries(named) };
  return JSON.stringify({ formatVersion: 1, topic, partition, offset, timestamp, ...bytes } satisfies StoredMessage);
}

export function restoreMessage(text: string): KafkaRecord {
  const { formatVersion, key, value, headers, ...place } = JSON.parse(text) as StoredMessage;
  if (formatVersion !== 1) throw new Error("a newer release of outbox-schema wrote a row of waiting_events");
  const bytes = (base64: Bytes): Buffer | null => (base64 === null ? null : Buffer.from(base64, "base64"));
  const named = Object.entries(headers).map(([name, stored]) => [name, bytes(stored)]);
  return { ...place, key: bytes(key), value: bytes(value), headers: Object.fromEntries(named) };
}
