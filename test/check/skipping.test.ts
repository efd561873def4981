import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { check, release } from "../../dist/index.js";
import { jsonLines, project } from "../support/cli.js";
import { paid } from "../support/events.js";
import { memo, released } from "./released.js";

const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const weight = (unit) => object({ weight: { type: "number", "x-outbox": { unit } } });
const record = (name, fields) => ({ type: "record", name, fields });
const row = (eventType, payload) => ({ eventType, payload });

const start = {
  "schemas/Line.json": weight("kg"),
  "schemas/Placed.json": object({ line: { $ref: "Line.json" } }),
  "schemas/Shipped.json": object(
    { line: { $ref: "Line.json" }, tries: { type: "integer" } },
    { "x-outbox": { owner: "depot" } },
  ),
  "schemas/Alone.json": object({ note: { type: "string" } }),
  "schemas/pair.avsc": [
    record("Left", [{ name: "n", type: "int" }]),
    record("Right", [{ name: "part", type: "Part" }]),
  ],
  "schemas/part.avsc": record("Part", [{ name: "n", type: "int" }]),
  "fixtures/mixed.jsonl": jsonLines([row("Placed", { line: { weight: 1 } }), row("Left", { n: 1 })]),
  "fixtures/shipped.jsonl": jsonLines([row("Shipped", { tries: 1, extra: true })]),
};

const edits = {
  "a shared import": { "schemas/Line.json": weight("g") },
  "a shared Avro type": { "schemas/part.avsc": record("Part", [{ name: "n", type: "string" }]) },
  "one event": { "schemas/Alone.json": object({ note: { type: "integer" } }) },
  "a new event that refers to an old one": { "schemas/Batch.json": object({ first: { $ref: "Alone.json" } }) },
  "a type that nothing refers to any more": {
    "schemas/pair.avsc": [record("Left", [{ name: "n", type: "int" }]), record("Right", [])],
  },
  "a row in a shared fixture": {
    "fixtures/mixed.jsonl": jsonLines([row("Left", { n: 1 }), row("Alone", { note: 5 })]),
  },
  "a new fixture": { "fixtures/new.jsonl": jsonLines([row("Shipped", { tries: "many" }), row("Unheard", {})]) },
  "a deleted fixture": { "fixtures/shipped.jsonl": undefined },
  "a setting": { "outbox-schema.json": { rules: { "history/no-fixtures": "error" } } },
  "a consumer": { "contracts/consumers/a.json": { owner: "a", events: { Placed: { version: 1, fields: ["lines"] } } } },
  "a waiver": {
    "contracts/waivers/abc.json": { rule: "a/b", event: "Alone", reason: "r", owner: "o", expires: "2020-01-01" },
  },
  "a deleted version": { "contracts/events/Right/v1.json": undefined },
  "a deleted record": { "contracts/events/Left/verified.json": undefined },
  "a record with a conflict": { "contracts/events/Placed/verified.json": "<<<<<<< HEAD" },
  "a deleted schema": { "schemas/Placed.json": undefined },
};

async function compare(names, against) {
  const shop = project(start);
  const options = { cwd: shop.root, frozen: true, against };
  expect((await release({ cwd: shop.root })).ok).toBe(true);
  if (against) shop.commit();
  for (const [path, content] of Object.entries(Object.assign({}, ...names.map((name) => edits[name])))) {
    if (content === undefined) shop.remove(path);
    else shop.write({ [path]: content });
  }
  const comparable = (report) =>
    JSON.parse(JSON.stringify({ ...report, findings: report.findings.toSorted((a, b) => a.id.localeCompare(b.id)) }));
  expect(comparable(await check(options))).toEqual(comparable(await check({ ...options, full: true })));
}

test.each([[], ...Object.keys(edits).map((name) => [name])].map((names) => [names]))(
  "skipping reports what a full run does, after %j",
  async (names) => {
    await compare(names, undefined);
    await compare(names, "main");
  },
);

