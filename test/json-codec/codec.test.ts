import { afterEach, describe, expect, test, vi } from "vitest";
import { undeclaredProperties } from "../../src/runtime/json-read.js";
import { codecOf, jsonb, outcome } from "./support.js";

const record = (properties, more = {}) => ({ type: "object", properties, required: Object.keys(properties), ...more });
const field = (schema) => codecOf(record({ n: schema }));
const decoding = (codec, text) => outcome(() => codec.decode(text), "DecodeError").error;
const encoding = (codec, value) => outcome(() => codec.encode(value), "EncodeError").error;

const line = record({ sku: { type: "string" }, price: { type: "integer", minimum: 0 } });
const order = record({
  id: { type: "string" },
  lines: { type: "array", items: line },
  rates: { type: "object", additionalProperties: { type: "number" } },
});
const anOrder = { id: "é😀", lines: [{ sku: "a", price: 1 }], rates: { EUR: 1.25 } };

afterEach(() => {
  undeclaredProperties.paths = undefined;
  vi.restoreAllMocks();
});

describe("numbers", () => {
  test.each([
    [
      "int64",
      ["0", "-1", "9007199254740993", "9223372036854775807", "-9223372036854775808"],
      ["9223372036854775808", "1.5", "1e18"],
    ],
    ["uint64", ["999999", "1000000", "18446744073709551615"], ["-1", "18446744073709551616"]],
  ])("%s is an exact bigint", async (format, valid, invalid) => {
    for (const [schema, wrap] of [
      [{ type: "integer", format }, (text) => text],
      [{ type: "array", items: { type: "integer", format } }, (text) => `[${text}]`],
    ]) {
      const codec = await field(schema);
      for (const digits of valid) {
        const value = codec.decode(`{"n":${wrap(digits)}}`);
        expect([value.n].flat()).toEqual([BigInt(digits)]);
        expect(codec.encode(value)).toBe(`{"n":${wrap(digits)}}`);
      }
      for (const digits of invalid) expect(decoding(codec, `{"n":${wrap(digits)}}`)).toMatch(/^(range|type) n/);
    }
  });

  test("an int64 that a parser has already rounded is refused", async () => {
    const codec = await field({ type: "integer", format: "int64" });
    expect(() => codec.decodeValue(JSON.parse('{"n":9007199254740993}'))).toThrow("may have been rounded");
    expect(encoding(codec, { n: 2n ** 63n })).toBe("range n: must fit the format int64");
  });

  test("a plain integer beyond 2^53 is refused, and a number takes only what is a double", async () => {
    const [integer, number] = [await field({ type: "integer" }), await field({ type: "number" })];
    expect(integer.decode('{"n":-9007199254740991}').n).toBe(-(2 ** 53) + 1);
    expect(integer.decode('{"n":1.0e2}').n).toBe(100);
    for (const digits of ["9007199254740992", "1e16"])
      expect(decoding(integer, `{"n":${digits}}`)).toMatch(/^range n: is beyond/);
    expect(encoding(integer, { n: 2 ** 53 })).toMatch(/^range n/);
    expect(decoding(number, '{"n":9007199254740993}')).toMatch(/^range n/);
    for (const n of [1e20, 1.2345678901234567e20, 5e-324]) {
      expect(number.decode(JSON.stringify({ n })).n).toBe(n);
      expect(number.decode(number.encode({ n })).n).toBe(n);
    }
  });

  test("NaN and infinities are refused; only a number keeps the sign of zero", async () => {
    const [integer, number, any] = [await field({ type: "integer" }), await field({ type: "number" }), await field({})];
    for (const n of [Number.NaN, Number.POSITIVE_INFINITY])
      for (const codec of [integer, number, any]) expect(encoding(codec, { n })).toMatch(/^type n/);
    expect(decoding(number, '{"n":1e999}')).toMatch(/^type n/);
    expect([integer.encode({ n: -0 }), number.encode({ n: -0 })]).toEqual(['{"n":0}', '{"n":-0}']);
    expect([integer.decode('{"n":-0}').n, number.decode('{"n":-0}').n]).toEqual([0, -0]);
  });

  test("a decimal multiple passes although dividing doubles misses it", async () => {
    const codec = await field({ type: "number", multipleOf: 0.01 });
    expect(codec.decode(codec.encode({ n: 19.99 }))).toEqual({ n: 19.99 });
    expect(encoding(codec, { n: 19.995 })).toBe("constraint n: must be a multiple of 0.01");
  });
});

