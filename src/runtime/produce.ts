import { isByteArray } from "./binary-values.js";
import type { Bytes, EventInfo, KafkaOptions, KafkaRecord, OutboxRow, RowOptions } from "./codec.js";
import { EncodeError } from "./errors.js";

/** How one event is written. An encoding that the contract rules out is absent. */
export interface Writer {
  readonly info: EventInfo;
  readonly binary?: (value: unknown) => Uint8Array;
  readonly text?: (value: unknown) => string;
  readonly keyOf?: (value: unknown) => unknown;
  readonly layout?: string;
  /** Protobuf's message indexes. */
  readonly indexes?: readonly number[];
}

export function outboxRow(writer: Writer, value: unknown, options: RowOptions = {}): OutboxRow {
  const { encoding = writer.text ? "json" : "binary" } = options;
  const encoded = encodeAs(writer, value, encoding);
  const row = columnsOf(writer, value, options, encoded);
  if (row.aggregateId === undefined)
    throw misuse("aggregateId", `is needed, since ${writer.info.eventType} has no key`);
  row.payload = encoding === "binary" ? bufferOf(encoded) : (encoded as string);
  return row as OutboxRow;
}

export function kafkaRecord(writer: Writer, value: unknown, options: KafkaOptions = {}): KafkaRecord {
  const encoded = encodeAs(writer, value, options.encoding ?? "binary");
  const columns = columnsOf(writer, value, options, encoded);
  const key = columns.aggregateId ?? null;
  const headers: Record<string, string> = {};
  for (const name of Object.keys(columns)) {
    const column = columns[name as keyof Columns];
    if (column !== undefined) headers[name] = String(column);
  }
  // A registry's clients take a framed value to be in the schema's own encoding.
  const framable = typeof encoded !== "string" || !(writer.binary || writer.indexes);
  const { schemaId = framable ? recordedId(writer.info) : null } = options;
  if (schemaId === null) return { key, headers, value: bufferOf(encoded) };
  if (!framable) throw misuse("schemaId", "cannot frame the JSON form of a Protobuf or Avro event");
  // Bare Avro can begin as framing does, so say which this is.
  headers.schemaId = String(schemaId);
  return { key, headers, value: Buffer.concat([framing(schemaId, writer.indexes), bufferOf(encoded)]) };
}

function misuse(option: string, reason: string): EncodeError {
  return new EncodeError("constraint", "", `the option ${option} ${reason}`);
}

const OPTIONS = ["aggregateVersion", "aggregateId", "eventId", "occurredAt", "encoding", "schemaId"];

/** Other keys may come along with a whole row, but `aggregate_version` would leave the event without its version. */
function refuseMisspelt(name: string): void {
  const meant = OPTIONS.find((known) => known.toLowerCase() === name.replaceAll("_", "").toLowerCase());
  if (meant) throw misuse(name, `is spelt ${meant}`);
}

/** An event that has only JSON gives its text for `binary` too. */
function encodeAs({ binary, text, info }: Writer, value: unknown, encoding: string): string | Uint8Array {
  if (encoding !== "json" && encoding !== "binary") throw misuse("encoding", 'must be "json" or "binary"');
  const encode = encoding === "json" ? text : (binary ?? text);
  if (!encode)
    throw misuse("encoding", `cannot be "json", since ${info.eventType} is proven compatible only as binary`);
  return encode(value);
}

function bufferOf(encoded: string | Uint8Array): Bytes {
  return typeof encoded === "string"
    ? Buffer.from(encoded)
    : Buffer.from(encoded.buffer as ArrayBuffer, encoded.byteOffset, encoded.length);
}

type Columns = Omit<OutboxRow, "payload" | "aggregateId"> & {
  aggregateId: string | undefined;
  payload?: OutboxRow["payload"];
};

