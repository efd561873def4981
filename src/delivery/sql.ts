import { flag, type Kinds, oneOf, requireKinds, text } from "../model/options.js";
import { DEFAULT_TABLE, escapeIdentifier, quotedTable, splitName } from "./database.js";

const PAYLOAD_TYPES = ["json", "jsonb", "text", "bytea"] as const;
export type PayloadType = (typeof PAYLOAD_TYPES)[number];

export interface OutboxSqlOptions {
  readonly table?: string | undefined;
  /** By default `json`, which keeps the text as it was written. */
  readonly payload?: PayloadType | undefined;
  /** Gives Debezium's heartbeat table in place of the relay's index and trigger. */
  readonly debezium?: boolean | undefined;
}

export const SQL_OPTIONS: Kinds<OutboxSqlOptions> = { table: text, payload: oneOf(...PAYLOAD_TYPES), debezium: flag };

export const heartbeatTable = (table: string): string => `${table}_heartbeat`;

/** The producer's tables. It can be run again. */
export function outboxSql(options: OutboxSqlOptions = {}): string {
  requireKinds(options, SQL_OPTIONS);
  const { table = DEFAULT_TABLE, payload = "json", debezium } = options;
  const outbox = quotedTable(table);
  const own = (suffix: string): string => escapeIdentifier(`${splitName(table).name}_${suffix}`);
  const notify = quotedTable(`${table}_notify`);
  const events = `CREATE TABLE IF NOT EXISTS ${outbox} (
  id                bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  event_id          text NOT NULL UNIQUE,
  aggregate_id      text NOT NULL,
  aggregate_version bigint NOT NULL,
  event_type        text NOT NULL,
  payload           ${payload} NOT NULL,
  schema_version    integer,
  min_reader        integer,
  writer_layout     text,
  occurred_at       timestamptz NOT NULL DEFAULT now(),
  created_at        timestamptz NOT NULL DEFAULT now(),
  published_at      timestamptz,
  UNIQUE (aggregate_id, aggregate_version)
);
`;
  if (debezium)
    return `${events}
CREATE TABLE IF NOT EXISTS ${quotedTable(heartbeatTable(table))} (id integer PRIMARY KEY, beat_at timestamptz NOT NULL);
`;
  return `${events}CREATE INDEX IF NOT EXISTS ${own("unpublished")} ON ${outbox} (id) WHERE published_at IS NULL;

-- Wakes the relay, which listens on the table's name. Without it the relay polls.
CREATE OR REPLACE FUNCTION ${notify}() RETURNS trigger LANGUAGE plpgsql
  AS $$ BEGIN PERFORM pg_notify(TG_TABLE_NAME, ''); RETURN NULL; END $$;
CREATE OR REPLACE TRIGGER ${own("notify")} AFTER INSERT ON ${outbox}
  FOR EACH STATEMENT EXECUTE FUNCTION ${notify}();
`;
}

/** The tables of every consumer in one database. It can be run again. */
export function consumerSql(): string {
  return `CREATE TABLE IF NOT EXISTS processed_events (
  consumer     text NOT NULL,
  event_id     text NOT NULL,
  processed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (consumer, event_id)
);

-- The last version that each aggregate has reached. A stream is an aggregate type, or else a topic.
-- A consumer of snapshots alone also has a row for each type, as stream#Type.
CREATE TABLE IF NOT EXISTS consumer_positions (
  consumer          text NOT NULL,
  stream            text NOT NULL,
  aggregate_id      text NOT NULL,
  aggregate_version bigint,
  PRIMARY KEY (consumer, stream, aggregate_id)
);

-- Events that came early, or whose handler failed.
CREATE TABLE IF NOT EXISTS waiting_events (
  consumer          text NOT NULL,
  event_id          text NOT NULL,
  stream            text NOT NULL,
  aggregate_id      text NOT NULL,
  aggregate_version bigint,
  message           text NOT NULL,
  received_at       timestamptz NOT NULL DEFAULT now(),
  failures          integer NOT NULL DEFAULT 0,
  retry_at          timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (consumer, event_id)
);
CREATE INDEX IF NOT EXISTS waiting_events_order ON waiting_events (consumer, stream, aggregate_id, aggregate_version);
`;
}