describe("open enums", () => {
  const open = { "x-outbox": { open: true } };
  test.each([
    [{ enum: ["A", "B"], ...open }],
    [{ oneOf: [{ const: "A" }, { const: "B" }], ...open }],
    [{ anyOf: [{ enum: ["A", "B"], ...open }, { type: "null" }] }],
    [{ allOf: [{ enum: ["A", "B"] }, open] }],
  ])("consumers take a new value of %j, and producers do not", async (schema) => {
    const codec = await field(schema);
    expect(codec.decode('{"n":"A"}')).toEqual({ n: "A" });
    expect(codec.decode('{"n":"C"}')).toEqual({ n: { unknown: "C" } });
    expect(decoding(codec, '{"n":7}')).toBeDefined();
    for (const n of ["C", { unknown: "C" }]) expect(encoding(codec, { n })).toBeDefined();
  });

  test("openness reaches a list's items, but not another use of the same enum", async () => {
    const status = { $ref: "#/$defs/status" };
    const codec = await codecOf(
      record({ all: { type: "array", items: status, ...open }, one: status }, { $defs: { status: { enum: ["A"] } } }),
    );
    expect(codec.decode('{"all":["A","C"],"one":"A"}').all).toEqual(["A", { unknown: "C" }]);
    expect(decoding(codec, '{"all":[],"one":"C"}')).toBe('enum one: must be "A"');
  });
});

describe("undeclared properties", () => {
  const extra = { ...anOrder, colour: [{}], lines: [{ sku: "a", price: 1, size: 2 }] };

  test("are skipped both ways, and reported on request", async () => {
    const codec = await codecOf(order);
    expect(codec.encode(extra)).toBe(JSON.stringify(anOrder));
    expect(codec.decode(JSON.stringify(extra))).toStrictEqual(anOrder);
    for (const decode of [(value) => codec.decode(jsonb(value)), codec.decodeValue]) {
      undeclaredProperties.paths = new Set();
      decode(anOrder);
      expect(undeclaredProperties.paths.size).toBe(0);
      expect(decode(extra)).toStrictEqual(anOrder);
      expect([...undeclaredProperties.paths].sort()).toEqual(["colour", "lines[].size"]);
    }
  });

  test("are refused by a closed object", async () => {
    const codec = await codecOf({ ...order, additionalProperties: false });
    expect([encoding(codec, extra), decoding(codec, JSON.stringify(extra))]).toEqual(
      Array(2).fill("constraint colour: is not a declared property"),
    );
    expect(codec.encode({ ...anOrder, colour: undefined })).toBe(JSON.stringify(anOrder));
  });

  test("include those of a branch that does not match", async () => {
    const codec = await codecOf({
      oneOf: [
        record({ kind: { const: "card" }, last4: { type: "string" } }),
        record({ kind: { const: "bank" }, iban: { type: "string" } }),
      ],
    });
    expect(codec.encode({ kind: "bank", iban: "x", last4: 7 })).toBe('{"kind":"bank","iban":"x"}');
    expect(decoding(codec, '{"iban":7,"kind":"bank"}')).toBe("type iban: must be a string");
    expect(decoding(codec, '{"kind":"cash"}')).toBe('enum kind: must be "card", or must be "bank"');
  });

  test("do not count toward what a producer must write", async () => {
    const codec = await codecOf({ properties: { a: {} }, minProperties: 1 });
    expect(encoding(codec, { b: 1 })).toMatch(/at least 1 properties, once undeclared/);
  });

  test("are kept where the object needs more than it names, or `contains` declares them", async () => {
    const unnamed = await codecOf({ properties: { a: {} }, minProperties: 2 });
    expect(unnamed.encode(unnamed.decode('{"a":1,"b":2}'))).toBe('{"a":1,"b":2}');
    const list = await codecOf({ type: "array", items: record({ a: {} }), contains: record({ b: {} }) });
    expect(list.encode([{ a: 1, b: 2, c: 3 }])).toBe('[{"a":1,"b":2}]');
  });
});

