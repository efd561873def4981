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

test.each([
  ["{pallet}", "{box}", true],
  ["{EUR}/L", "{USD}/L", true],
  ["{pallet}", "1", true],
  ["kg{net}", "kg{gross}", true],
  ["{error}/{request}", "{request}/{error}", true],
  ["1/s", "{request}/s", false],
  ["{box}", "{boxes}", false],
  ["{delivery}", "{deliveries}", false],
  ["{case}", "{cases}", false],
  ["{pass}", "{passes}", false],
  ["{request}/s", "{Requests}.s-1", false],
])("whether %s to %s changes the unit: %s", async (was, is, changes) => {
  const [older, newer] = [was, is].map((unit) => json(object({ x: counting(unit) })));
  expect(await errors(older, newer)).toEqual(changes ? ["unit-changed x"] : []);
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

const ofField = (x, more) => json(object({ x }, more));

describe("a bare prefix", () => {
  const named = (name, says, doc) => avro({ name, aliases: ["was"], type: "long", doc, "x-outbox": says });
  const micros = { unit: "money.major", scale: 6 };

  test.each([
    ["value_micros", micros],
    ["value_micros", { unit: "money.minor", scale: 4, currency: "EUR" }],
    ["value_micros", { unit: "us" }],
    ["price_millis", { unit: "money.major", scale: 3 }],
    ["lat_nanos", { unit: "deg", scale: 9 }],
    ["value", micros, "The value, in micros."],
  ])("%s may be declared as %j", async (name, says, doc) => {
    expect((await diff(named(name, undefined, doc), named(name, says, doc))).findings).toEqual([]);
  });

  test.each([
    ["value_micros", { unit: "money.major" }],
    ["value_micros", { unit: "ms" }],
    ["value_micros", { unit: "ms", scale: 6 }],
    ["value_microseconds", micros],
    ["timeout_micros", micros],
    ["value_micros", micros, "In microseconds."],
  ])("%s may not be declared as %j", async (name, says, doc) => {
    const found = await errors(named(name, undefined, doc), named(name, says, doc));
    expect(found).toEqual([`unit-changed ${name}`]);
  });

  test.each([
    ["timeout_micros", "timeout_ms"],
    ["value_micros", "value_millis"],
    ["cost_micros", "timeout_micros"],
  ])("%s is not %s", async (was, is) => {
    const field = (name, other) => avro({ name, aliases: [other], type: "long" });
    expect(await errors(field(was, is), field(is, was))).toEqual([`unit-changed ${is}`]);
  });
});

test("a title gives a unit where no description does", async () => {
  const titled = (title, more) => ofField({ type: "integer", title, ...more });
  expect(await errors(titled("Wait (ms)"), titled("Wait in seconds"))).toEqual(["unit-changed x"]);
  expect(await errors(titled("Wait (ms)"), ofField(counting("s")))).toEqual(["unit-changed x"]);
  expect(await errors(titled("Wait (ms)"), titled("Delay in milliseconds"))).toEqual([]);
  expect(await errors(titled("Wait (ms)"), titled("Wait", { description: "In milliseconds." }))).toEqual([]);
  expect(await errors(titled("Wait"), titled("The x schema"))).toEqual([]);
  const shared = (title) => ofField({ $ref: "#/$defs/n" }, { $defs: { n: { type: "integer", title } } });
  expect(await errors(shared("Milliseconds"), shared("Seconds"))).toEqual(["unit-changed x"]);
  const debezium = (name) => titled(`io.debezium.time.${name}`);
  expect(await errors(debezium("Timestamp"), debezium("MicroTimestamp"))).toEqual(["unit-changed x"]);
});

test("conditions that differ only in a pattern are told apart", async () => {
  const under = (pattern, unit) => ({
    if: object({ id: { pattern } }),
    // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
    then: object({ x: counting(unit) }),
  });
  const schema = (...allOf) => json(object({ id, x: { type: "integer" } }, { allOf }));
  const older = schema(under("^a", "ms"), under("^b", "s"));
  expect(await errors(older, schema(under("^a", "s"), under("^b", "ms")))).toContain("unit-changed x");
  expect(await errors(older, schema(under("^b", "s"), under("^a", "ms")))).toEqual([]);
});

test("a key of a map keeps its unit when it becomes a property, and is missed when it stops being one", async () => {
  const waits = (properties) => ofField({ type: "object", properties, additionalProperties: counting("ms") });
  const [ms, s] = [counting("ms"), counting("s")];
  expect(await errors(waits(), waits({ a: s }))).toEqual(["unit-changed x.a"]);
  expect(await errors(waits({ a: ms }), waits({ a: ms, b: s }))).toEqual(["unit-changed x.b"]);
  expect(await errors(waits(), waits({ a: ms }))).toEqual([]);
  expect(await errors(waits({ a: s }), waits())).toEqual(["unit-changed x.a", "field-removed x.a"]);
  expect(await errors(waits({ a: ms }), waits())).toEqual(["field-removed x.a"]);
});

test("a payload that is no object has a unit too", async () => {
  const list = (unit) => json({ type: "array", items: { type: "integer" }, "x-outbox": { unit } });
  expect(await errors(json(counting("ms")), json(counting("s")))).toEqual(["unit-changed"]);
  expect(await errors(list("ms"), list("s"))).toEqual(["unit-changed"]);
  expect(await errors(list("ms"), list("ms"))).toEqual([]);
});

test("keywords of a later draft count in a file that names no draft", async () => {
  const tuple = (type) => json({ ...object({ x: { type: "array", prefixItems: [{ type }] } }), $schema: undefined });
  expect(await errors(tuple("integer"), tuple("string"))).toEqual(["type-changed x[]", "type-changed x[]"]);
});

describe("a spelling that no reader asserts", () => {
  const text = (more) => ofField({ type: "string", ...more });
  const typed = (type, logicalType, more) => avro({ name: "x", type: { type, logicalType, ...more } });
  const decimal = (type, scale, precision) => typed(type, "decimal", { scale, precision });
  const misplaced = (scale) => avro({ name: "x", type: ["null", "bytes"], logicalType: "decimal", scale });
  const connect = (scale) => typed("bytes", undefined, { "connect.name": "Decimal", "connect.parameters": { scale } });

  test.each([
    [text({ contentEncoding: "base64" }), text({ contentEncoding: "base16" }), "meaning-changed x"],
    [text({ contentMediaType: "application/json" }), text({ contentMediaType: "text/xml" }), "meaning-changed x"],
    [text({ contentEncoding: "base64" }), text({ contentEncoding: "BASE64", contentMediaType: "image/png" })],
    [typed("double", "timestamp-millis"), typed("double", "timestamp-micros"), "meaning-changed x"],
    [typed("long", "date"), typed("long", "timestamp-millis"), "meaning-changed x"],
    [typed("long", "timestamp-seconds"), typed("long", "timestamp-nanos"), "meaning-changed x"],
    [typed("long", "timestamp_milis"), typed("long", "timestamp-millis")],
    [decimal("long", 2, 9), decimal("long", 4, 9), "meaning-changed x"],
    [decimal("bytes", 2), decimal("bytes", 4), "meaning-changed x"],
    [decimal("long", "2", 9), decimal("long", 2, 12)],
    [misplaced(2), misplaced(4), "meaning-changed x"],
    [connect("2"), connect("4"), "meaning-changed x"],
    [typed("bytes", "big-decimal"), typed("bytes"), "logical-type-changed x"],
  ])("case %#", async (older, newer, error) => {
    expect(await errors(older, newer, { mode: "backward" })).toEqual(error ? [error] : []);
  });
});

test("a record in an Avro union is found by its full name or its alias", async () => {
  const branch = (name, unit, aliases) => ({
    type: "record",
    name,
    aliases,
    fields: [{ name: "v", type: "long", "x-outbox": { unit } }],
  });
  const union = (...type) => avro({ name: "x", type });
  const older = union(branch("a.R", "ms"), branch("b.R", "s"));
  const backward = (...type) => errors(older, union(...type), { mode: "backward" });
  expect(await backward(branch("b.R", "s"), branch("a.R", "ms"))).toEqual([]);
  expect(await backward(branch("a.New", "ms", ["R"]), branch("b.R", "s"))).toEqual([]);
  expect(await backward(branch("a.New", "s", ["R"]), branch("b.R", "s"))).toEqual(["unit-changed x.v"]);
  expect(await backward(branch("a.R", "ms", ["b.R"]), branch("b.R", "s"))).toEqual(["avro-invalid-name x"]);
});

test("a record's default may grow with the record", async () => {
  const a = { name: "a", type: "int", default: 1 };
  const b = { name: "b", type: ["null", "int"], default: null };
  const holding = (value, ...fields) =>
    avro({ name: "x", type: { type: "record", name: "I", fields }, default: value });
  expect(await errors(holding({ a: 1 }, a), holding({ a: 1, b: null }, a, b))).toEqual([]);
  expect(await errors(holding({}, a), holding({ a: 1 }, a))).toEqual([]);
  expect(await errors(holding({}, a), holding({ a: 2, b: null }, a, b))).toEqual(["default-changed x"]);
});

describe("an annotation that no comparison would see", () => {
  const [s, ms] = [counting("s"), counting("ms")];
  const alone = (x) => errors(json(object({ id })), json(object({ id, x })));
  test.each(
    Object.entries({
      "one constant": (unit) => ({ oneOf: [{ const: 0 }, { const: 60, "x-outbox": { unit } }] }),
      "two unions at once": (unit) => ({ anyOf: [counting(unit), id], oneOf: [{ minimum: 1 }, { maximum: -1 }] }),
      "parts that disagree": (unit) => ({ allOf: [counting("h"), counting(unit)] }),
    }),
  )("is an error, so its change cannot pass: %s", async (_name, x) => {
    expect(await alone(x("s"))).toEqual(["annotation-unread x"]);
    expect(await errors(json(object({ x: x("s") })), json(object({ x: x("ms") })))).toEqual(["annotation-unread x"]);
  });

  test.each(
    Object.entries({
      "a constant's meaning": { oneOf: [{ const: "a", "x-outbox": { meaning: "paid" } }, { const: "b" }] },
      "parts that the field settles": { allOf: [s, ms], "x-outbox": { unit: "s" } },
      "parts that agree": { allOf: [s, s] },
      "a branch": { anyOf: [s, { type: "null" }] },
      "a test": { ...s, not: { const: 0, "x-outbox": { unit: "s" } } },
      "a case of an object": object({ id }, { oneOf: [when("a", { y: s }), when("b", { y: ms })] }),
      contains: { type: "array", contains: s },
    }),
  )("is not: %s", async (_name, x) => {
    expect(await alone(x)).toEqual([]);
  });
});

test("a format that no validator knows may not become another", async () => {
  const of = (format) => json(object({ at: { type: "integer", format } }));
  expect(await errors(of("unix-time"), of("unix-millis"))).toEqual(["meaning-changed at"]);
  expect(await errors(of("unix-time"), of("Unix_Time"))).toEqual([]);
  expect(await errors(of("int8"), of("int16"))).toEqual([]);
  expect(await errors(of(undefined), of("unix-time"))).toEqual([]);
});

test("two Avro fields may not share an alias", async () => {
  const field = (name, aliases) => ({ name, aliases, type: "long" });
  const [older, newer] = [
    avro(field("fee_ms")),
    avro(field("fee_seconds", ["fee_ms"]), field("charge_ms", ["fee_ms"])),
  ];
  expect(await errors(older, newer, { mode: "backward" })).toContain("avro-invalid-name charge_ms");
});

describe("a value that one version describes and the other only takes in", () => {
  const [ms, s, plain] = [counting("ms"), counting("s"), { type: "integer" }];
  const bothWays = async (a, b) => [await errors(json(a), json(b)), await errors(json(b), json(a))];

  test.each(["then", "else"])("a new or dropped `%s` may not give a field a second unit", async (keyword) => {
    const base = object({ kind: id, x: ms });
    const conditional = (x) => ({ ...base, if: when("a"), [keyword]: object({ x }) });
    expect(await bothWays(base, conditional(s))).toEqual([["unit-changed x"], ["unit-changed x"]]);
    expect(await bothWays(base, conditional(ms))).toEqual([[], []]);
    expect(await bothWays(base, conditional({ description: "Only for a." }))).toEqual([[], []]);
    const beside = (x) => ({ ...conditional(ms), dependentSchemas: { kind: object({ x }) } });
    expect(await errors(json(conditional(ms)), json(beside(s)))).toEqual(["unit-changed x"]);
    expect(await errors(json(beside(s)), json(beside(s)))).toEqual([]);
  });

  test.each([
    ["additionalProperties", (rest) => ({ additionalProperties: rest })],
    ["unevaluatedProperties", (rest) => ({ unevaluatedProperties: rest })],
    ["patternProperties", (rest) => ({ patternProperties: { "^x": rest, "^y": counting("h") } })],
  ])("a dropped property keeps its unit under %s", async (_name, taking) => {
    const dropped = (x, rest, others = { id }) =>
      errors(
        json(object({ ...others, x: { ...x, deprecated: true } }, taking(rest))),
        json(object(others, taking(rest))),
      );
    expect(await dropped(ms, s)).toEqual(["unit-changed x"]);
    expect(await dropped(ms, s, {})).toEqual(["unit-changed x"]);
    expect(await dropped(object({ wait: ms }), object({ wait: s }))).toEqual(["unit-changed x.wait"]);
    expect(await dropped(ms, ms)).toEqual([]);
    expect(await dropped({ ...ms, default: 1 }, plain)).toEqual([]);
  });

  test("a new property is held only to the pattern that its name matches", async () => {
    const schema = (more) => json(object({ id, ...more }, { patternProperties: { "^x": s } }));
    expect(await errors(schema(), schema({ wait: ms }))).toEqual([]);
    expect(await errors(schema(), schema({ x: ms }))).toEqual(["unit-changed x"]);
  });

  test("a new or dropped pattern keeps the unit of the other properties", async () => {
    const schema = (patternProperties) =>
      object({ x: { type: "object", additionalProperties: ms, patternProperties } });
    expect(await bothWays(schema(), schema({ "^a": s }))).toEqual([["unit-changed x"], ["unit-changed x"]]);
    expect(await bothWays(schema(), schema({ "^a": ms }))).toEqual([[], []]);
  });
});

test("a message that replaces a wrapper keeps to what the field says", async () => {
  const says = (text) => (text ? `[(outbox.v1.field) = { ${text} }]` : "");
  const schema = (type, outer, inner) => ({
    root: "a.proto",
    files: {
      "a.proto": `syntax = "proto3"; import "google/protobuf/wrappers.proto"; import "outbox/v1/annotations.proto";
        message A { ${type} wait_ms = 1 ${says(outer)}; message Own { int64 value = 1 ${says(inner)}; } }`,
    },
  });
  const replaced = (outer, inner, type = "google.protobuf.Int64Value") =>
    errors(schema(type, outer), schema("Own", outer, inner), { encoding: "binary" });
  expect(await replaced('unit: "ms"', 'unit: "s"')).toEqual(["unit-changed wait_ms"]);
  expect(await replaced('unit: "ms"', 'unit: "s"', "Own")).toEqual(["unit-changed wait_ms"]);
  expect(await replaced("", 'unit: "s"')).toEqual(["unit-changed wait_ms"]);
  expect(await replaced('unit: "ms"', "scale: 3")).toEqual(["scale-changed wait_ms"]);
  expect(await replaced('unit: "money.minor", currency: "EUR"', 'currency: "USD"')).toEqual([
    "currency-changed wait_ms",
  ]);
  expect(await replaced('unit: "money.minor", currency: "EUR"', 'unit: "money.minor"')).toEqual([]);
  expect(await replaced('unit: "ms"', 'unit: "s", scale: 3')).toEqual([]);
  expect(await replaced('unit: "ms"', "")).toEqual([]);
});
