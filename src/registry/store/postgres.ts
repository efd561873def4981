import pg from "pg";
import { connectionFault, shownAddress } from "../../io/address.js";
import { connectPostgres, driverUrl } from "../../io/postgres.js";
import { type Database, LOCK_WAIT_MS, type Query, StorageError, type Value } from "./database.js";

const WRITE_LOCK = 7_011_842_215;

// An instance that freezes inside a transaction loses the lock before the others stop waiting for it.
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL idle_in_transaction_session_timeout = ${LOCK_WAIT_MS / 2};
  SET LOCAL lock_timeout = ${LOCK_WAIT_MS};
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
  SELECT pg_advisory_xact_lock(${WRITE_LOCK})`;

function failed(cause: unknown): never {
  throw new StorageError(connectionFault(cause), { cause });
}

function queryOn(connection: pg.Pool | pg.PoolClient): Query {
  return async <Row>(sql: string, ...values: Value[]): Promise<Row[]> =>
    (await connection.query(sql, values).catch(failed)).rows as Row[];
}

/** Waits only for what gives rows, since every other writer waits out each round trip too. */
async function pipelined<T>(query: Query, work: (query: Query) => Promise<T>): Promise<T> {
  let sent: Promise<unknown> = Promise.resolve();
  let failure: unknown;
  const send = <Row>(sql: string, ...values: Value[]): Promise<Row[]> => {
    const answer = query<Row>(sql, ...values);
    sent = answer.catch((error: unknown) => {
      failure ??= error;
    });
    return sql.startsWith("SELECT") ? answer : Promise.resolve([]);
  };
  const [outcome] = await Promise.allSettled([work(send)]);
  await sent;
  // What follows a failed statement fails too, and does not say why.
  if (failure) throw failure;
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}

export async function openPostgres(url: string): Promise<Database> {
  await (await connectPostgres(url)).end();
  const pool = new pg.Pool({
    connectionString: driverUrl(url),
    fallback_application_name: "outbox-schema",
    connectionTimeoutMillis: 5000,
    query_timeout: LOCK_WAIT_MS + 5000,
    keepAlive: true,
    pipeline: true,
  });
  // A dropped connection also fails its query, which is where it is reported.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  return {
    name: shownAddress(url),
    read: queryOn(pool),
    async write<T>(work: (query: Query) => Promise<T>): Promise<T> {
      const client = await pool.connect().catch(failed);
      const query = queryOn(client);
      let broken = false;
      try {
        await query(BEGIN);
        const result = await pipelined(query, work);
        await query("COMMIT");
        return result;
      } catch (error) {
        broken = error instanceof StorageError || (await query("ROLLBACK").catch(() => "failed")) === "failed";
        throw error;
      } finally {
        client.release(broken);
      }
    },
    close: () => pool.end(),
  };
}
