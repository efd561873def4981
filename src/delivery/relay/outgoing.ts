import type { Row } from "../../model/row.js";
import { envelopeOf } from "../../runtime/envelope-columns.js";
import type { RoleValues } from "../../runtime/envelope-layouts.js";
import type { Message } from "../kafka/produce-request.js";
import type { OutboxTable } from "../table.js";

/** The columns that become headers of the same names, as `toKafka` writes them. */
const HEADERS = [
  "eventId",
  "eventType",
  "aggregateId",
  "aggregateVersion",
  "aggregateType",
  "schemaVersion",
  "minReader",
  "writerLayout",
  "occurredAt",
] as const;

type Text = string | null;
export type StoredRow = [place: string, id: string, aggregate: string, payload: Text, ...headers: Text[]];
const FIRST_HEADER = 4;
const BLANK: RoleValues = Object.fromEntries([...HEADERS, "payload"].map((role) => [role, null]));

export function selectList({ columns }: OutboxTable, aggregate: string): string {
  const headers = HEADERS.map((role) => {
    const column = columns[role];
    return !column ? "NULL" : column.type === "timestamptz" ? `${column.sql} AT TIME ZONE 'UTC'` : column.sql;
  });
  return ["ctid", `${columns.id.sql}::text`, aggregate, columns.payload.sql, ...headers].join(", ");
}

/** A row on its way to Kafka. Its value is the column's own text or bytes, never parsed and printed again. */
export interface Outgoing extends Message {
  readonly place: string;
  readonly id: string;
  readonly aggregate: string;
  readonly row: Row;
}

/** Throws `DecodeError` if a column holds what no consumer could read. */
export function outgoingOf(stored: StoredRow, table: OutboxTable): Outgoing {
  const [place, id, aggregate, payload] = stored;
  const value =
    payload !== null && table.columns.payload.type === "bytea" ? Buffer.from(payload.slice(2), "hex") : payload;
  const found: RoleValues = { ...BLANK, payload: value };
  for (let index = 0; index < HEADERS.length; index++) {
    const header = stored[FIRST_HEADER + index];
    if (header !== null) found[HEADERS[index] as (typeof HEADERS)[number]] = header;
  }
  const envelope = envelopeOf(found, {});
  const headers: string[] = [];
  for (const role of HEADERS) {
    const header = envelope[role];
    if (header !== undefined) headers.push(role, String(header));
  }
  const row = Object.assign(envelope, { origin: { source: table.name, position: id } }) as Row;
  return { place, id, aggregate, row, key: aggregate || null, headers, value };
}

export function storedHeader(stored: StoredRow, role: (typeof HEADERS)[number]): string | undefined {
  return stored[FIRST_HEADER + HEADERS.indexOf(role)] ?? undefined;
}
