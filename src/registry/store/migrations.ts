import { InputError } from "../../model/input-error.js";
import type { Database } from "./database.js";

/** Each step takes the database to the next format. A released step is never edited. */
const MIGRATIONS: readonly (readonly string[])[] = [
  [
    // A permanently deleted schema keeps its row, with no body, so that its id stays taken.
    `CREATE TABLE registry_schemas (
      id INTEGER PRIMARY KEY, guid TEXT NOT NULL, identity TEXT NOT NULL, likeness TEXT NOT NULL,
      spelling TEXT NOT NULL, body TEXT, serialized TEXT, contracts TEXT)`,
    "CREATE INDEX registry_schemas_identity ON registry_schemas (identity)",
    "CREATE INDEX registry_schemas_guid ON registry_schemas (guid)",
    `CREATE TABLE registry_versions (
      subject TEXT NOT NULL, version INTEGER NOT NULL, id INTEGER NOT NULL, deleted INTEGER NOT NULL,
      PRIMARY KEY (subject, version))`,
    "CREATE INDEX registry_versions_id ON registry_versions (id)",
    `CREATE TABLE registry_references (
      subject TEXT NOT NULL, version INTEGER NOT NULL, referrer INTEGER NOT NULL,
      PRIMARY KEY (subject, version, referrer))`,
    "CREATE TABLE registry_documents (kind TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, name))",
    "CREATE TABLE registry_audit (seq INTEGER PRIMARY KEY, body TEXT NOT NULL)",
  ],
];

/** The tables that hold data in today's format, each with its primary key. */
export const TABLES: Readonly<Record<string, readonly string[]>> = {
  registry_schemas: ["id"],
  registry_versions: ["subject", "version"],
  registry_references: ["subject", "version", "referrer"],
  registry_documents: ["kind", "name"],
  registry_audit: ["seq"],
};

export function requireKnownFormat(database: Database, format: number): void {
  if (format <= MIGRATIONS.length) return;
  throw new InputError(
    `a newer outbox-schema wrote this database (format ${format}; this release reads ${MIGRATIONS.length}).`,
    { file: database.name, fix: "Upgrade outbox-schema." },
  );
}

export function migrate(database: Database): Promise<void> {
  return database.write(async (query) => {
    await query("CREATE TABLE IF NOT EXISTS registry_state (format INTEGER NOT NULL, epoch INTEGER NOT NULL)");
    const [state] = await query<{ format: number }>("SELECT format FROM registry_state");
    if (!state) await query("INSERT INTO registry_state VALUES (0, 0)");
    const format = state?.format ?? 0;
    requireKnownFormat(database, format);
    if (format === MIGRATIONS.length) return;
    for (const statement of MIGRATIONS.slice(format).flat()) await query(statement);
    await query("UPDATE registry_state SET format = $1", MIGRATIONS.length);
  });
}
