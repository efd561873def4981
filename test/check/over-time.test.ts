import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, release } from "../../dist/index.js";
import { jsonLines, project } from "../support/cli.js";
import { paid } from "../support/events.js";
import { released } from "./released.js";

const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const counting = (unit) => ({ type: "integer", "x-outbox": { unit } });
const waiting = (unit) => object({ wait: counting(unit) });
const proto = (text) => ({
  "schemas/a.proto": `syntax = "proto3";
import "google/protobuf/wrappers.proto";
import "outbox/v1/annotations.proto";
${text}`,
});
const inUnit = (unit) => `[(outbox.v1.field).unit = "${unit}"]`;
const breaking = { intent: "breaking", reason: "On purpose" };
const against = { against: "main" };

function shop(files) {
  const folder = project(files);
  const errorsOf = async (run, options) =>
    (await run({ cwd: folder.root, ...options })).findings
      .filter((f) => f.severity === "error")
      .map((f) => `${f.rule} ${f.path ?? ""}`.trim());
  return {
    ...folder,
    errors: (options) => errorsOf(check, { frozen: false, ...options }),
    async release(more, options) {
      folder.write(more ?? {});
      expect(await errorsOf(release, options)).toEqual([]);
    },
  };
}

test("the base's schemas count though the settings now name another folder", async () => {
  const it = shop({ "schemas/A.json": waiting("ms") });
  it.commit();
  it.remove("schemas");
  it.write({ "outbox-schema.json": { schemas: "events" }, "events/A.json": waiting("ms") });
  expect(await it.errors(against)).toEqual([]);
  it.write({ "events/A.json": waiting("s") });
  expect(await it.errors(against)).toEqual(["semantics/unit-changed wait"]);
});

test("the ledger may move to another folder, and may not start again there", async () => {
  const it = shop({ "schemas/A.json": object({ id: {} }) });
  await it.release();
  await it.release({ "schemas/A.json": object({ id: {}, memo: {} }) });
  it.commit();
  renameSync(join(it.root, "contracts"), join(it.root, "ledger"));
  it.write({ "outbox-schema.json": { contracts: "ledger" } });
  expect(await it.errors(against)).toEqual([]);
  it.remove("ledger");
  await it.release();
  expect(await it.errors(against)).toEqual(["history/version-edited", "history/version-deleted"]);
});

test("one broken file in the base leaves the other events their baseline", async () => {
  const it = shop({ "schemas/A.json": waiting("ms"), "schemas/B.json": "{" });
  it.commit();
  it.write({ "schemas/B.json": waiting("s") });
  expect(await it.errors(against)).toEqual([]);
  it.write({ "schemas/A.json": waiting("s") });
  expect(await it.errors(against)).toEqual(["semantics/unit-changed wait"]);
});

test("the number of a removed enum value is not used again", async () => {
  const status = (values) =>
    proto(`message A { option (outbox.v1.event).encoding = "binary"; E x = 1; } enum E { NONE = 0; ${values} }`);
  const it = shop(status("HELD = 1;"));
  await it.release();
  it.write(status("ON_HOLD = 1;"));
  expect(await it.errors()).toEqual([]);
  await it.release(status(""));
  it.write(status("PAID = 1;"));
  expect(await it.errors()).toEqual(["semantics/number-reused x"]);
});

test("a field's number is not used again after a break either", async () => {
  const event = (unit, more = "") => proto(`message A { int64 wait = 1 ${inUnit(unit)}; ${more} }`);
  const it = shop(event("s", "int64 hold = 2 [deprecated = true];"));
  await it.release();
  await it.release(event("s"));
  await it.release(event("ms"), breaking);
  it.write(event("ms", "int64 rank = 3;"));
  expect(await it.errors()).toEqual([]);
  it.write(event("ms", "int64 rank = 2;"));
  expect(await it.errors()).toEqual(["semantics/number-reused rank"]);
});

