import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readRows } from "../../src/rows/index.js";
import { project } from "../support/cli.js";
import { fuzz, mutateJson, mutateText } from "./mutate.js";

const time = "2026-03-01T10:00:00Z";
const row = {
  eventId: "e1",
  eventType: "Paid",
  aggregateVersion: 4,
  schemaVersion: 1,
  occurredAt: time,
  payload: { a: 1 },
};
const line = JSON.stringify(row);

// One record of each layout, and of each tool that dumps a topic as JSON.
const records = [
  row,
  { id: 1, aggregatetype: "order", aggregateid: "o1", type: "Paid", payload: "\\x0801" },
  { id: "e1", event_type: "a.b.Paid", listener_id: "l", serialized_event: "{}", publication_date: time },
  { MessageId: "e1", MessageType: "urn:message:A:Paid", SequenceNumber: 1, SentTime: time, Body: '{"message":{}}' },
  {
    id: "e1",
    destination: "d",
    headers: '{"event-type":"Paid","event-aggregate-id":"o1"}',
    payload: "{}",
    published: 0,
  },
  { specversion: "1.0", id: "e1", type: "Paid", source: "/s", subject: "o1", time, data_base64: "CAE=" },
  { schema: { type: "struct" }, payload: { op: "c", before: null, source: { ts_ms: 1 }, after: row } },
  { topic: "t", partition: 0, offset: 1, ts: 1772359200000, key: "o1", headers: ["eventType", "Paid"], payload: "{}" },
  { topic: "t", partition: 0, offset: 1, timestamp: 1, headers: [{ key: "ce_type", value: "Paid" }], value: line },
];

const dumps = [
  ["rows.jsonl", `${line}\n${line}\n`],
  ["rows.json", JSON.stringify([row, row], null, 1)],
  ["rows.copy.jsonl", `${JSON.stringify({ ...row, payload: { a: "\\n" } })}\n`],
  [
    "rows.csv",
    `Outbox\nid;event_type;created_at;payload\ne1;Paid;2026-03-01 10:00:00+00;"{""a"": 1}"\ne2;Paid;;CAE=\n`,
  ],
  ["rows.txt", `CreateTime:1772359200000\tPartition:0\tOffset:1\teventType:Paid\to1\t{"a":1}\n`],
];

const words = ["payload", "data", "type", "headers", "after", "op", "minReader", "published", "writerLayout", time];

async function fuzzFiles(runs, damage) {
  const folder = project();
  await fuzz(runs, damage, async ([name, text, cut]) => {
    folder.write({ [name]: cut === undefined ? text : gzipSync(text).subarray(0, cut) });
    try {
      for await (const { rows, unreadable } of readRows(name, { cwd: folder.root })) {
        for (const { origin } of [...rows, ...unreadable]) expect(origin.line ?? origin.position).toBeDefined();
        for (const { eventType = "", eventId = "", occurredAt = 0, schemaVersion = 1 } of rows) {
          expect([typeof eventType, typeof eventId]).toEqual(["string", "string"]);
          expect([Number.isInteger(schemaVersion), Number.isNaN(+new Date(occurredAt))]).toEqual([true, false]);
        }
      }
    } catch (error) {
      // A fault of a whole file, such as a cut archive, has no line.
      if (error.name !== "InputError" || !error.file) throw error;
    }
  });
}

test("a damaged record of any layout is a row, or is reported", () =>
  fuzzFiles(300, (random) => {
    const record = mutateJson(random, random.pick(records), words).replaceAll("\n", "");
    return ["rows.jsonl", `${record}\n${record}\n`];
  }));

test("a damaged dump is read, or refused by name", () =>
  fuzzFiles(300, (random) => {
    const [name, text] = random.pick(dumps);
    return [name, mutateText(random, text, words), random.below(10) === 0 ? random.below(200) : undefined];
  }));
