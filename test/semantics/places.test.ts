import { describe, expect, test } from "vitest";
import { diff } from "../../dist/index.js";

const $schema = "https://json-schema.org/draft/2020-12/schema";
const json = (schema) => ({ files: { "a.json": JSON.stringify({ $schema, ...schema }) }, root: "a.json" });
const avro = (...fields) => ({
  files: { "a.avsc": JSON.stringify({ type: "record", name: "A", fields }) },
  root: "a.avsc",
});
const proto2 = (text) => ({ files: { "a.proto": `syntax = "proto2";\n${text}` }, root: "a.proto" });
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const counting = (unit) => ({ type: "integer", "x-outbox": { unit } });
const when = (kind, more) => object({ kind: { const: kind }, ...more }, { required: ["kind"] });
const id = { type: "string" };

async function errors(older, newer, options) {
  const { findings } = await diff(older, newer, options);
  return findings.filter((f) => f.severity === "error").map((f) => `${f.rule.split("/")[1]} ${f.path ?? ""}`.trim());
}

describe.each(
  Object.entries({
    "oneOf beside properties": (a, b) => object({ id }, { oneOf: [when("a", { x: a }), when("b", { x: b })] }),
    // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
    "if and else": (a, b) => object({ id }, { if: when("a"), then: object({ x: a }), else: object({ x: b }) }),
    patterns: (a, b) => object({ x: { type: "object", patternProperties: { "^a": a, "^b": b } } }),
    "contains and items": (a, b) => object({ x: { type: "array", contains: a, items: b } }),
  }),
)("%s", (_name, schema) => {
  const of = (a, b) => json(schema(counting(a), counting(b)));
  test("a unit that changes under one condition is found", async () => {
    expect(await errors(of("ms", "ms"), of("s", "ms"))).toEqual(["unit-changed x"]);
    expect(await errors(of("ms", "s"), of("s", "ms"))).toContain("unit-changed x");
    expect(await errors(of("ms", "s"), of("ms", "s"))).toEqual([]);
  });
});

test("a field may not leave one branch, and may move from every branch to the object", async () => {
  const x = counting("s");
  const schema = (shared, a, b) => json(object({ id, ...shared }, { oneOf: [when("a", a), when("b", b)] }));
  expect(await errors(schema({}, { x }, { x }), schema({}, {}, { x }))).toEqual(["field-removed x"]);
  expect(await errors(schema({}, { x }, { x }), schema({ x }, {}, {}))).toEqual([]);
});

test("a description beside a reference, in allOf, is the field's", async () => {
  const schema = (description) =>
    json(
      object(
        { x: { allOf: [{ $ref: "#/$defs/Count" }, { description }] } },
        { $defs: { Count: { type: "integer", description: "A count." } } },
      ),
    );
  expect(await errors(schema("In seconds."), schema("In minutes."))).toEqual(["unit-changed x"]);
});

test("a default or deprecation on the value of a nullable field is the field's", async () => {
  const schema = (more) => json(object({ id, x: { anyOf: [{ type: "integer", ...more }, { type: "null" }] } }));
  expect(await errors(schema({ default: 1 }), schema({ default: 2 }))).toEqual(["default-changed x"]);
  expect(await errors(schema({ deprecated: true }), json(object({ id })))).toEqual([]);
});

test("a type that is used twice loses a field only if both uses were deprecated", async () => {
  const use = (deprecated) => ({ $ref: "#/$defs/Place", deprecated });
  const schema = (both, more) =>
    json(object({ from: use(true), to: use(both) }, { $defs: { Place: object({ id, ...more }) } }));
  expect(await errors(schema(false, { zip: id }), schema(false))).toEqual(["field-removed from.zip"]);
  expect(await errors(schema(true, { zip: id }), schema(true))).toEqual([]);
});

test("an enum does not stop being open, or lose its labels by becoming a string", async () => {
  const status = (says) => json(object({ x: { enum: ["A"], "x-outbox": says } }));
  expect(await errors(status({ open: true }), status())).toEqual(["meaning-removed x"]);
  const labelled = status({ values: { A: { meaning: "paid" } } });
  expect(await errors(labelled, json(object({ x: id })), { mode: "backward" })).toEqual(["meaning-removed x"]);
});

test("an event does not stop being sensitive", async () => {
  const secret = json(object({ id }, { "x-outbox": { sensitive: true } }));
  expect(await errors(secret, json(object({ id })))).toEqual(["meaning-removed"]);
});

test("Avro defaults, of fields and of enums, stay", async () => {
  const x = { name: "x", type: "int" };
  expect(await errors(avro({ ...x, default: 1 }), avro(x))).toEqual(["default-changed x"]);
  const status = (symbol) => avro({ ...x, type: { type: "enum", name: "E", symbols: ["A", "B"], default: symbol } });
  expect(await errors(status("A"), status("B"))).toEqual(["default-changed x"]);
});

test("an Avro rename would leave old readers with their default", async () => {
  const older = { name: "a", type: "int", default: 0 };
  const newer = avro({ ...older, name: "b", aliases: ["a"] });
  expect(await errors(avro(older), newer)).toEqual(["field-removed b"]);
  expect(await errors(avro(older), newer, { mode: "backward" })).toEqual([]);
  expect(await errors(avro({ ...older, aliases: ["b"] }), newer)).toEqual([]);
});

test("an Avro timestamp may become a long that says the same", async () => {
  const typed = avro({ name: "x", type: { type: "long", logicalType: "timestamp-millis" } });
  expect(await errors(typed, avro({ name: "x", type: "long", "x-outbox": { unit: "epoch.ms" } }))).toEqual([]);
});

test("a Protobuf default counts by its value, whether it is spelt out or not", async () => {
  const number = (option) => proto2(`message A { optional int32 x = 1 ${option}; }`);
  expect(await errors(number("[default = 0]"), number(""))).toEqual([]);
  expect(await errors(number("[default = 5]"), number(""))).toContain("unset-value-changed x");
  const named = (name, chosen) =>
    proto2(`message A { optional E x = 1 [default = ${chosen}]; } enum E { NONE = 0; ${name} = 1; }`);
  expect(await errors(named("B", "B"), named("C", "C"), { encoding: "binary" })).toEqual([]);
  expect(await errors(named("B", "B"), named("B", "NONE"))).toContain("unset-value-changed x");
});

test("a logical type that stands on the field still tells the unit", async () => {
  const stamped = (logicalType) => avro({ name: "x", type: ["null", "long"], logicalType });
  expect(await errors(stamped("timestamp-millis"), stamped("timestamp-micros"))).toEqual(["unit-changed x"]);
  expect(await errors(stamped(undefined), stamped("timestamp-micros"))).toEqual([]);
});
