import { InputError } from "../model/input-error.js";
import { amount, flag, type Kinds, record, required, requireKinds, text } from "../model/options.js";
import { DEFAULT_TABLE, quotedTable, splitName } from "./database.js";
import { checkTopicName } from "./kafka/topic-name.js";
import { heartbeatTable, type PayloadType, SQL_OPTIONS } from "./sql.js";

export interface DebeziumOptions {
  readonly topic: string;
  readonly table?: string | undefined;
  readonly payload?: PayloadType | undefined;
  /** The table has an `aggregate_type` column. */
  readonly aggregateType?: boolean | undefined;
  readonly database: {
    readonly host: string;
    readonly port: number;
    readonly user: string;
    readonly name: string;
    /** Any of libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey`. */
    readonly ssl?: Readonly<Record<string, string>> | undefined;
  };
}

const OPTIONS: Kinds<DebeziumOptions> = {
  ...SQL_OPTIONS,
  aggregateType: flag,
  topic: required(text),
  database: required(record),
};
const DATABASE: Kinds<DebeziumOptions["database"]> = {
  host: required(text),
  port: required(amount),
  user: required(text),
  name: required(text),
  ssl: record,
};

/** The body of Kafka Connect's `POST /connectors`. */
export interface Connector {
  readonly name: string;
  readonly config: Readonly<Record<string, string>>;
}

const HEADERS = {
  event_id: "eventId",
  event_type: "eventType",
  aggregate_id: "aggregateId",
  aggregate_version: "aggregateVersion",
  schema_version: "schemaVersion",
  min_reader: "minReader",
  writer_layout: "writerLayout",
  occurred_at: "occurredAt",
};
const STRINGS = "org.apache.kafka.connect.storage.StringConverter";

/** Settings under which Debezium's outbox router writes the same keys, headers and values as the relay. */
export function debeziumConnector(options: DebeziumOptions): Connector {
  requireKinds(options, OPTIONS);
  const { topic, table = DEFAULT_TABLE, payload, database } = options;
  requireKinds(database, DATABASE);
  checkTopicName(topic);
  const { schema = "public", name } = splitName(table);
  const outbox = `${schema}.${name}`;
  // The name goes into regular expressions, lists, setting names and a topic's name, which have no common escape.
  if (!/^\w+\.\w+$/.test(outbox)) throw new InputError("Debezium needs a table name of letters, digits and _.");
  const prefix = `${database.name}_${name}`.toLowerCase().replace(/\W/g, "_").slice(-63);
  const pattern = (plain: string): string => plain.replaceAll(".", "\\.");
  const headers = { ...HEADERS, ...(options.aggregateType && { aggregate_type: "aggregateType" }) };
  const heartbeat = heartbeatTable(outbox);
  const values: Record<string, string> =
    payload === "bytea"
      ? {
          "value.converter": "io.debezium.converters.BinaryDataConverter",
          "value.converter.delegate.converter.type": "org.apache.kafka.connect.json.JsonConverter",
          "value.converter.delegate.converter.type.schemas.enable": "false",
        }
      : // The JSON converter would quote the text, or with expansion drop its nulls and empty arrays.
        { "value.converter": STRINGS };
  return {
    name: prefix,
    config: {
      "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
      "database.hostname": database.host,
      "database.port": String(database.port),
      "database.user": database.user,
      "database.password": `\${env:PGPASSWORD}`,
      "database.dbname": database.name,
      ...Object.fromEntries(Object.entries(database.ssl ?? {}).map(([key, value]) => [`database.${key}`, value])),
      "topic.prefix": prefix,
      "plugin.name": "pgoutput",
      "slot.name": prefix,
      "publication.name": prefix,
      "publication.autocreate.mode": "filtered",
      "table.include.list": `${pattern(outbox)},${pattern(heartbeat)}`,
      "tombstones.on.delete": "false",
      // The first snapshot would otherwise be in the order of the heap, and repeat what the relay has sent.
      "snapshot.select.statement.overrides": outbox,
      [`snapshot.select.statement.overrides.${outbox}`]: `SELECT * FROM ${quotedTable(outbox)} WHERE published_at IS NULL ORDER BY aggregate_id, aggregate_version`,
      "heartbeat.interval.ms": "10000",
      "heartbeat.action.query": `INSERT INTO ${quotedTable(heartbeat)} VALUES (1, now()) ON CONFLICT (id) DO UPDATE SET beat_at = now()`,
      predicates: "isOutbox",
      "predicates.isOutbox.type": "org.apache.kafka.connect.transforms.predicates.TopicNameMatches",
      "predicates.isOutbox.pattern": pattern(`${prefix}.${outbox}`),
      transforms: "outbox",
      "transforms.outbox.type": "io.debezium.transforms.outbox.EventRouter",
      "transforms.outbox.predicate": "isOutbox",
      "transforms.outbox.table.field.event.id": "event_id",
      "transforms.outbox.table.field.event.key": "aggregate_id",
      "transforms.outbox.table.field.event.payload": "payload",
      "transforms.outbox.table.fields.additional.placement": Object.entries(headers)
        .map(([column, header]) => `${column}:header:${header}`)
        .join(","),
      // The router must read some column, but all types share a topic: an aggregate has no order across topics.
      "transforms.outbox.route.by.field": "event_type",
      "transforms.outbox.route.topic.replacement": topic,
      "key.converter": STRINGS,
      "header.converter": "org.apache.kafka.connect.storage.SimpleHeaderConverter",
      ...values,
    },
  };
}
