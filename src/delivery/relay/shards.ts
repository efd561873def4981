import { randomInt } from "node:crypto";
import type { Client } from "pg";
import { configure, escapeIdentifier, queryText } from "../database.js";
import type { OutboxTable } from "../table.js";

const SHARDS = 64;
/** Every relay holds this lock shared, so that they can count each other. */
const MEMBERSHIP = SHARDS;

const LOCKS = `SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND classid = $1 AND objsubid = 2 AND granted
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

/** A condition that an aggregate is in one of some shards. The planner drops it for a relay that has them all. */
export function inShards(aggregateId: string, shards: string): string {
  return `(cardinality(${shards}::int[]) = ${SHARDS} OR hashtext(${aggregateId}) & ${SHARDS - 1} = ANY (${shards}))`;
}

/**
 * This relay's share of the aggregates, as advisory locks on a connection of their own. They only spare duplicates:
 * order does not depend on them.
 */
export class Shards {
  owned: number[] = [];

  private constructor(
    private readonly client: Client,
    private readonly table: OutboxTable,
  ) {}

  /** The server ends the session, and so frees the locks, once `keepAlive` has not been called for a lease. */
  static async join(client: Client, table: OutboxTable, leaseMs: number): Promise<Shards> {
    await configure(client, { idle_session_timeout: leaseMs });
    await client.query(`LISTEN ${escapeIdentifier(table.name)}`);
    await client.query("SELECT pg_advisory_lock_shared($1, $2)", [table.oid | 0, MEMBERSHIP]);
    return new Shards(client, table);
  }

  async keepAlive(): Promise<void> {
    await this.client.query("SELECT");
  }

  /** Gives up or takes shards, toward an even share. */
  async balance(): Promise<void> {
    const locks = (await queryText<[string]>(this.client, LOCKS, [this.table.oid])).map(([key]) => Number(key));
    const share = Math.ceil(SHARDS / locks.filter((key) => key === MEMBERSHIP).length);
    const call = async (lock: string, shards: number[]): Promise<number[]> => {
      if (shards.length === 0) return [];
      const sql = `SELECT shard FROM unnest($2::int[]) shard WHERE ${lock}($1, shard)`;
      return (await queryText<[string]>(this.client, sql, [this.table.oid | 0, shards])).map(([key]) => Number(key));
    };
    await call("pg_advisory_unlock", this.owned.splice(share));
    // Relays that start together try different shards first.
    const first = randomInt(SHARDS);
    const free = Array.from({ length: SHARDS }, (_, n) => (first + n) % SHARDS).filter((n) => !locks.includes(n));
    this.owned.push(...(await call("pg_try_advisory_lock", free.slice(0, share - this.owned.length))));
  }
}
