import { InputError } from "../../model/input-error.js";
import type { Database, Query, Value } from "./database.js";
import { TABLES } from "./migrations.js";
import { openDatabase } from "./open.js";
import { Transaction } from "./transaction.js";

type Row = Readonly<Record<string, Value>>;

const PAGE_ROWS = 100;

const parameters = (values: readonly unknown[]): string => values.map((_, index) => `$${index + 1}`).join();

async function isEmpty(query: Query): Promise<boolean> {
  for (const table of Object.keys(TABLES)) if ((await query(`SELECT 1 FROM ${table} LIMIT 1`)).length > 0) return false;
  return true;
}

async function copyTable(from: Query, to: Query, table: string, key: readonly string[]): Promise<void> {
  const page = (where: string, ...values: Value[]): Promise<Row[]> =>
    from(`SELECT * FROM ${table} ${where} ORDER BY ${key.join()} LIMIT ${PAGE_ROWS}`, ...values);
  for (let rows = await page(""); rows.length > 0; ) {
    for (const row of rows) {
      const columns = Object.keys(row);
      await to(`INSERT INTO ${table} (${columns.join()}) VALUES (${parameters(columns)})`, ...Object.values(row));
    }
    // Only an answer shows that the rows have arrived, and are not piling up here.
    await to("SELECT 1");
    const last = key.map((column) => rows.at(-1)?.[column] ?? null);
    rows = await page(`WHERE (${key.join()}) > (${parameters(key)})`, ...last);
  }
}

async function cloneInto(source: Database, target: Database, actor: string): Promise<void> {
  const requireEmpty = async (query: Query): Promise<void> => {
    if (await isEmpty(query)) return;
    const fix = "Name a new one with --db. Its tokens come with the rest.";
    throw new InputError("a database can only be imported into an empty one.", { file: target.name, fix });
  };
  // Before any lock is taken, since the two may be one and the same.
  await requireEmpty(target.read);
  // The source's writers wait meanwhile, so the copy is of one moment.
  await source.write((from) =>
    target.write(async (to) => {
      await requireEmpty(to);
      for (const [table, key] of Object.entries(TABLES)) await copyTable(from, to, table, key);
      const transaction = new Transaction(to);
      await transaction.audit({ actor, action: "import", target: "", details: { from: source.name } });
      await transaction.invalidate();
    }),
  );
}

/** Copies all that one database of the registry holds into an empty one, of either kind: all of it, or nothing. */
export async function cloneDatabase(from: string, to: string, actor: string): Promise<void> {
  const source = await openDatabase(from, { existing: true });
  try {
    if (await isEmpty(source.read)) throw new InputError("this database is empty.", { file: source.name });
    const target = await openDatabase(to);
    await cloneInto(source, target, actor).finally(() => target.close());
  } finally {
    await source.close();
  }
}
