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
  ["rows.tsv", `${header}e1\tPaid\t{"note":"one\\\\ntwo"}\t\\N\n`, "COPY's text format"],
  ["rows.tsv", `${header}e1\tPaid\t{"note":"a \\\\"b\\\\""}\t2026-01-02\r\n`, "COPY's text format"],
  ["rows.txt", 'e1\tPaid\t{"note":"a"}\t\\N\n', "COPY's text format"],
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

test.each([
  ["a NULL", "rows.tsv", `${header}${plainRows}e2\tPaid\t{"note":"a"}\t\\N\n`, 3002],
  ["a line break", "rows.tsv", header + plainRows + lineBreak, 3002],
  ["bytes", "rows.tsv", `${header}${plainRows}e2\tPaid\t\\\\x7b7d\t2026-01-02\n`, 3002],
  ["bars between cells", "rows.txt", (header + plainRows + lineBreak).replaceAll("\t", "|"), 3002],
  ["commas between cells", "rows.csv", 'id,type,payload,published_at\ne1,Paid,{"a":1},\\N\n', 2],
  ["quoted cells", "rows.csv", 'id,type,payload,sent_at\ne1,Paid,"{""a"":1}",1\ne2,Paid,"{""a"":1}",\\N\n', 3],
  ["no header", "rows.txt", (plainRows + lineBreak).replace(/\tPaid|\t2026-01-02/g, ""), 3001],
])("COPY's text format with %s is refused at the first row that could be misread", async (_, name, text, line) => {
  await expect(readFile(name, text)).rejects.toMatchObject({
    message: expect.stringMatching(new RegExp(`:${line}: .*COPY's text format`)),
    fix: expect.stringContaining("csv header"),
  });
});

test.each([
  ["--dump csv", "", { dump: "csv" }],
  ["a quoted payload", 'e0\tPaid\t"{""note"":""a""}"\t\n', {}],
  ["an escape that COPY lacks", 'e0\tPaid\t{"note":"\\"a\\""}\t\n', {}],
])("%s says that backslashes are the rows' own", async (_, first, options) => {
  const { rows } = await readFile("rows.tsv", header + first + plainRows + lineBreak, options);
  expect(rows.at(-1).payload).toEqual({ note: "one\\ntwo" });
});

test("an array that COPY may have written is refused, until it is said to be plain", async () => {
  const row = '{"id": "e1", "type": "Paid", "payload": {"note": "one\\\\ntwo"}}';
  for (const text of [`[${row}]\n`, '[{"type":"Paid"}, \\n {"type":"Paid"}]\n'])
    await expect(readFile("rows.json", text)).rejects.toThrow("doubled by PostgreSQL's COPY");
  for (const [name, text] of [
    ["rows.plain.json", `[${row}]\n`],
    ["rows.json", `[\n${row}\n]\n`],
  ])
    expect((await readFile(name, text)).rows).toMatchObject([{ payload: { note: "one\\ntwo" } }]);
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
