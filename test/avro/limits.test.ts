import { expect, test } from "vitest";
import { uniquePaths } from "../../src/emit/json-paths.js";
import { ModuleWriter } from "../../src/emit/module.js";
import { jsonPlan } from "../../src/formats/avro/codec/plan.js";
import { format } from "../../src/formats/avro/index.js";
import { breaks, contractOf, enumOf, holding, load, record } from "./support.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const usesOf = async (types) => (await load({ "all.avsc": JSON.stringify(types) })).map(({ uses }) => uses.length);

/** A record that holds the one before it twice, at each level. */
function doubling(levels, more = {}) {
  let type = record("T0", [{ name: "a", type: "int", default: 1 }]);
  for (let level = 1; level <= levels; level++) {
    type = record(`T${level}`, [
      { name: "a", type, ...more },
      { name: "b", type: `T${level - 1}`, ...more },
    ]);
  }
  return type;
}

test("a long chain of named types is refused", async () => {
  const chain = (length) => times(length, (index) => record(`T${index}`, { a: index > 0 ? `T${index - 1}` : "int" }));
  expect(await usesOf(chain(500))).toContain(499);
  await expect(usesOf(chain(501))).rejects.toThrow("a chain of over 500 named types");
});

test("a large web of named types is refused", { timeout: 60_000 }, async () => {
  const spokes = times(2300, (index) => record(`T${index}`, { hub: ["null", "Hub"] }));
  await expect(usesOf(record("Hub", { a: spokes }))).rejects.toThrow("over 5,000,000 times");
});

test("too many fields are refused", { timeout: 60_000 }, async () => {
  const fields = times(100_001, (index) => ({ name: `f${index}`, type: "int" }));
  const [wide] = await load({ "E.avsc": JSON.stringify(record("E", fields)) });
  expect(wide.contract).toThrow("over 100,000 fields");
});

test("a default that fills in too many others is invalid", () => {
  const faults = (levels) => format.lint(contractOf(doubling(levels, { default: {} }))).map(({ rule }) => rule);
  expect(faults(8)).toEqual([]);
  expect(faults(14)).toContain("schema/avro-invalid-default");
});

test("a record that is used twice at each level has one plan", () => {
  const { root } = contractOf(doubling(45));
  expect(uniquePaths(jsonPlan(new ModuleWriter(), { writer: root, reader: root })).size).toBeLessThan(100);
});

test("a symbol that a wide enum loses has a witness", async () => {
  const wide = (count) =>
    holding(
      enumOf(
        "S",
        times(count, (index) => `S${index}`),
      ),
    );
  const [{ witness }] = await breaks(wide(50_000), wide(49_999));
  expect(witness).toEqual({ payload: { a: "S49999" }, outcome: expect.stringContaining("has no symbol S49999") });
});