test("errors name the field and never quote the value", async () => {
  const codec = await codecOf(order);
  const cases = [
    [{ lines: [{ sku: "a", price: -77 }] }, "range lines[].price: must be at least 0"],
    [{ lines: [{ price: 1 }] }, "required lines[].sku: is required"],
    [{ rates: { secret: "secret" } }, "type rates{}: must be a number"],
  ];
  for (const [change, error] of cases) {
    expect(encoding(codec, { ...anOrder, ...change })).toBe(error);
    expect(decoding(codec, JSON.stringify({ ...anOrder, ...change }))).toBe(error);
  }
  for (const text of ['{"id": secret}', "", undefined])
    expect(decoding(codec, text)).toMatch(/^malformed (?!.*secret)/);
  for (const rates of [new Map([["EUR", 1]]), new Date(), [], null])
    expect(encoding(codec, { ...anOrder, rates })).toBe("type rates: must be an object");
});

test("any property name is safe", async () => {
  const names = [
    "__proto__",
    "constructor",
    "toString",
    'a"b\\',
    "*/",
    "",
    "0",
    "\u2028",
    "名前",
    "語".repeat(20),
    "long".repeat(100),
  ];
  const value = Object.fromEntries(names.map((name) => [name, { x: 1 }]));
  const inner = record({ x: { type: "integer" } });
  for (const schema of [
    record(Object.fromEntries(names.map((name) => [name, inner]))),
    { type: "object", additionalProperties: inner },
  ]) {
    const codec = await codecOf(schema);
    for (const decoded of [codec.decode(codec.encode(value)), codec.decodeValue(value), codec.decodeGenerally(value)]) {
      expect(Object.getPrototypeOf(decoded)).toBe(Object.prototype);
      expect(jsonb(decoded)).toBe(jsonb(value));
    }
  }
  const inherited = await codecOf(record({ toString: {} }));
  expect([encoding(inherited, {}), decoding(inherited, "{}")]).toEqual(Array(2).fill("required toString: is required"));
});

test("nesting is limited, also where branches multiply or a value holds itself", async () => {
  const nested = (depth) => `${'{"n":'.repeat(depth)}null${"}".repeat(depth)}`;
  const self = { properties: { n: { $ref: "#" } } };
  const cyclic = { n: {} };
  cyclic.n = cyclic;
  for (const schema of [
    { type: ["object", "null"], ...self },
    { anyOf: [self, self], allOf: [self, self], unevaluatedProperties: false },
    { type: "object" },
  ]) {
    const codec = await codecOf(schema);
    expect(codec.encode(codec.decode(nested(100)))).toBe(nested(100));
    for (const depth of [101, 50_000]) expect(decoding(codec, nested(depth))).toMatch(/^depth/);
    expect(encoding(codec, cyclic)).toMatch(/^depth/);
  }
});

test("usual text is read without JSON.parse in any order, and the last duplicate wins", async () => {
  const codec = await codecOf(order);
  const texts = [
    JSON.stringify(anOrder),
    jsonb(anOrder),
    JSON.stringify(anOrder, null, 2),
    `{"id":"first",${jsonb(anOrder).slice(1)}`,
  ];
  const parse = vi.spyOn(JSON, "parse");
  const values = [...texts, ...texts].map((text) => codec.decode(text));
  expect(parse).not.toHaveBeenCalled();
  for (const value of values) expect(value).toStrictEqual(anOrder);
});

test.each([5000, 2 ** 20 - 80, 2 ** 20 - 60, 2 ** 20, 2 ** 21])(
  "a payload of about %i characters survives",
  async (length) => {
    const codec = await codecOf(order);
    for (const value of [
      { ...anOrder, id: "é".repeat(length) },
      { ...anOrder, lines: Array(Math.floor(length / 22)).fill(anOrder.lines[0]) },
    ]) {
      const text = JSON.stringify(value);
      expect(codec.encode(value) === text && JSON.stringify(codec.decode(text)) === text).toBe(true);
    }
  },
);

test("a getter may call a codec in the middle of an encode", async () => {
  const codec = await codecOf(order);
  const value = {
    ...anOrder,
    get rates() {
      return codec.decode(codec.encode(anOrder)).rates;
    },
  };
  expect(codec.encode(value)).toBe(JSON.stringify(anOrder));
});
