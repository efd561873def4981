import { describe, expect, test } from "vitest";
import { format } from "../../src/formats/avro/index.js";
import { InputError } from "../../src/model/input-error.js";
import { arrayOf, contractOf, decimal, enumOf, holding, load, logical, record, reference } from "./support.js";

const money = record("Money", { amount: "long" }, { namespace: "shop" });
const paid = record("Paid", { gross: "Money", net: "shop.Money" }, { namespace: "shop" });
const summary = ({ id, event, auxiliary, uses }) => ({ id, event, auxiliary, uses });

describe("definitions", () => {
  test("a name resolves in any file, and the document stands alone", async () => {
    const [definition] = await load({ "a/paid.avsc": paid, "z/money.avsc": money });
    expect(summary(definition)).toEqual({ id: "shop.Paid", event: "Paid", auxiliary: false, uses: ["shop.Money"] });
    expect(definition.files).toEqual(["a/paid.avsc", "z/money.avsc"]);
    const contract = definition.contract();
    expect(reference(contract.document).field("net").type.name).toBe("shop.Money");
    const [printed] = await load({ "printed.avsc": format.print(contract) });
    for (const copy of [printed.contract(), format.open("Paid", contract.document)])
      expect(format.fingerprint(copy)).toBe(format.fingerprint(contract));
    expect(contract.shape.fields[0].shape.fields[0].locate()).toMatchObject({ file: "z/money.avsc", line: 7 });
  });

  test("files may refer to each other, and to a type with no namespace", async () => {
    const [first] = await load({
      "a.avsc": record("x.A", { b: ["null", "y.B"], tag: "Tag", again: "Tag" }),
      "b.avsc": record("y.B", { a: "x.A" }),
      "tag.avsc": enumOf("Tag", ["T"]),
    });
    const type = reference(first.contract().document);
    expect(type.isValid({ b: null, tag: "T", again: "T" })).toBe(true);
    expect(type.field("again").type.name).toBe("Tag");
  });

  test("a list declares each of its types, in any order; another root is named after its file", async () => {
    const definitions = await load({ "all.avsc": [paid, money], "ids.v1.avsc": arrayOf("shop.Money") });
    expect(definitions.map(({ id, event }) => [id, event])).toEqual([
      ["shop.Paid", "Paid"],
      ["shop.Money", "Money"],
      ["ids.v1.avsc", "ids"],
      ["all.avsc", "all"],
    ]);
    expect(definitions.filter(({ whole }) => whole).map(({ id }) => id)).toEqual(["all.avsc"]);
  });

  test("an event's annotation makes a nested record an event, and a field's does not", async () => {
    const nested = (name, annotation) => record(name, {}, { "x-outbox": annotation });
    const schema = record("Top", { a: nested("A", { type: "a.made" }), b: nested("B", { sensitive: true }) });
    const definitions = await load({ "top.avsc": schema });
    expect(definitions.map(({ event, annotated, auxiliary }) => [event, annotated, auxiliary])).toEqual([
      ["Top", false, false],
      ["a.made", true, true],
      ["B", false, true],
    ]);
  });

  test("each file may hold its own copy of a type, but a reference must have one meaning", async () => {
    const files = { "a.avsc": record("A", { m: money }), "b.avsc": record("B", { m: { ...money, fields: [] } }) };
    const definitions = await load(files);
    expect(definitions.find(({ id }) => id === "B").contract().shape.fields[0].shape.fields).toEqual([]);
    await expect(load({ ...files, "paid.avsc": paid })).rejects.toThrow(/b.avsc:\d+.*differently, in a.avsc/);
    await expect(load({ ...files, "b.avsc": record("B", { m: money }), "paid.avsc": paid })).resolves.toHaveLength(4);
  });

  test("a chain of types past the limit is refused, with no stack overflow", async () => {
    const chain = Array.from({ length: 400 }, (_, n) => record(`T${n}`, n < 399 ? { next: `T${n + 1}` } : {}));
    const [first] = await load({ "chain.avsc": chain });
    expect(() => first.contract()).toThrow(/chain.avsc:\d+.*nests over 450/);
  });
});

