import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defaultSettings } from "../../src/model/settings.js";
import { format as csvFormat } from "../../src/rows/files/csv.js";
import { fixtureFiles, planParts, readPart, subdivide } from "../../src/rows/index.js";
import { EnvelopeReader } from "../../src/runtime/envelope.js";
import { jsonLines, project } from "../support/cli.js";
import { collect, plain, read, readFile } from "./support.js";

const rows = [1, 2].map((n) => ({
  eventId: `e${n}`,
  eventType: "OrderPaid",
  aggregateVersion: n,
  occurredAt: "2026-03-14T10:00:00.000Z",
  payload: { name: 'é "q"\n', n },
}));
const lines = jsonLines(rows);
const quoted = (value) => `"${JSON.stringify(value, null, 1).replaceAll('"', '""')}"`;
const csv = (delimiter, time = "2026-03-14 10:00:00+00") =>
  [
    ["Event ID", "event_type", "AggregateVersion", "occurred-at", "Payload"],
    ...rows.map((row) => [row.eventId, row.eventType, row.aggregateVersion, time, quoted(row.payload)]),
  ]
    .map((cells) => `${cells.join(delimiter)}\n`)
    .join("");
const headersOf = (row) => [
  ["id", row.eventId],
  ["eventType", row.eventType],
  ["aggregateVersion", `${row.aggregateVersion}`],
];
const timestamp = Date.parse(rows[0].occurredAt);
const rpk = (row, offset) => ({
  topic: "t",
  key: "k",
  value: JSON.stringify(row.payload),
  headers: headersOf(row).map(([key, value]) => ({ key, value })),
  timestamp,
  partition: 0,
  offset,
});
const consoleLine = (row, offset) =>
  `CreateTime:${timestamp}\tPartition:0\tOffset:${offset}\t${headersOf(row).map((pair) => pair.join(":"))}\torder:7\t${JSON.stringify(row.payload, null, 1)}\n`;

test.each([
  ["JSON Lines", lines],
  ["a byte order mark, CRLF and empty lines", `\ufeff\r\n${lines.replaceAll("\n", "\r\n\r\n")}`],
  ["no final line end", lines.trimEnd()],
  ["UTF-16", Buffer.from(`\ufeff${lines}`, "utf16le")],
  ["gzip", gzipSync(lines)],
  ["an array", JSON.stringify(rows, null, 2)],
  ["COPY's doubled backslashes", lines.replaceAll("\\", "\\\\")],
  ["CSV", csv(",")],
  [
    "CSV under a title, with empty rows",
    `\ufeffOutbox export;;\n;;\n${csv(";", "14.03.2026 10:00")};;;;\n`.replaceAll("\n", "\r\n"),
  ],
  ["tabs and lone CRs", csv("\t", "3/14/2026 10:00 AM").replaceAll("\n", "\r")],
  ["rpk", rows.map((row, offset) => `${JSON.stringify(rpk(row, offset), null, 2)}\n`).join("")],
  ["the console consumer", rows.map(consoleLine).join("")],
  ["the console consumer and its last words", `${rows.map(consoleLine).join("")}^CProcessed a total of 5 messages\n`],
])("%s", async (_, content) => {
  expect(await readFile("dump", content)).toMatchObject({ rows, unreadable: [] });
});

test("bare values take their type from --event", async () => {
  const payloads = async (content) =>
    (await readFile("dump", content, { event: "A" })).rows.map((row) => [row.eventType, row.payload]);
  expect(await payloads("CAE=\nCgJoaQ==\n")).toEqual([
    ["A", "0801"],
    ["A", "0a026869"],
  ]);
  expect(await payloads('"{\\"id\\":1}"\nnull\n')).toEqual([
    ["A", { id: 1 }],
    ["A", undefined],
  ]);
  expect(await payloads('{"id":1,"type":"card"}\nnull\n')).toEqual([
    ["A", { id: 1, type: "card" }],
    ["A", undefined],
  ]);
});

