import { describe, expect, test } from "vitest";
import { LATEST, object, oracle, read, summary } from "./support.js";

const string = { type: "string" };
const integer = { type: "integer" };
const array = (more) => ({ type: "array", ...more });
const text = (more) => ({ type: "string", ...more });
const variant = (kind, properties = {}) => object({ kind: { const: kind }, ...properties }, { required: ["kind"] });
const field = (schema) => ({ $schema: LATEST, ...object({ x: schema }) });
const closed = { additionalProperties: false };

/** A writer, a reader that it breaks, the breaks, and a near miss that reads it. */
const cases = {
  type: [{ type: ["string", "null"] }, string, ["type-changed x"], { anyOf: [{ type: "null" }, string] }],
  nullable: [text({ nullable: true }), string, ["type-changed x"], { oneOf: [{ const: null }, string] }],
  fraction: [{ type: "number", multipleOf: 0.5 }, integer, ["type-changed x"], { multipleOf: 0.25 }],
  enum: [{ enum: ["a", "b"] }, { const: "a" }, ["enum-value-unknown x"], text({ pattern: "^[ab]$" })],
  "constants as branches": [
    { enum: [1, 2] },
    { oneOf: [{ const: 1 }, { const: 3 }] },
    ["enum-value-unknown x"],
    { oneOf: [{ const: 2 }, { const: 1 }] },
  ],
  "range as enum": [
    { ...integer, minimum: 1, maximum: 3 },
    { enum: [1, 3] },
    ["enum-value-unknown x"],
    { enum: [3, 2, 1] },
  ],
  "object constant": [
    object({ a: { type: "boolean" } }, { required: ["a"], ...closed }),
    { const: { a: true } },
    ["enum-value-unknown x"],
    { enum: [{ a: true }, { a: false }] },
  ],
  bounds: [{ ...integer, exclusiveMinimum: 0 }, { minimum: 2 }, ["range-narrowed x"], { minimum: 1 }],
  "bound past 2^53": [integer, { maximum: 2 ** 63 }, ["range-narrowed x"], { format: "int64" }],
  step: [{ type: "number", multipleOf: 0.1 }, { multipleOf: 0.2 }, ["range-narrowed x"], { multipleOf: 0.01 }],
  "largest double": [{ type: "number" }, { maximum: 1e300 }, ["range-narrowed x"], { maximum: Number.MAX_VALUE }],
  hostname: [
    text({ format: "hostname" }),
    { maxLength: 20 },
    ["string-narrowed x"],
    { format: "hostname", minLength: 0 },
  ],
  int32: [
    { ...integer, minimum: 0, maximum: 2 ** 31 },
    { format: "int32" },
    ["range-narrowed x"],
    { maximum: 2 ** 31 },
  ],
  length: [text({ pattern: "^[a-z]{1,9}$" }), { maxLength: 8 }, ["string-narrowed x"], { minLength: 1, maxLength: 9 }],
  pattern: [text({ pattern: "^\\d+$" }), { pattern: "^[1-9]" }, ["string-narrowed x"], { pattern: "^[0-9][0-9]*$" }],
  lookahead: [
    text({ pattern: "^(?!0)\\d{3}$" }),
    { pattern: "^[2-9]" },
    ["string-narrowed x"],
    { pattern: "^[1-9]\\d\\d$" },
  ],
  format: [text({ format: "date" }), { format: "date-time" }, ["string-narrowed x"], { format: "date", minLength: 0 }],
  "wider format": [text({ format: "uri" }), { format: "hostname" }, ["string-narrowed x"], { format: "uri-reference" }],
  "long formatted string": [
    text({ format: "uri", maxLength: 8192 }),
    { maxLength: 4096 },
    ["string-narrowed x"],
    { maxLength: 8192 },
  ],
  "long timestamp": [text({ format: "date-time" }), { maxLength: 128 }, ["string-narrowed x"], { pattern: "" }],
  items: [
    array({ items: { type: "number" } }),
    { items: integer },
    ["type-changed x[]"],
    { items: { type: ["number", "null"] } },
  ],
  tuple: [
    array({ prefixItems: [string, integer], items: false }),
    { prefixItems: [true], items: false },
    ["array-narrowed x[]"],
    { maxItems: 2 },
  ],
  unique: [array({ maxItems: 2 }), { uniqueItems: true }, ["array-narrowed x"], { maxItems: 3 }],
  pigeonhole: [
    array({ items: { enum: [1, 2, 3] }, uniqueItems: true }),
    { maxItems: 2 },
    ["array-narrowed x"],
    { maxItems: 3 },
  ],
  contains: [
    array({ items: integer, minItems: 2 }),
    { contains: integer, minContains: 3 },
    ["array-narrowed x"],
    { contains: integer, minContains: 2 },
  ],
  required: [object({ a: string }), { required: ["a"] }, ["required-missing x.a"], object({ b: integer })],
  closed: [
    object({ a: string, b: string, c: string }),
    object({ a: string }, closed),
    ["property-rejected x.b", "property-rejected x.c"],
    { patternProperties: { "^[abc]$": string }, ...closed },
  ],
  map: [
    { type: "object", additionalProperties: string },
    { patternProperties: { "^n_": integer } },
    ["type-changed x{}"],
    { patternProperties: { "^n_": string } },
  ],
  "name beside a map": [
    object({ a: string }, { additionalProperties: string }),
    object({ b: integer }),
    ["type-changed x.b"],
    object({ b: string }),
  ],
  names: [
    object({ long: string }),
    { propertyNames: { maxLength: 3 } },
    ["property-rejected x"],
    { propertyNames: { maxLength: 4 } },
  ],
  count: [object({ a: string, b: string }), { maxProperties: 1 }, ["property-rejected x"], { maxProperties: 2 }],
  dependency: [
    object({ a: string, b: string }, { required: ["b"] }),
    { dependentRequired: { b: ["a"] } },
    ["required-missing x.a"],
    { dependentRequired: { a: ["b"] } },
  ],
  unevaluatedProperties: [
    object({ a: string, b: string }),
    { allOf: [object({ a: true })], unevaluatedProperties: false },
    ["property-rejected x.b"],
    { anyOf: [object({ a: true }), object({ b: true })], unevaluatedProperties: false },
  ],
  unevaluatedItems: [
    array({ maxItems: 2 }),
    { allOf: [{ prefixItems: [true] }], unevaluatedItems: false },
    ["array-narrowed x[]"],
    { allOf: [{ prefixItems: [true, true] }], unevaluatedItems: false },
  ],
  variant: [
    { oneOf: [variant("a"), variant("b"), variant("c")] },
    { oneOf: [variant("a"), variant("d")] },
    ["variant-rejected x", "variant-rejected x"],
    object({ kind: { enum: ["a", "b", "c"] } }),
  ],
  "inside a variant": [
    { oneOf: [variant("a", { n: string }), variant("b", { n: { type: "number" } })] },
    { oneOf: [variant("b", { n: integer }), variant("a", { n: string })] },
    ["type-changed x.n"],
    { oneOf: [variant("b", { m: string }), variant("a")] },
  ],
  overlap: [
    integer,
    { oneOf: [{ maximum: 5 }, { minimum: 5 }] },
    ["variant-rejected x"],
    { oneOf: [{ maximum: 5 }, { minimum: 6 }] },
  ],
  not: [string, { not: { const: "" } }, ["variant-rejected x"], { not: integer }],
  condition: [
    variant("a", { n: string }),
    JSON.parse('{"if":{"properties":{"kind":{"const":"a"}}},"then":{"required":["n"]}}'),
    ["required-missing x.n"],
    JSON.parse('{"if":{"properties":{"kind":{"const":"b"}}},"then":{"required":["n"]}}'),
  ],
  "two matching branches": [
    { type: "object", anyOf: [{ required: ["a"] }, { required: ["b"] }] },
    { maxProperties: 1 },
    ["property-rejected x"],
    { maxProperties: 2 },
  ],
};

