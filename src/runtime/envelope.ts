import { isByteArray } from "./binary-values.js";
import { Columns, type Envelope, type EnvelopeOptions, envelopeOf } from "./envelope-columns.js";
import { HEADER_NAMES, headerEntries, headerText } from "./envelope-headers.js";
import type { Role, RoleValues } from "./envelope-layouts.js";
import { asText, asTime, isObject, objectIn, plainName } from "./envelope-values.js";
import { parseExactJson } from "./exact-json.js";
import { jsonWithin, type StoredPayload, schemaIdOf, textOf, unwrapPayload } from "./payload.js";

export type { Envelope, EnvelopeOptions };

/** A kafkajs message, with its topic and partition where they are known. */
export interface KafkaRecord {
  readonly topic?: string;
  readonly partition?: number;
  readonly offset?: string;
  readonly timestamp?: string | number;
  readonly key?: Uint8Array | string | null;
  readonly value: Uint8Array | string | null;
  readonly headers?: Readonly<Record<string, unknown>>;
}

const MAX_REMEMBERED = 1000;
const MESSAGE_KEYS = new Set(
  "key value headers offset timestamp topic partition attributes magicByte size isControlRecord batchContext leaderEpoch".split(
    " ",
  ),
);
const MAY_WRAP = /"(?:payload|specversion|messageType|op)"\s*:/i;

/**
 * Reads rows of any known layout, and Kafka messages. It throws `DecodeError`, and gives `undefined` for a change event
 * that is no new row, such as Debezium's record of an outbox row's deletion.
 */
export class EnvelopeReader {
  readonly #columns = new Map<string, Columns>();
  readonly #inner = new Map<string, EnvelopeReader>();
  readonly #headers = new Map<string, string>();

  constructor(private readonly options: EnvelopeOptions = {}) {}

  /** A table's row, a kafkajs message, or the argument of kafkajs's `eachMessage`. */
  read(record: object): Envelope | undefined {
    const { message, topic, partition } = record as { message?: unknown; topic?: string; partition?: number };
    if (isMessage(message)) return this.message({ ...message, topic, partition });
    return isMessage(record) ? this.message(record) : this.row(record as Record<string, unknown>);
  }

