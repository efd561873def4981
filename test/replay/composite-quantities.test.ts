import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { jsonLines, project } from "../support/cli.js";
import { day, useOwnHome } from "./support.js";

useOwnHome();

const IMPORTS = ["outbox/v1/annotations", "google/type/decimal", "google/type/money", "google/protobuf/duration"];
const EUROS = '[(outbox.v1.field) = { unit: "money.major", currency_field: "currency" }]';

async function shopWith(field, rows) {
  const imports = IMPORTS.map((file) => `import "${file}.proto";`).join("\n");
  const schema = `syntax = "proto3";\n${imports}\nmessage Paid { message Box { double held = 1; } ${field}; string currency = 2; }`;
  const folder = project({ "schemas/paid.proto": schema });
  for (const [name, list] of Object.entries(rows)) folder.write({ [name]: jsonLines(list) });
  expect((await folder.report("release")).errors).toEqual([]);
  return folder;
}

const rowsOn = (date, costOf, factor) =>
  Array.from({ length: 40 }, (_, n) => ({
    eventId: `e${date}-${n}`,
    eventType: "Paid",
    occurredAt: day(date),
    payload: { currency: "EUR", cost: costOf(((11 + n) * factor) / 100) },
  }));

const money = (amount) => ({ currencyCode: "EUR", units: Math.trunc(amount), nanos: Math.round((amount % 1) * 1e9) });

test.each([
  [`google.type.Decimal cost = 1 ${EUROS}`, "cost.value", (amount) => ({ value: amount.toFixed(2) })],
  [`Box cost = 1 ${EUROS}`, "cost.held", (held) => ({ held })],
  ["google.type.Money cost = 1", "cost.units", money],
  ["google.protobuf.Duration cost = 1", "cost.seconds", (seconds) => `${seconds.toFixed(3)}s`],
])("%s is watched for drift, from below one unit too", async (field, path, costOf) => {
  const shop = await shopWith(field, { "before.jsonl": rowsOn(0, costOf, 1), "after.jsonl": rowsOn(1, costOf, 100) });
  expect((await shop.report("replay", "before.jsonl", "after.jsonl")).errors).toEqual([`drift/scale-changed ${path}`]);
  await shop.run("capture", "before.jsonl");
  expect((await shop.report("check", "--samples", "after.jsonl")).errors).toEqual([`drift/scale-shifted ${path}`]);
  expect((await shop.report("check", "--samples", "before.jsonl")).errors).toEqual([]);
});

test("a Decimal is held to the currency beside it", async () => {
  const payloads = [
    { cost: { value: "1.799" }, currency: "EUR" },
    { cost: { value: "1.799" }, currency: "KWD" },
    { cost: { value: "1" }, currency: "EURO" },
  ];
  const rows = payloads.map((payload) => ({ eventType: "Paid", payload }));
  const shop = await shopWith(`google.type.Decimal cost = 1 ${EUROS}`, { "dump.jsonl": rows });
  const { findings } = await shop.report("replay", "dump.jsonl");
  expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
    { rule: "replay/amount-too-precise", path: "cost.value", count: 1 },
    { rule: "replay/currency-unknown", path: "currency", count: 1 },
  ]);
});

test("a Decimal that an invariant equates with a sensitive one is hidden, and so is an id in a record", async () => {
  const secret = "[(outbox.v1.field) = { unit: 'money.major', currency: 'EUR', sensitive: true }]";
  const fields = `option (outbox.v1.event) = { invariants: ["cost == quoted"] }; message Ref { int32 id = 1; }
    google.type.Decimal cost = 1 ${EUROS}; google.type.Decimal quoted = 3 ${secret};
    Ref buyer = 4 [(outbox.v1.field) = { unit: "1" }]`;
  const payload = { cost: { value: "7312.46" }, quoted: { value: "7312.46" }, buyer: { id: 47113 }, currency: "EUR" };
  const shop = await shopWith(fields, { "dump.jsonl": [{ eventType: "Paid", payload }] });
  await shop.run("capture", "dump.jsonl");
  expect(shop.read("fixtures/Paid.captured.jsonl")).toContain('"cost":{"value"');
  expect(shop.read("fixtures/Paid.captured.jsonl")).not.toMatch(/7312|47113/);
  expect(readdirSync(`${shop.root}/fixtures`)).toEqual(["Paid.captured.jsonl"]);
});

test("a Money's nanos are held to their range, sign and currency", async () => {
  const rows = [
    [19, 990_000_000],
    [-19, -990_000_000],
    [0, -10_000_000],
    [19, 99],
    [-20, 10_000_000],
    [0, 1_990_000_000],
  ].map(([units, nanos]) => ({ eventType: "Paid", payload: { cost: { currencyCode: "EUR", units, nanos } } }));
  const shop = await shopWith("google.type.Money cost = 1", { "dump.jsonl": rows });
  const { findings } = await shop.report("replay", "dump.jsonl");
  expect(findings.filter(({ rule }) => rule === "replay/amount-too-precise")).toMatchObject([
    { severity: "error", path: "cost.nanos", count: 2 },
    { severity: "warning", path: "cost.nanos", count: 1 },
  ]);
});

test("cents in a Money's nanos are a change of scale", async () => {
  const rows = (date, nanos) => rowsOn(date, () => ({ currencyCode: "EUR", units: 12, nanos }), 1);
  const shop = await shopWith("google.type.Money cost = 1", {
    "dump.jsonl": [...rows(0, 500_000_000), ...rows(1, 50)],
  });
  expect((await shop.report("replay", "dump.jsonl")).errors).toEqual(["drift/scale-changed cost.nanos"]);
});
