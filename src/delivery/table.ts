import { InputError } from "../model/input-error.js";
import { Columns } from "../runtime/envelope-columns.js";
import type { Role } from "../runtime/envelope-layouts.js";
import { plainName } from "../runtime/envelope-values.js";
import { escapeIdentifier, type Queryable, queryText, quotedTable } from "./database.js";

export interface Column {
  /** Its name, quoted. */
  readonly sql: string;
  readonly type: string;
}

const REQUIRED = {
  eventId: "event_id",
  aggregateId: "aggregate_id",
  aggregateVersion: "aggregate_version",
  eventType: "event_type",
  payload: "payload",
  published: "published_at",
} as const;

const TYPES = {
  aggregateVersion: ["int2", "int4", "int8", "numeric"],
  payload: ["json", "jsonb", "text", "varchar", "bytea"],
  published: ["timestamptz", "timestamp"],
};

/** An outbox table as the catalog describes it, whoever made it. */
export interface OutboxTable {
  readonly oid: number;
  /** Its name, quoted and with its schema. */
  readonly sql: string;
  readonly name: string;
  readonly columns: Readonly<Record<keyof typeof REQUIRED | "id", Column> & Partial<Record<Role, Column>>>;
  /** An expression that tells rows apart, as text. It is never NULL, which would equal nothing. */
  readonly rowId: string;
  /** When the row was written, or else when its event occurred. */
  readonly time: Column | undefined;
  /** The columns that together name an aggregate. */
  readonly aggregate: readonly string[];
  /** The index on an aggregate and its version. */
  readonly versionIndex: "unique" | "plain" | "none";
}

interface Described {
  readonly oid: string;
  readonly sql: string;
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly indexes: readonly { readonly unique: boolean; readonly columns: readonly string[] }[];
}

const DESCRIBE = `
  SELECT json_build_object('oid', c.oid, 'sql', format('%s.%I', c.relnamespace::regnamespace, c.relname), 'name', c.relname,
    'columns', ARRAY(
      SELECT json_build_object('name', a.attname, 'type', coalesce(base.typname, t.typname))
      FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
      WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum),
    'indexes', ARRAY(
      SELECT json_build_object('unique', i.indisunique,
        'columns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (i.indkey)))
      FROM pg_index i WHERE i.indrelid = c.oid AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL))
  FROM pg_class c WHERE c.oid = to_regclass($1) AND c.relkind IN ('r', 'p')`;

/** Throws `InputError` if there is no such table, or it cannot serve as an outbox. */
export async function describeTable(client: Queryable, table: string): Promise<OutboxTable> {
  const [row] = await queryText<[string]>(client, DESCRIBE, [quotedTable(table)]);
  const fix = "`outbox-schema sql` prints the table that is expected, and --table (in code, `table`) names another.";
  if (!row) throw new InputError(`there is no table ${table}.`, { fix });
  const described = JSON.parse(row[0]) as Described;
  const all = described.columns.map(({ name, type }) => ({ name, type, sql: escapeIdentifier(name) }));
  const named = (plain: string): (typeof all)[number] | undefined => all.find(({ name }) => plainName(name) === plain);
  const { at } = new Columns(
    all.map(({ name }) => name),
    {},
  );
  const found = Object.fromEntries(Object.entries(at).map(([role, index]) => [role, all[index]]));
  // The row's id is no event id: it may repeat once the table has been made anew.
  for (const [role, name] of Object.entries(REQUIRED)) found[role] = named(plainName(name));
  const missing = Object.entries(REQUIRED).flatMap(([role, name]) => (found[role] ? [] : name));
  if (missing.length > 0) throw new InputError(`the table ${table} has no column ${missing.join(", ")}.`, { fix });
  for (const [role, types] of Object.entries(TYPES)) {
    const { name, type = "" } = found[role] ?? {};
    if (!types.includes(type))
      throw new InputError(`${table}.${name} has the type ${type}, and needs one of ${types.join(", ")}.`, { fix });
  }
  found.id = named("id") ?? found.eventId;
  const columns = found as unknown as OutboxTable["columns"];
  const aggregate = [columns.aggregateType?.sql ?? [], columns.aggregateId.sql].flat();
  const covers = (wanted: readonly string[]) => (index: Described["indexes"][number]) =>
    String(index.columns.map(escapeIdentifier).sort()) === String([...wanted, columns.aggregateVersion.sql].sort());
  const indexes = [aggregate, [columns.aggregateId.sql]].flatMap((wanted) => described.indexes.filter(covers(wanted)));
  return {
    oid: Number(described.oid),
    sql: described.sql,
    name: described.name,
    columns,
    rowId: `coalesce(${columns.id.sql}::text, ${columns.eventId.sql}::text, concat(tableoid, ctid, xmin))`,
    time: [named("createdat"), columns.occurredAt].find((column) => column?.type.startsWith("timestamp")),
    aggregate,
    versionIndex: indexes.some(({ unique }) => unique) ? "unique" : indexes.length > 0 ? "plain" : "none",
  };
}

/**
 * A condition for the rows at some places (`$1`) that have some ids (`$2`). The place finds a row with no index, and the
 * id guards against a place that was reused, or that is another partition's.
 */
export function exactRows(id: string): string {
  return `ctid = ANY ($1::tid[]) AND ${id} = ANY ($2::text[])`;
}

/** The values for `exactRows`. */
export function placesAndIds(rows: readonly { readonly place: string; readonly id: string }[]): unknown[] {
  return [arrayOf(rows.map(({ place }) => place)), arrayOf(rows.map(({ id }) => id))];
}

/** `pg` escapes each element by itself, which is seldom needed. */
function arrayOf(texts: string[]): string | string[] {
  return texts.length === 0 || /["\\]/.test(texts.join("")) ? texts : `{"${texts.join('","')}"}`;
}
