import fc from "fast-check";
import { expect, test } from "vitest";
import { diff } from "../../dist/index.js";
import { formats, source } from "../support/events.js";

const proto = (text) => ({
  format: "protobuf",
  root: "a.proto",
  name: "E",
  files: { "a.proto": `syntax = "proto3";\nimport "outbox/v1/annotations.proto";\n${text}` },
});
const json = (properties, more) => ({
  root: "a.json",
  files: {
    "a.json": JSON.stringify({
      $schema: "https://json-schema.org/draft/2020-12/schema",
      type: "object",
      properties,
      ...more,
    }),
  },
});
const integer = { type: "integer" };

async function errors(older, newer) {
  const { findings } = await diff(older, newer, { encoding: "binary" });
  return findings
    .filter((f) => f.severity === "error")
    .map((f) => `${f.rule.replace("semantics/", "")} ${f.path ?? ""}`.trim());
}

test.each(formats)("two %s fields may not trade descriptions", async (format) => {
  const event = (a, b) => source(format, { fields: { a: { type: "long", doc: a }, b: { type: "long", doc: b } } });
  const [paid, got] = ["What the buyer paid", "What the seller got"];
  expect(await errors(event(paid, got), event(got, paid))).toEqual(["meaning-changed a", "meaning-changed b"]);
  expect(await errors(event(paid, paid), event(paid, got))).toEqual([]);
});

test("nor may two constants, or two items of a tuple", async () => {
  const codes = (...titles) => json({ x: { oneOf: titles.map((title, at) => ({ const: at, title })) } });
  expect(await errors(codes("Paid", "Failed"), codes("Failed", "Paid"))).toContain("meaning-changed x");
  expect(await errors(codes("Paid", "Failed"), codes("Settled", "Declined"))).toEqual([]);
  const point = (...titles) =>
    json({ x: { type: "array", prefixItems: titles.map((title) => ({ ...integer, title })) } });
  expect(await errors(point("North", "East"), point("East", "North"))).toEqual(["meaning-changed x"]);
  expect(await errors(point("North", "East"), point("Northing", "Easting"))).toEqual([]);
});

test.each([
  ["PAID FAILED", "S_FAILED S_PAID", true],
  ["IN_SECONDS", "IN_MINUTES", true],
  ["S_PAID", "S_UNPAID", true],
  ["PAID FAILED", "S_PAID S_FAILED", false],
  ["PAID NOT_PAID", "S_PAID S_NOT_PAID", false],
  ["PAID FAILED", "SETTLED DECLINED", false],
])("the enum values %s renamed to %s", async (was, is, fails) => {
  const event = (names) =>
    proto(
      `message E { S s = 1; } enum S { NONE = 0; ${names
        .split(" ")
        .map((name, at) => `${name} = ${at + 1};`)
        .join(" ")} }`,
    );
  expect([...new Set(await errors(event(was), event(is)))]).toEqual(fails ? ["meaning-changed s"] : []);
});

test("a wrapper's name may not come to give another unit", async () => {
  const event = (type) => proto(`message E { ${type} x = 1; } message ${type} { int64 value = 1; }`);
  expect(await errors(event("Cents"), event("Dollars"))).toEqual(["unit-changed x"]);
  expect(await errors(event("WaitMillis"), event("WaitSeconds"))).toEqual(["unit-changed x"]);
  expect(await errors(event("Millis"), event("Milliseconds"))).toEqual([]);
});

test("a new branch or tuple item counts what old readers take it for", async () => {
  const counting = (type, unit) => ({ type, "x-outbox": { unit } });
  const avro = (...type) => ({
    root: "a.avsc",
    files: { "a.avsc": JSON.stringify({ type: "record", name: "E", fields: [{ name: "x", type }] }) },
  });
  const seconds = counting("long", "s");
  expect(await errors(avro(seconds), avro(seconds, counting("int", "ms")))).toEqual(["unit-changed x"]);
  expect(await errors(avro(seconds), avro(seconds, counting("int", "s")))).toEqual([]);
  const list = (unit) =>
    json({ x: { type: "array", items: counting("integer", "s"), prefixItems: unit && [counting("integer", unit)] } });
  expect(await errors(list(), list("ms"))).toEqual(["unit-changed x"]);
  expect(await errors(list(), list("s"))).toEqual([]);
});

