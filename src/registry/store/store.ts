import { setTimeout as sleep } from "node:timers/promises";
import { gathering } from "../gathering.js";
import { type Database, type Query, StorageError } from "./database.js";
import { requireKnownFormat } from "./migrations.js";
import { openDatabase } from "./open.js";
import { Records } from "./records.js";
import { Transaction } from "./transaction.js";

/**
 * Caches are trusted for this long after the database was last asked for its epoch. A write that invalidates them
 * waits as long before it is acknowledged, so that no instance answers from before it afterwards.
 */
const LEASE_MS = 250;

/** PostgreSQL slows down past 64 savepoints in a transaction. */
const WRITES_PER_COMMIT = 50;

type Work = (query: Query) => Promise<unknown>;

export class Store {
  readonly read: Records;
  /** Rises with each invalidation. It may be relied on while `isFresh()`. */
  epoch = -1;
  readonly #database: Database;
  /** Writes that wait together share a commit, and so its wait for the disk. */
  readonly #write = gathering(
    (works: Work[]) => this.#database.write((query) => inTurn(query, works)),
    () => 1 / WRITES_PER_COMMIT,
  );
  #writes: Promise<unknown> = Promise.resolve();
  #leaseEnd = 0;
  #renewal: Promise<void> | undefined;

  private constructor(database: Database) {
    this.#database = database;
    this.read = new Records(database.read);
  }

  /** Throws `InputError`. */
  static async open(location: string): Promise<Store> {
    return new Store(await openDatabase(location));
  }

  /** Whether `epoch` may be relied on. The lease is renewed early, so that steady traffic never waits for it. */
  isFresh(): boolean {
    const left = this.#leaseEnd - performance.now();
    if (left > 0 && left < LEASE_MS / 2 && !this.#renewal) this.#renewed().catch(() => {});
    return left > 0;
  }

  /** Afterwards, `epoch` counts each invalidation that was acknowledged before the call. */
  async refresh(): Promise<void> {
    for (const called = performance.now(); this.#leaseEnd <= called; ) await this.#renewed();
  }

  #renewed(): Promise<void> {
    this.#renewal ??= this.#renew().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  async #renew(): Promise<void> {
    const asked = performance.now();
    const sql = "SELECT format, epoch FROM registry_state";
    const [state] = await this.#database.read<{ format: number; epoch: number }>(sql);
    requireKnownFormat(this.#database, state?.format ?? 0);
    this.epoch = state?.epoch ?? 0;
    this.#leaseEnd = asked + LEASE_MS;
  }

  /** All of `work` is on disk when this resolves, and none of it if `work` throws. */
  async write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    let transaction: Transaction | undefined;
    const written = this.#write((query) => {
      transaction = new Transaction(query);
      return work(transaction);
    });
    this.#writes = written.catch(() => {});
    const outcome = await written;
    if (outcome.status === "rejected") throw outcome.reason;
    // With a margin for timers, which may fire a little early.
    if (transaction?.invalidated) await sleep(LEASE_MS + 10);
    return outcome.value as T;
  }

  async close(): Promise<void> {
    await this.#writes;
    await this.#database.close();
  }
}

/** Undoes each work that throws, and keeps the others. A failure of the database undoes all. */
async function inTurn(query: Query, works: readonly Work[]): Promise<PromiseSettledResult<unknown>[]> {
  const outcomes: PromiseSettledResult<unknown>[] = [];
  for (const work of works) {
    await query("SAVEPOINT work");
    try {
      outcomes.push({ status: "fulfilled", value: await work(query) });
    } catch (reason) {
      if (reason instanceof StorageError) throw reason;
      await query("ROLLBACK TO work");
      outcomes.push({ status: "rejected", reason });
    }
  }
  return outcomes;
}

/** Opens a store for one piece of work. */
export async function withStore<T>(location: string, work: (store: Store) => Promise<T>): Promise<T> {
  const store = await Store.open(location);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