test("and after any mix of those", async () => {
  await fc.assert(
    fc.asyncProperty(fc.subarray(Object.keys(edits), { maxLength: 4 }), fc.constantFrom(undefined, "main"), compare),
    { seed: 3, numRuns: 30 },
  );
});

test("a record is believed, unless the tool changed or it is the change's own", async () => {
  const shop = await released();
  shop.commit();
  const file = "contracts/events/Paid/verified.json";
  const verified = JSON.parse(shop.read(file));
  const planted = {
    ...verified,
    findings: [{ id: "x", rule: "planted", severity: "note", message: "From the record." }],
  };
  const believed = async (...args) =>
    (await shop.report("check", ...args)).findings.some(({ rule }) => rule === "planted");
  shop.write({ [file]: planted });
  expect([await believed(), await believed("--full"), await believed("--against", "main")]).toEqual([
    true,
    false,
    false,
  ]);
  shop.write({ [file]: { ...planted, schema: { ...verified.schema, loader: "another version" } } });
  expect(await believed()).toBe(false);
});

test("a base whose schema ran ahead of its ledger still counts as a version", async () => {
  const shop = await released();
  shop.edit(paid({ memo })).commit();
  shop.edit(paid());
  expect(await shop.errors("--against", "main")).toEqual(["semantics/field-removed memo"]);
});

test("a service's request does not become an event because its file was skipped", async () => {
  const proto = (body) => `syntax = "proto3";\n${body}\n`;
  const placed = (more) => proto(`import "types.proto"; message Placed { Line line = 1; ${more} }`);
  const shop = project({
    "schemas/types.proto": proto("message Line { int32 n = 1; } message Ask { int32 n = 1; }"),
    "schemas/shop.proto": proto(`import "types.proto"; service Shop { rpc Get(Ask) returns (Ask); } message Opened {}`),
    "schemas/placed.proto": placed(""),
  });
  await release({ cwd: shop.root });
  shop.write({ "schemas/placed.proto": placed("string memo = 2;") });
  const { findings } = await check({ cwd: shop.root, frozen: true });
  expect(findings.filter(({ rule }) => rule === "history/unreleased").map(({ event }) => event)).toEqual(["Placed"]);
});

test("a waiver that names no event is looked at again too", async () => {
  const shop = await released();
  shop.write({ "fixtures/bad.jsonl": jsonLines([row("Paid", { id: "p", currency: "EUR", amount: "much" })]) });
  const [{ id, rule }] = (await shop.report("check")).findings;
  const waiver = (expires) => ({ [`contracts/waivers/${id}.json`]: { rule, reason: "r", owner: "o", expires } });
  shop.write(waiver("2999-01-01"));
  await shop.release();
  shop.write(waiver("2020-01-01"));
  expect((await shop.report("check")).exit).toBe(1);
});

test("a new file that an import now finds first is not skipped", async () => {
  const state = (value) => `syntax = "proto3"; enum State { NONE = 0; ${value} = 1; }`;
  const shop = project({
    "state.proto": state("PAID"),
    "schemas/paid.proto": 'syntax = "proto3"; import "state.proto"; message Paid { State state = 1; }',
  });
  await release({ cwd: shop.root });
  shop.commit();
  shop.write({ "schemas/state.proto": state("VOID") });
  for (const against of [undefined, "main"]) expect((await check({ cwd: shop.root, against })).ok).toBe(false);
});

