import type { Row, RowOrigin } from "../../model/row.js";
import { type Envelope, envelopeOf } from "../../runtime/envelope-columns.js";
import type { Message } from "../kafka/produce-request.js";
import type { OutboxTable } from "../table.js";

/** The columns that become headers of the same names, as `toKafka` writes them. So does the aggregate's id. */
const HEADERS = [
  "eventId",
  "eventType",
  "aggregateVersion",
  "aggregateType",
  "schemaVersion",
  "minReader",
  "writerLayout",
  "occurredAt",
] as const;

type Text = string | null;
export type StoredRow = [place: string, id: string, aggregate: string, payload: Text, ...headers: Text[]];

export function selectList({ columns, rowId }: OutboxTable, aggregate: string): string {
  const headers = HEADERS.map((role) => {
    const column = columns[role];
    return !column ? "NULL" : column.type === "timestamptz" ? `${column.sql} AT TIME ZONE 'UTC'` : column.sql;
  });
  return ["ctid", rowId, aggregate, columns.payload.sql, ...headers].join(", ");
}

/** A row on its way to Kafka. Its value is the column's own text or bytes, never parsed and printed again. */
export interface Outgoing extends Message {
  readonly place: string;
  readonly id: string;
  readonly aggregate: string;
  readonly row: Row;
}

const NO_OPTIONS = {};

/** Throws `DecodeError` if a column holds what no consumer could read. */
export function outgoingOf(stored: StoredRow, table: OutboxTable): Outgoing {
  const [place, id, aggregate, payload] = stored;
  const value =
    payload !== null && table.columns.payload.type === "bytea" ? Buffer.from(payload.slice(2), "hex") : payload;
  // Here and in `headersOf`, a loop over the names would take three times as long.
  const found = {
    aggregateId: aggregate,
    payload: value,
    eventId: stored[4],
    eventType: stored[5],
    aggregateVersion: stored[6],
    aggregateType: stored[7],
    schemaVersion: stored[8],
    minReader: stored[9],
    writerLayout: stored[10],
    occurredAt: stored[11],
  };
  const row: Envelope & { origin?: RowOrigin } = envelopeOf(found, NO_OPTIONS);
  row.origin = { source: table.name, position: id };
  return { place, id, aggregate, row: row as Row, key: aggregate || null, headers: headersOf(row), value };
}

function headersOf(row: Envelope): string[] {
  const headers: string[] = [];
  if (row.eventId !== undefined) headers.push("eventId", row.eventId);
  if (row.eventType !== undefined) headers.push("eventType", row.eventType);
  if (row.aggregateId !== undefined) headers.push("aggregateId", row.aggregateId);
  if (row.aggregateVersion !== undefined) headers.push("aggregateVersion", String(row.aggregateVersion));
  if (row.aggregateType !== undefined) headers.push("aggregateType", row.aggregateType);
  if (row.schemaVersion !== undefined) headers.push("schemaVersion", String(row.schemaVersion));
  if (row.minReader !== undefined) headers.push("minReader", String(row.minReader));
  if (row.writerLayout !== undefined) headers.push("writerLayout", row.writerLayout);
  if (row.occurredAt !== undefined) headers.push("occurredAt", row.occurredAt);
  return headers;
}
