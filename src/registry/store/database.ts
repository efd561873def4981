export type Value = string | number | null;

/** Runs a statement whose parameters are `$1`, `$2`, …, in SQL that SQLite and PostgreSQL both speak. */
export type Query = <Row>(sql: string, ...values: Value[]) => Promise<Row[]>;

export interface Database {
  /** What messages call it. It holds no password. */
  readonly name: string;
  /** Sees only what was committed. */
  readonly read: Query;
  /**
   * A durable transaction that excludes every other writer, in any process. The caller runs one at a time. Its
   * statements run in the order of their calls, and one that gives no rows may fail only the transaction.
   */
  write<T>(work: (query: Query) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** How long a writer waits for its turn. */
export const LOCK_WAIT_MS = 30_000;

/** The database failed, and the request was not at fault. */
export class StorageError extends Error {
  override readonly name = "StorageError";
}
