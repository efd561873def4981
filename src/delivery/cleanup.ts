import { randomUUID } from "node:crypto";
import type { ClientBase } from "pg";
import { InputError } from "../model/input-error.js";
import { amount, flag, type Kinds, required, requireKinds, text } from "../model/options.js";
import { DEFAULT_TABLE, poolerError, queryText, withoutConsumerTables } from "./database.js";
import { describeTable, exactRows, placesAndIds } from "./table.js";

export interface CleanupOptions {
  readonly olderThanSeconds: number;
  /** Counts the rows, and deletes none. */
  readonly dryRun?: boolean | undefined;
}

export interface OutboxCleanupOptions extends CleanupOptions {
  readonly table?: string | undefined;
  /** Debezium marks no row, so this goes by when each was written. */
  readonly debezium?: boolean | undefined;
}

/** Of both calls, so that one object can serve them. */
const OPTIONS: Kinds<OutboxCleanupOptions> = {
  olderThanSeconds: required(amount),
  dryRun: flag,
  table: text,
  debezium: flag,
};

const BATCH_ROWS = 5000;
const NO_SUCH_CURSOR = "34000";
const CUTOFF = "now() - make_interval(secs => $1)";
const STREAMED = `SELECT FROM pg_replication_slots WHERE active AND slot_type = 'logical' AND database = current_database()
  AND EXISTS (SELECT FROM pg_publication_tables WHERE format('%I.%I', schemaname, tablename) = $1)`;

/**
 * Deletes rows that were published long enough ago, and gives their number. Each aggregate's last published row stays:
 * it tells `append` the next version, and the relay that the next one follows no gap. So do the rows after one that
 * stays, as when it was sent again, since their absence would be a gap.
 */
export async function cleanOutbox(client: ClientBase, options: OutboxCleanupOptions): Promise<number> {
  requireKinds(options, OPTIONS);
  const { sql, name, columns, rowId, aggregate, time } = await describeTable(client, options.table ?? DEFAULT_TABLE);
  const since = options.debezium ? time : columns.published;
  if (!since) throw new InputError(`${name} has no column created_at or occurred_at to tell a row's age by.`);
  // A slot becomes active once the connector's first snapshot is over. From then on the log has every row.
  if (options.debezium && (await queryText(client, STREAMED, [sql])).length === 0)
    throw new InputError(`no connector is streaming ${name}, so its rows may not have been published.`);
  const version = columns.aggregateVersion.sql;
  const doomed = `SELECT place, id FROM (
      SELECT ctid AS place, ${rowId} AS id, ${since.sql} AS since, ${version} AS version, least(
        max(${version}) FILTER (WHERE ${since.sql} IS NOT NULL) OVER own,
        min(${version}) FILTER (WHERE ${since.sql} IS NULL) OVER own - 1,
        min(${version}) FILTER (WHERE ${since.sql} >= ${CUTOFF}) OVER own) AS first_kept
      FROM ${sql} WINDOW own AS (PARTITION BY ${aggregate})) stored
    WHERE (version < first_kept OR version IS NULL) AND since < ${CUTOFF}`;
  // A row that was meanwhile set to be sent again has moved, and so is not found.
  return deleteInBatches(client, doomed, `DELETE FROM ${sql} WHERE ${exactRows(rowId)}`, options);
}

/** Deletes old rows of `processed_events`. Positions stay, and still stop a versioned event from being applied twice. */
export async function cleanProcessed(client: ClientBase, options: CleanupOptions): Promise<number> {
  requireKinds(options, OPTIONS);
  const doomed = `SELECT ctid, event_id FROM processed_events WHERE processed_at < ${CUTOFF}`;
  return deleteInBatches(client, doomed, `DELETE FROM processed_events WHERE ${exactRows("event_id")}`, options).catch(
    withoutConsumerTables,
  );
}

/** One scan finds the rows, and each batch is a short transaction of its own. */
async function deleteInBatches(
  client: ClientBase,
  doomed: string,
  remove: string,
  { olderThanSeconds, dryRun }: CleanupOptions,
): Promise<number> {
  // Behind a transaction pooler, a fixed name could be that of another run's cursor, which has other rows.
  const cursor = `"doomed ${randomUUID()}"`;
  await client.query(`DECLARE ${cursor} NO SCROLL CURSOR WITH HOLD FOR ${doomed}`, [olderThanSeconds]);
  try {
    for (let count = 0; ; ) {
      const rows = await queryText<[place: string, id: string]>(client, `FETCH ${BATCH_ROWS} FROM ${cursor}`);
      if (rows.length === 0) return count;
      const values = placesAndIds(rows.map(([place, id]) => ({ place, id })));
      count += dryRun ? rows.length : ((await client.query(remove, values)).rowCount ?? 0);
    }
  } catch (error) {
    throw (error as { code?: string }).code === NO_SUCH_CURSOR ? poolerError("cleanup") : error;
  } finally {
    await client.query(`CLOSE ${cursor}`).catch(() => {});
  }
}
