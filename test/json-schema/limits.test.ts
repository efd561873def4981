import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { wordsOf } from "../../src/formats/json-schema/inclusion/words.js";
import { format } from "../../src/formats/json-schema/index.js";
import { diff } from "../../src/index.js";
import { codecOf, outcome } from "../json-codec/support.js";
import { load, object, oracle, read, summary } from "./support.js";

const string = { type: "string" };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const named = (count, make) => Object.fromEntries(times(count, (index) => [`d${index}`, make(index)]));
const ref = (index) => ({ $ref: `#/definitions/d${index}` });

/** A field whose schema uses the next one twice, at each of 45 levels. */
const doubling = (keyword, last) => ({
  ...object({ a: ref(0) }),
  definitions: named(46, (level) =>
    level === 45 ? last : { [keyword]: times(2, (side) => ({ ...ref(level + 1), maxLength: 100 + 2 * level + side })) },
  ),
});

describe("a pattern outside Unicode mode", () => {
  const text = (pattern) => ({ type: "string", pattern });

  test("counts an emoji as two characters", async () => {
    const [writer, reader] = [text("^[^-]$"), text("^[^\\-]\\-{0}$")];
    const [{ witness }] = await read(writer, reader);
    expect(witness.payload).toBe("😀");
    expect(await read(writer, text("^[^\\-]{1,2}\\-{0}$"))).toEqual([]);
    expect(summary(await read(text("^\\-..$"), { minLength: 3 }))).toEqual(["string-narrowed"]);
  });

  test("loses no string that RegExp tells apart", () => {
    const atom = fc.constantFrom("a", ".", "[^a]", "😀", "[😀😁]", "[😁]", "\\ud83d", "[\\ude01-\\udfff]");
    const expression = fc.record({
      source: fc
        .array(fc.tuple(atom, fc.constantFrom("", "", "?", "+", "{2}")), { minLength: 1, maxLength: 3 })
        .map((parts) => `^${parts.flat().join("")}$`),
      flags: fc.constantFrom("", "u"),
    });
    const texts = [""];
    for (const one of texts)
      if ([...one].length < 3) texts.push(...["a", "b", "😀", "😁", "😂", "🨁", "𐀀"].map((next) => one + next));
    const matches = ({ source, flags }, one) => new RegExp(source, flags).test(one);
    fc.assert(
      fc.property(expression, expression, (within, outside) => {
        const differs = (one) => matches(within, one) && !matches(outside, one);
        const language = { within: [within], outside: [outside], except: [], least: 0, most: 3 };
        const words = [...wordsOf(language, { spend() {} })];
        if (texts.some(differs)) expect(words.length).toBeGreaterThan(0);
        expect(words.filter((word) => !differs(word))).toEqual([]);
      }),
      { seed: 4, numRuns: 300 },
    );
  });
});

describe("branches that combine in too many ways", () => {
  const source = (schema) => ({ format: "json-schema", files: { "a.json": JSON.stringify(schema) }, root: "a.json" });
  // What the first level says holds for each leaf of the tree, and past the limit the leaves are left out.
  const tree = (levels, amount) => ({
    ...object({ a: ref(0) }),
    definitions: named(levels + 1, (level) => ({
      ...(level === 0 && { additionalProperties: { type: "integer", ...amount } }),
      ...(level === levels
        ? { type: "object" }
        : { anyOf: times(2, (side) => ({ allOf: [ref(level + 1)], minProperties: 0, title: `${side}` })) }),
    })),
  });

  test.each([
    ["an annotation", { "x-outbox": { unit: "ms" } }, { "x-outbox": { unit: "s" } }],
    ["a description", { description: "in milliseconds" }, { description: "in seconds" }],
  ])("do not let a change to %s pass", { timeout: 60_000 }, async (_, before, after) => {
    const { verdict, findings } = await diff(source(tree(16, before)), source(tree(16, after)));
    expect(verdict).toBe("undecided");
    expect(findings.map(({ message }) => message).join()).toContain("too many ways to compare every field");
    expect((await diff(source(tree(2, before)), source(tree(2, after)))).verdict).toBe("breaking");
  });

  test("are no fault while nothing changes", { timeout: 60_000 }, async () => {
    expect((await diff(source(tree(16, {})), source(tree(16, {})))).verdict).toBe("compatible");
  });
});

