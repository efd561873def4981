import { quoteIdentifier } from "../../io/postgres.js";
import { type Envelope, EnvelopeReader } from "../../runtime/envelope.js";
import type { Columns } from "../../runtime/envelope-columns.js";
import { isObject, plainName } from "../../runtime/envelope-values.js";
import { parseExactJson } from "../../runtime/exact-json.js";
import { Batch } from "../batch.js";
import { plainFieldsOf } from "../event-fields.js";
import type { Part, RowBatch, Source, SourceOptions } from "../part.js";
import { type Cells, Session } from "./session.js";
import { columnsOf, findTable, fullName, quotedName, type Table } from "./table.js";
import { earliestReading } from "./zone.js";

const PART_KEYS = 100_000n;
const MAX_RANGES = 4096n;
const HASH_PARTS = 8;
const FETCH_BYTES = 2 ** 20;
const MAX_FETCH_ROWS = 2000;

interface TablePart extends Part {
  readonly url: string;
  readonly table: Table;
  readonly condition: string;
}

type Share = Pick<TablePart, "id" | "ordinal" | "condition">;

export const source: Source<TablePart> = {
  plan: (url, options) =>
    Session.run(url, async (session) => {
      const table = await findTable(session, options);
      const time = table.columns[columnsOf(table, options).at.occurredAt];
      const since = time && options.since ? await earliestReading(session, table, time, options.since) : options.since;
      const shares = await sharesOf(session, table, options.snapshot);
      const [[bytes] = []] = await session.query("SELECT pg_table_size($1::regclass)", [quotedName(table)]);
      const size = Math.ceil(Number(bytes) / shares.length);
      return shares.map((share) => ({
        ...share,
        id: fullName(table) + share.id,
        kind: "postgres",
        size,
        options: { ...options, since },
        url,
        table,
      }));
    }),
  read,
};

/** Parts are cut by primary key and not by page: marking a row as published moves it to another page. */
async function sharesOf(session: Session, table: Table, snapshot = false): Promise<Share[]> {
  const keys = table.columns.filter(({ key }) => key);
  const [first] = keys;
  if (snapshot || first === undefined) return [{ id: "", ordinal: 0, condition: "true" }];
  const key = quoteIdentifier(first.name);
  if (keys.length === 1 && /^int[248]$/.test(first.type)) {
    const [extremes = []] = await session.query(`SELECT min(${key}), max(${key}) FROM ${quotedName(table)}`);
    const [least = 0n, most = 0n] = extremes.map((text) => BigInt(text ?? 0));
    const [low, high] = [least / PART_KEYS, most / PART_KEYS];
    if (least >= 0n && high - low < MAX_RANGES)
      return Array.from({ length: Number(high - low) + 1 }, (_, index) => {
        const block = low + BigInt(index);
        const start = block * PART_KEYS;
        return {
          id: `@${start}`,
          ordinal: Number(block),
          condition: `${key} BETWEEN ${start} AND ${start + PART_KEYS - 1n}`,
        };
      });
  }
  const hash = `hashtext(concat(${keys.map(({ name }) => quoteIdentifier(name)).join(", ")})) & ${HASH_PARTS - 1}`;
  return Array.from({ length: HASH_PARTS }, (_, ordinal) => ({
    id: `#${ordinal}`,
    ordinal,
    condition: `${hash} = ${ordinal}`,
  }));
}

/** The key that names a row in reports. Text, several columns or a flat row's field may hold the aggregate id, or a secret. */
function shownKey(table: Table, { at, mayBeFlat }: Columns): string | undefined {
  const [key, another] = table.columns.filter(({ key }) => key);
  if (!key || another || mayBeFlat || key === table.columns[at.aggregateId]) return undefined;
  return /^(?:int[248]|uuid)$/.test(key.type) ? key.name : undefined;
}

async function* read({ url, table, condition, options }: TablePart): AsyncGenerator<RowBatch> {
  const columns = columnsOf(table, options);
  const envelopes = new EnvelopeReader(options);
  const key = shownKey(table, columns);
  // A flat row's fields need their JSON types.
  const selected = columns.mayBeFlat ? ["to_jsonb(t.*)"] : columns.names.map(quoteIdentifier);
  // As JSON, a `numeric` would lose its digits and could not be a field that is text.
  const decimals = columns.mayBeFlat
    ? table.columns.filter(({ type }) => type === "numeric").map(({ name }) => name)
    : [];
  selected.push(...decimals.map(quoteIdentifier));
  if (key !== undefined) selected.push(quoteIdentifier(key));
  const time = table.columns[columns.at.occurredAt];
  const filtered = options.since !== undefined && time?.type.startsWith("timestamp") && !columns.mayBeFlat;
  const recent =
    filtered && time ? `(${quoteIdentifier(time.name)} >= $1 OR ${quoteIdentifier(time.name)} IS NULL)` : "true";
  const query = `SELECT ${selected.join(", ")} FROM ${quotedName(table)} t WHERE ${condition} AND ${recent}`;
  const name = fullName(table);
  const session = await Session.open(url);
  try {
    await session.query(
      `DECLARE events NO SCROLL CURSOR FOR ${query}`,
      filtered ? [options.since as string] : undefined,
    );
    let count = 0;
    for await (const rows of fetchAll(session)) {
      const batch = new Batch(options);
      for (const cells of rows) {
        const origin = { source: name, position: key === undefined ? `row ${++count}` : `${key} ${cells.at(-1)}` };
        try {
          const flat = columns.mayBeFlat && (parseExactJson(cells[0] as string) as Record<string, unknown>);
          const digitsOf = (column: string): unknown =>
            decimals.includes(column) && cells[decimals.indexOf(column) + 1];
          batch.add(flat ? asFields(envelopes.row(flat), digitsOf, options) : columns.read(cells), origin);
        } catch (error) {
          batch.refuse(error, origin);
        }
      }
      yield batch;
    }
  } finally {
    await session.close();
  }
}

/** A table has no other way than NULL to leave a field out. With no schema to go by, a NULL stays. */
function asFields(
  envelope: Envelope | undefined,
  digitsOf: (column: string) => unknown,
  { nullFields, textFields, numberFields }: SourceOptions,
): Envelope | undefined {
  const { flat, payload, eventType = "" } = envelope ?? {};
  if (!flat || payload?.kind !== "value" || !isObject(payload.value) || !Object.hasOwn(nullFields ?? {}, eventType))
    return envelope;
  const nullable = plainFieldsOf(nullFields, eventType);
  const held = Object.entries(payload.value).filter(([name, value]) => value !== null || nullable.has(plainName(name)));
  const texts = plainFieldsOf(textFields, eventType);
  for (const name of plainFieldsOf(numberFields, eventType)) texts.delete(name);
  const typed = held.map(([name, value]) => [name, (texts.has(plainName(name)) && digitsOf(name)) || value]);
  return { ...envelope, payload: { kind: "value", value: Object.fromEntries(typed) } };
}

/** The server prepares the next batch while this one is being used. Batches hold about a megabyte. */
async function* fetchAll(session: Session): AsyncGenerator<Cells[]> {
  let next = session.query("FETCH 50 FROM events");
  for (let rows = await next; rows.length > 0; rows = await next) {
    let bytes = 1;
    for (const cells of rows) for (const cell of cells) bytes += cell?.length ?? 0;
    next = session.query(
      `FETCH ${Math.min(MAX_FETCH_ROWS, Math.ceil((rows.length * FETCH_BYTES) / bytes))} FROM events`,
    );
    // It is awaited only if the caller asks for more.
    next.catch(() => {});
    yield rows;
  }
}