test.each(Object.entries(cases))("%s", async (_, [written, breaking, expected, nearMiss]) => {
  const [writer, reader] = [field(written), field(breaking)];
  const breaks = await read(writer, reader);
  expect(summary(breaks)).toEqual(expected);
  for (const { witness } of breaks)
    expect([oracle(writer)(witness.payload), oracle(reader)(witness.payload)]).toEqual([true, false]);
  expect(await read(writer, field(nearMiss))).toEqual([]);
  for (const schema of [writer, reader]) expect(await read(schema, schema, { objects: "open" })).toEqual([]);
});

test.each([
  ["hostname", { maxLength: 255 }],
  ["date", { pattern: "^\\d{4}-" }],
  ["date", { maxLength: 10 }],
  ["uri", { minLength: 2 }],
])("the format %s implies %j only for a producer that asserts it", async (format, demand) => {
  const [found, ...others] = await read(field(text({ format })), field(text({ format, ...demand })));
  expect([found.message, others]).toEqual([expect.stringContaining("does not assert `format`"), []]);
  expect([text({}), demand].map((schema) => oracle(field(schema))(found.witness.payload))).toEqual([true, false]);
});

test("an added optional property breaks only open objects", async () => {
  const [writer, reader] = [object({ a: string }), object({ a: string, b: integer })];
  expect(await read(writer, reader)).toEqual([]);
  expect(summary(await read(writer, reader, { objects: "open" }))).toEqual(["type-changed b"]);
  expect(summary(await read({ type: "object" }, reader))).toEqual(["type-changed a", "type-changed b"]);
});

