import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DecodeError, EncodeError } from "../../src/runtime/errors.js";
import { arrayOf, codec, decimal, enumOf, holding, logical, mapOf, record, reference } from "./support.js";

function thrown(work) {
  try {
    return { returned: work() };
  } catch (error) {
    return error;
  }
}

/** What each decoder makes of a value that the writer encoded. */
function readings(made, value) {
  const [bytes, text] = [made.encode(value), made.toText(value)];
  const decoders = [
    () => made.decode(bytes),
    () => made.interpret(bytes),
    () => made.fromText(text),
    () => made.fromValue(JSON.parse(text)),
  ];
  return decoders.map((decode) => {
    const result = thrown(decode);
    return result instanceof DecodeError ? `${result.code} ${result.path}` : (result.returned ?? result);
  });
}

const four = (value) => [value, value, value, value];
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const [ab, abc] = [enumOf("S", ["A", "B"]), enumOf("S", ["C", "B", "A"])];
const list = record("List", { next: ["null", "List"] });

describe("resolution", () => {
  test.each([
    ["int", "long", 5, { a: 5n }],
    ["string", "bytes", "é", { a: Uint8Array.of(0xc3, 0xa9) }],
    ["int", ["null", "float", "double"], 5, { a: { float: 5 } }],
    ["int", ["double", "int"], 5, { a: { int: 5 } }],
    ["int", "float", 2 ** 24 + 1, "range a"],
    ["bytes", "string", Uint8Array.of(255), "malformed a"],
    [["null", "int"], "int", null, "type a"],
    [abc, { ...ab, default: "B" }, "C", { a: "B" }],
    [abc, { ...ab, "x-outbox": { open: true } }, "C", { a: { unknown: "C" } }],
    [arrayOf(abc), arrayOf(ab), ["A", "C"], "enum a[]"],
    [record("R", {}), record("R", { x: "int" }), {}, "required a.x"],
    [[record("old.R", {}), "int"], ["int", record("new.R", {})], {}, { a: {} }],
  ])("%j read as %j", async (writer, reader, a, result) => {
    expect(readings(await codec(holding(writer), holding(reader)), { a })).toStrictEqual(four(result));
  });

  test("one written field can fill two, and each default is a fresh value", async () => {
    const made = await codec(
      record("E", { old: "string", dropped: mapOf(arrayOf("double")), last: "int" }),
      record("E", [
        { name: "last", type: "int" },
        { name: "one", aliases: ["old"], type: "string" },
        { name: "two", aliases: ["old"], type: ["null", "string"] },
        { name: "tags", type: arrayOf("long"), default: [1] },
        { name: "price", type: decimal(4, 2), default: "\u0004â" },
      ]),
    );
    const value = { old: "x", dropped: { k: [1.5] }, last: 3 };
    for (const read of readings(made, value)) read.tags.push(2n);
    expect(readings(made, value)).toStrictEqual(four({ last: 3, one: "x", two: "x", tags: [1n], price: "12.50" }));
  });

  test("any field name or map key stays an own property", async () => {
    const names = ["__proto__", "constructor", "toString", 'a"*/\n`', "at", "error"];
    const fields = names.map((name) => ({ name, type: mapOf("int") }));
    const value = Object.fromEntries(names.map((name) => [name, Object.fromEntries([[name, 1]])]));
    const made = await codec(record("function", fields));
    expect(readings(made, value).map((read) => JSON.stringify(read))).toEqual(four(JSON.stringify(value)));
    expect(thrown(() => made.encode({}))).toMatchObject({ code: "required", path: "__proto__" });
  });
});

test("longs at each change of length read as avsc wrote them, and fail when cut short", async () => {
  const { decode } = await codec("long");
  for (let bits = 0n; bits < 63n; bits++) {
    for (const value of [2n ** bits, 2n ** bits - 1n, -(2n ** bits), -(2n ** bits) - 1n]) {
      const bytes = reference("long").toBuffer(value);
      expect(decode(bytes)).toBe(value);
      expect(() => decode(bytes.subarray(0, -1))).toThrow(DecodeError);
    }
  }
});

