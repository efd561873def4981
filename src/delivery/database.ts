import pg, { type ClientBase } from "pg";
import { InputError, messageOf } from "../model/input-error.js";

/** A connection or a pool of `pg`. */
export type Queryable = Pick<ClientBase, "query">;

export const DEFAULT_TABLE = "outbox_events";
export const { escapeIdentifier } = pg;

/** `name` or `schema.name`, in the letter case that the catalog has. */
export function splitName(table: string): { schema: string | undefined; name: string } {
  const [, schema, name] = /^(?:([^.]+)\.)?([^.]+)$/.exec(table) ?? [];
  if (name === undefined) throw new InputError(`"${table}" is no table name.`, { fix: "Write NAME or SCHEMA.NAME." });
  return { schema, name };
}

export function quotedTable(table: string): string {
  const { schema, name } = splitName(table);
  return [schema ?? [], name].flat().map(escapeIdentifier).join(".");
}

const AS_TEXT = { getTypeParser: () => (text: string) => text };

/** Rows as arrays of text, so that no number is rounded, whatever type parsers the application has set. */
export async function queryText<Row extends (string | null)[]>(
  client: Queryable,
  text: string,
  values?: unknown[],
): Promise<Row[]> {
  return (await client.query<Row>({ text, values, rowMode: "array", types: AS_TEXT })).rows;
}

/** For the rest of the session. */
export async function configure(client: Queryable, settings: Record<string, string | number>): Promise<void> {
  await client.query("SELECT set_config(key, value, false) FROM json_each_text($1)", [JSON.stringify(settings)]);
}

const NO_SUCH_TABLE = "42P01";

/** For `catch`, around the first use of a consumer's tables. */
export function withoutConsumerTables(cause: unknown): never {
  if ((cause as { code?: string }).code !== NO_SUCH_TABLE) throw cause;
  throw new InputError(`the consumer's tables are missing: ${messageOf(cause)}.`, {
    fix: "Run what `outbox-schema sql --role consumer` prints on this database.",
    cause,
  });
}

export function poolerError(user: string): InputError {
  return new InputError(
    `the database is reached through a transaction pooler, and ${user} needs a session of its own.`,
    {
      fix: "Connect straight to the server, or to a pool in session mode.",
    },
  );
}
