import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { findTable } from "../../src/rows/postgres/table.js";
import { project, runCli } from "../support/cli.js";
import { read, readFile } from "./support.js";

const header = "event_id\tevent_type\tpayload\tpublished_at\n";

// The starts of what pg_dump and psql 18 write.
test.each([
  ["dump.sql", "--\n-- PostgreSQL database dump\n--\n\n\\restrict abc\n", "a pg_dump script"],
  ["dump.jsonl", "--\r\n-- PostgreSQL database cluster dump\r\n", "a pg_dump script"],
  ["dump.tar", `toc.dat${"\0".repeat(93)}0000600`, "a pg_dump archive"],
  ["rows.txt", " id | type | payload \n----+------+---------\n e1 | Paid | {}\n(1 row)\n", "psql's table"],
  ["rows.jsonl", ' row_to_json \n-------------\n {"id":"e1"}\n(1 row)\n', "psql's table"],
  ["rows.txt", "-[ RECORD 1 ]-\nid   | e1\n", "psql's table"],
  ["rows.bin", "PGCOPY\n\0\0", "COPY's binary format"],
])("%s is refused by what it is, with the export that works", async (name, text, what) => {
  await expect(readFile(name, text)).rejects.toMatchObject({
    message: expect.stringContaining(`this is ${what}`),
    fix: expect.stringContaining("csv header"),
  });
});

test.each([
  ['{"note":"C:\\\\Notes"}', "C:\\Notes"],
  ['"{""note"":""a \\""b\\""""}"', 'a "b"'],
])("CSV with tabs keeps its backslashes: %s", async (cell, note) => {
  const { rows } = await readFile("rows.tsv", `${header}e1\tPaid\t${cell}\t\n`);
  expect(rows).toMatchObject([{ payload: { note }, published: false }]);
});

test("a server that is too old is named as the cause", async () => {
  const session = { url: "postgres://db/shop", query: async () => [["100023"]] };
  await expect(findTable(session, {})).rejects.toThrow("needs PostgreSQL 11 or later");
});

const plainRows = 'e1\tPaid\t{"note":"a"}\t2026-01-02\n'.repeat(3000);
const lineBreak = 'e2\tPaid\t{"note":"one\\\\ntwo"}\t2026-01-02\n';

const quote = 'e2\tPaid\t{"note":"a \\\\"b"}\t2026-01-02\r\n';
const nullRow = 'e0\tPaid\t{"note":"a"}\t\\N\n';

test.each([
  ["an early NULL", "rows.tsv", header + nullRow + plainRows + lineBreak, {}, "one\ntwo"],
  ["an early quote", "rows.txt", header + quote + plainRows.repeat(30) + lineBreak, {}, "one\ntwo"],
  ["a late quote", "rows.csv", header + plainRows + quote, {}, 'a "b'],
  ["bars", "rows.txt", (header + nullRow + plainRows + lineBreak).replaceAll("\t", "|"), {}, "one\ntwo"],
  ["--dump copy", "rows.tsv", header + plainRows + lineBreak, { dump: "copy" }, "one\ntwo"],
  ["a name that says so", "rows.copy.csv", header + plainRows + lineBreak, {}, "one\ntwo"],
])("COPY's text format with %s gives the values that were stored", async (_, name, text, options, note) => {
  const { rows } = await readFile(name, text, options);
  expect(rows).toHaveLength(text.split("\n").length - 2);
  expect(rows.at(-1).payload).toEqual({ note });
});

test.each([
  ["rows.tsv", header + plainRows + nullRow],
  ["rows.csv", 'id,type,payload,published_at\ne1,Paid,{"note":"a"},\\N\n'],
  ["rows.csv", `id,type,payload,published_at\n${'e1,Paid,"{""note"":""a""}",\\N\n'.repeat(3000)}`],
])("\\N in %s is NULL", async (name, text) => {
  expect((await readFile(name, text)).rows.at(-1)).toMatchObject({ payload: { note: "a" }, published: false });
});

test.each([
  ["a line break", "rows.tsv", header + plainRows + lineBreak, 3002],
  ["bars between cells", "rows.txt", (header + plainRows + lineBreak).replaceAll("\t", "|"), 3002],
  ["no header", "rows.txt", (plainRows + lineBreak).replace(/\tPaid|\t2026-01-02/g, ""), 3001],
])("a table with %s is refused at the first row that could be read either way", async (_, name, text, line) => {
  await expect(readFile(name, text)).rejects.toMatchObject({
    message: expect.stringMatching(new RegExp(`:${line}: .*COPY's text format`)),
    fix: expect.stringContaining("--dump"),
  });
});

test("COPY's text format with no header is refused, with the export that works", async () => {
  await expect(readFile("rows.txt", nullRow)).rejects.toMatchObject({ fix: expect.stringContaining("csv header") });
});

test("a file that is named as CSV keeps backslashes that could be either", async () => {
  const { rows } = await readFile("rows.csv", header + lineBreak);
  expect(rows).toMatchObject([{ payload: { note: "one\\ntwo" } }]);
});

test.each([
  ["--dump csv", "", { dump: "csv" }],
  ["a quoted payload", 'e0\tPaid\t"{""note"":""a""}"\t\n', {}],
  ["an escape that COPY lacks", 'e0\tPaid\t{"note":"\\"a\\""}\t\n', {}],
])("%s says that backslashes are the rows' own", async (_, first, options) => {
  const { rows } = await readFile("rows.tsv", header + first + plainRows + lineBreak, options);
  expect(rows.at(-1).payload).toEqual({ note: "one\\ntwo" });
});

test("an array is refused where it shows that COPY wrote it, and is JSON otherwise", async () => {
  for (const text of ['[{"type":"Paid"}, \\n {"type":"Paid"}]\n', '[{"type": "Paid", "payload": "\\\\\\\\x7b7d"}]\n'])
    await expect(readFile("rows.json", text)).rejects.toThrow("doubled by PostgreSQL's COPY");
  const row = '{"id": "e1", "type": "Paid", "payload": {"note": "one\\\\ntwo"}}';
  expect((await readFile("rows.json", `[${row}]\n`)).rows).toMatchObject([{ payload: { note: "one\\ntwo" } }]);
});

test("a piped or zipped file that is refused at once gets its reason, and no stack trace", async () => {
  const dump = gzipSync("--\n-- PostgreSQL database dump\n");
  const { root } = project({ "schemas/Paid.json": { type: "object" }, "dump.sql.gz": dump });
  const result = await runCli(["replay", "dump.sql.gz"], { cwd: root });
  expect(result).toMatchObject({ exit: 2, stderr: expect.stringMatching(/^error: dump.sql.gz: this is a pg_dump/) });
});

test.each([
  "jdbc:postgresql://db/shop?user=app&password=hunter2",
  "host=db password=hunter2 dbname=shop",
  "Host=db;Password=hunter2",
  "app:hunter2@db/shop",
  "postgres:/app:hunter2@db/shop",
])("%s is not echoed as a file's name", async (source) => {
  await expect(read(source)).rejects.toMatchObject({ message: "cannot read rows from an address of this form." });
});
