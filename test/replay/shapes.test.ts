import fc from "fast-check";
import { expect, test } from "vitest";
import { loadHistories } from "../../src/history/events.js";
import { openProject } from "../../src/history/project.js";
import { capture } from "../../src/replay/capture/index.js";
import { Redactor } from "../../src/replay/capture/redactor.js";
import { EventJudge } from "../../src/replay/judge.js";
import { Pseudonyms } from "../../src/replay/pseudonym.js";
import { jsonLines, project } from "../support/cli.js";
import { minor } from "../support/events.js";
import { day, KEY, replayed, summarise, useOwnHome } from "./support.js";

useOwnHome();

const rows = (payloads) =>
  jsonLines(
    payloads.map((payload, index) => ({ eventId: `e${index}`, eventType: "Paid", occurredAt: day(0), payload })),
  );
const seconds = { type: "integer", "x-outbox": { unit: "epoch.s" } };
const IN_MS = 1772359200000;

async function capturedText(files, payloads) {
  const folder = project({ ...files, "dump.jsonl": rows(payloads) });
  await capture({ cwd: folder.root, sources: ["dump.jsonl"] });
  return { folder, text: folder.read("fixtures/Paid.captured.jsonl") };
}

test("recursive types, maps, tuples and unions are checked", async () => {
  const variant = (kind, at) => ({ type: "object", required: ["kind"], properties: { kind: { const: kind }, at } });
  const properties = {
    at: seconds,
    next: { $ref: "#" },
    byName: { type: "object", additionalProperties: seconds },
    pair: { type: "array", items: [{ type: "integer" }, seconds] },
    either: { oneOf: [variant("plain", { type: "integer" }), variant("timed", seconds)] },
    constructor: seconds,
  };
  const schema = { $schema: "http://json-schema.org/draft-07/schema#", "x-outbox": {}, type: "object", properties };
  const payloads = [
    { pair: [IN_MS, 0], either: { kind: "plain", at: IN_MS } },
    {
      next: { next: { at: IN_MS } },
      byName: { a: IN_MS, b: IN_MS },
      pair: [0, IN_MS],
      either: { kind: "timed", at: IN_MS },
      constructor: IN_MS,
    },
  ];
  const result = await replayed(project({ "schemas/Paid.json": schema, "fixtures/rows.jsonl": rows(payloads) }));
  const paths = ["at", "byName{}", "constructor", "either.at", "pair[]"];
  expect(summarise(result)).toEqual(paths.map((path) => `error replay/epoch-unit ${path} 1`));
});

test("Protobuf's Money, wrappers and enums of currencies are understood", async () => {
  const proto = `syntax = "proto3";
    import "google/type/money.proto"; import "google/protobuf/wrappers.proto"; import "outbox/v1/annotations.proto";
    message Paid {
      enum Currency { CURRENCY_UNSPECIFIED = 0; CURRENCY_EUR = 1; }
      google.type.Money price = 1;
      google.protobuf.DoubleValue tip = 2 [(outbox.v1.field) = { unit: "money.minor", currency_field: "currency" }];
      Currency currency = 3;
    }`;
  const good = { price: { currencyCode: "EUR", units: "12", nanos: 500000000 }, tip: 50, currency: "CURRENCY_EUR" };
  const payloads = [good, {}, { ...good, price: { currencyCode: "EURO", units: "1" }, tip: 0.5 }];
  const files = { "schemas/paid.proto": proto };
  const faults = ["error replay/amount-too-precise tip 1", "error replay/currency-unknown price.currency_code 1"];
  expect(summarise(await replayed(project({ ...files, "fixtures/rows.jsonl": rows(payloads) })))).toEqual(faults);
  expect(JSON.parse((await capturedText(files, [good])).text).payload).toEqual(good);
});

test("Avro's decimals, dates, bytes and tagged unions are redacted", async () => {
  const decimal = { type: "bytes", logicalType: "decimal", precision: 12, scale: 2 };
  const person = (name, says) => ({ type: "record", name, fields: [{ name: "pay", type: "long", "x-outbox": says }] });
  const fields = [
    { name: "price", type: decimal, "x-outbox": { unit: "money.major", currency: "EUR" } },
    { name: "score", type: decimal },
    { name: "born", type: { type: "int", logicalType: "date" } },
    { name: "photo", type: ["null", "bytes"] },
    {
      name: "who",
      type: [person("Firm", { unit: "money.minor", currency: "EUR" }), person("Person", { sensitive: true })],
    },
  ];
  const payload = {
    price: "12.50",
    score: "998877.66",
    born: 15313,
    photo: "janeroe",
    who: { Person: { pay: 7319421 } },
  };
  const { text, folder } = await capturedText({ "schemas/Paid.avsc": { type: "record", name: "Paid", fields } }, [
    payload,
  ]);
  expect(JSON.parse(text).payload).toMatchObject({ price: "12.50", who: { Person: {} } });
  expect(text).not.toMatch(/998877|15313|janeroe|7319421/);
  expect(summarise(await replayed(folder))).toEqual([]);
});

test("whatever a row holds, and wherever, no secret is captured or reported", async () => {
  const secret = fc.oneof(
    fc.tuple(fc.string({ unit: "grapheme" }), fc.string()).map((around) => around.join("janeroe@corp")),
    fc.constantFrom(998877665544, -998877665544.5, 9.98877665544e-30),
  );
  const key = fc.oneof(
    fc.constantFrom("amount", "currency", "inner", "__proto__", "toString"),
    fc.constant("janeroe@corp"),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      secret,
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3 }),
    ),
  }));
  const inner = { type: "object", properties: { amount: { type: "integer" }, currency: { type: "string" } } };
  const properties = {
    amount: { type: "string" },
    currency: { type: "string" },
    cents: { type: "number", "x-outbox": { ...minor, sensitive: true } },
    inner,
    any: {},
  };
  const payloads = fc.sample(
    fc.record(Object.fromEntries([...Object.keys(properties), "more"].map((name) => [name, value])), {
      requiredKeys: [],
    }),
    { seed: 1, numRuns: 400 },
  );
  const { root } = project({ "schemas/Paid.json": { type: "object", properties } });
  const judge = await EventJudge.of((await loadHistories(openProject(root)))[0], "declared");
  const redactor = await Redactor.of(judge, new Pseudonyms(KEY), []);
  for (const value of payloads) {
    const row = { payload: { kind: "text", text: JSON.stringify(value) }, origin: { source: "dump" } };
    const copy = redactor.redact(row, row.payload);
    expect(copy, row.payload.text).toBeDefined();
    expect(redactor.verdict(copy.row)).toBe(redactor.verdict(row));
    expect(JSON.stringify([copy, judge.judge(row, row.payload)])).not.toMatch(/janeroe|8877665544/);
  }
});