test("a payload of several megabytes reads, and fails when cut short", async () => {
  const { encode, decode, interpret } = await codec(
    record("E", { blob: "bytes", text: "string", long: "long", int: "int" }),
  );
  const bytes = encode({ blob: new Uint8Array(5e6), text: "é", long: -300n, int: 1 });
  for (const read of [decode, interpret]) {
    const { blob, ...rest } = read(bytes);
    expect([blob.length, rest]).toEqual([5e6, { text: "é", long: -300n, int: 1 }]);
    for (const cut of [1, 2, 3, 4, 6]) expect(() => read(bytes.subarray(0, -cut))).toThrow(DecodeError);
  }
});

describe("decimals whose bytes spell digits", () => {
  const row = (scale) =>
    record("E", [
      { name: "a", type: decimal(18, scale) },
      { name: "b", type: ["null", decimal(18, 2)], default: null },
      { name: "note", type: ["null", "string"], default: null },
    ]);
  const results = async (scale, json) => {
    const { fromText, fromValue } = await codec(row(scale));
    return [thrown(() => fromText(JSON.stringify(json)).a), thrown(() => fromValue(json).a)];
  };

  test.each([
    [2, { a: "1", b: { bytes: "\u0004â" } }, "0.49"],
    [2, { a: "1", note: { string: "x" } }, "0.49"],
    [2, { a: "A", b: { bytes: "1" } }, "0.65"],
    [0, { a: "1", b: { bytes: "\u0004â" } }, "49"],
    [2, { a: "1", note: "x" }, "1.00"],
    [2, { a: "1", b: "12.50" }, "1.00"],
    [2, { a: "123456789" }, "123456789.00"],
    [2, { a: "12.50" }, "12.50"],
    [2, { a: "12.5" }, "12.50"],
    [2, { a: "12.50", note: { string: "x" } }, "12.50"],
    [0, { a: "1" }, "1"],
  ])("at scale %i, %j tells that it is %s", async (scale, json, returned) => {
    expect(await results(scale, json)).toEqual([{ returned }, { returned }]);
  });

  test.each([
    [2, { a: "1" }],
    [2, { a: "A" }],
    [2, { a: "12.50", b: { bytes: "\u0004â" } }],
    [0, { a: "1", note: { string: "x" } }],
    [0, { a: "1", b: { bytes: "1.00" } }],
  ])("at scale %i, %j is refused", async (scale, json) => {
    const refusal = { name: "DecodeError", path: "a", reason: expect.stringContaining("could be its bytes") };
    expect(await results(scale, json)).toMatchObject([refusal, refusal]);
  });

  test("nothing that avsc writes is misread", async () => {
    const [type, { fromText }] = [reference(row(2)), await codec(row(2))];
    // One byte, and two of which the first is a digit or a minus.
    for (let cents = 0; cents < 0x3a00; cents = cents === 255 ? 0x2d00 : cents + 1) {
      const a = Buffer.from(cents < 128 ? [cents] : [cents >> 8, cents & 255]);
      const exact = (cents / 100).toFixed(2);
      expect(fromText(type.toString({ a, b: null, note: { string: "x" } })).a).toBe(exact);
      expect([exact, undefined]).toContain(
        thrown(() => fromText(type.toString({ a, b: null, note: null })).a).returned,
      );
    }
  });
});