test("each cause has its own path, witness and outcome", async () => {
  const line = (price) => object({ lines: array({ items: object({ price }) }) });
  const breaks = await read(line({ type: "number" }), { ...line(integer), required: ["id"] });
  expect(breaks.map(({ path, message, witness }) => [path, message, witness.outcome])).toEqual([
    ["id", 'v1 can leave out "id"; v2 requires it.', "the payload must have required property 'id'"],
    [
      "lines[].price",
      "v1 can write a number with a fraction; v2 reads only an integer.",
      "/lines/0/price must be integer",
    ],
  ]);
});

test("a stored row that shows the break is the witness", async () => {
  const stored = () =>
    ['{"x":"short"}', "not json", '{"x":7}', '{"x":"a real, long note"}'].map((row) => ({ kind: "text", text: row }));
  const [{ witness }] = await read(field(string), field(text({ maxLength: 5 })), { stored });
  expect(witness.payload).toEqual({ x: "a real, long note" });
});

test("a recursive change is reported once, where it first shows", async () => {
  const tree = (weight) => object({ children: array({ items: { $ref: "#" } }), weight });
  expect(summary(await read(tree({ type: "number" }), tree(integer)))).toEqual(["type-changed weight"]);
  expect(await read(tree(integer), tree({ type: "number" }))).toEqual([]);
});

describe("open enums", () => {
  const open = { "x-outbox": { open: true } };
  const spellings = {
    inline: (values) => field({ enum: values, ...open }),
    "beside a reference": (values) => ({
      ...field({ $ref: "#/$defs/s", ...open }),
      $defs: { s: text({ enum: values }) },
    }),
    "on a list": (values) => field(array({ items: { enum: values }, ...open })),
    constants: (values) => field({ oneOf: values.map((value) => ({ const: value })), ...open }),
  };
  test.each(Object.entries(spellings))("%s: may gain a value, and not lose one", async (_, schema) => {
    const [fewer, more] = [schema(["a", "b"]), schema(["a", "b", "c"])];
    expect(await read(more, fewer, { newer: "writer" })).toEqual([]);
    expect((await read(more, fewer, { newer: "reader" })).map(({ rule }) => rule.id)).toEqual([
      "structure/enum-value-unknown",
    ]);
  });
  test("the writer's annotation does not help a reader that lacks it", async () => {
    expect(await read(spellings.inline(["a", "b"]), field({ enum: ["a"] }), { newer: "writer" })).toHaveLength(1);
  });
});

test("64-bit integers do not fit a plain integer", async () => {
  const [int64, uint64] = ["int64", "uint64"].map((format) => ({ ...integer, format }));
  const witnesses = async (writer, reader) =>
    (await read(field(writer), field(reader))).map(({ witness }) => witness.payload.x);
  expect(await witnesses({ ...int64, minimum: 0 }, integer)).toEqual([2n ** 53n]);
  expect(await witnesses(uint64, int64)).toEqual([2n ** 63n]);
  expect(await witnesses(int64, uint64)).toEqual([-1]);
  expect(await witnesses(int64, { ...int64, maximum: 2n ** 63n - 2n })).toEqual([2n ** 63n - 1n]);
  expect(await witnesses(int64, { ...int64, maximum: 2n ** 63n - 1n })).toEqual([]);
  expect(await witnesses({ ...int64, minimum: 0, maximum: 1e15 }, integer)).toEqual([]);
  expect(await witnesses(integer, int64)).toEqual([]);
});

