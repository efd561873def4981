import type { Client } from "pg";
import { queryText } from "../database.js";
import type { Column, OutboxTable } from "../table.js";
import { unawaited } from "../timing.js";
import type { Gap } from "./gaps.js";
import { type StoredRow, selectList } from "./outgoing.js";
import { inShards } from "./shards.js";

const MOST_ROWS = 1000;
const MOST_BYTES = 16 * 2 ** 20;
const WIDE_BYTES = Math.floor(MOST_BYTES / MOST_ROWS);
/** Wide rows that come to no more than this may all be read at once, and so do not slow the others. */
const FEW_WIDE_BYTES = 64 * 2 ** 20;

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

  constructor(
    private readonly client: Client,
    private readonly table: OutboxTable,
  ) {
    this.#key = `coalesce(o.${table.columns.aggregateId.sql}::text, '') COLLATE "C"`;
    // The planner drops the test of each row where the list is empty.
    this.#unpublished = `${table.sql} o WHERE o.${table.columns.published.sql} IS NULL AND (cardinality($1::text[]) = 0 OR ${this.#key} <> ALL ($1))`;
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
    const rows = `${this.#unpublished} AND ${inShards(this.#key, "$2")}`;
    const values = [except, shards];
    // Statistics rarely know of a backlog, and with no index a loop would then scan the table once for each row.
    await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; CLOSE ALL;
      SET LOCAL enable_seqscan = on; SET LOCAL enable_nestloop = ${table.versionIndex !== "none"};
      SET LOCAL cursor_tuple_fraction = 1; SET LOCAL work_mem = '32MB'`);
    const [[oldest, count, widest, wide] = [0]] = await queryText<[string, string, string | null, string | null]>(
      client,
      `SELECT pg_snapshot_xmin(pg_current_snapshot()), count(*), max(size), sum(size) FILTER (WHERE size > ${WIDE_BYTES})
        FROM (SELECT ${sizeOf(payload)} AS size FROM ${rows} OFFSET 0) sizes`,
      values,
    );
    const gaps = new Map<string, Gap>();
    if (count === "0") {
      await client.query("COMMIT");
      return { gaps, oldestRunning: BigInt(oldest), next: undefined };
    }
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
    const limit = Number(wide) <= FEW_WIDE_BYTES ? MOST_ROWS : Math.max(1, Math.floor(MOST_BYTES / Number(widest)));
    return { gaps, oldestRunning: BigInt(oldest), next: this.#commitAndRead(Number(count), limit) };
  }

  /** The first rows are read before the commit, so that they are sent while the server sets the others aside. */
  #commitAndRead(count: number, limit: number): () => Promise<StoredRow[]> {
    const fetch = (): Promise<StoredRow[]> => queryText(this.client, `FETCH ${limit} FROM backlog`);
    let first: Promise<StoredRow[]> | undefined = fetch();
    const committed = unawaited(first.then(() => this.client.query("COMMIT")));
    let left = count - limit;
    return async () => {
      const early = first;
      first = undefined;
      if (early) return early;
      await committed;
      if (left <= 0) return [];
      left -= limit;
      return fetch();
    };
  }
}

/** About the bytes of a value. A compressed one can be a hundred times what is stored. */
function sizeOf({ sql, type }: Column): string {
  if (!type.startsWith("json")) return `octet_length(${sql})`;
  return `CASE WHEN pg_column_compression(${sql}) IS NULL THEN pg_column_size(${sql}) ELSE octet_length(${sql}::text) END`;
}