function columnsOf(writer: Writer, value: unknown, options: RowOptions, encoded: string | Uint8Array): Columns {
  const { eventType, schemaVersion, minReader } = writer.info;
  for (const name in options) if (!OPTIONS.includes(name)) refuseMisspelt(name);
  const { eventId = crypto.randomUUID(), aggregateVersion } = options;
  if (typeof eventId !== "string" || eventId === "") throw misuse("eventId", "must be a string");
  const columns: Columns = {
    eventId,
    eventType,
    aggregateId: aggregateIdOf(writer, value, options.aggregateId),
    schemaVersion,
    minReader,
    occurredAt: options.occurredAt === undefined || options.occurredAt === null ? now() : instantOf(options.occurredAt),
  };
  if (aggregateVersion !== undefined) {
    const whole = typeof aggregateVersion === "bigint" || Number.isSafeInteger(aggregateVersion);
    if (!whole || aggregateVersion < 0) throw misuse("aggregateVersion", "must be a whole number, 0 or more");
    columns.aggregateVersion = aggregateVersion;
  }
  if (writer.layout !== undefined && typeof encoded !== "string") columns.writerLayout = writer.layout;
  return columns;
}

const clock = { time: Number.NaN, text: "" };

/** Printing a time costs more than encoding most events, and a batch of them shares a millisecond. */
function now(): string {
  const time = Date.now();
  if (time !== clock.time) Object.assign(clock, { time, text: new Date(time).toISOString() });
  return clock.text;
}

function instantOf(time: Date | string): string {
  // Text without an offset would be read in the zone of whichever machine runs this.
  const zoned = typeof time !== "string" || /\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)$/i.test(time);
  const date = new Date(time);
  // `Date` takes 30 February for 2 March.
  const day = typeof time === "string" ? /^\d{4}-\d\d-(?:29|3\d)/.exec(time)?.[0] : undefined;
  const isSeconds = typeof time === "number" && time < 1e11;
  if (!zoned || isSeconds || Number.isNaN(date.getTime()) || (day && !new Date(day).toISOString().startsWith(day)))
    throw misuse("occurredAt", "must be a Date, or ISO 8601 text with an offset");
  return date.toISOString();
}

function aggregateIdOf({ keyOf, info }: Writer, value: unknown, given: string | undefined): string | undefined {
  if (given !== undefined && (typeof given !== "string" || given === ""))
    throw misuse("aggregateId", "must be a string");
  if (!keyOf) return given;
  const key = keyOf(value);
  const id = isByteArray(key) ? bufferOf(key).toString("hex") : typeof key === "object" ? "" : String(key ?? "");
  if (id === "") throw new EncodeError("required", info.key ?? "", "is the event's key, so it needs a value");
  if (given !== undefined && given !== id) throw misuse("aggregateId", `differs from the event's key, ${info.key}`);
  return id;
}

function recordedId({ eventType, schemaVersion, schemaIds }: EventInfo): number | null {
  const id = schemaIds[schemaVersion];
  if (id !== undefined || Object.keys(schemaIds).length === 0) return id ?? null;
  // Consumers of the earlier versions expect framing, and would fail on a bare value.
  throw misuse("schemaId", `is needed: v${schemaVersion} of ${eventType} has not been published`);
}

/** A zero, the id, and for Protobuf the message's place in its file as zig-zag varints, where `[0]` is one zero. */
function framing(schemaId: number, indexes: readonly number[] | undefined): Buffer {
  if (!Number.isInteger(schemaId) || schemaId < 0 || schemaId > 0x7fffffff)
    throw misuse("schemaId", "must be a registry's id");
  const bytes = [0, schemaId >>> 24, schemaId >>> 16, schemaId >>> 8, schemaId];
  const numbers = !indexes ? [] : indexes.length === 1 && indexes[0] === 0 ? [0] : [indexes.length, ...indexes];
  for (const number of numbers) {
    let rest = number * 2;
    for (; rest > 0x7f; rest >>>= 7) bytes.push(rest | 0x80);
    bytes.push(rest);
  }
  return Buffer.from(bytes);
}
