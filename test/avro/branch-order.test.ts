import { expect, test } from "vitest";
import { breaks, holding, reference } from "./support.js";

const between = (writer, reader, options) =>
  breaks(holding(writer), holding(reader), { encoding: "binary", ...options });

function readByAvsc(writer, reader, value) {
  const [written, read] = [reference(writer), reference(reader)];
  return read.fromBuffer(written.toBuffer(value), read.createResolver(written));
}

test.each([
  [["long", "double"], ["double", "long"], "range-narrowed", { long: 2n ** 53n + 1n }],
  ["long", ["null", "float", "long"], "range-narrowed", 2n ** 24n + 1n],
  [["null", "int"], ["null", "float", "int"], "range-narrowed", { int: 2 ** 24 + 1 }],
  [["double", "long", "float"], ["float", "double", "long"], "range-narrowed", { long: 2n ** 24n + 1n }],
  [["bytes", "string"], ["string", "bytes"], "type-changed", { bytes: Buffer.of(0xff) }],
])("%j read as %j fails, since some readers take the earlier branch", async (writer, reader, rule, value) => {
  expect(Object.keys(readByAvsc(writer, reader, value))).toEqual([reader.find((branch) => branch !== "null")]);
  expect(await between(writer, reader)).toMatchObject([
    { rule: { id: `structure/${rule}` }, path: "a", witness: { outcome: expect.stringContaining("was written") } },
  ]);
});

test.each([
  ["the order is as it was", ["double", "long"], ["double", "long", "null"]],
  ["the earlier branch holds every value", ["int", "double"], ["double", "int"]],
  ["an exact branch comes first of all", "int", ["long", "float", "int"]],
  ["the wider branch comes last", "long", ["long", "double"]],
])("it passes if %s", async (_, writer, reader) => {
  expect(await between(writer, reader)).toEqual([]);
});

test("the change that mends such an order passes both ways", async () => {
  const [older, newer] = [
    ["double", "long"],
    ["long", "double"],
  ];
  expect([...(await between(older, newer)), ...(await between(newer, older, { newer: "writer" }))]).toEqual([]);
});
