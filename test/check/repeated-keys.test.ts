import { expect, test } from "vitest";
import { project } from "../support/cli.js";

const repeats = async (shop) =>
  (await shop.report("release")).findings
    .filter(({ rule }) => rule === "schema/repeated-key")
    .map(({ event, severity, location }) => `${severity} ${event} ${location.file}:${location.line}`);

test("a key that is given twice is reported in each event that is made of its file", async () => {
  const shop = project({
    "schemas/Paid.json": { type: "object", properties: { total: { $ref: "money.json" } } },
    "schemas/Refunded.json": { type: "object", properties: { total: { $ref: "money.json" } } },
    "schemas/money.json":
      '{ "type": "integer",\r\n "x-outbox": { "unit": "ms" },\r\n "x-outbox": { "meaning": "gross" } }',
    "schemas/Sent.avsc": `// "name": "Old",
      { "type": "record", "name": "Sent", "fields": [{ "name": "by", "type": "int",
        "type": "string" }] }`,
  });
  expect(await repeats(shop)).toEqual([
    "warning Paid schemas/money.json:3",
    "warning Refunded schemas/money.json:3",
    "warning Sent schemas/Sent.avsc:3",
  ]);
});

test("one key in two objects is no repeat", async () => {
  const properties = { type: { type: "string" }, kind: { type: "string", description: '"type": "type":' } };
  expect(await repeats(project({ "schemas/Paid.json": { type: "object", properties } }))).toEqual([]);
});