test.each([
  ['{\n"type": "record",\n}', /e.avsc:2.*not valid JSON: a comma/],
  [holding("strng"), /e.avsc:7.*"strng" is not declared.*Did you mean "string"/],
  [[money, record("other.E", { m: "Money" })], /Did you mean "shop.Money"/],
  [holding([null, "int"]), /e.avsc:8.*"null", in quotes/],
  [holding(["int", logical("int", "date")]), /holds "int" twice/],
  [holding(["int", ["long"]]), /cannot directly hold a union/],
  [holding("enum", { symbols: ["A"] }), /e.avsc:7.*"enum" needs an object of its own/],
  [holding({ type: "array" }), /lacks "items"/],
  [holding({ type: "fixed", name: "F", size: -1 }), /needs a "size"/],
  [holding(enumOf("S", ["A", "A"])), /"A" is listed twice/],
  [holding(record("E", {})), /"E" is declared twice/],
  [holding({ type: "E", "x-outbox": {} }), /no effect on a reference/],
  [holding(decimal(5000, 0)), /limit of 1000 digits/],
  [record("E", [{ name: "a" }]), /e.avsc:5.*"type" is missing/],
  [record("E", [...holding("int").fields, ...holding("long").fields]), /two fields called "a"/],
  [{ type: "record", name: "E" }, /list of "fields"/],
  [{ protocol: "P" }, /protocol, not a schema/],
])("a faulty schema names its line and cause: %#", async (schema, message) => {
  const error = await load({ "e.avsc": schema }).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("a corrupt document is refused", () => {
  expect(() => contractOf(holding("Absent"))).toThrow(InputError);
});

test.each([
  [logical("long", "timestamp-micros"), "int64", { unit: "epoch.us", zone: "UTC" }],
  [logical("long", "local-timestamp-micros"), "int64", { unit: "epoch.us" }],
  [logical("int", "date"), "integer", { unit: "epoch.d" }],
  [logical("int", "timestamp-millis"), "integer", undefined],
  [{ type: "long", "connect.name": "io.debezium.time.MicroTimestamp" }, "int64", { unit: "epoch.us" }],
  [decimal(9, 2), "decimal", { scale: 2 }],
  [decimal(2, 9), "bytes", undefined],
])("%j has the shape %s", (schema, type, implied) => {
  expect(contractOf(schema).shape).toMatchObject({ type, implied });
});

test("the fingerprint ignores docs and spelling, and nothing that is read", () => {
  const print = (schema) => format.fingerprint(contractOf(schema));
  const fields = [{ name: "amount", type: { type: "long" }, doc: "Cents." }];
  expect(print(record("shop.Money", fields, { doc: "Money." }))).toBe(print(money));
  const variants = [{}, { default: 1 }, { aliases: ["b"] }, { deprecated: true }, { "x-outbox": { unit: "s" } }];
  const schemas = [
    ...variants.map((rest) => holding("int", rest)),
    ...[
      enumOf("S", ["A", "B"]),
      enumOf("S", ["B", "A"]),
      record("R", { a: "int", b: "int" }),
      record("R", { b: "int", a: "int" }),
    ],
  ];
  expect(new Set(schemas.map(print)).size).toBe(schemas.length);
});

test("a decimal's default in digits is told what it reads as, and how to write it", () => {
  const messages = (given) =>
    format.lint(contractOf(holding(decimal(12, 2), { default: given }))).map((f) => f.message);
  expect(messages("0.00")).toEqual([
    String.raw`The default "0.00" is read as bytes, and so as 8083333.60. For 0.00, write "\u0000".`,
  ]);
  expect(messages("\u0000")).toEqual([]);
});

const open = { "x-outbox": { open: true } };

test.each([
  ["invalid-default", holding("int", { default: "1" }), holding("int", { default: 1 })],
  ["invalid-default", holding(record("R", { x: "int" }), { default: {} }), holding(record("R", {}), { default: {} })],
  ["invalid-default", holding(enumOf("S", ["A"], { default: "B" })), holding(enumOf("S", ["A"], { default: "A" }))],
  ["union-default", holding(["int", "null"], { default: null }), holding(["null", "int"], { default: null })],
  ["invalid-name", record("E", { "a-b": "int" }), record("E", { a_b: "int" })],
  ["invalid-name", holding(enumOf("S", ["1"])), holding(enumOf("S", ["_1"]))],
  ["ignored-attribute", holding("int", { defualt: 1 }), holding("int", { "connect.index": 1 })],
  ["ignored-attribute", holding("int", { logicalType: "date" }), holding(logical("int", "date"))],
  ["ignored-attribute", holding(logical("long", "timestamp-milis")), holding(logical("long", "snowflake-id"))],
  ["ignored-attribute", holding(logical("int", "timestamp-millis")), holding(logical("long", "timestamp-millis"))],
  ["open-without-default", holding(enumOf("S", ["A"]), open), holding(enumOf("S", ["A"], { default: "A" }), open)],
])("schema/avro-%s, and a near miss: %#", async (rule, faulty, sound) => {
  const lint = async (schema) => format.lint((await load({ "e.avsc": schema }))[0].contract());
  expect(await lint(faulty)).toMatchObject([{ rule: `schema/avro-${rule}`, location: { file: "e.avsc" } }]);
  expect(await lint(sound)).toEqual([]);
});
