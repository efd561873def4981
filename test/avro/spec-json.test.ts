import { expect, test } from "vitest";
import { codec, holding, mapOf, record, reference } from "./support.js";

const line = record("Line", [{ name: "count", type: "int", default: 0 }]);

test.each([
  ["records", line, { sku: { count: 3 } }],
  ["records, if it is empty", line, {}],
  ["numbers that name their branch", ["int", "double"], { sku: { int: 3 } }],
  ["such numbers, if it is empty", ["int", "double"], {}],
])("the specification's JSON for an optional map of %s is no map with the key `map`", async (_, item, map) => {
  const schema = holding(["null", mapOf(item)]);
  const { fromText } = await codec(schema);
  expect(fromText(reference(schema).toString({ a: { map } }))).toEqual({ a: map });
});

test.each([
  [line, { count: 3 }],
  [record("Empty", []), {}],
  [["int", "double"], { double: 3 }],
])("a map whose only key is `map` is read as it was written", async (item, value) => {
  const { toText, fromText } = await codec(holding(["null", mapOf(item)]));
  expect(fromText(toText({ a: { map: value } }))).toEqual({ a: { map: value } });
});
