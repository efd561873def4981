import type { Pool, PoolClient } from "pg";
import { type Queryable, queryText } from "../database.js";
import { type Incoming, storeMessage } from "./incoming.js";

export type Aggregate = Pick<Incoming, "stream" | "aggregateId">;

/** The first of an aggregate's waiting events. */
export interface Head extends Aggregate {
  readonly eventId: string;
  readonly version: bigint | undefined;
  readonly position: bigint | undefined;
  readonly waitedMs: number;
  /** It has not failed, or its next try is due. */
  readonly ready: boolean;
}

const AGGREGATE = "consumer = $1 AND stream = $2 AND aggregate_id = $3";
const IN_ORDER = "aggregate_version NULLS FIRST, received_at";
const IDLE_TOO_LONG = "25P03";
/** What PostgreSQL says of a savepoint that is gone with its transaction, or that a failed statement hides. */
const UNFIT: Readonly<Record<string, string>> = {
  "25P01": "the handler ended its transaction itself",
  "3B001": "the handler ended its transaction itself",
  "25P02": "a statement failed in the handler's transaction, and the handler went on",
};
const optional = (text: string | null | undefined): bigint | undefined => (text == null ? undefined : BigInt(text));

/** Runs `work` in a transaction, which the server ends if this process is silent for `timeoutMs`. */
export async function transaction<T>(
  pool: Pool,
  timeoutMs: number,
  work: (client: PoolClient) => Promise<T>,
): Promise<T> {
  const client = await pool.connect();
  // A dropped connection also fails the next query, which is where it is handled, but that does not tell why.
  let timedOut = false;
  const onDrop = (error: Error & { code?: string }): void => {
    timedOut ||= error.code === IDLE_TOO_LONG;
  };
  client.on("error", onDrop);
  let broken = false;
  try {
    await client.query(
      `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = ${Math.ceil(timeoutMs)}; SAVEPOINT outbox_schema`,
    );
    const result = await work(client);
    // A bare COMMIT would succeed in a transaction that failed, in one that the handler began anew, and in none.
    await client.query("RELEASE outbox_schema; COMMIT").catch((cause: Error & { code?: string }) => {
      const reason = UNFIT[cause.code ?? ""];
      throw reason ? new Error(reason, { cause }) : cause;
    });
    return result;
  } catch (error) {
    await client.query("ROLLBACK").catch(() => {
      broken = true;
    });
    if (!timedOut) throw error;
    throw new Error(`its transaction was idle for longer than idleTimeoutMs, which is ${timeoutMs}`, { cause: error });
  } finally {
    client.release(broken);
    if (!broken) client.off("error", onDrop);
  }
}

/** One consumer's rows in the tables that `consumerSql` makes. */
export class Store {
  constructor(private readonly consumer: string) {}

  /** Gives the aggregate's position, and keeps every other instance off the aggregate until the transaction ends. */
  async lock(client: Queryable, aggregate: Aggregate): Promise<bigint | undefined> {
    const [row] = await queryText<[string | null]>(
      client,
      `INSERT INTO consumer_positions AS p (consumer, stream, aggregate_id) VALUES ($1, $2, $3)
        ON CONFLICT (consumer, stream, aggregate_id) DO UPDATE SET aggregate_version = p.aggregate_version
        RETURNING aggregate_version`,
      this.#keyOf(aggregate),
    );
    return optional(row?.[0]);
  }

