import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Libsql from "libsql";
import { messageOf } from "../../model/input-error.js";
import { type Database, LOCK_WAIT_MS, type Query, StorageError, type Value } from "./database.js";

function queryOn(connection: Libsql.Database): Query {
  const statements = new Map<string, Libsql.Statement>();
  return async <Row>(sql: string, ...values: Value[]): Promise<Row[]> => {
    // SQLite's own wait for a lock would stop the event loop.
    for (const deadline = Date.now() + LOCK_WAIT_MS; ; await sleep(5)) {
      try {
        const statement = statements.get(sql) ?? connection.prepare(sql.replace(/\$(?=\d)/g, "?"));
        statements.set(sql, statement);
        if (/^(SELECT|PRAGMA)/.test(sql)) return statement.all(values) as Row[];
        statement.run(values);
        return [];
      } catch (cause) {
        statements.delete(sql);
        const busy = /database is locked/.test(messageOf(cause));
        if (!busy || Date.now() > deadline) throw new StorageError(messageOf(cause), { cause });
      }
    }
  };
}

export async function openSqlite(file: string): Promise<Database> {
  // An absolute path, since libsql would take some other names for a server's address or for memory.
  const path = resolve(file);
  mkdirSync(dirname(path), { recursive: true });
  // Only a new file is touched: closing any descriptor would drop the locks that this process holds on it.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const [writer, reader] = [new Libsql(path), new Libsql(path)];
  const query = queryOn(writer);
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
      } finally {
        if (writer.inTransaction) await query("ROLLBACK");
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