describe("bounded work", () => {
  const range = (count) => Array.from({ length: count }, (_, index) => index);
  const chain = (length, leaf, link) => ({
    $ref: "#/definitions/0",
    definitions: Object.fromEntries([
      ...range(length).map((at) => [at, link({ $ref: `#/definitions/${at + 1}` })]),
      [length, leaf],
    ]),
  });

  test("a back-reference is undecided, with the reason", async () => {
    const [found] = await read(field(text({ pattern: "^(a+)\\1$" })), field(text({ pattern: "^(a*)\\1$" })));
    expect([found.rule.id, found.path, found.witness]).toEqual(["structure/undecided", "x", undefined]);
    expect(found.message).toContain("back-reference");
  });

  test("a pattern that backtracks does not hang", async () => {
    const writer = field({ const: `${"a".repeat(80)}!` });
    expect(summary(await read(writer, field({ pattern: "^(a+)+$" })))).toEqual(["string-narrowed x"]);
    expect(summary(await read(writer, field({ pattern: "^(?=(a+)+$)" })))).toEqual(["undecided x"]);
  });

  test("an automaton with exponentially many states ends", async () => {
    const breaks = await read(field(text({ pattern: "^[ab]*a[ab]{40}$" })), field({ pattern: "a[ab]{40}$" }));
    expect(summary(breaks)).toEqual(["undecided x"]);
  });

  test("a change 100 levels down is found, and one 3,000 down is undecided", async () => {
    const link = (next) => object({ n: next });
    expect((await read(chain(100, string, link), chain(100, integer, link)))[0].path).toBe(
      Array(100).fill("n").join("."),
    );
    const [deep] = await read(chain(3000, string, link), chain(3000, integer, link));
    expect([deep.rule.id, deep.message]).toEqual(["structure/undecided", expect.stringContaining("nest")]);
  });

  test("a type that is shared along 2^40 paths", async () => {
    const link = (next) => object({ l: next, r: next });
    expect(await read(chain(40, integer, link), chain(40, { type: "number" }, link))).toEqual([]);
    const breaks = await read(chain(40, string, link), chain(40, integer, link));
    expect(new Set(breaks.map(({ rule }) => rule.id))).toEqual(new Set(["structure/type-changed"]));
  });

  test("a witness of 2^40 values is not built", async () => {
    const link = (next) => object({ l: next, r: next }, { required: ["l", "r"] });
    const breaks = await read(chain(40, string, link), chain(40, integer, link));
    expect(new Set(breaks.map(({ rule }) => rule.id))).toEqual(new Set(["structure/undecided"]));
  });

  test("a union of 150 variants that all change", async () => {
    const union = (more) => ({ oneOf: range(150).map((at) => variant(`k${at}`, { [`f${at}`]: string, ...more(at) })) });
    expect(
      await read(
        union(() => ({})),
        union(() => ({ note: string })),
      ),
    ).toEqual([]);
    expect(
      summary(
        await read(
          union(() => ({})),
          union((at) => (at === 99 ? { f99: integer } : { note: string })),
        ),
      ),
    ).toEqual(["type-changed f99"]);
  });

  test("40 independent conditions beside a change", async () => {
    const schema = (more) =>
      object(
        { id: string, ...more },
        { dependentRequired: Object.fromEntries(range(40).map((at) => [`a${at}`, [`b${at}`]])) },
      );
    expect(await read(schema({}), schema({ note: string }))).toEqual([]);
    expect(summary(await read(schema({}), schema({ id: integer })))).toEqual(["type-changed id"]);
  });

  test("5,000 properties", async () => {
    const wide = (last) =>
      object(Object.fromEntries(range(5000).map((at) => [`p${at}`, at === 4999 ? last : string])), {
        required: range(5000).map((at) => `p${at}`),
      });
    expect(summary(await read(wide(string), wide(integer)))).toEqual(["type-changed p4999"]);
  });
});