describe("a type becomes an event when the last thing that refers to it goes", () => {
  const proto = (body) => `syntax = "proto3";\nimport "types.proto";\n${body}\n`;
  const types = {
    "schemas/types.proto": 'syntax = "proto3"; message Line { int32 n = 1; } message Ask { int32 n = 1; }',
    "schemas/placed.proto": proto("message Placed { Line line = 1; }"),
  };
  const service = "service Shop { rpc Get(Ask) returns (Ask); }";
  const unreleased = async (shop, more) =>
    (await check({ cwd: shop.root, frozen: true, ...more })).findings.flatMap(({ rule, event }) =>
      rule === "history/unreleased" ? event : [],
    );

  test.each([
    ["a service", service],
    ["a service's request", "message Query { Ask ask = 1; } service Shop { rpc Get(Query) returns (Query); }"],
    ["a nested type", "message Space { message Inner { Ask ask = 1; } }"],
    [
      "an option",
      'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { Ask ask = 50000; }',
    ],
  ])("%s", async (_, body) => {
    const shop = project({ ...types, "schemas/shop.proto": proto(body) });
    await release({ cwd: shop.root });
    shop.commit();
    expect(await unreleased(shop)).toEqual([]);
    shop.write({ "schemas/shop.proto": proto("") });
    expect(await unreleased(shop)).toEqual(["Ask"]);
    shop.remove("schemas/shop.proto");
    expect(await unreleased(shop)).toEqual(["Ask"]);
    expect(await unreleased(shop, { against: "main" })).toEqual(
      await unreleased(shop, { against: "main", full: true }),
    );
  });

  test("a service, after a release that only imported the type's file", async () => {
    const shop = project({ ...types, "schemas/shop.proto": proto(service) });
    await release({ cwd: shop.root });
    shop.write({ "schemas/paid.proto": proto("message Paid { Line line = 1; }") });
    await release({ cwd: shop.root });
    shop.remove("schemas/shop.proto");
    expect(await unreleased(shop)).toEqual(["Ask"]);
  });

  test("an Avro event that has no record", async () => {
    const shop = project({
      "schemas/types.avsc": [record("Line", []), record("Ask", [])],
      "schemas/placed.avsc": record("Placed", [{ name: "line", type: "Line" }]),
      "schemas/asked.avsc": record("Asked", [{ name: "ask", type: "Ask" }]),
    });
    await release({ cwd: shop.root });
    for (const path of ["schemas/asked.avsc", "contracts/events/Asked"]) shop.remove(path);
    expect(await unreleased(shop)).toEqual(["Ask"]);
  });

  test("two events, each on a branch of its own", async () => {
    const asking = (name, body) => ({ [`schemas/${name}.proto`]: proto(`message ${name} { ${body} }`) });
    const field = "Ask ask = 1 [deprecated = true];";
    const shop = project({ ...types, ...asking("Left", field), ...asking("Right", field) });
    await release({ cwd: shop.root });
    shop.commit();
    for (const name of ["Left", "Right"]) {
      shop.git("checkout", "-b", name, "main");
      shop.write(asking(name, 'reserved 1; reserved "ask";'));
      expect((await release({ cwd: shop.root })).ok).toBe(true);
      shop.commit();
    }
    shop.git("merge", "Left");
    expect(await unreleased(shop)).toEqual(["Ask"]);
  });
});

test("a skipped event's flat row is read with its fields", async () => {
  const shop = project({
    "schemas/Built.json": object({ schemaVersion: { type: "string" } }),
    "schemas/Paid.json": object({ n: { type: "integer" } }),
    "fixtures/flat.jsonl": jsonLines([
      { eventType: "Built", schemaVersion: "1.0.0-beta" },
      { eventType: "Paid", n: 1 },
    ]),
  });
  expect((await release({ cwd: shop.root })).ok).toBe(true);
  shop.write({ "schemas/Paid.json": object({ n: { type: "integer" }, m: { type: "integer" } }) });
  const options = { cwd: shop.root, frozen: false };
  expect(await check(options)).toEqual(await check({ ...options, full: true }));
  shop.write({ "fixtures/more.jsonl": jsonLines([{ eventType: "Built", schemaVersion: "2.0.0-beta" }]) });
  expect(await check(options)).toEqual(await check({ ...options, full: true }));
  expect((await release({ cwd: shop.root })).ok).toBe(true);
});

test("words that the base added with no new version are compared with, skipping or not", async () => {
  const total = (doc) => paid({ total: { type: "long", optional: true, doc } });
  const shop = await released({ event: total("Total") });
  shop.edit(total("Total including tax"));
  await shop.release();
  shop.commit();
  shop.edit(total("Total excluding tax"));
  for (const more of [[], ["--full"]])
    expect(await shop.errors("--against", "main", ...more)).toEqual(["semantics/meaning-changed total"]);
});
