import { connectionFault, shownAddress } from "../../io/address.js";
import { InputError } from "../../model/input-error.js";
import type { Database } from "./database.js";
import { isPostgres } from "./location.js";
import { migrate } from "./migrations.js";

/**
 * Opens a SQLite file or a PostgreSQL URL, and brings it to today's format. With `existing`, it has to hold a registry
 * already. Throws `InputError`.
 */
export async function openDatabase(location: string, { existing = false } = {}): Promise<Database> {
  const isUrl = isPostgres(location);
  const file = isUrl ? shownAddress(location) : location;
  let database: Database | undefined;
  try {
    database = isUrl
      ? await (await import("./postgres.js")).openPostgres(location)
      : await (await import("./sqlite.js")).openSqlite(location);
    if (existing)
      await database.read("SELECT format FROM registry_state").catch((cause: unknown) => {
        throw new InputError(`this is no database of \`serve\`: ${connectionFault(cause)}.`, { file, cause });
      });
    await migrate(database);
    return database;
  } catch (cause) {
    await database?.close();
    if (cause instanceof InputError) throw cause;
    throw new InputError(`the database cannot be opened: ${connectionFault(cause)}.`, { file, cause });
  }
}