const text = { type: "string" };
const promising = (...invariants) =>
  json(
    { a: integer, b: integer, c: integer, s: text, t: text, l: { type: "array", items: integer } },
    { "x-outbox": { invariants } },
  );

test.each([
  ["a >= 0", "a > 0"],
  ["a <= 100", "a <= 50"],
  ["a > -5", "a == 0"],
  ["a == b + c", "a == c + b"],
  ["a == b + c", "b == a - c"],
  ["a > 0 || b > 0", "a > 1"],
  ["l.all(x, x > 0)", "l.all(y, y > 0)"],
  ["a > b", "this.a > this['b']"],
  ["s in ['a', 'b']", "s in ['b', 'a']"],
  ["s in ['a', 'b']", "s == 'b'"],
  ["a > 0", "a in [1, 2]"],
  ["size(s) > 0", "s.size() > 1"],
])("the invariant %s is kept by %s", async (was, is) => {
  expect(await errors(promising(was), promising(is))).toEqual([]);
});

test.each([
  ["a > 0", "a >= 0"],
  ["s in ['a']", "s in ['a', 'b']"],
  ["size(s) > 0", "t.size() > 0"],
  ["a > 0", "a > 0 || b > 0"],
  ["a == b + c", "a == b - c"],
  ["s + t == 'ab'", "t + s == 'ab'"],
  ["a <= 9007199254740992", "a <= 9007199254740993"],
  ["l.all(x, x > 0)", "l.exists(x, x > 0)"],
  ["l.all(a, a > b)", "l.all(b, a > b)"],
  // An invariant holds while a field that it names is absent.
  ["a > 0", "a + b - b > 0"],
])("the invariant %s is not kept by %s", async (was, is) => {
  expect(await errors(promising(was), promising(is))).toEqual(["invariant-removed"]);
});

test("an invariant that passes for a stronger one is never broken where that one holds", async () => {
  const side = fc.constantFrom("a", "b", "a + 1", "b - a", "-a", "0", "2", "a + b");
  const comparison = fc.tuple(side, fc.constantFrom("<", "<=", "==", ">=", ">"), side).map((parts) => parts.join(" "));
  const range = [-4, -3, -2, -1, 0, 1, 2, 3, 4];
  let kept = 0;
  const holds = async (was, is) => {
    if ((await errors(promising(was), promising(is))).length > 0) return;
    kept++;
    const follows = new Function("a", "b", `return !(${is}) || ${was}`);
    expect(range.every((a) => range.every((b) => follows(a, b)))).toBe(true);
  };
  await fc.assert(fc.asyncProperty(comparison, comparison, holds), { seed: 1, numRuns: 500 });
  expect(kept).toBeGreaterThan(10);
});

test("an invariant does not go, or move, with a field of the same name elsewhere", async () => {
  const event = (invariant, inner) =>
    proto(
      `message E { option (outbox.v1.event) = { invariants: [${invariant}] }; int64 a = 1; int64 b = 2; W w = 3; } message W { ${inner} }`,
    );
  const older = event('"a > 0"', "int64 a = 1 [deprecated = true];");
  expect(await errors(older, event("", "reserved 1;"))).toEqual(["invariant-removed"]);
  expect(await errors(older, event('"b > 0"', "int64 b = 1;"))).toEqual(["invariant-removed"]);
  expect(await errors(older, event('"0 < a"', "int64 b = 1;"))).toEqual([]);
  expect(await errors(event('"w.a > 0"', "int64 a = 1;"), event('"w.b > 0"', "int64 b = 1;"))).toEqual([]);
});
