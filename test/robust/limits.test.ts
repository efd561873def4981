import { expect, test } from "vitest";
import { diff } from "../../dist/index.js";
import { jsonLines, project } from "../support/cli.js";

const json = (schema) => ({ files: { "a.json": JSON.stringify(schema) }, root: "a.json" });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const nested = (depth, wrap, inner) => times(depth, () => wrap).reduce((value, next) => next(value), inner);

test("a schema that the ledger could not hold is not released", async () => {
  const lists = (depth) => ({
    "schemas/E.json": nested(depth, (items) => ({ type: "array", items }), { type: "null" }),
  });
  const folder = project(lists(499));
  expect(await folder.run("release")).toMatchObject({ exit: 2, stderr: expect.stringContaining("ledger's limit") });
  expect((await folder.write(lists(498)).run("release")).exit).toBe(0);
  expect((await folder.run("check", "--full")).exit).toBe(0);
});

test("a long invariant runs, and one past the limits is a finding", async () => {
  const errorsOf = async (invariant) => {
    const folder = project({
      "schemas/E.json": { properties: { a: { type: "integer" } }, "x-outbox": { invariants: [invariant] } },
      "fixtures/rows.jsonl": jsonLines([999, 1000].map((a) => ({ eventType: "E", payload: { a } }))),
    });
    const { findings } = await folder.report("release");
    return findings.filter(({ severity }) => severity === "error").map(({ rule, count }) => [rule, count]);
  };
  expect(await errorsOf(times(1000, (n) => `a == ${n}`).join(" || "))).toEqual([["replay/invariant-broken", 1]]);
  const doubling = `cel.bind(x, a, ${nested(40, (inner) => `cel.bind(x, x + x, ${inner})`, "x > 0")})`;
  for (const invariant of [`${"a + ".repeat(5000)}a > 0`, `${"!".repeat(100_000)}true`, doubling])
    expect(await errorsOf(invariant)).toEqual([["schema/invalid-invariant", undefined]]);
});

test.each([
  [{ type: "array", uniqueItems: true }, { maxItems: 300 }, "breaking"],
  [{ type: "array", uniqueItems: true }, { maxItems: 100_000 }, "undecided"],
  [{ type: "object" }, { maxProperties: 1_000_000 }, "undecided"],
  [{ type: "array" }, { maxItems: 2 ** 31 }, "undecided"],
])("%j with %j is %s", async (schema, more, verdict) => {
  expect((await diff(json(schema), json({ ...schema, ...more }), { mode: "backward" })).verdict).toBe(verdict);
});
