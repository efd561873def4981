import { expect, test } from "vitest";
import { release, replay } from "../../src/index.js";
import { arrayOf, mapOf, record } from "../avro/support.js";
import { summarise, useOwnHome } from "../replay/support.js";
import { jsonLines, project } from "../support/cli.js";
import { proto } from "./support.js";

useOwnHome();

const protobuf = (more = "") => ({
  "schemas/paid.proto": proto(`import "google/protobuf/any.proto"; import "google/protobuf/struct.proto";
message Paid {
  repeated Line order_lines = 1; Money total = 2; map<string, Money> fees = 3; Paid parent = 4;
  google.protobuf.Any detail = 5; google.protobuf.Struct free = 6; map<int32, Line> ranked = 7;
}
message Line { string sku = 1; ${more} }
message Money { int32 cents = 1; }`),
});
const avro = {
  "schemas/Paid.avsc": record("Paid", [
    { name: "order_lines", type: arrayOf(record("Line", { sku: "string" })), default: [] },
    { name: "total", type: record("Money", { cents: "int" }), default: { cents: 0 } },
    { name: "fees", type: ["null", mapOf("Money")], default: null },
    { name: "parent", type: ["null", "Paid"], default: null },
  ]),
};

/** Enough rows for each fast path to take over, as parsed JSON and as text. */
async function undeclared(folder, payload) {
  const rows = Array.from({ length: 1400 }, (_, n) => ({
    eventType: "Paid",
    occurredAt: "2026-03-01T10:00:00Z",
    payload: n % 2 ? payload : JSON.stringify(payload),
  }));
  folder.write({ "dump.jsonl": jsonLines(rows) });
  return summarise(await replay({ cwd: folder.root, sources: ["dump.jsonl"] }));
}

const stray = { cents: 1, tax: 2 };
const line = { sku: "a", tax: 2 };
const inBoth = [
  ["order_lines[].tax", { order_lines: [line] }],
  ["total.tax", { order_lines: [{ sku: "a" }], total: stray }],
  ["fees{}.tax", { fees: { card: stray } }],
  ["parent.parent.total.tax", { parent: { parent: { total: stray } } }],
];

test.each([
  ...inBoth.flatMap((each) => [
    ["protobuf", ...each],
    ["avro", ...each],
  ]),
  ["protobuf", "order_lines[].tax", { orderLines: [line], free: { any: { thing: 1 } } }],
  ["protobuf", "ranked{}.tax", { ranked: { 1: line } }],
  ["protobuf", "detail.tax", { detail: { "@type": "type.googleapis.com/shop.Money", ...stray } }],
  ["avro", "parent.total.tax", { parent: { Paid: { total: stray } } }],
])("%s: replay reports %s", async (format, path, payload) => {
  expect(await undeclared(project(format === "avro" ? avro : protobuf()), payload)).toEqual([
    `warning replay/undeclared-property ${path} 1400`,
  ]);
});

test("the ProtoJSON name of a nested field that was removed is declared", async () => {
  const folder = project(protobuf("int32 tax_code = 2 [deprecated = true];"));
  expect((await release({ cwd: folder.root })).ok).toBe(true);
  folder.write(protobuf());
  expect(await undeclared(folder, { orderLines: [{ sku: "a", taxCode: 2 }] })).toEqual([]);
});
