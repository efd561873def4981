import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diff } from "../../dist/index.js";
import { formats, major, minor, paid, source } from "../support/events.js";

const errorsOf = ({ findings }) =>
  findings.filter((f) => f.severity === "error").map((f) => `${f.rule} ${f.path ?? ""}`.trim());
const field = (says, more = {}) => paid({ x: { type: "long", says, ...more } });
const status = (says) => paid({ x: { type: { values: ["NONE", "FINAL"] }, says } });
const lines = (unit) => paid({ lines: { type: { fields: { weight: { type: "float", says: { unit } } } } } });
const described = (doc, says) => field(says, { doc });
const two = { other: { type: "string" } };

// Each: a name, the older event, the newer, and the one error that it gives, if any.
const cases = [
  ["minor to major", field(minor), field(major), "semantics/unit-changed x"],
  ["a unit in a list of records", lines("kg"), lines("g"), "semantics/unit-changed lines[].weight"],
  ["another spelling of a unit", field({ unit: "m/s2" }), field({ unit: "m.s-2" })],
  ["a unit as a scale of another", field({ unit: "ms" }), field({ unit: "s", scale: 3 })],
  [
    "cents as scaled euros",
    field({ unit: "money.minor", currency: "EUR" }),
    field({ unit: "money.major", scale: 2, currency: "EUR" }),
  ],
  [
    "yen as scaled yen",
    field({ unit: "money.minor", currency: "JPY" }),
    field({ unit: "money.major", scale: 2, currency: "JPY" }),
    "semantics/unit-changed x",
  ],
  ["a first scale", field({ unit: "1" }), field({ unit: "1", scale: 4 }), "semantics/scale-changed x"],
  ["the default scale, said", field({ unit: "1" }), field({ unit: "1", scale: 0 })],
  ["a fixed currency", field({ currency: "EUR" }), field({ currency: "USD" }), "semantics/currency-changed x"],
  [
    "a currency field for a fixed one",
    field({ currency: "EUR" }),
    field({ currencyField: "currency" }),
    "semantics/currency-changed x",
  ],
  ["a zone", field({ zone: "UTC" }), field({ zone: "Europe/Berlin" }), "semantics/zone-changed x"],
  ["another name of a zone", field({ zone: "UTC" }), field({ zone: "Etc/UTC" })],
  ["a label", field({ meaning: "gross" }), field({ meaning: "net" }), "semantics/meaning-changed x"],
  [
    "an enum value's label",
    status({ values: { FINAL: { meaning: "moved" } } }),
    status({ values: { FINAL: { meaning: "promised" } } }),
    "semantics/meaning-changed x",
  ],
  ["first annotations", field(undefined), field({ ...minor, meaning: "gross", sensitive: true })],
  ["a unit removed", field({ unit: "ms" }), field(undefined), "semantics/meaning-removed x"],
  ["sensitive removed", field({ sensitive: true }), field(undefined), "semantics/meaning-removed x"],
  ["the key", paid(two), paid(two, { key: "other" }), "semantics/key-changed"],
  ["the kind, from its default", paid(), paid({}, { kind: "snapshot" }), "semantics/kind-changed"],
  ["the default kind, said, and a new owner", paid(), paid({}, { kind: "delta", owner: "billing" })],
  [
    "an invariant weakened",
    paid({}, { invariants: ["amount > 0 && id != ''"] }),
    paid({}, { invariants: ["amount > 0"] }),
    "semantics/invariant-removed",
  ],
  [
    "an invariant respelt",
    paid({}, { invariants: ["amount > 0 && id != ''"] }),
    paid({}, { invariants: ["'' != id", "(0 < amount)"] }),
  ],
  ["a described unit", described("Wait, in milliseconds."), described("Wait, in seconds."), "semantics/unit-changed x"],
  ["a description reworded", described("Wait, in milliseconds."), described("How long it waited (ms).")],
  ["a described unit, then declared", described("When, in milliseconds."), described("When.", { unit: "epoch.ms" })],
  [
    "a described unit, then declared as another",
    described("Wait, in milliseconds."),
    described("Wait.", { unit: "s" }),
    "semantics/unit-changed x",
  ],
  [
    "a description that leaves its annotation behind",
    described("In seconds.", { unit: "s" }),
    described("In minutes.", { unit: "s" }),
    "semantics/unit-changed x",
  ],
  ["a wrong description put right", described("In minutes.", { unit: "s" }), described("In seconds.", { unit: "s" })],
  ["an optional field dropped", field(undefined, { optional: true }), paid(), "semantics/field-removed x"],
  ["a deprecated field dropped", field(undefined, { optional: true, deprecated: true }), paid()],
  ["a misspelt unit", paid(), field({ unit: "money.minr" }, { optional: true }), "schema/unknown-unit x"],
  [
    "a currency field that is not there",
    paid(),
    field({ ...minor, currencyField: "curency" }, { optional: true }),
    "schema/invalid-annotation x",
  ],
  [
    "a zone that does not exist",
    paid(),
    field({ zone: "Europe/Berln" }, { optional: true }),
    "schema/invalid-annotation x",
  ],
  ["an invariant over no field", paid(), paid({}, { invariants: ["ammount > 0"] }), "schema/invalid-invariant"],
];

describe.each(formats)("%s", (format) => {
  test.concurrent.each(cases)("%s", async (_name, older, newer, error) => {
    expect(errorsOf(await diff(source(format, older), source(format, newer)))).toEqual(error ? [error] : []);
    expect(await diff(source(format, newer), source(format, newer))).toEqual({ verdict: "compatible", findings: [] });
  });
});