test("an Avro field keeps an alias for every name that it had", async () => {
  const named = (name, ...aliases) => ({
    "schemas/A.avsc": { type: "record", name: "A", fields: [{ name, aliases, type: "int", default: 0 }] },
  });
  const it = shop({ ...named("a"), "outbox-schema.json": { mode: "backward" } });
  await it.release();
  await it.release(named("b", "a"));
  it.write(named("c", "a", "b"));
  expect(await it.errors()).toEqual([]);
  it.write(named("c", "b"));
  expect(await it.errors()).toEqual(["semantics/field-removed c"]);
});

const row = (payload) => ({ "fixtures/rows.jsonl": jsonLines([{ eventType: "A", schemaVersion: 1, payload }]) });

test("an upcaster is derived for a wrapped number", async () => {
  const event = (unit, least) =>
    proto(
      `message A { option (outbox.v1.event).invariants = "wait.value >= ${least}"; google.protobuf.Int64Value wait = 1 ${inUnit(unit)}; }`,
    );
  const it = shop({ ...event("s", 3), ...row({ wait: "3" }) });
  await it.release();
  await it.release(event("ms", 3000), breaking);
  expect(await it.errors({ full: true })).toEqual([]);
});

const renamed = (name, was) => ({
  "schemas/A.avsc": { type: "record", name: "A", fields: [{ name, aliases: was, type: "int" }] },
});

test.each([
  [
    "undeclared properties",
    ...["s", "ms"].map((unit) => ({
      "schemas/A.json": object({ id: { type: "string" } }, { additionalProperties: counting(unit) }),
    })),
  ],
  ["a rename that only hints at a unit", renamed("wait_min"), renamed("wait_sec", ["wait_min"])],
])("no upcaster is derived that would leave a unit unconverted: %s", async (_name, older, newer) => {
  const it = shop({ ...older, ...row({ wait_min: 1 }) });
  await it.release();
  await it.release(newer, breaking);
  expect(await it.errors()).toEqual(["history/upcaster-unproven"]);
});

test("a report leaves out a witness that nobody could read", async () => {
  const limited = (maxLength) => ({ "schemas/A.json": object({ memo: { type: "string", maxLength } }) });
  const it = shop(limited(500_000));
  await it.release();
  it.write(limited(400_000));
  const report = await check({ cwd: it.root, frozen: false });
  expect(report.findings.map(({ rule }) => rule)).toContain("structure/string-narrowed");
  expect(JSON.stringify(report).length).toBeLessThan(5000);
});

test("a buf.yaml deep in the schema folder cannot hide an event behind its verified record", async () => {
  const it = shop({ "schemas/module/old/a.proto": 'syntax = "proto3"; message A { int32 x = 1; }' });
  await it.release();
  it.write({ "schemas/module/buf.yaml": "version: v1\nbuild:\n  excludes: [old]\n" });
  expect(await it.errors()).toEqual(["semantics/event-removed"]);
});

test.each([
  ["binary", "json", ["structure/format-changed"]],
  ["binary", undefined, ["structure/format-changed"]],
  ["json", "binary", ["structure/format-changed"]],
  [undefined, "binary", []],
])("a Protobuf event stored as %s is now stored as %s", async (was, is, errors) => {
  const shop = await released({
    format: "protobuf",
    event: paid({}, { encoding: was }),
    files: { "fixtures/rows.jsonl": "" },
  });
  shop.edit(paid({}, { encoding: is }));
  expect(await shop.errors()).toEqual(errors);
});

test.each([
  ["optional", []],
  ["required", ["structure/enum-value-unknown x"]],
])("an %s field that is annotated open gains a value of a closed enum", async (label, errors) => {
  const schema = (values) => ({
    "schemas/a.proto": `syntax = "proto2"; import "outbox/v1/annotations.proto";
      message A { ${label} E x = 1 [(outbox.v1.field).open = true]; } enum E { ${values} }`,
  });
  const it = shop(schema("ONE = 1;"));
  await it.release();
  it.write(schema("ONE = 1; TWO = 2;"));
  expect(await it.errors()).toEqual(errors);
});