test("a flat CSV row's cells take the types that the event declares", async () => {
  const known = { fields: { A: ["zip", "n", "ok"] }, textFields: { A: ["zip"] } };
  const { rows } = await readFile("a.csv", "eventType,zip,n,ok\nA,10115,9007199254740993,t\n", known);
  expect(rows[0].payload).toEqual({ zip: "10115", n: 9007199254740993n, ok: true });
});

test("a flat CSV row has PostgreSQL's times and NULLs as the table's JSON has them", async () => {
  const known = { fields: { A: ["at", "memo", "tip"] }, nullFields: { A: ["memo"] } };
  const { rows } = await readFile("a.csv", "eventType,at,memo,tip\nA,2026-03-01 10:00:00.5+01,,\n", known);
  expect(rows[0].payload).toEqual({ at: "2026-03-01T10:00:00.5+01:00", memo: null });
});

describe("bad input", () => {
  test("an unreadable row is listed by line, without its content, and the rest is read", async () => {
    const content = `{"secret":\n${lines}secret\n{"eventType":"A","aggregateVersion":"secret","payload":{}}\n`;
    expect(
      await readFile("a.jsonl", Buffer.concat([Buffer.from(content), Buffer.from('{"eventType":"\xe9"}\n', "latin1")])),
    ).toMatchObject({
      rows,
      unreadable: [
        "1: the row is not valid JSON",
        "4: the row is not valid JSON",
        "5: aggregateVersion is not a whole number",
        "6: the text is not valid UTF-8",
      ],
    });
  });

  test.each([
    ["a.jsonl", lines.slice(0, -3), "a.jsonl:2: the file ends in the middle of a row"],
    ["a.json", JSON.stringify(rows).slice(0, -1), "a.json:1: the file ends"],
    ["a.json", `${JSON.stringify(rows)}[]`, "text follows the array"],
    ["a.csv", csv(",").slice(0, -4), "a.csv:6: the file ends"],
    ["a.csv", `${csv(",")}e3,Order`, "a.csv:10: the file ends"],
    ["a.csv", 'eventType,payload\nA,"{}"\nA,', "a.csv:3: the file ends"],
    ["a.txt", rows.map(consoleLine).join("").slice(0, -5), "a.txt:5: the file ends"],
    ["a.jsonl.gz", gzipSync(lines).subarray(0, -6), "the gzip data is cut short"],
    ["a.csv", "x,y\n1,2\n", "a header that names an outbox column"],
    ["a.csv", "event_type,eventType,payload\n", "choose one with --column eventType=NAME"],
    ["a.csv", "event_type,data,body\n", "choose one with --column payload=NAME"],
    ["a.csv", "PK\x03\x04", "a spreadsheet"],
  ])("%s is refused: %#", async (name, content, message) => {
    await expect(readFile(name, content)).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringContaining(message),
    });
  });

  test("backslashes that read both ways ask for a choice", async () => {
    const line = `${String.raw`{"type":"A","payload":{"a": "x\\ny"}}`}\n`;
    await expect(readFile("a.jsonl", line)).rejects.toMatchObject({ fix: expect.stringContaining("--dump copy") });
    expect((await readFile("a.jsonl", line, { dump: "json" })).rows[0].payload).toEqual({ a: "x\\ny" });
    expect((await readFile("a.copy.jsonl", line)).rows[0].payload).toEqual({ a: "x\ny" });
  });

  test("a date that reads both ways is not guessed", async () => {
    expect((await readFile("a.csv", csv(",", "3/4/2026 10:00"))).unreadable[0]).toContain("day/month or month/day");
  });
});

