import { expect, test } from "vitest";
import { pairBranches } from "../../src/semantics/branches.js";

const union = (branches) => ({ kind: "union", branches });
const many = (make) => union(Array.from({ length: 1000 }, (_, index) => make(index)));
const constant = (name, value) => ({ name, shape: { kind: "enum", values: [{ value }] } });
const record = (doc, ...fields) => ({ kind: "record", doc, fields });
const docsOf = (pairs) => pairs.map((pair) => pair.map(({ shape }) => shape.doc).join());

test("a tagged record pairs with the one of its tag, or else with those that have none", () => {
  const older = union([
    record("a", constant("type", "event"), constant("kind", "a")),
    record("b", constant("type", "event"), constant("kind", "b")),
  ]);
  const newer = union([
    record("other", constant("type", "command"), constant("kind", "b")),
    record("any"),
    record("A", constant("kind", "a"), constant("type", "event")),
  ]);
  expect(docsOf(pairBranches(older, newer))).toEqual(["a,A", "b,any"]);
});

test("scalars that say the same pair once, and one that says something else is kept", () => {
  const integer = (doc) => ({ kind: "scalar", type: "integer", doc });
  const older = many((index) => integer(index === 500 ? "ms" : "any"));
  const newer = many((index) => integer(index === 500 ? "s" : "any"));
  expect(docsOf(pairBranches(older, newer))).toEqual(["any,any", "ms,any", "ms,s"]);
});