describe.each(["oneOf", "anyOf"])("a wide %s", (keyword) => {
  const variants = (count, more) => ({
    [keyword]: times(count, (index) =>
      object({ kind: { const: `k${index}` }, ...more(index) }, { required: ["kind"] }),
    ),
  });

  test("is decided by its tags", { timeout: 60_000 }, async () => {
    const writer = variants(2000, () => ({ x: string }));
    const wider = variants(2001, () => ({ x: string, y: string }));
    expect(await read(writer, wider)).toEqual([]);
    expect(summary(await read(wider, writer))).toEqual(["variant-rejected"]);
    const changed = variants(2000, (index) => ({ x: index === 1999 ? { type: "integer" } : string }));
    expect((await read(writer, changed)).map(({ witness }) => witness)).toEqual([
      { payload: { kind: "k1999", x: "a" }, outcome: "/x must be integer" },
    ]);
  });

  test("is decided by its constants", async () => {
    const constants = (count) => ({ [keyword]: times(count, (index) => ({ const: index })) });
    expect(await read(constants(3999), constants(4000))).toEqual([]);
    expect((await read(constants(4000), constants(3999))).map(({ witness }) => witness.payload)).toEqual([3999]);
  });
});

test("a value without its tag may match several branches of a wide union", async () => {
  const branches = times(12, (index) => object({ kind: { const: index } }));
  const [{ witness }] = await read({ anyOf: branches }, { oneOf: branches });
  expect([oracle({ anyOf: branches })(witness.payload), oracle({ oneOf: branches })(witness.payload)]).toEqual([
    true,
    false,
  ]);
  expect(await read({ anyOf: branches, required: ["kind"] }, { oneOf: branches })).toEqual([]);
});

test("ajv confirms a break in a wide union that has no tags", async () => {
  const branches = times(150, (index) => ({ type: "integer", minimum: index, maximum: index }));
  const witnesses = async (writer, reader) => (await read(writer, reader)).map(({ witness }) => witness?.payload);
  for (const keyword of ["anyOf", "oneOf"])
    expect(await witnesses({ [keyword]: branches }, { [keyword]: branches.slice(0, -1) })).toEqual([149]);
  for (const twice of [0, 140])
    expect(await witnesses({ const: twice }, { oneOf: [...branches, { const: twice }] })).toEqual([twice]);
});

test("a wide union of objects that has no tags has a codec", async () => {
  const { decode } = await codecOf({ oneOf: times(2000, (index) => object({}, { required: [`d${index}`] })) });
  expect(decode('{"d7":1}')).toEqual({ d7: 1 });
  expect(() => decode('{"d7":1,"d8":1}')).toThrow("only one");
});

test("a long allOf is decided", async () => {
  const parts = (last) => ({
    allOf: times(3000, (index) =>
      object({ [`d${index}`]: index === 2999 ? last : string }, { required: [`d${index}`] }),
    ),
  });
  expect(await read(parts({ ...string, maxLength: 1 }), parts(string))).toEqual([]);
  expect(summary(await read(parts(string), parts({ type: "integer" })))).toEqual(["type-changed d2999"]);
});

test("patterns of properties that did not change are not compared", async () => {
  const patternProperties = Object.fromEntries(times(1000, (index) => [`^p${index}_`, string]));
  expect(
    await read(object({ a: { const: "a" } }, { patternProperties }), object({ a: string }, { patternProperties })),
  ).toEqual([]);
});

test("a break that would take ajv exponential time to confirm is undecided", async () => {
  const breaks = await read(doubling("allOf", string), doubling("allOf", { type: "integer" }));
  expect(summary(breaks)).toEqual(["undecided a"]);
});

test("a row is checked against branches that double at each level", async () => {
  const { decode } = await codecOf(doubling("anyOf", { type: "string", minLength: 2 }));
  expect(decode('{"a":"ab"}')).toEqual({ a: "ab" });
  expect(outcome(() => decode('{"a":"a"}'), "DecodeError").error).toMatch(/at least 2/);
});

test("a long tuple has a codec", async () => {
  const { decode } = await codecOf({ type: "array", items: times(10_000, () => string) });
  expect(decode('["a"]')).toEqual(["a"]);
});

test("too many subschemas are refused, though a released version still opens", { timeout: 60_000 }, async () => {
  const wide = object(named(100_000, () => ({ ...string })));
  await expect(load(JSON.stringify(wide))).rejects.toThrow("over 100,000 subschemas");
  expect(format.open("E", wide).event).toBe("E");
});

test("recursive schemas that differ only far down are refused", async () => {
  const ring = (length) => ({
    ...object({ a: ref(0) }),
    definitions: named(length, (index) =>
      object({ next: ref((index + 1) % length), ...(index === 0 && { x: string }) }),
    ),
  });
  expect(format.fingerprint(await load(ring(90)))).not.toBe(format.fingerprint(await load(ring(91))));
  await expect(load(ring(200)).then(format.fingerprint)).rejects.toThrow("alike for over 100 levels");
});
