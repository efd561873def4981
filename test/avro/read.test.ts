import { expect, test } from "vitest";
import { arrayOf, breaks, codec, decimal, enumOf, holding, logical, mapOf, record } from "./support.js";

const brief = (found) => found.map(({ rule, path }) => `${rule.id.replace("structure/", "")} ${path}`);
const fixed = (size) => ({ type: "fixed", name: "F", size });
const millis = logical("long", "timestamp-millis");
const [ab, abc] = [enumOf("S", ["A", "B"]), enumOf("S", ["A", "B", "C"])];
const [cash, card] = [record("Cash", {}), record("Card", {})];
const both = record("R", { fee: "int", charge: "int" });
const aliased = (alias) => record("R", [{ name: "charge", aliases: [alias], type: "int" }]);

test.each([
  ["type-changed a", "string", "long", ["bytes", "string"], /cannot read "string" as "long"/],
  ["type-changed a", "bytes", "string", ["bytes", "string"], /reads "\ufffd" where hex ff/],
  ["type-changed a", ["null", "int"], "int", ["long", "null"], /cannot read "null"/],
  ["type-changed a", fixed(4), fixed(8), fixed(4), /has 8 bytes/],
  ["type-changed a", [cash, card], [cash], [card, { ...cash, name: "Coin", aliases: ["Cash"] }], /"Card"/],
  ["type-changed a", [cash, card], cash, [card, cash], /no alias found for Card/],
  ["range-narrowed a[]{}", arrayOf(mapOf("long")), arrayOf(mapOf("int")), arrayOf(mapOf(["int", "long"])), /"int"/],
  ["range-narrowed a", "int", "float", "double", /reads 16777216 where 16777217/],
  ["range-narrowed a", "long", "double", ["long", "double"], /reads 9007199254740992 where 9007199254740993/],
  ["range-narrowed a", decimal(9, 2), decimal(8, 2), decimal(10, 2), /more digits .* where 1000000.00/],
  ["range-narrowed a", decimal(3, 2), decimal(2, 2), decimal(3, 2), /more digits .* where 1.00/],
  [
    "required-missing a.x",
    record("R", {}),
    record("R", { x: ["null"] }),
    record("R", [{ name: "x", type: ["null"], default: null }]),
    /R.x/,
  ],
  ["enum-value-unknown a", abc, ab, { ...ab, default: "A" }, /no symbol C/],
  ["name-changed a", cash, card, { ...card, aliases: ["Cash"] }, /no alias found for Cash/],
  ["name-changed a", [ab], [{ ...ab, namespace: "x" }], [{ ...ab, namespace: "x", aliases: [".S"] }], /"x.S"/],
  ["alias-ambiguous a.charge", both, aliased("fee"), aliased("cost"), /ambiguous aliasing/],
  ["logical-type-changed a", millis, logical("long", "timestamp-micros"), "long", /reads 1970-01-21.* where 2026/],
  ["logical-type-changed a", millis, logical("long", "local-timestamp-millis"), ["null", millis], /local time where/],
  ["logical-type-changed a", logical("int", "date"), millis, "long", /reads 1970-01-01.* where 2026-03-01 was/],
  ["logical-type-changed a", decimal(9, 2), decimal(11, 4), decimal(11, 2), /reads 0.0100 where 1.00/],
  ["logical-type-changed a", "bytes", decimal(9, 2), decimal(2, 9), /reads 0.97 where hex 61/],
  ["logical-type-changed a", "string", logical("string", "uuid"), logical("string", "slug"), /invalid UUID/],
])("%s, and a near miss: %#", async (expected, writer, reader, nearMiss, outcome) => {
  const found = await breaks(holding(writer), holding(reader));
  expect(brief(found)).toEqual([expected]);
  expect(found[0].witness.outcome).toMatch(outcome);
  const { fromValue } = await codec(holding(writer));
  expect(() => fromValue(found[0].witness.payload)).not.toThrow();
  expect(await breaks(holding(writer), holding(nearMiss))).toEqual([]);
  expect(await breaks(holding(reader), holding(reader))).toEqual([]);
});

