import { shownAddress } from "../../io/address.js";
import { quoteIdentifier } from "../../io/postgres.js";
import { InputError, messageOf } from "../../model/input-error.js";
import { didYouMean } from "../../model/suggest.js";
import { Columns } from "../../runtime/envelope-columns.js";
import type { SourceOptions } from "../part.js";
import type { Session } from "./session.js";

export interface Table {
  readonly schema: string;
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: string; readonly key: boolean }[];
  /** Its bare name finds it. */
  readonly visible: boolean;
}

const TABLES = `
  SELECT json_build_object('schema', n.nspname, 'name', c.relname, 'visible', pg_table_is_visible(c.oid),
    'columns', json_agg(json_build_object('name', a.attname, 'type', t.typname,
      'key', coalesce(a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]), false)) ORDER BY a.attnum))
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
  JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisprimary
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
    AND (NOT c.relispartition OR strpos(lower($1), lower(c.relname)) > 0)
  GROUP BY n.nspname, c.relname, c.oid ORDER BY n.nspname, c.relname`;

export const fullName = ({ schema, name }: Table): string => `${schema}.${name}`;
export const quotedName = ({ schema, name }: Table): string => `${quoteIdentifier(schema)}.${quoteIdentifier(name)}`;

export function columnsOf(table: Table, options: SourceOptions): Columns {
  try {
    return new Columns(
      table.columns.map(({ name }) => name),
      options,
    );
  } catch (cause) {
    throw new InputError(`${messageOf(cause)}.`, { file: fullName(table), cause });
  }
}

/** The table that `--table` names, or else the database's one outbox. The name is looked up, and never run as SQL. */
export async function findTable(session: Session, options: SourceOptions): Promise<Table> {
  const file = shownAddress(session.url);
  const [[version] = []] = await session.query("SHOW server_version_num");
  if (Number(version) < 110_000)
    throw new InputError("reading a table needs PostgreSQL 11 or later.", { file, fix: "Export it as CSV instead." });
  const rows = await session.query(TABLES, [options.table ?? ""]);
  const tables = rows.map(([json]) => JSON.parse(json as string) as Table);
  const found = options.table === undefined ? outboxesAmong(tables, options) : named(tables, options.table);
  if (found.length === 1 && found[0]) return found[0];
  const fix = "Name one with --table. For `check --samples`, dump its rows to a file.";
  if (found.length > 1)
    throw new InputError(`${found.map(fullName).join(" and ")} could each be the outbox.`, { file, fix });
  if (options.table === undefined)
    throw new InputError("no table has an outbox's columns.", {
      file,
      fix: "If they have other names, give those, as in --column payload=content. For a table of flat rows, use --table.",
    });
  const hint = didYouMean(
    options.table,
    tables.flatMap((table) => [table.name, fullName(table)]),
  );
  throw new InputError(`there is no table "${options.table}".${hint}`, { file });
}

/** The first of the tests that any table passes decides. */
function bestOf(tables: readonly Table[], ...tests: ((table: Table) => boolean)[]): Table[] {
  return tests.map((test) => tables.filter(test)).find((passed) => passed.length > 0) ?? [];
}

function named(tables: readonly Table[], given: string): Table[] {
  const spellings = (table: Table): string[] => [table.name, fullName(table)];
  const wanted = given.replace(/"((?:[^"]|"")*)"/g, (_, name: string) => name.replaceAll('""', '"'));
  return bestOf(
    tables,
    (table) => fullName(table) === wanted || (table.visible && table.name === wanted),
    (table) => spellings(table).includes(wanted) || spellings(table).includes(given),
    (table) => spellings(table).some((name) => name.toLowerCase() === wanted.toLowerCase()),
  );
}

function outboxesAmong(tables: readonly Table[], options: SourceOptions): Table[] {
  const candidates = tables.filter((table) => {
    try {
      const { layout, at, mayBeFlat } = columnsOf(table, { columns: options.columns });
      return layout !== undefined || (!mayBeFlat && (at.eventType >= 0 || options.event !== undefined));
    } catch {
      // Its columns are ambiguous, or lack one that was asked for. If it is the outbox, reading it will say so.
      return /outbox/i.test(table.name);
    }
  });
  return bestOf(
    candidates,
    ({ name }) => /outbox/i.test(name),
    ({ name }) => !/inbox|received/i.test(name),
  );
}
