import { describe, expect, test } from "vitest";
import { format } from "../../src/formats/json-schema/index.js";
import { allFields, fieldsAlong } from "../../src/model/shape.js";
import { definitionsOf, LATEST, load, loadFiles, object, oracle, read, summary } from "./support.js";

const string = { type: "string" };
const fingerprint = async (files) => format.fingerprint(await loadFiles(files));
const to = ($ref, more) => object({ x: { $ref } }, more);

describe("references", () => {
  const layouts = {
    "relative path": { "a/e.json": to("../b/s.json"), "b/s.json": string },
    "pointer with escapes": { "e.json": to("s.json#/$defs/a~1b%20c"), "s.json": { $defs: { "a/b c": string } } },
    id: { "e.json": to("urn:types:s"), "other.json": { $id: "urn:types:s", ...string }, "broken.json": "{" },
    "id before path": {
      "e.json": to("s.json", { $id: "https://a.example/e.json" }),
      "s.json": { $id: "https://b.example/s.json" },
      "t.json": { $id: "https://a.example/s.json", ...string },
    },
    "misspelt id": {
      "common/e.json": to("s.json", { $id: "common/e.json" }),
      "common/s.json": { $id: "comon/s.json", ...string },
    },
    "repeated id": { "e.json": to("s.json", { $id: "same" }), "s.json": { $id: "same", ...string } },
    "file URL": { "a/e.json": to("file://s.json"), "a/s.json": string },
    "no file ending": { "v/1-0-0": to("/types/s"), "types/s.json": string },
    anchor: { "e.json": to("#s", { $schema: LATEST, $defs: { a: { $anchor: "s", ...string } } }) },
    "draft-04 id": {
      "e.json": to("#s", {
        $schema: "http://json-schema.org/draft-04/schema#",
        definitions: { a: { id: "#s", ...string } },
      }),
    },
    "embedded id": {
      "e.json": to("urn:s", { $defs: { a: { $id: "urn:s", $ref: "#/$defs/b", $defs: { b: string } } } }),
    },
    "byte order mark": { "e.json": `\ufeff${JSON.stringify(object({ x: string }), null, 1).replaceAll("\n", "\r\n")}` },
  };
  test.each(Object.entries(layouts))("%s", async (_, files) => {
    expect(await fingerprint(files)).toBe(await fingerprint({ "e.json": object({ x: string }) }));
  });

  test.each(["https://example.com/s.json", "../../outside.json", "file:///srv/s.json", "#/nowhere"])(
    "%s does not resolve",
    async (address) => {
      const text = `{\n"properties": {\n"x": { "$ref": "${address}" } } }`;
      await expect(loadFiles({ "e.json": text, "s.json": string, "../../outside.json": string })).rejects.toThrow(
        /^e\.json:3:\d+: the reference .* does not resolve/,
      );
    },
  );

  test("a schema that applies itself is refused", async () => {
    await expect(load({ $ref: "#" })).rejects.toThrow("leads back to itself");
    await expect(load({ anyOf: [string, { $ref: "#" }] })).rejects.toThrow("applies itself");
  });

  test("a dynamic reference takes the outermost anchor", async () => {
    const tree = { $schema: LATEST, $dynamicAnchor: "node", ...object({ next: { $dynamicRef: "#node" } }) };
    const { document } = await loadFiles({
      "e.json": { $schema: LATEST, $dynamicAnchor: "node", $ref: "tree.json", required: ["id"] },
      "tree.json": tree,
    });
    expect(
      [
        { id: 1, next: { id: 2 } },
        { id: 1, next: {} },
      ].map((value) => oracle(document)(value)),
    ).toEqual([true, false]);
  });

  test("the meta-schema needs no file, and siblings of a reference count", async () => {
    const { document } = await load(object({ x: { $ref: "http://json-schema.org/draft-07/schema#", type: "object" } }));
    expect([{ type: "string" }, { type: 1 }, true].map((x) => oracle(document)({ x }))).toEqual([true, false, false]);
  });
});

test("drafts spell the same schema differently", async () => {
  const early = {
    $schema: "http://json-schema.org/draft-04/schema#",
    minimum: 0,
    exclusiveMinimum: true,
    items: [string],
    additionalItems: false,
    dependencies: { a: ["b"] },
  };
  const late = {
    $schema: LATEST,
    exclusiveMinimum: 0,
    prefixItems: [string],
    items: false,
    dependentRequired: { a: ["b"] },
  };
  expect(await fingerprint({ "e.json": early })).toBe(await fingerprint({ "e.json": late }));
  expect(summary(await read(true, false))).toEqual(["type-changed"]);
  expect(await read(false, string)).toEqual([]);
});

