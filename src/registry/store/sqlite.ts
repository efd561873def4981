import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Libsql from "libsql";
import AsyncLibsql from "libsql/promise";
import { messageOf } from "../../model/input-error.js";
import { type Database, LOCK_WAIT_MS, type Query, StorageError, type Value } from "./database.js";

interface Statement {
  all(...values: unknown[]): unknown;
  run(...values: unknown[]): unknown;
}

interface Connection {
  prepare(sql: string): Statement | Promise<Statement>;
  exec(sql: string): unknown;
}

function queryOn(connection: Connection): Query {
  const statements = new Map<string, Statement>();
  const run = async (sql: string, values: Value[]): Promise<unknown> => {
    const reads = sql.startsWith("SELECT");
    // Not prepared: libsql leaves a prepared statement active when it finds the database locked, as BEGIN may.
    if (!reads && values.length === 0) return connection.exec(sql);
    const statement = statements.get(sql) ?? (await connection.prepare(sql.replace(/\$(?=\d)/g, "?")));
    statements.set(sql, statement);
    return reads ? statement.all(values) : statement.run(values);
  };
  return async <Row>(sql: string, ...values: Value[]): Promise<Row[]> => {
    // SQLite's own wait for a lock would stop the event loop.
    for (const deadline = Date.now() + LOCK_WAIT_MS; ; await sleep(5)) {
      try {
        const rows = await run(sql, values);
        return Array.isArray(rows) ? rows : [];
      } catch (cause) {
        statements.delete(sql);
        const busy = /database is locked/.test(messageOf(cause));
        if (!busy || Date.now() > deadline) throw new StorageError(messageOf(cause), { cause });
      }
    }
  };
}

function oneAtATime(query: Query): Query {
  let last: Promise<unknown> = Promise.resolve();
  return <Row>(sql: string, ...values: Value[]): Promise<Row[]> => {
    const answer = last.then(() => query<Row>(sql, ...values));
    last = answer.catch(() => {});
    return answer;
  };
}

export async function openSqlite(file: string): Promise<Database> {
  // An absolute path, since libsql would take some other names for a server's address or for memory.
  const path = resolve(file);
  mkdirSync(dirname(path), { recursive: true });
  // Only a new file is touched: closing any descriptor would drop the locks that this process holds on it.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  // The writer waits for the disk on another thread, while reads go on.
  const [writer, reader] = [new AsyncLibsql(path, {}), new Libsql(path)];
  const query = oneAtATime(queryOn(writer));
  await query("PRAGMA journal_mode = WAL");
  await query("PRAGMA synchronous = FULL");
  return {
    name: file,
    read: queryOn(reader),
    async write<T>(work: (query: Query) => Promise<T>): Promise<T> {
      await query("BEGIN IMMEDIATE");
      try {
        const result = await work(query);
        await query("COMMIT");
        return result;
      } catch (error) {
        // After some failures, such as a full disk, SQLite has rolled back already.
        await query("ROLLBACK").catch(() => {});
        throw error;
      }
    },
    async close(): Promise<void> {
      // This leaves all data in the one file, which can then be copied.
      await query("PRAGMA wal_checkpoint(TRUNCATE)");
      reader.close();
      writer.close();
    },
  };
}
