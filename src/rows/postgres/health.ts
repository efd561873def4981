import { quoteIdentifier } from "../../io/postgres.js";
import { asTime, plainName, SET_TEXT } from "../../runtime/envelope-values.js";
import type { SourceOptions } from "../part.js";
import { Session } from "./session.js";
import { columnsOf, findTable, fullName, quotedName, type Table } from "./table.js";
import { zoneOf } from "./zone.js";

export interface Backlog {
  readonly rows: number;
  /** Absent if no row waits, or the table has no time column. */
  readonly oldestSeconds?: number;
  readonly hasTimes: boolean;
  /** How many of the rows have no time. */
  readonly undated: number;
  /** No row has ever been marked, as when a connector reads the log and leaves the table alone. */
  readonly neverMarked: boolean;
}

export interface Slot {
  readonly name: string;
  readonly logical: boolean;
  readonly active: boolean;
  readonly lost: boolean;
  readonly lagBytes?: number;
  readonly retainedBytes?: number;
  /** What may still be written before the slot passes `limitBytes`, which is `max_slot_wal_keep_size`, if that is set. */
  readonly headroomBytes?: number;
  readonly limitBytes?: number;
}

export interface Health {
  readonly table: string;
  /** Absent if the table does not record delivery. */
  readonly backlog?: Backlog;
  readonly slots: readonly Slot[];
}

// Before version 13 a slot has no `wal_status` or `safe_wal_size`, which then are NULL.
const SLOTS = `
  SELECT json_strip_nulls(json_build_object('name', slot_name, 'logical', slot_type = 'logical' AND database = current_database(),
    'active', active, 'lost', coalesce(newer.wal_status = 'lost', false),
    'lagBytes', greatest(now - coalesce(confirmed_flush_lsn, restart_lsn, now), 0), 'retainedBytes', now - restart_lsn,
    'headroomBytes', CASE WHEN newer.wal_status = 'unreserved' THEN 0 WHEN restart_lsn IS NOT NULL THEN newer.safe_wal_size END,
    'limitBytes', (SELECT nullif(setting::bigint, -1) * 1048576 FROM pg_settings WHERE name = 'max_slot_wal_keep_size')))
  FROM pg_replication_slots slot, jsonb_to_record(to_jsonb(slot)) AS newer (wal_status text, safe_wal_size bigint),
    (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END AS now) wal
  ORDER BY slot_name`;

/** How far delivery is behind, by the server's own clock. */
export function readHealth(url: string, options: SourceOptions): Promise<Health> {
  return Session.run(url, async (session) => {
    const table = await findTable(session, options);
    const slots = (await session.query(SLOTS)).map(([json]) => JSON.parse(json as string) as Slot);
    return { table: fullName(table), backlog: await readBacklog(session, table, options), slots };
  });
}

async function readBacklog(session: Session, table: Table, options: SourceOptions): Promise<Backlog | undefined> {
  const { at, layout } = columnsOf(table, options);
  const marker = table.columns[at.published];
  if (marker === undefined && !layout?.deletesDelivered) return undefined;
  const waiting = marker === undefined ? "true" : isUnset(marker);
  // An event may have occurred long before its row was written.
  const written = table.columns.find(({ name }) => plainName(name) === "createdat");
  const times = [...new Set([written, table.columns[at.occurredAt]])].filter((column) => column !== undefined);
  const from = `FROM ${quotedName(table)} WHERE`;
  const [[rows, marked] = []] = await session.query(
    `SELECT count(*), EXISTS (SELECT ${from} NOT (${waiting})) ${from} ${waiting}`,
  );
  let [undated, oldestSeconds, left] = [Number(rows), undefined as number | undefined, waiting];
  for (const time of times) {
    if (undated === 0) break;
    const [column, zone] = [quoteIdentifier(time.name), await zoneOf(session, table, time)];
    const [[lacking, oldest, now] = []] = await session.query(
      `SELECT count(*) - count(${column}), min(${column})${zone ? " AT TIME ZONE $1" : ""}, extract(epoch FROM now()) ${from} ${left}`,
      zone ? [zone] : undefined,
    );
    const since = asTime(oldest, time.name);
    if (since !== undefined) oldestSeconds = Math.max(oldestSeconds ?? 0, Number(now) - Date.parse(since) / 1000);
    undated = Number(lacking);
    left = `${left} AND ${column} IS NULL`;
  }
  const neverMarked = marker !== undefined && marked === "f";
  return { rows: Number(rows), oldestSeconds, hasTimes: times.length > 0, undated, neverMarked };
}

type Column = Table["columns"][number];

/** `isSet` in SQL, in forms that a partial index on the marker serves. */
function isUnset({ name, type }: Column): string {
  const column = quoteIdentifier(name);
  if (type.startsWith("timestamp")) return `${column} IS NULL`;
  const unset =
    type === "bool"
      ? `NOT ${column}`
      : /^int/.test(type)
        ? `${column} = 0`
        : `${column}::text !~* '${SET_TEXT.source}'`;
  return `(${column} IS NULL OR ${unset})`;
}
