import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { JsonChecker } from "../../src/runtime/json-check.js";
import { compareText } from "./compare.js";
import { ajvFor, codecOf, jsonb } from "./support.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

const [string, integer] = [{ type: "string" }, { type: "integer" }];
const record = (properties, more = {}) => ({ type: "object", properties, required: Object.keys(properties), ...more });
const branches = [record({ a: string }), record({ b: integer }), record({ c: string, a: integer })];
const optional = [
  record({ a: string, b: string }, { required: ["a"] }),
  record({ b: string, c: integer }, { required: ["b"] }),
];

// A schema, values that need no general path, and others that are near them.
test.each([
  [
    "a tuple",
    { type: "array", prefixItems: [string, record({ a: integer })], items: { type: "null" } },
    [[], ["a"], ["a", { a: 1 }, null, null]],
    [[1], ["a", { a: 1, b: 2 }], ["a", { a: 1 }, 0]],
  ],
  ["a closed tuple", { type: "array", prefixItems: [string], items: false, minItems: 1 }, [["a"]], [[], ["a", "b"]]],
  [
    "a pattern map",
    { type: "object", patternProperties: { "^x": integer, y$: { minimum: 2, type: "number" } } },
    [{}, { xa: 1, ay: 2.5 }],
    [{ xy: 1 }, { xy: 2 }, { xy: 2.5 }, { z: 1 }, { xa: "1" }],
  ],
  [
    "a record that keeps other keys",
    record({ id: integer }, { patternProperties: { "^n": integer }, additionalProperties: string }),
    [{ id: 1 }, { id: 1, n1: 2, other: "a", ["__proto__"]: "b" }],
    [{ id: 1, other: 2 }, { id: 1, n1: "a" }, { other: "a" }],
  ],
  ...["oneOf", "anyOf"].flatMap((union) => [
    [
      `an untagged ${union}`,
      { [union]: branches },
      [{ a: "a" }, { b: 1 }, { c: "c", a: 1 }],
      [{ a: "a", b: 1 }, { b: 1, z: 1 }, {}],
    ],
    [
      `an ${union} of optional names`,
      { [union]: optional },
      [{ a: "a" }, { b: "b", c: 1 }],
      [
        { a: "a", b: "b" },
        { a: "a", c: 1 },
      ],
    ],
  ]),
  [
    "a free object",
    { type: "object" },
    [{ a: [1, -0.5, null, true, { b: "\n" }], ["__proto__"]: {} }],
    [[], { a: JSON.parse(`${"[".repeat(40)}${"]".repeat(40)}`) }],
  ],
])("%s has code of its own, which agrees with ajv", async (_, part, usual, others) => {
  const schema = record({ part });
  const codec = await codecOf(schema);
  const check = vi.spyOn(JsonChecker.prototype, "problem");
  for (const value of usual.map((part) => ({ part })))
    expect([codec.decode(jsonb(value)), codec.decodeValue(value), JSON.parse(codec.encode(value))]).toEqual([
      value,
      value,
      value,
    ]);
  expect(check).not.toHaveBeenCalled();
  for (const part of [...usual, ...others]) compareText(codec, ajvFor(schema), jsonb({ part }), usual.includes(part));
  expect(check).toHaveBeenCalled();
});

test("a small, flat record is matched as the general path reads it", async () => {
  const properties = {
    "a.(b)|$": string,
    n: { ...integer, maximum: 5 },
    x: { type: "number" },
    on: { type: ["boolean", "null"] },
    kind: { enum: ["a+", "b"] },
    note: { ...string, minLength: 1 },
  };
  const schema = record(properties, { required: ["a.(b)|$", "n", "on"] });
  const [codec, validate] = [await codecOf(schema), ajvFor(schema)];
  expect(codec.source).toContain("matchJson(");
  const numbers = [
    "0",
    "-0",
    "5",
    "6",
    "-7",
    "1.0",
    "-0.25",
    "01",
    "1.",
    "1e2",
    "-9007199254740991",
    "-9007199254740993",
  ];
  const spellings = [...numbers, "true", "false", "null", '""', '"a+"', '"aa"', '"b"', '"\\n"', '"\n"', '"é"'];
  const usual = { "a.(b)|$": '"a"', n: "1", x: "0.5", on: "true", kind: '"b"', note: '"n"' };
  for (const name of Object.keys(usual)) {
    for (const spelling of [...spellings, undefined]) {
      const members = Object.entries({ ...usual, [name]: spelling }).filter(([, text]) => text !== undefined);
      const text = `{${members.map(([key, value]) => `"${key}":${value}`)}}`;
      for (const ending of ["", "\n", "}"]) compareText(codec, validate, text + ending, true);
    }
  }
});

const unit = fc.constantFrom(...'aaaaaaa !#[]/é東語\u8000\uffff\0\x1f\n\x7f"\\😀', "\ud800", "\udc00");
const texts = fc.array(fc.string({ unit, maxLength: 150, size: "max" }), { maxLength: 3 });

test("strings and keys are written and read as JSON's own functions do it", async () => {
  const codec = await codecOf({ type: "object", additionalProperties: { type: "array", items: string } });
  const joining = await codecOf(record({ text: string }));
  fc.assert(
    fc.property(texts, ([key = "", ...items]) => {
      const value = { [key]: items };
      const text = JSON.stringify(value);
      const escaped = text.replace(
        /[^ -~]/g,
        (one) => `\\u${one.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`,
      );
      expect([codec.encode(value), codec.decode(text), codec.decode(escaped)]).toEqual([text, value, value]);
      expect(joining.encode({ text: key })).toBe(JSON.stringify({ text: key }));
    }),
    { seed: 1, numRuns: 600 },
  );
});

test("a host without Buffer prints and scans the same text", async () => {
  vi.resetModules();
  vi.stubGlobal("Buffer", Object.assign(Object.create(Buffer), { from: (...parts) => new Uint8Array(...parts) }));
  const { printJson } = await import("../../src/runtime/json-print.js");
  const { printAny } = await import("../../src/runtime/json-print-any.js");
  const { scanAny, scanJson } = await import("../../src/runtime/json-scan.js");
  vi.unstubAllGlobals();
  const value = { a: ["é\n😀".repeat(30), 1.5, null] };
  expect(printJson(value, printAny)).toBe(JSON.stringify(value));
  expect(scanJson(JSON.stringify(value), scanAny, () => "general")).toEqual(value);
});