test("a string becomes bytes unchanged in binary, but not in JSON", async () => {
  expect(await breaks("string", "bytes", { encoding: "binary" })).toEqual([]);
  const [{ witness }] = await breaks("string", "bytes");
  expect(witness).toEqual({ payload: "é", outcome: "reads hex e9 from JSON, and hex c3a9 from binary" });
});

test("an open enum may gain symbols, but not lose them", async () => {
  const [fewer, more] = [ab, abc].map((type) => holding(type, { "x-outbox": { open: true } }));
  expect(await breaks(more, fewer, { newer: "writer" })).toEqual([]);
  expect(brief(await breaks(more, fewer, { newer: "reader" }))).toEqual(["enum-value-unknown a"]);
});

test("each cause is reported once, under the newer name, with its own outcome", async () => {
  const schema = (type, name, aliases = []) =>
    record("E", [
      { name, aliases, type: record("Node", { size: type, next: ["null", "Node"] }) },
      { name: "again", type: "Node" },
      { name: "id", type: type === "long" ? "string" : "boolean" },
    ]);
  const [writer, reader] = [schema("long", "first"), schema("int", "head", ["first"])];
  const found = await breaks(writer, reader);
  expect(brief(found)).toEqual(["type-changed id", "range-narrowed head.size"]);
  expect(found.map(({ witness }) => witness.outcome)).toEqual([
    'cannot read "string" as "boolean"',
    'cannot read "long" as "int"',
  ]);
  expect(brief(await breaks(writer, reader, { newer: "writer" }))[1]).toBe("range-narrowed first.size");
});

test("a stored payload that shows the break is the witness, whatever its encoding", async () => {
  const [writer, reader] = [abc, ab].map((type) => holding(arrayOf(["null", type])));
  const row = { a: [null, "A", "C"] };
  const useless = [
    { kind: "value", value: { a: ["A"] } },
    { kind: "value", value: { a: ["C", 7] } },
    { kind: "text", text: "{" },
    { kind: "bytes", bytes: Uint8Array.of(0xfe, 0xff, 0xff, 0x0f) },
  ];
  const witness = async (payloads) => (await breaks(writer, reader, { stored: () => payloads }))[0].witness.payload;
  expect(await witness(useless)).toEqual({ a: ["C"] });
  for (const payload of [
    { kind: "value", value: row },
    { kind: "text", text: JSON.stringify(row) },
    { kind: "bytes", bytes: (await codec(writer)).encode(row) },
  ])
    expect(await witness([...useless, payload])).toEqual(row);
});

test("a type whose least value is vast is compared at once, and its break still fails", async () => {
  const tree = (leaf) => {
    let type = record("T0", { leaf });
    for (let level = 1; level < 60; level++) type = record(`T${level}`, { left: type, right: type.name });
    return type;
  };
  expect(await breaks(tree("int"), tree("long"))).toEqual([]);
  const [found] = await breaks(tree("long"), tree("int"));
  expect(found).toMatchObject({
    rule: { id: "structure/range-narrowed" },
    message: expect.stringMatching(/No example/),
  });
});

test("every break of a wide record is reported, and the first hundred are shown", async () => {
  const wide = (type) =>
    record(
      "E",
      Array.from({ length: 150 }, (_, index) => ({ name: `f${index}`, type })),
    );
  const found = await breaks(wide("long"), wide("int"));
  expect([found.length, found.filter(({ witness }) => witness).length]).toEqual([150, 100]);
});

test("a break that avsc cannot confirm is undecided", async () => {
  const schema = (type) => record("E", { "not-a-name": type });
  expect(brief(await breaks(schema("long"), schema("int")))).toEqual(["undecided not-a-name"]);
});