test("a fingerprint ignores docs, order and sharing, and nothing else", async () => {
  const unit = { "x-outbox": { unit: "ms" } };
  const base = await fingerprint({ "e.json": object({ a: { enum: [1, 2], ...unit }, next: { $ref: "#" } }) });
  const moved = (a) => ({
    "e.json": object({ next: object({ a, next: { $ref: "#" } }), a }, { title: "T" }),
    "n.json": { enum: [2, 1] },
  });
  expect(await fingerprint(moved({ $ref: "n.json", description: "d", ...unit }))).toBe(base);
  for (const change of [{ "x-outbox": { unit: "s" } }, { default: 1 }, { deprecated: true }, { maximum: 9 }]) {
    expect(await fingerprint(moved({ $ref: "n.json", ...unit, ...change }))).not.toBe(base);
  }
});

test("definitions tell events from shared types and from data", async () => {
  const files = {
    "Paid.schema.json": object({ m: { $ref: "money.json" } }, { "x-outbox": { type: "order.paid" } }),
    "money.json": { type: "integer", "x-outbox": { unit: "money.minor" } },
    "types.json": { $defs: { s: string } },
    "sample.json": { type: "order.paid", amount: 1 },
    "rows.json": [1],
  };
  const definitions = await definitionsOf(files, Object.keys(files));
  expect(definitions.map(({ event, annotated, auxiliary, uses }) => [event, annotated, auxiliary, uses])).toEqual([
    ["order.paid", true, false, ["money.json"]],
    ["money", false, false, []],
    ["types", false, true, []],
    ["sample", false, true, []],
    ["rows", false, true, []],
  ]);
  expect(() => definitions[3].contract()).toThrow("not a JSON Schema");
});

test("a damaged document is refused", () => {
  for (const document of [7, { type: "strng" }, { $ref: "other.json" }])
    expect(() => format.open("E", document)).toThrow(expect.objectContaining({ name: "InputError" }));
});

describe("shape", () => {
  test("shows every declared property, with what is said about it", async () => {
    const schema = `{
      "allOf": [{ "$ref": "#/definitions/base" }], "required": ["bare"],
      "oneOf": [{ "properties": { "a": { "type": "integer", "format": "int64" } } }, { "properties": { "b": { "type": "null" } } }],
      "if": { "required": ["a"] }, "then": { "properties": { "c": { "$ref": "#/definitions/ms", "default": 1, "deprecated": true } } },
      "definitions": {
        "ms": { "type": "number", "description": "Wait", "x-outbox": { "unit": "ms" } },
        "base": { "properties": { "list": { "items": { "properties": { "d": { "enum": ["x"], "x-outbox": { "open": true } } } } } } } } }`;
    const { shape } = await load(schema);
    expect(
      allFields(shape)
        .map(({ path }) => path)
        .sort(),
    ).toEqual(["a", "b", "bare", "c", "list", "list[].d"]);
    const at = (path) => fieldsAlong(shape, path).at(-1);
    expect(at("a").shape.type).toBe("int64");
    expect(at("bare")).toMatchObject({ optional: false, shape: { kind: "unknown" } });
    expect(at("c")).toMatchObject({
      optional: true,
      default: 1,
      deprecated: true,
      doc: "Wait",
      shape: { annotations: { unit: "ms" } },
    });
    expect(at("list[].d")).toMatchObject({ annotations: { open: true }, shape: { kind: "enum" } });
    expect(at("c").locate()).toMatchObject({ file: "event.json", line: 4 });
  });

  test("a property that only some branches describe can hold anything", async () => {
    const { shape } = await load(object({ n: true }, { oneOf: [object({ n: string }), { required: ["k"] }] }));
    expect(shape.fields[0].shape.branches.map(({ kind }) => kind)).toEqual(["scalar", "unknown"]);
  });
});

test.each([
  [{ mexLength: 1 }, "schema/unknown-keyword", "warning", 'Did you mean "maxLength"?', { maxLength: 1, "x-own": 1 }],
  [{ "x-outbx": {} }, "schema/unknown-keyword", "warning", 'Did you mean "x-outbox"?', { "x-outbox": {} }],
  [{ format: "datetime" }, "schema/unknown-keyword", "warning", 'Did you mean "date-time"?', { format: "date-time" }],
  [{ javaInterfaces: [] }, "schema/unknown-keyword", "note", "constrains nothing", { examples: [] }],
  [{ prefixItems: [true] }, "schema/ignored-keyword", "warning", "2020-12", { items: [true] }],
  [{ else: false }, "schema/ignored-keyword", "warning", '"if"', { if: true, else: false }],
  [{ maxLength: "1" }, "schema/malformed-keyword", "error", "whole number", { maxLength: 0 }],
  [{ type: "strng" }, "schema/malformed-keyword", "error", 'Did you mean "string"?', string],
  [{ pattern: "(" }, "schema/malformed-keyword", "error", "regular expression", { pattern: "\\_" }],
  [{ required: true }, "schema/malformed-keyword", "error", "property names", { required: [] }],
])("lint: %j", async (schema, rule, severity, words, nearMiss) => {
  const $schema = "http://json-schema.org/draft-07/schema#";
  expect(format.lint(await load(object({ x: schema }, { $schema })))).toMatchObject([
    { rule, severity, path: "x", message: expect.stringContaining(words), location: { file: "event.json" } },
  ]);
  expect(format.lint(await load(object({ x: nearMiss })))).toEqual([]);
});