test.each(["protobuf", "avro"])("a rename that %s can follow still compares the units", async (format) => {
  const named = (name, was) => source(format, paid({ [name]: { type: "int", optional: true, was } }));
  const rename = async (name) =>
    errorsOf(await diff(named("timeout_ms"), named(name, "timeout_ms"), { encoding: "binary", mode: "backward" }));
  expect(await rename("timeout_seconds")).toEqual(["semantics/unit-changed timeout_seconds"]);
  expect(await rename("deadline_millis")).toEqual([]);
});

const json = (schema) => ({ files: { "a.json": JSON.stringify(schema) }, root: "a.json" });
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const counting = (unit) => ({ type: "integer", "x-outbox": { unit } });

test("a default may be said for the first time, and never changed or taken away", async () => {
  const defaulting = (value) => json(object({ tries: { type: "integer", default: value } }));
  const change = async (from, to) => errorsOf(await diff(defaulting(from), defaulting(to)));
  expect([await change(undefined, 1), await change(1, 3), await change(1, undefined)]).toEqual([
    [],
    ["semantics/default-changed tries"],
    ["semantics/default-changed tries"],
  ]);
});

test("union branches are paired by their discriminator, in any order", async () => {
  const branch = (kind, unit) => object({ kind: { const: kind }, size: counting(unit) }, { required: ["kind"] });
  const older = json({ oneOf: [branch("file", "By"), branch("clip", "s")] });
  expect(errorsOf(await diff(older, json({ oneOf: [branch("clip", "s"), branch("file", "By")] })))).toEqual([]);
  expect(errorsOf(await diff(older, json({ oneOf: [branch("file", "s"), branch("clip", "s")] })))).toEqual([
    "semantics/unit-changed size",
  ]);
});

test("units are found in tuples, maps and recursive types", async () => {
  const schema = (a, b, c) =>
    json(
      object({
        pair: { type: "array", items: [counting(a), counting("s")] },
        byName: { type: "object", additionalProperties: counting(b) },
        own: counting(c),
        next: { $ref: "#" },
      }),
    );
  const changed = errorsOf(await diff(schema("m", "m", "m"), schema("s", "km", "cm")));
  expect(changed.sort()).toEqual(["byName", "own", "pair"].map((path) => `semantics/unit-changed ${path}`));
});

test("a misspelt key or unit gets a suggestion", async () => {
  const { findings } = await diff(
    json(object({})),
    json(object({ a: { type: "integer", "x-outbox": { units: "ms" } }, b: counting("milliseconds") })),
  );
  expect(findings.filter((f) => f.rule.startsWith("schema/")).map((f) => [f.rule, f.message])).toEqual([
    ["schema/unknown-annotation", 'There is no key "units". Did you mean "unit"?'],
    ["schema/unknown-unit", 'There is no unit "milliseconds". Did you mean "ms"?'],
  ]);
});

const avro = (type, more = {}) => ({
  files: { "a.avsc": JSON.stringify({ type: "record", name: "A", fields: [{ name: "x", type, ...more }] }) },
  root: "a.avsc",
});

test("an annotation cannot hide a change of an Avro logical type", async () => {
  const stamped = (logicalType) => avro({ type: "long", logicalType }, { "x-outbox": { unit: "epoch.ms" } });
  expect(errorsOf(await diff(stamped("timestamp-millis"), stamped("timestamp-micros")))).toContain(
    "schema/unit-conflict x",
  );
});

test("an Avro enum's default may cover a new symbol, and not a lost one", async () => {
  const [few, many] = [["A"], ["A", "B"]].map((symbols) => avro({ type: "enum", name: "E", symbols, default: "A" }));
  expect([errorsOf(await diff(few, many)), errorsOf(await diff(many, few))]).toEqual([
    [],
    ["semantics/enum-value-removed x"],
  ]);
});

test("a change passes exactly when it keeps all that was said", async () => {
  const maybe = (...values) => fc.constantFrom(undefined, ...values);
  const says = fc.record({
    unit: maybe("ms", "s", "kg"),
    meaning: maybe("gross", "net"),
    zone: maybe("UTC", "Asia/Tokyo"),
  });
  const agrees = async (format, before, after) => {
    const { verdict } = await diff(source(format, field(before)), source(format, field(after)));
    const kept = Object.keys(before).every((key) => before[key] === undefined || before[key] === after[key]);
    expect(verdict).toBe(kept ? "compatible" : "breaking");
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom("json-schema", "avro"), says, says, agrees), {
    seed: 7,
    numRuns: 300,
  });
});

test("a misspelt option is refused, since it would turn a check off", async () => {
  await expect(diff(json({}), json({}), { mode: "backwards" })).rejects.toThrow(
    'mode must be one of backward, forward, full, not "backwards"',
  );
});

test("an Avro file of unrelated records is one union, and one of a record and its parts is that record", async () => {
  const record = (name, fields = []) => ({ type: "record", name, fields });
  const list = (...records) => ({ files: { "a.avsc": JSON.stringify(records) }, root: "a.avsc" });
  const grown = await diff(list(record("A"), record("B")), list(record("A"), record("B"), record("C")));
  expect(grown.findings.map(({ direction }) => direction)).toEqual(["forward"]);
  const withPart = list(record("Part"), record("A", [{ name: "part", type: ["null", "Part"], default: null }]));
  expect((await diff(list(record("A")), withPart)).verdict).toBe("compatible");
});
