import type { Written } from "./written.js";

/** A `Buffer`, as Kafka clients need, wherever Node's types are installed. */
export type Bytes = typeof globalThis extends { Buffer: { alloc(size: number): infer Allocated } }
  ? Allocated
  : Uint8Array;

// The build puts the names of the formats in place of `string`.
export type FormatName = string;

/** What every codec says about its event. */
export interface EventInfo<Type extends string = string> {
  readonly eventType: Type;
  readonly format: FormatName;
  /** The version that it writes, and that it reads into. */
  readonly schemaVersion: number;
  /** The oldest version that can read what it writes. */
  readonly minReader: number;
  /** False if it was generated from a change that is not in the ledger. No older version reads its rows. */
  readonly released: boolean;
  /** `snapshot`: the latest event of an aggregate wins. `delta`: every one counts. */
  readonly kind: "snapshot" | "delta";
  /** The field that holds the aggregate id. */
  readonly key: string | undefined;
  /** The registry's schema id for each version that was published. */
  readonly schemaIds: Readonly<Record<number, number>>;
}

export interface RowOptions {
  /** Needed if the event has no `key`. */
  readonly aggregateId?: string | undefined;
  /** The event's place among those of its aggregate. */
  readonly aggregateVersion?: number | bigint | undefined;
  /** By default, a random UUID. */
  readonly eventId?: string | undefined;
  /** By default, now. */
  readonly occurredAt?: Date | string | undefined;
  /** `json` gives text, for a `jsonb` or `text` column. `binary` gives bytes, for `bytea`. */
  readonly encoding?: "json" | "binary" | undefined;
}

export interface KafkaOptions extends RowOptions {
  /** The id for Confluent's framing; by default, the one that `publish` recorded. `null` leaves the value bare. */
  readonly schemaId?: number | null | undefined;
}

export interface OutboxRow<Type extends string = string, Payload = string | Bytes> {
  eventId: string;
  eventType: Type;
  aggregateId: string;
  aggregateVersion?: number | bigint;
  schemaVersion: number;
  minReader: number;
  /** ISO 8601, in UTC. */
  occurredAt: string;
  payload: Payload;
  /** Only with Avro bytes. It lets readers of earlier versions read them, so store it with the row. */
  writerLayout?: string;
}

/** A message, as `producer.send` of kafkajs takes it. */
export interface KafkaRecord {
  key: string | null;
  headers: Record<string, string>;
  value: Bytes;
}

export interface EventProducer<Value, Type extends string = string, Encoded = string | Uint8Array>
  extends EventInfo<Type> {
  /** Checks types, ranges, enums, currencies and invariants, and gives the bare payload. Throws `EncodeError`. */
  encode(value: Value): Encoded;
  /** Validates the value, and gives its outbox row. */
  toRow(value: Value, options: RowOptions & { readonly encoding: "json" }): OutboxRow<Type, string>;
  toRow(value: Value, options: RowOptions & { readonly encoding: "binary" }): OutboxRow<Type, Bytes>;
  toRow(value: Value, options?: RowOptions): OutboxRow<Type>;
  /** Validates the value, and gives its Kafka message. */
  toKafka(value: Value, options?: KafkaOptions): KafkaRecord;
}

export interface EventConsumer<Value, Type extends string = string> extends EventInfo<Type> {
  /**
   * Reads a bare payload (bytes, JSON text or parsed JSON) of any version as today's type. `written` is the row's
   * `schemaVersion`, or the row itself. Throws `DecodeError`.
   */
  decode(payload: Uint8Array | string | object, written?: number | bigint | string | Written | object | null): Value;
}

export interface EventCodec<Value, Type extends string = string, Encoded = string | Uint8Array>
  extends EventProducer<Value, Type, Encoded>,
    EventConsumer<Value, Type> {}

/** A row or message, with its payload as today's type. `schemaVersion` is the version that wrote it. */
export interface DecodedEvent<Type extends string, Value> extends Omit<Written, "writerLayout"> {
  readonly eventType: Type;
  readonly payload: Value;
}

export interface DecodeOptions<Type extends string = string> {
  /** The type of a record that names none, as Debezium's do by default. */
  readonly eventType?: Type | undefined;
  /** The column or Kafka header for a role, where its name does not tell: `{ occurredAt: "written_on" }`. */
  readonly columns?: { readonly [role in keyof OutboxRow | "aggregateType"]?: string } | undefined;
}
