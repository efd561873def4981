import { expect, test } from "vitest";
import { findTable } from "../../src/rows/postgres/table.js";
import { readFile } from "./support.js";

const header = "event_id\tevent_type\tpayload\tpublished_at\n";

// The starts of what pg_dump and psql 18 write.
test.each([
  ["dump.sql", "--\n-- PostgreSQL database dump\n--\n\n\\restrict abc\n", "a pg_dump script"],
  ["dump.jsonl", "--\r\n-- PostgreSQL database cluster dump\r\n", "a pg_dump script"],
  ["dump.tar", `toc.dat${"\0".repeat(93)}0000600`, "a pg_dump archive"],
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
