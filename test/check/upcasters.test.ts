import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonLines, project } from "../support/cli.js";
import { formats, schemaFile } from "../support/events.js";

const breaking = ["--breaking", "--reason", "Reshaped"];
const UPCASTER = "contracts/events/Job/v1-to-v2.ts";
const text = { type: "string" };
const object = (properties) => ({ type: "object", properties });
const json = (properties) => ({ "schemas/Job.json": object(properties) });
const counting = (unit, more) => ({ type: "integer", "x-outbox": { unit }, ...more });
const proto = (fields) => ({ "schemas/job.proto": `syntax = "proto3"; message Job { ${fields} }` });

/** A project that has released `older` with one row, and now has `newer` in its place. */
async function changed(older, newer, payload = {}) {
  const shop = project({
    ...older,
    "fixtures/rows.jsonl": jsonLines([{ eventType: "Job", schemaVersion: 1, payload }]),
  });
  expect((await shop.report("release")).errors).toEqual([]);
  shop.commit();
  return shop.write(newer);
}

async function leftToFillIn(shop, ...flags) {
  expect((await shop.report("release", ...breaking, ...flags)).errors).toEqual([]);
  return [...shop.read(UPCASTER).matchAll(/tools\.todo\("(.*?)"/g)].map(([, what]) => what);
}

describe("a value that may belong in another field is left to fill in", () => {
  const older = proto("string site = 2; string driver = 3;");

  test.each([
    ["string tariff = 2; string site = 3; string driver = 4;", ["tariff", "site", "driver"]],
    ["string driver = 2; string site = 3;", ["driver", "site"]],
    ["string driver = 2;", ["driver"]],
    ["string place = 2; string driver = 3;", []],
  ])("after %s", async (fields, unfilled) => {
    const todos = await leftToFillIn(await changed(older, proto(fields)));
    expect(todos.map((todo) => todo.split(",")[0])).toEqual(unfilled);
  });

  const nested = json({ address: object({ zip: text, city: text }) });
  test.each([
    [json({ city: text, address: object({ zip: text }) }), nested, "address.city, which may be the old city"],
    [nested, json({ city: text, address: object({ zip: text }) }), "city, which may be the old city"],
    [json({ city: text }), json({ address: object({ city: text }) }), "address, which may be the old city"],
    [json({ address: object({ city: text }) }), json({ city: text }), "city, which may be the old city"],
  ])("after a move between records (%#)", async (was, is, todo) => {
    expect(await leftToFillIn(await changed(was, is))).toEqual([todo]);
  });

  test("and `--rename` refuses to move it", async () => {
    const shop = await changed(json({ city: text, address: object({ zip: text }) }), nested);
    const { exit, stderr } = await shop.run("release", ...breaking, "--rename", "city=address.city");
    expect([exit, stderr]).toEqual([2, expect.stringContaining("moves to another record")]);
  });
});

test("`--rename` wins over a field that had the name", async () => {
  const shop = await changed(json({ nick: text, name: text }), json({ name: text }));
  expect(await leftToFillIn(shop, "--rename", "nick=name")).toEqual([]);
  expect(shop.read(UPCASTER)).toContain("name: old.nick");
});

test.each([
  [5, ["grace, whose default counted the old unit"]],
  [0, []],
])("a default of %i that stays while its unit changes leaves %j", async (value, todos) => {
  const [older, newer] = ["min", "s"].map((unit) => json({ grace: counting(unit, { default: value }) }));
  expect(await leftToFillIn(await changed(older, newer))).toEqual(todos);
});

test("an upcaster that drops the value that it should convert fails", async () => {
  const shop = await changed(json({ wait: counting("s") }), json({ wait: counting("ms") }), { wait: 3 });
  await leftToFillIn(shop);
  expect((await shop.report("check")).errors).toEqual([]);
  shop.write({ [UPCASTER]: shop.read(UPCASTER).replace("wait:", "wiat:") });
  expect((await shop.report("check")).errors).toEqual(["replay/upcast-misconverts wait"]);
});

test("two draft breaks of one field fold into one, and cover no third", async () => {
  const shop = await changed(json({ wait: counting("s") }), json({ wait: counting("ms") }), { wait: 3 });
  await leftToFillIn(shop);
  await leftToFillIn(shop.write(json({ wait: counting("us") })));
  shop.write(json({ wait: counting("ns") }));
  expect((await shop.report("release", "--against", "main")).errors).toContain("semantics/unit-changed wait");
  shop.write(json({ wait: counting("us") }));
  expect((await shop.report("release", "--against", "main")).errors).toEqual([]);
  expect(shop.read(UPCASTER)).toContain("1000000n");
});

test.each(formats)("%s: every float converts to the nearest one", async (format) => {
  const event = (power, time) =>
    schemaFile(format, {
      name: "Job",
      fields: { power: { type: "float", says: { unit: power } }, time: { type: "float", says: { unit: time } } },
    });
  const shop = await changed(event("kW", "s"), event("W", "min"), { power: 1, time: 60 });
  expect(await leftToFillIn(shop)).toEqual([]);
  await shop.run("generate", "--module", "esm");
  const { Job } = await import(join(shop.root, "generated/index.js"));
  const size = fc.oneof(fc.double({ min: 1e-9, max: 1e18, noNaN: true }), fc.integer({ min: 1, max: 1000 }));
  fc.assert(
    fc.property(size, (value) => {
      const { power, time } = Job.decode({ power: value, time: value }, 1);
      expect(power / value).toBeCloseTo(1000, 9);
      expect(value / time).toBeCloseTo(60, 9);
    }),
    { seed: 1, examples: [[2.8612999999999995], [100]] },
  );
});

test("a revised draft keeps an upcaster that is partly filled in, and rewrites one that is untouched", async () => {
  const requiring = (...names) => ({
    "schemas/Job.json": {
      ...object(Object.fromEntries(["id", ...names].map((name) => [name, text]))),
      required: names,
    },
  });
  const shop = await changed(requiring(), requiring("region"));
  expect(await leftToFillIn(shop, "--against", "main")).toEqual(["region"]);
  expect(await leftToFillIn(shop.write(requiring("region", "depot")), "--against", "main")).toEqual([
    "region",
    "depot",
  ]);
  shop.write({ [UPCASTER]: shop.read(UPCASTER).replace('tools.todo("region")', '"north"') });
  expect((await shop.report("release", "--against", "main")).errors).toEqual([]);
  expect(shop.read(UPCASTER)).toContain('region: "north"');
  expect((await shop.report("check")).errors).toEqual(["history/upcaster-unproven"]);
});

test.each([
  ["heat", "old.heat", false],
  ["heat", "((old.heat - 32) * 5) / 9", true],
  ["heat", "(old.heat * 5) / 9", false],
  ["heatRise", "(old.heatRise * 5) / 9", true],
  ["heatRise", "old.heatRise", false],
  ["dropOffHeat", "(old.dropOffHeat * 5) / 9", false],
])("%s from Fahrenheit to Celsius by %s passes: %s", async (name, formula, passes) => {
  const [older, newer] = ["[degF]", "Cel"].map((unit) => json({ [name]: counting(unit, { type: "number" }) }));
  const shop = await changed(older, newer, { [name]: 41 });
  await leftToFillIn(shop);
  shop.write({ [UPCASTER]: shop.read(UPCASTER).replace(`tools.todo("${name}")`, formula) });
  expect((await shop.report("check")).errors).toEqual(passes ? [] : [`replay/upcast-misconverts ${name}`]);
});

test("Celsius is not passed on as kelvin, whatever its field is called", async () => {
  const [older, newer] = ["Cel", "K"].map((unit) => json({ delta: counting(unit, { type: "number" }) }));
  const shop = await changed(older, newer, { delta: 4 });
  await leftToFillIn(shop);
  shop.write({ [UPCASTER]: shop.read(UPCASTER).replace('tools.todo("delta")', "old.delta") });
  expect((await shop.report("check")).errors).toEqual(["replay/upcast-misconverts delta"]);
});

test.each(["old.a && 1 ?? 2", "{ a: 1,, }", "await lookup(old)", "/(/"])(
  "the syntax error in `%s` is located, and is never generated",
  async (expression) => {
    const shop = await changed(json({ a: text }), json({ a: { type: "integer" } }));
    await shop.run("release", ...breaking);
    shop.write({ [UPCASTER]: `export default function upcast(old: any) {\n\n  return ${expression};\n}\n` });
    for (const command of ["check", "generate"])
      expect(await shop.run(command)).toMatchObject({ exit: 2, stderr: expect.stringContaining(`${UPCASTER}:3`) });
  },
);

test.each([
  ["EUR", 100, true],
  ["EUR", 1, false],
  ["EUR", 0, false],
  ["EUR", 1000, false],
  ["JPY", 1, true],
  ["JPY", 100, false],
  [undefined, 100, true],
  [undefined, 1, false],
])("the lines of an order in %s may be multiplied by %d: %s", async (currency, factor, isRight) => {
  const order = (unit) => json({ currency: text, lines: { type: "array", items: object({ price: counting(unit) }) } });
  const shop = await changed(order("money.major"), order("money.minor"), { currency, lines: [{ price: 52 }] });
  await leftToFillIn(shop);
  shop.write({ [UPCASTER]: shop.read(UPCASTER).replace('tools.todo("lines[].price")', `old.price * ${factor}`) });
  expect((await shop.report("check")).errors).toEqual(isRight ? [] : ["replay/upcast-misconverts lines[].price"]);
});

test.each([
  [{ currency: object({ code: text }) }, { currency: { code: "JPY" } }],
  [{ total: { type: "integer", "x-outbox": { unit: "money.minor", currency: "JPY" } } }, { total: 52 }],
])("so may those of one in yen by 1, where %j says so", async (fields, values) => {
  const order = (unit) => json({ ...fields, lines: { type: "array", items: object({ price: counting(unit) }) } });
  const shop = await changed(order("money.major"), order("money.minor"), { ...values, lines: [{ price: 52 }] });
  await leftToFillIn(shop);
  shop.write({ [UPCASTER]: shop.read(UPCASTER).replace('tools.todo("lines[].price")', "old.price") });
  expect((await shop.report("check")).errors).toEqual([]);
});

test.each([{ currency: "EUR" }, { currencyField: "currency" }])("cents to micros is derived, with %j", async (says) => {
  const [older, newer] = [{ unit: "money.minor" }, { unit: "money.major", scale: 6 }].map((unit) =>
    json({ price: { type: "integer", "x-outbox": { ...unit, ...says } }, currency: text }),
  );
  const shop = await changed(older, newer, { price: 1999, currency: "EUR" });
  expect((await shop.report("release", ...breaking)).errors).toEqual([]);
  expect(shop.read(UPCASTER)).toMatch(/^\/\/ Derived/);
});

test.each([
  [30, true],
  [31, true],
  [7, false],
])("a month's length is left to its owner: %d days pass: %s", async (days, passes) => {
  const [older, newer] = ["mo", "s"].map((unit) => json({ term: counting(unit) }));
  const shop = await changed(older, newer, { term: 12 });
  await leftToFillIn(shop);
  shop.write({ [UPCASTER]: shop.read(UPCASTER).replace('tools.todo("term")', `old.term * ${days} * 86400`) });
  expect((await shop.report("check")).errors).toEqual(passes ? [] : ["replay/upcast-misconverts term"]);
});