  columns(names: readonly string[]): Columns {
    return remember(this.#columns, names.join("\0"), () => new Columns(names, this.options));
  }

  row(record: Readonly<Record<string, unknown>>): Envelope | undefined {
    if (isConnectWrapper(record)) {
      const { payload } = record;
      return isObject(payload) ? this.row(payload) : envelopeOf({ payload }, this.options);
    }
    if (isChangeEvent(record)) {
      if (record.op !== "c" && record.op !== "r") return undefined;
      const envelope = this.row(objectIn(record.after, "after"));
      if (envelope) envelope.occurredAt ??= asTime(record.ts_ms, "ts_ms");
      return envelope;
    }
    return this.columns(Object.keys(record)).read(Object.values(record));
  }

  message({ topic, partition, offset, timestamp, key, value, headers }: KafkaRecord): Envelope | undefined {
    const named = new Map<string, unknown>();
    for (const [name, stored] of headerEntries(headers)) {
      named.set(
        remember(this.#headers, name, () => plainName(name)),
        stored,
      );
    }
    const found: RoleValues = { payload: value };
    for (const [role, names] of HEADER_NAMES) {
      const chosen = this.options.columns?.[role];
      const name = chosen === undefined ? names.find((candidate) => named.has(candidate)) : plainName(chosen);
      if (name !== undefined) found[role] = headerText(named.get(name));
    }
    let envelope: Envelope | undefined = envelopeOf(found, this.options);
    const schemaHeader = named.get("valueschemaid");
    if (isByteArray(schemaHeader)) takeSchemaHeader(envelope, schemaHeader);
    // Our own messages and CloudEvents in binary mode carry the bare event, whatever its fields are called.
    if (found.minReader === undefined && !named.has("cespecversion")) envelope = this.#unwrapValue(envelope, found);
    else if (found.minReader !== undefined && envelope.schemaId !== undefined && envelope.payload?.kind === "bytes")
      envelope.payload = { ...envelope.payload, framed: named.has("schemaid") || undefined };
    if (envelope === undefined) return undefined;
    envelope.kafka = { topic, partition, offset, key: keyText(key) };
    envelope.aggregateId ??= envelope.kafka.key;
    if (Number(timestamp) > 0) envelope.occurredAt ??= asTime(new Date(Number(timestamp)), "the timestamp");
    return envelope;
  }

  /** A reader for a message's value, which need not hold again what the headers gave. */
  #readerOf(event: string | undefined, inHeaders: RoleValues): EnvelopeReader {
    const chosen = Object.entries(this.options.columns ?? {}).filter(
      ([role]) => !inHeaders[role as Role] || role === "payload",
    );
    const make = (): EnvelopeReader =>
      new EnvelopeReader({ ...this.options, event, columns: Object.fromEntries(chosen) });
    return remember(this.#inner, `${chosen} ${event}`, make);
  }

  /** The value may be Connect's or Debezium's envelope, a CloudEvent or a whole row. */
  #unwrapValue(outer: Envelope, inHeaders: RoleValues): Envelope | undefined {
    const typed = inHeaders.eventType !== undefined;
    const json = outer.payload?.kind === "bytes" ? jsonWithin(outer.payload.bytes) : outer.payload;
    if (json?.kind !== "text" || (typed && !MAY_WRAP.test(json.text))) return outer;
    const record = parsedObject(json.text);
    if (record === undefined) return outer;
    const inner = this.#readerOf(outer.eventType, inHeaders).row(record);
    if (inner === undefined) return undefined;
    // A field called `type` does not overrule a schema id, unless it names an event.
    const stray = outer.schemaId !== undefined && !Object.hasOwn(this.options.fields ?? {}, inner.eventType ?? "");
    if (inner.flat && (typed || stray || inner.eventType === this.options.event))
      return isConnectWrapper(record) ? { ...outer, payload: unwrapPayload(record.payload) } : outer;
    const stated = Object.entries(inner).filter(([role, value]) => value !== undefined && role !== "published");
    return { ...outer, payload: undefined, ...Object.fromEntries(stated) };
  }
}

function remember<T>(cache: Map<string, T>, key: string, make: () => T): T {
  let value = cache.get(key);
  if (value === undefined) {
    if (cache.size >= MAX_REMEMBERED) cache.clear();
    value = make();
    cache.set(key, value);
  }
  return value;
}

function isMessage(record: unknown): record is KafkaRecord {
  if (!isObject(record)) return false;
  const { value } = record;
  if (value !== null && typeof value !== "string" && !isByteArray(value)) return false;
  return Object.keys(record).every((key) => MESSAGE_KEYS.has(key));
}

function isConnectWrapper(record: Readonly<Record<string, unknown>>): boolean {
  const { schema } = record;
  if (schema !== null && !(isObject(schema) && typeof schema.type === "string")) return false;
  return "payload" in record && Object.keys(record).length === 2;
}

function isChangeEvent(record: Readonly<Record<string, unknown>>): boolean {
  return isObject(record.source) && /^[crudtm]$/.test(asText(record.op) ?? "") && !("eventType" in record);
}

function parsedObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = parseExactJson(text);
    return isObject(value) ? value : undefined;
  } catch {
    // The event's decoder reports it.
    return undefined;
  }
}

/** With this header the value is bare. */
function takeSchemaHeader(envelope: Envelope, header: Uint8Array): void {
  const asPrefix: StoredPayload = { kind: "bytes", bytes: header };
  envelope.schemaId = schemaIdOf(asPrefix);
  if (header[0] === 1 && header.length >= 17)
    envelope.schemaGuid = Buffer.from(header.subarray(1, 17))
      .toString("hex")
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  if (envelope.payload?.kind === "bytes") envelope.payload = { ...envelope.payload, framed: false };
}

/** Connect's converters quote a key, wrap it with its schema, or frame it as an Avro string. */
function keyText(key: KafkaRecord["key"]): string | undefined {
  if (isByteArray(key)) {
    const framedString = key[0] === 0 && key[5] === (key.length - 6) * 2;
    const text = textOf(framedString ? key.subarray(6) : key);
    return text === undefined ? `\\x${Buffer.from(key).toString("hex")}` : keyText(text);
  }
  const wrapper = key?.startsWith('{"schema"') ? parsedObject(key) : undefined;
  return wrapper && isConnectWrapper(wrapper) ? (asText(wrapper.payload) ?? asText(key)) : headerText(key);
}
