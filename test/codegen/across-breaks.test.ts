import { expect, test } from "vitest";
import { enumOf, record } from "../avro/support.js";
import { project } from "../support/cli.js";
import { codecsFor, codecsOf, failure, ledger, object, proto, typeErrors } from "./support.js";

const same = "(old) => structuredClone(old)";
const open = { "x-outbox": { open: true } };

/** Reads rows of v1, which v2 breaks with. The `later` schema is a compatible v3. */
async function readerOf(format, schema, later, upcaster = same) {
  const versions = [{ schema }, { schema, kind: "breaking", upcaster }, ...(later ? [{ schema: later }] : [])];
  const { Tree } = await codecsFor(await ledger("Tree", format, versions));
  return (payload) => Tree.decode(payload, 1);
}

const protoTree = (via = "via", option = "") =>
  proto(
    `message Tree { ${option} Via ${via} = 1 [json_name = "via"]; repeated Tree parts = 2; enum Via { APP = 0; } }`,
  );
const avroTree = (via = { name: "via" }, more = {}) =>
  record("Tree", [
    { ...via, type: ["null", enumOf("Via", ["APP"], more)], ...open },
    { name: "parts", type: { type: "array", items: "Tree" } },
  ]);
const jsonTree = object({ via: { enum: ["APP"], ...open }, parts: { type: "array", items: { $ref: "#" } } });
const tree = (via, name = "via") => ({
  [name]: "APP",
  parts: [{ [name]: "APP", parts: [{ [name]: via, parts: [] }] }],
});

test.each([
  ["protobuf", protoTree()],
  ["avro", avroTree()],
  ["json-schema", jsonTree],
])("%s: an unknown enum value crosses a break below a recursive type", async (format, schema) => {
  expect((await readerOf(format, schema))(tree("CARD"))).toEqual(tree({ unknown: "CARD" }));
  const misspelling = await readerOf(format, schema, undefined, '(old) => ({ ...old, via: "AP" })');
  expect(failure(() => misspelling(tree("CARD")))).toMatchObject({ code: "upcast" });
});

test.each([
  ["protobuf", protoTree(), protoTree("by")],
  ["avro", avroTree(), avroTree({ name: "by", aliases: ["via"] })],
])("%s: an unknown enum value follows a later rename", async (format, schema, later) => {
  expect((await readerOf(format, schema, later))(tree("CARD"))).toEqual(tree({ unknown: "CARD" }, "by"));
});

test("an unknown symbol reads as the default that its enum gained later", async () => {
  expect((await readerOf("avro", avroTree(), avroTree(undefined, { default: "APP" })))(tree("CARD"))).toEqual(
    tree("APP"),
  );
});

test("an unknown name is refused where only bytes keep a later rename", async () => {
  const later = protoTree("by", 'option (outbox.v1.event) = { encoding: "binary" };').replace(/ \[json.*?\]/, "");
  const read = await readerOf("protobuf", protoTree(), later);
  expect(read(tree(7))).toEqual(tree({ unknown: 7 }, "by"));
  expect(failure(() => read(tree("CARD")))).toMatchObject({ code: "upcast" });
});

test("an unknown value is judged as itself by the rest of a JSON Schema", async () => {
  const schema = object(
    {
      via: { enum: ["APP"], ...open },
      tags: { type: "array", uniqueItems: true, items: { enum: ["A"], ...open } },
      counts: { type: "object" },
    },
    { anyOf: [{ properties: { via: { not: { const: "APP" } } } }, { required: ["app"] }] },
  );
  const read = await readerOf("json-schema", schema);
  expect(read({ via: "CARD", tags: ["A", "B", "C"], counts: { unknown: 3 } })).toEqual({
    via: { unknown: "CARD" },
    tags: ["A", { unknown: "B" }, { unknown: "C" }],
    counts: { unknown: 3 },
  });
});

test("a unit from before a break stays in `units`", async () => {
  const weighing = (unit) => object({ weight: { type: "number", "x-outbox": { unit } } });
  const upcaster = "(old) => ({ weight: old.weight * 1000 })";
  const versions = [{ schema: weighing("kg") }, { schema: weighing("g"), kind: "breaking", upcaster }];
  const folder = project({ ...(await ledger("Packed", "json-schema", versions)), "package.json": { type: "module" } });
  const { units } = await codecsOf(folder, { out: "generated" });
  expect(units.convert(units.kg(1.5), { from: units.kg, to: units.g })).toBe(1500);
  const use = `import { Packed, units } from "./generated/index.js";
Packed.encode({ weight: units.convert(units.kg(1.5), { from: units.kg, to: units.g }) });`;
  expect(await typeErrors(folder, { "use.ts": use })).toBe("");
});