describe("decimals", () => {
  test.each([
    [decimal(5, 2), "1.27", "027f"],
    [decimal(5, 2), "1.28", "040080"],
    [decimal(5, 2), "-1.28", "0280"],
    [decimal(5, 2), "-1.29", "04ff7f"],
    [decimal(5, 2), "0.00", "0200"],
    [decimal(20, 0), "18446744073709551616", "12010000000000000000"],
    [{ ...decimal(5, 2), type: "fixed", name: "D", size: 4 }, "-0.01", "ffffffff"],
  ])("%j writes %s as %s", async (schema, text, bytes) => {
    const made = await codec(schema);
    expect(hex(made.encode(text))).toBe(bytes);
    expect(readings(made, text)).toEqual(four(text));
  });

  test("every whole number comes back", async () => {
    const made = await codec(decimal(40, 0));
    const wholes = fc
      .integer({ min: 0, max: 128 })
      .chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits)));
    fc.assert(
      fc.property(wholes, (whole) => made.decode(made.encode(`${whole}`)) === `${whole}`),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe("JSON", () => {
  const [cash, card] = [record("n.Cash", { pence: "int" }), record("n.Card", { pan: "string" })];
  const optional = record("n.Opt", [{ name: "x", type: "int", default: 0 }]);

  test.each([
    [["null", "string"], '{"string":"x"}', "x"],
    [["null", optional], '{"n.Opt":{"x":1}}', { x: 1 }],
    [["null", mapOf("int")], '{"map":{"map":1}}', { map: 1 }],
    [["null", mapOf("int")], '{"map":1}', { map: 1 }],
    [["int", "long"], "4294967296", 4294967296n],
    [[cash, card], '{"pan":"4","note":1}', { "n.Card": { pan: "4" } }],
    [[cash, mapOf("int")], '{"pence":1,"more":2}', { map: { pence: 1, more: 2 } }],
    ["long", "9007199254740993", 9007199254740993n],
    [["null", "long"], '{"int":5}', 5n],
    [["double", optional], '{"float":0.5}', 0.5],
    [[cash, { ...card, aliases: ["Chit"] }], '{"n.Chit":{"pan":"4"}}', { "n.Card": { pan: "4" } }],
    [decimal(9, 2), "12.5", "12.50"],
    [decimal(9, 2), '"\\u0004â"', "12.50"],
    [decimal(9, 8), "1e-7", "0.00000010"],
    [holding("int", { aliases: ["old"], default: 0 }), '{"old":7}', { a: 7 }],
  ])("%j reads %s", async (schema, text, value) => {
    expect((await codec(schema)).fromText(text)).toStrictEqual(value);
  });

  test.each([
    ["int", "2147483648"],
    ["int", "1.5"],
    ["int", '"1"'],
    ["long", "9223372036854775808"],
    ["long", "1e18"],
    ["float", "1e39"],
    ["bytes", '"€"'],
    [decimal(9, 2), '"1.005"'],
    [decimal(9, 2), '"1,5"'],
    [decimal(30, 2), "123456789012345678.25"],
    [logical("string", "uuid"), '"x"'],
    [[cash, card], '{"pence":1,"pan":"4"}'],
    [["null", "string"], '{"int":1}'],
  ])("%j refuses %s", async (schema, text) => {
    const { fromText } = await codec(holding(schema));
    expect(thrown(() => fromText(`{"a":${text}}`))).toMatchObject({ name: "DecodeError", path: "a" });
  });

  test("avsc's JSON reads", async () => {
    const schema = record("E", { u: ["null", cash, card], n: arrayOf(["null", "double"]), y: "bytes" });
    const text = reference(schema).toString({
      u: { "n.Card": { pan: "4" } },
      n: [null, { double: 1 }],
      y: Buffer.of(200),
    });
    const value = { u: { "n.Card": { pan: "4" } }, n: [null, 1], y: Uint8Array.of(200) };
    expect((await codec(schema)).fromText(text)).toStrictEqual(value);
  });
});

describe("encoders", () => {
  test.each([
    ["int", 2 ** 31, "range"],
    ["int", "1", "type"],
    ["long", 1, "type"],
    ["long", 2n ** 63n, "range"],
    ["float", 1e39, "range"],
    ["string", undefined, "required"],
    ["null", 0, "type"],
    [ab, "C", "enum"],
    [enumOf("Wide", [..."ABCDEFGHIJKLMNOP"]), "Z", "enum"],
    [{ type: "fixed", name: "F", size: 2 }, Uint8Array.of(1), "range"],
    [decimal(4, 2), "100.00", "range"],
    [decimal(4, 2), "1.001", "range"],
    [decimal(4, 2), 1, "type"],
    [logical("string", "uuid"), "x", "constraint"],
    [logical("int", "time-millis"), 86_400_000, "range"],
    [mapOf("int"), new Map([["k", 1]]), "type"],
    [["int", "double"], 1, "type"],
    [["int", "double"], { int: 1, double: 1 }, "type"],
    [arrayOf("null"), Array(100_001).fill(null), "range"],
  ])("refuse a value of %j, naming the field: %#", async (type, a, code) => {
    const { encode, toText } = await codec(record("Top", { lines: arrayOf(mapOf(holding(type))) }));
    for (const write of [encode, toText]) {
      const error = thrown(() => write({ lines: [{ key: { a } }] }));
      expect(error).toBeInstanceOf(EncodeError);
      expect(error).toMatchObject({ code, path: "lines[]{}.a" });
    }
  });

  test("a field that is left out is written as its default, and a cycle is refused", async () => {
    expect(readings(await codec(holding("long", { default: 7 })), {})).toEqual(four({ a: 7n }));
    const cycle = {};
    cycle.next = cycle;
    const { encode, toText } = await codec(list);
    for (const write of [encode, toText]) expect(thrown(() => write(cycle))).toMatchObject({ code: "depth" });
  });

  test("indexes past one byte match avsc", async () => {
    const names = Array.from({ length: 200 }, (_, index) => `N${index}`);
    const schema = record("E", { e: enumOf("S", names), u: names.map((name) => record(name, {})) });
    const made = await codec(schema);
    for (const name of ["N63", "N64", "N199"]) {
      const value = { e: name, u: { [name]: {} } };
      expect(hex(made.encode(value))).toBe(hex(reference(schema).toBuffer(value)));
      expect(readings(made, value)).toEqual(four(value));
    }
  });

  test("bytes and decoded values stay valid after later calls", async () => {
    const { encode, decode } = await codec(record("E", { text: "string", bytes: "bytes" }));
    const values = Array.from({ length: 60 }, (_, n) => ({
      text: `${n}é`.repeat(n * n * 9),
      bytes: new Uint8Array(n).fill(n),
    }));
    expect(values.map(encode).map(decode)).toEqual(values);
  });
});

describe("malformed bytes", () => {
  test.each([
    ["int", "0000", "malformed"],
    ["int", "ffffffff1f", "malformed"],
    ["long", "ffffffffffffffffff7f", "malformed"],
    ["boolean", "02", "malformed"],
    ["string", "01", "malformed"],
    ["string", "02ff", "malformed"],
    ["bytes", "feffffff0f", "malformed"],
    [ab, "04", "malformed"],
    [ab, "01", "malformed"],
    [["null", "int"], "04", "malformed"],
    [arrayOf("int"), "feffffff0f", "malformed"],
    [arrayOf("null"), "feffffff0f00", "range"],
    [arrayOf(arrayOf(record("Empty", {}))), `7e${"feff0100".repeat(63)}00`, "range"],
    [list, "02".repeat(100_000), "depth"],
    [decimal(2, 0), "040100", "range"],
  ])("%j refuses its bytes: %#", async (schema, bytes, code) => {
    const { decode, interpret } = await codec(schema);
    for (const read of [decode, interpret])
      expect(thrown(() => read(Buffer.from(bytes, "hex")))).toMatchObject({ name: "DecodeError", code });
  });

  test("blocks may be several, and may state their size", async () => {
    const { decode, interpret } = await codec(arrayOf("int"));
    for (const read of [decode, interpret]) expect(read(Buffer.from("03040204020600", "hex"))).toEqual([1, 2, 3]);
  });
});

describe("layouts", () => {
  test("the notation is fixed, since rows store it", async () => {
    const schema = record("n.E", { a: ab, b: ["null", "S", "E"], c: mapOf(arrayOf(decimal(4, 2))) });
    expect((await codec(schema)).layout).toBe(
      '[1,["r","n.E","a",["e","n.S","A","B"],"b",["u","n",1,0],"c",["m",["a","y"]]]]',
    );
  });

  test("a faulty, newer or explosive layout gives a DecodeError", async () => {
    const { withLayout } = await codec(record("E", {}));
    let tree = ["r", "T"];
    for (let level = 50; level > 0; level--) tree = ["r", "T", "left", tree, "right", level + 1];
    for (const [layout, code] of [
      ["", "malformed"],
      ['[1,["r","E","a",7]]', "malformed"],
      ['[1,["x","F",-1]]', "malformed"],
      [`[1,${'["a",'.repeat(5000)}"i"${"]".repeat(5001)}`, "malformed"],
      ['[2,["r","E"]]', "unknown-version"],
      ['[1,["r","E","self",0]]', "depth"],
      [JSON.stringify([1, ["r", "E", "tree", tree]]), "range"],
    ])
      expect(thrown(() => withLayout(new Uint8Array(), layout))).toMatchObject({ name: "DecodeError", code });
  });

  test("more layouts than the cache holds all read", async () => {
    const { withLayout } = await codec(holding("int"));
    for (let turn = 0; turn < 200; turn++) {
      const size = turn % 50;
      const layout = JSON.stringify([1, ["r", "E", "pad", ["x", "F", size], "a", "i"]]);
      expect(withLayout(Buffer.alloc(size + 1, 2), layout)).toEqual({ a: 1 });
    }
  });
});
