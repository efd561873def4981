import { describe, expect, test } from "vitest";
import { release, replay } from "../../src/index.js";
import { jsonLines, project } from "../support/cli.js";
import { summarise, useOwnHome } from "./support.js";

useOwnHome();

const proto = (fields) => ({ "schemas/paid.proto": `syntax = "proto3"; message Paid { ${fields} }` });
const schemas = {
  protobuf: proto("int32 net_total = 1;"),
  avro: {
    "schemas/Paid.avsc": { type: "record", name: "Paid", fields: [{ name: "net_total", type: "int", default: 0 }] },
  },
  "json-schema": { "schemas/Paid.json": { type: "object", properties: { net_total: { type: "integer" } } } },
};

async function found(folder, rows) {
  folder.write({ "dump.jsonl": jsonLines(rows) });
  return summarise(await replay({ cwd: folder.root, sources: ["dump.jsonl"] }));
}

describe.each(Object.entries(schemas))("%s", (_, schema) => {
  test("a value under a name that no version declares is not lost in silence", async () => {
    const payloads = [{ NetTotal: 5 }, JSON.stringify({ NetTotal: 5 }), { net_total: 5 }];
    const rows = Array.from({ length: 30 }, (_, n) => ({ eventType: "Paid", payload: payloads[n % 3] }));
    expect(await found(project(schema), rows)).toEqual([
      "error replay/undecodable 20",
      "warning replay/undeclared-property NetTotal 20",
    ]);
  });

  test("an undeclared property only warns beside a declared one, or in a later version", async () => {
    const payloads = [{ net_total: 0, trace: 1 }, { net_total: 5, trace: 1 }, {}];
    const rows = Array.from({ length: 30 }, (_, n) => ({ eventType: "Paid", payload: payloads[n % 3] }));
    rows.push({ eventType: "Paid", schemaVersion: 2, minReader: 1, payload: { trace: 1 } });
    expect(await found(project(schema), rows)).toEqual(["warning replay/undeclared-property trace 21"]);
  });

  test("open objects do not excuse a payload that holds no field", async () => {
    const payloads = [{ data: { net_total: 5 } }, { net_total: 0, trace: 1 }, {}];
    const rows = Array.from({ length: 30 }, (_, n) => ({ eventType: "Paid", payload: payloads[n % 3] }));
    const folder = project({ ...schema, "outbox-schema.json": { objects: "open" } });
    expect(await found(folder, rows)).toEqual(["error replay/undecodable 10"]);
  });

  test("a wrapped payload is captured, and fails the gate", async () => {
    const rows = [{ eventType: "Paid", payload: { Paid: { net_total: 5 } } }];
    const folder = project({ ...schema, "dump.jsonl": jsonLines(rows) });
    await folder.run("release");
    await folder.run("capture", "dump.jsonl");
    expect((await folder.report("check")).findings.map(({ rule }) => rule)).toContain("replay/undecodable");
  });

  test("a payload in a column of an unknown name fails, and a flat row passes", async () => {
    const rows = [
      { eventType: "Paid", blob: { net_total: "none" } },
      { eventType: "Paid", net_total: 5 },
    ];
    expect(await found(project(schema), rows)).toEqual(["error replay/no-payload 1"]);
  });

  test(".NET's outbox messages are read from Content", async () => {
    const row = { Id: "1", Type: "Shop.Paid", Content: '{"net_total":"none"}', OccurredOnUtc: "2026-03-01T10:00:00Z" };
    expect(await found(project(schema), [row])).toEqual(["error replay/undecodable net_total 1"]);
  });
});

test("ProtoJSON's names of today's and of removed fields are declared", async () => {
  const retired = 'int32 net_total = 2 [deprecated = true]; int32 c = 3 [json_name = "d", deprecated = true];';
  const folder = project(proto(`int32 a = 1 [json_name = "b"]; ${retired}`));
  expect((await release({ cwd: folder.root })).ok).toBe(true);
  folder.write(proto('int32 a = 1 [json_name = "b"];'));
  const rows = [
    { a: 1, netTotal: 2, d: 3 },
    { b: 1, net_total: 2 },
  ].map((payload) => ({ eventType: "Paid", payload }));
  expect(await found(folder, rows)).toEqual([]);
});

test("a key that a closed object refuses is named only if code chose it", async () => {
  const closed = (more) => ({ type: "object", additionalProperties: false, ...more });
  const properties = {
    phones: closed({ patternProperties: { "^\\+49": {} } }),
    guests: closed({ properties: { count: {} }, "x-outbox": { sensitive: true } }),
    car: closed({ properties: { make: {} } }),
  };
  const payloads = [
    { phones: { "+33612345678": 1 } },
    { phones: { greta: 1 } },
    { guests: { greta: 1 } },
    { car: { "greta@example.com": 1 } },
    { car: { colour: 1 } },
  ];
  const rows = jsonLines(payloads.map((payload) => ({ eventType: "Paid", payload })));
  const shop = project({ "schemas/Paid.json": { type: "object", properties }, "dump.jsonl": rows });
  await shop.run("release");
  const { errors } = await shop.report("replay", "dump.jsonl");
  expect(errors.sort()).toEqual(
    ["car.colour", "car{}", "guests{}", "phones{}"].map((at) => `replay/undecodable ${at}`),
  );
  const captured = await shop.run("capture", "dump.jsonl");
  expect(captured.stdout + shop.read("fixtures/Paid.captured.jsonl")).not.toMatch(/greta|33612345678/);
});
