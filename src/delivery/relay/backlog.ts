import type { Client } from "pg";
import { configure, queryText } from "../database.js";
import type { OutboxTable } from "../table.js";
import type { Gap } from "./gaps.js";
import { type StoredRow, selectList } from "./outgoing.js";
import { shardOf } from "./shards.js";

const MOST_ROWS = 1000;
const MOST_BYTES = 16 * 2 ** 20;

export interface Snapshot {
  readonly gaps: Map<string, Gap>;
  readonly oldestRunning: bigint;
  /** Every row, by aggregate and version. Absent if there is none. */
  readonly next: (() => Promise<StoredRow[]>) | undefined;
}

/** The unpublished rows. No position is remembered between snapshots, so no late commit can fall behind one. */
export class Backlog {
  /** An aggregate's id as text. Rows with none count as one aggregate. */
  readonly #key: string;
  readonly #unpublished: string;

  private constructor(
    private readonly client: Client,
    private readonly table: OutboxTable,
  ) {
    this.#key = `coalesce(o.${table.columns.aggregateId.sql}::text, '') COLLATE "C"`;
    this.#unpublished = `${table.sql} o WHERE o.${table.columns.published.sql} IS NULL AND ${this.#key} <> ALL ($1)`;
  }

  static async open(client: Client, table: OutboxTable, leaseMs: number): Promise<Backlog> {
    await configure(client, {
      DateStyle: "ISO",
      bytea_output: "hex",
      jit: "off",
      cursor_tuple_fraction: 1,
      work_mem: "32MB",
      idle_in_transaction_session_timeout: leaseMs,
      // Statistics rarely know of a backlog, and with no index a loop would then scan the table once for each row.
      enable_nestloop: table.versionIndex === "none" ? "off" : "on",
    });
    return new Backlog(client, table);
  }

  async newTransactionId(): Promise<bigint> {
    const [[id] = [0]] = await queryText<[string]>(this.client, "SELECT pg_current_xact_id()");
    return BigInt(id);
  }

  /** The rows of every shard, less those of some aggregates. */
  async count(except: readonly string[]): Promise<number> {
    return Number(await queryText(this.client, `SELECT count(*) FROM ${this.#unpublished}`, [except]));
  }

  /** The server sorts the rows once and keeps them, so no transaction stays open while they are sent. */
  async snapshot(shards: readonly number[], except: readonly string[]): Promise<Snapshot> {
    const { client, table } = this;
    const { id, payload, aggregateVersion } = table.columns;
    const version = aggregateVersion.sql;
    const rows = `${this.#unpublished} AND ${shardOf(this.#key)} = ANY ($2)`;
    const values = [except, shards];
    await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; CLOSE ALL");
    const [[oldest, count, widest] = [0]] = await queryText<[string, string, string | null]>(
      client,
      `SELECT pg_snapshot_xmin(pg_current_snapshot()), count(*), max(pg_column_size(${payload.sql})) FROM ${rows}`,
      values,
    );
    const gaps = new Map<string, Gap>();
    if (count !== "0") {
      const same = table.aggregate.map((column) => `p.${column} = o.${column}`).join(" AND ");
      const found = await queryText<[string, string, string]>(
        client,
        `SELECT ${this.#key}, trunc(min(${version})::numeric), trunc(max(${version})::numeric) FROM ${rows} AND ${version} > 1
          AND NOT EXISTS (SELECT FROM ${table.sql} p WHERE ${same} AND p.${version} = o.${version} - 1) GROUP BY 1`,
        values,
      );
      for (const [key, first, last] of found) gaps.set(key, { first: BigInt(first), last: BigInt(last) });
      await client.query(
        `DECLARE backlog NO SCROLL CURSOR WITH HOLD FOR
          SELECT ${selectList(table, this.#key)} FROM ${rows} ORDER BY ${this.#key}, o.${version}, o.${id.sql}`,
        values,
      );
    }
    await client.query("COMMIT");
    const limit = Math.max(1, Math.min(MOST_ROWS, Math.floor(MOST_BYTES / Number(widest))));
    let left = Number(count);
    const next = async (): Promise<StoredRow[]> => {
      if (left <= 0) return [];
      left -= limit;
      return queryText<StoredRow>(client, `FETCH ${limit} FROM backlog`);
    };
    return { gaps, oldestRunning: BigInt(oldest), next: count === "0" ? undefined : next };
  }
}