  /** Call it after `lock`. */
  async status(
    client: Queryable,
    event: Incoming,
  ): Promise<Record<"processed" | "waiting" | "hasFailed" | "othersWait" | "earlierWaits", boolean>> {
    const [[processed, failed, others, earlier] = []] = await queryText(
      client,
      `SELECT EXISTS (SELECT FROM processed_events WHERE consumer = $1 AND event_id = $4),
        (SELECT failures > 0 FROM waiting_events WHERE consumer = $1 AND event_id = $4),
        EXISTS (SELECT FROM waiting_events WHERE ${AGGREGATE} AND event_id <> $4),
        EXISTS (SELECT FROM waiting_events WHERE ${AGGREGATE} AND coalesce(aggregate_version < $5, true))`,
      [...this.#keyOf(event), event.eventId, event.version?.toString()],
    );
    return {
      processed: processed === "t",
      waiting: failed != null,
      hasFailed: failed === "t",
      othersWait: others === "t",
      earlierWaits: earlier === "t",
    };
  }

  async move(client: Queryable, aggregate: Aggregate, position: bigint): Promise<void> {
    const values = [...this.#keyOf(aggregate), String(position)];
    await client.query(`UPDATE consumer_positions SET aggregate_version = $4 WHERE ${AGGREGATE}`, values);
  }

  /** Where each of the types is, in rows of their own beside the aggregate's. Call it after `lock`. */
  async typePositions(
    client: Queryable,
    { stream, aggregateId }: Aggregate,
    types: readonly string[],
  ): Promise<Map<string, bigint | undefined>> {
    const rows = await queryText<[string, string | null]>(
      client,
      `SELECT type, aggregate_version FROM unnest($4::text[]) type
        JOIN consumer_positions ON consumer = $1 AND stream = $2::text || '#' || type AND aggregate_id = $3`,
      [this.consumer, stream, aggregateId, types],
    );
    return new Map(rows.map(([type, position]) => [type, optional(position)]));
  }

  async moveTypes(
    client: Queryable,
    aggregate: Aggregate,
    positions: ReadonlyMap<string, bigint | undefined>,
  ): Promise<void> {
    await client.query(
      `INSERT INTO consumer_positions (consumer, stream, aggregate_id, aggregate_version)
        SELECT $1, $2::text || '#' || type, $3, position FROM unnest($4::text[], $5::bigint[]) AS moved (type, position)
        ON CONFLICT (consumer, stream, aggregate_id) DO UPDATE SET aggregate_version = excluded.aggregate_version`,
      [
        ...this.#keyOf(aggregate),
        [...positions.keys()],
        [...positions.values()].map((position) => position?.toString()),
      ],
    );
  }

  async markProcessed(client: Queryable, eventId: string): Promise<void> {
    await client.query("INSERT INTO processed_events (consumer, event_id) VALUES ($1, $2)", [this.consumer, eventId]);
  }

  async forget(client: Queryable, eventId: string): Promise<void> {
    await client.query("DELETE FROM waiting_events WHERE consumer = $1 AND event_id = $2", [this.consumer, eventId]);
  }

  /** False if `limit` events wait already. */
  async keep(client: Queryable, event: Incoming, limit: number): Promise<boolean> {
    const { rowCount } = await client.query(
      `INSERT INTO waiting_events (consumer, stream, aggregate_id, event_id, aggregate_version, message)
        SELECT $1, $2, $3, $4, $5, $6 WHERE (SELECT count(*) FROM waiting_events WHERE consumer = $1) < $7`,
      [...this.#keyOf(event), event.eventId, event.version?.toString(), storeMessage(event.record), limit],
    );
    return rowCount === 1;
  }

  /** Puts off the next try: by a second at first, and by a minute at most. */
  async postpone(client: Queryable, eventId: string): Promise<void> {
    await client.query(
      `UPDATE waiting_events SET failures = failures + 1,
        retry_at = now() + make_interval(secs => least(2 ^ least(failures, 6), 60)) WHERE consumer = $1 AND event_id = $2`,
      [this.consumer, eventId],
    );
  }

  /** The aggregate's first waiting event, unless its next try is not due. */
  async firstWaiting(
    client: Queryable,
    aggregate: Aggregate,
  ): Promise<{ eventId: string; message: string } | undefined> {
    const [row] = await queryText<[string, string, string]>(
      client,
      `SELECT event_id, message, retry_at <= now() FROM waiting_events WHERE ${AGGREGATE} ORDER BY ${IN_ORDER} LIMIT 1`,
      this.#keyOf(aggregate),
    );
    return row?.[2] === "t" ? { eventId: row[0], message: row[1] } : undefined;
  }

  async heads(client: Queryable): Promise<Head[]> {
    const rows = await queryText<[string, string, string, string | null, string | null, string, string]>(
      client,
      `SELECT stream, aggregate_id, event_id, w.aggregate_version, p.aggregate_version,
          extract(epoch FROM now() - received_at), retry_at <= now()
        FROM (SELECT DISTINCT ON (stream, aggregate_id) consumer, stream, aggregate_id, event_id, aggregate_version,
          received_at, retry_at FROM waiting_events WHERE consumer = $1 ORDER BY stream, aggregate_id, ${IN_ORDER}) w
        LEFT JOIN consumer_positions p USING (consumer, stream, aggregate_id)`,
      [this.consumer],
    );
    return rows.map(([stream, aggregateId, eventId, version, position, seconds, ready]) => ({
      stream,
      aggregateId,
      eventId,
      version: optional(version),
      position: optional(position),
      waitedMs: Number(seconds) * 1000,
      ready: ready === "t",
    }));
  }

  #keyOf({ stream, aggregateId }: Aggregate): string[] {
    return [this.consumer, stream, aggregateId];
  }
}