test("CSV is cut only between rows, wherever the search starts", () => {
  const cell = fc.string({ unit: fc.constantFrom('"', "\n", ",", "a", "é"), maxLength: 9 });
  const property = fc.property(fc.array(cell, { minLength: 1 }), fc.nat(80), (cells, from) => {
    const rows = cells.map((text) => Buffer.from(`1,"${text.replaceAll('"', '""')}"\n`));
    const starts = rows.slice(1).map((_, index) => Buffer.concat(rows.slice(0, index + 1)).length);
    expect(csvFormat.nextRecord(Buffer.concat(rows), from, {})).toBe(starts.find((start) => start >= from) ?? -1);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("scanned lines read as parsed ones do, whatever their strings and extra columns hold", async () => {
  const text = fc.string({
    unit: fc.constantFrom("{", "}", '"', ",", ":", "a", "\\", "é", "李", '},"x":{', '{"a'),
    maxLength: 4,
  });
  // Node 24.16's own JSON.parse takes an escaped key for an earlier one that held a backslash (docs/limits.md).
  const mixesKeysUp = "\\" in ['{"x":1,"\\\\":1}', '{"x":1,"\\n":1}'].map((json) => JSON.parse(json))[1];
  const key = mixesKeysUp ? text.filter((name) => !name.includes("\\")) : text;
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(
      fc.oneof(fc.constantFrom("a", "b"), key),
      fc.oneof({ maxDepth: 3 }, text, fc.integer(), tie("object")),
      { maxKeys: 3, noNullPrototype: true },
    ),
  }));
  const record = fc.record(
    {
      eventId: fc.oneof(fc.constant("e"), text, fc.constant(null)),
      eventType: fc.constant("A"),
      payload: object,
      x: object,
    },
    { requiredKeys: ["eventId", "eventType", "payload"], noNullPrototype: true },
  );
  for (const order of [
    ["eventId", "eventType", "payload", "x"],
    ["payload", "x", "eventId", "eventType"],
  ]) {
    const first = { eventId: "e", eventType: "A", payload: {} };
    const records = [first, ...fc.sample(record, { seed: 1, numRuns: 6000 })].map((each) =>
      Object.fromEntries(order.filter((key) => key in each).map((key) => [key, each[key]])),
    );
    const reader = new EnvelopeReader();
    const found = await readFile("a.jsonl", jsonLines(records), { dump: "json" });
    expect(found.rows.map(({ eventId, payload }) => [eventId, payload])).toEqual(
      records.map((each) => plain(reader.row(each))).map(({ eventId, payload }) => [eventId, payload]),
    );
  }
});

test.each(["big.jsonl", "big.jsonl.gz", "big.csv", "big.json"])(
  "the parts of %s hold each row once, with its line, in any order",
  async (name) => {
    const many = Array.from({ length: name === "big.jsonl" ? 9000 : 1200 }, (_, n) => ({
      eventId: `${n}`,
      eventType: "A",
      payload: { text: "é\n".repeat(n === 700 ? 90_000 : 500) },
    }));
    const content = {
      "big.jsonl": () => `\n${jsonLines(many)}`,
      "big.jsonl.gz": () => gzipSync(`\n${jsonLines(many)}`),
      "big.json": () => `[\n${many.map((row) => JSON.stringify(row)).join(",\n")}]`,
      "big.csv": () =>
        `eventId,eventType,payload\n${many.map((row) => `${row.eventId},A,"${JSON.stringify(row.payload).replaceAll('"', '""')}"\n`).join("")}`,
    }[name]();
    const parts = [];
    for (const whole of await planParts(name, { cwd: project({ [name]: content }).root }))
      for await (const part of subdivide(whole)) parts.unshift(structuredClone(part));
    const found = [];
    for (const part of parts)
      found.unshift((await collect(readPart(part))).rows.map(({ eventId, line }) => `${eventId} ${line}`));
    expect(parts.length).toBeGreaterThan(2);
    expect(found.flat()).toEqual(many.map((_, n) => `${n} ${n + 2}`));
  },
);

test("a folder gives its files of rows in order, and no sketches", async () => {
  const { root } = project({
    "fixtures/b/c.csv": csv(","),
    "fixtures/a.jsonl": lines,
    "fixtures/A.profile.json": {},
    "fixtures/README.md": "",
  });
  expect(fixtureFiles({ root, settings: defaultSettings })).toEqual(["fixtures/a.jsonl", "fixtures/b/c.csv"]);
  expect((await read("fixtures", { cwd: root })).rows).toHaveLength(4);
});
