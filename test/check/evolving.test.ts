import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { repository } from "../support/cli.js";
import { formats, major, minor, paid, paidRows } from "../support/events.js";
import { memo, released, rulesOf } from "./released.js";

const UPCASTER = "contracts/events/Paid/v1-to-v2.ts";
const inMajor = paid({ amount: { type: "float", says: major } });
const majorRows = [{ amount: 19.99 }, { amount: 500, currency: "JPY" }, { amount: 1.005, currency: "KWD" }];
const stored = (payloads) => ({ "fixtures/rows.jsonl": paidRows(payloads, { schemaVersion: 1 }) });
const breaking = ["--breaking", "--reason", "On purpose"];

let generations = 0;

/** Each payload, as today's generated codec decodes it. */
async function decoded(shop, version, payloads) {
  const out = `out${generations++}`;
  expect(await shop.run("generate", "--out", out)).toMatchObject({ exit: 0 });
  const { Paid } = await import(join(shop.root, out, "index.js"));
  return payloads.map((payload) => Paid.decode(JSON.stringify({ id: "p", currency: "EUR", ...payload }), version));
}

function typeCheck(shop, file) {
  execFileSync(
    process.execPath,
    [join(repository, "node_modules/typescript/bin/tsc"), "--noEmit", "--strict", "--target", "es2022", file],
    { cwd: shop.root },
  );
}

describe.each(formats)("%s", (format) => {
  test("major to minor units: the upcaster is derived, typed, and right in each currency", async () => {
    const shop = await released({ format, event: inMajor, files: stored(majorRows) });
    shop.edit(paid());
    expect((await shop.report("release")).errors).toContain("semantics/unit-changed amount");
    await shop.release(...breaking);
    expect(shop.version(2)).toMatchObject({ minReader: 2, kind: "breaking", reason: "On purpose" });
    expect(await shop.errors("--frozen", "--full")).toEqual([]);
    expect((await decoded(shop, 1, majorRows)).map(({ amount }) => amount)).toEqual([1999n, 500n, 1005n]);
    typeCheck(shop, UPCASTER);
  });

  test("a unit inside a list, and a renamed optional field, are derived too", async () => {
    const event = (unit, name) =>
      paid({
        lines: { type: { fields: { weight: { type: "long", says: { unit } } } } },
        [name]: { ...memo, number: 9 },
      });
    const payloads = [{ amount: 1, lines: [{ weight: 2 }, { weight: 3 }], memo: "hi" }];
    const shop = await released({ format, event: event("kg", "memo"), files: stored(payloads) });
    shop.edit(event("g", "note"));
    await shop.release(...breaking, "--rename", "memo=note");
    expect(await decoded(shop, 1, payloads)).toEqual([
      { id: "p", currency: "EUR", amount: 1n, lines: [{ weight: 2000n }, { weight: 3000n }], note: "hi" },
    ]);
    typeCheck(shop, UPCASTER);
  });
});

test("a conversion that would round is refused, whether the types or one stored row show it", async () => {
  const cents = await released({ files: stored([{ amount: 100 }]) });
  cents.edit(paid({ amount: { type: "long", says: major } }));
  expect((await cents.report("release", ...breaking)).errors).toEqual(["history/lossy-conversion amount"]);

  const shop = await released({
    event: paid({ wait: { type: "float", says: { unit: "s" } } }),
    files: stored([{ amount: 1, wait: 0.0005 }]),
  });
  shop.edit(paid({ wait: { type: "long", says: { unit: "ms" } } }));
  expect((await shop.report("release", ...breaking)).errors.join()).toContain("replay/upcast-failed");
  for (const { root } of [cents, shop]) expect(existsSync(join(root, "contracts/events/Paid/v2.json"))).toBe(false);
});

test("what cannot be derived fails until it is written and every old row passes through it", async () => {
  const shop = await released({ files: stored([{ amount: 1 }]) });
  shop.commit();
  shop.edit(paid({ region: { type: "string" } }));
  await shop.release(...breaking);
  typeCheck(shop, UPCASTER);
  expect(await shop.errors()).toEqual(["history/upcaster-unproven"]);
  const stub = shop.read(UPCASTER);
  const filled = (value) => shop.write({ [UPCASTER]: stub.replace('tools.todo("region")', value) });
  filled("7 as never");
  expect((await shop.errors()).join()).toContain("replay/upcast-failed");
  filled('"EU"');
  expect(await shop.errors("--frozen", "--against", "main")).toEqual([]);

  // A review round keeps the reason and what was written.
  shop.edit(paid({ region: { type: "string" }, memo }));
  await shop.release("--against", "main");
  expect(shop.version(2).reason).toBe("On purpose");
  expect((await decoded(shop, 1, [{ amount: 1 }]))[0].region).toBe("EU");
  shop.edit(paid({ region: { type: "string" }, amount: { type: "long", says: major } }));
  expect((await shop.report("release", "--against", "main")).errors).toContain("semantics/unit-changed amount");

  shop.edit(paid({ region: { type: "string" }, memo }));
  shop.remove("fixtures");
  expect(await shop.errors()).toEqual(["history/upcaster-unproven"]);
});

test("rows that name no version block a break until the settings assign them one", async () => {
  const shop = await released({ event: inMajor, files: { "fixtures/rows.jsonl": paidRows([{ amount: 20 }]) } });
  shop.edit(paid());
  expect((await shop.report("release", ...breaking)).errors).toEqual(["replay/ambiguous-version"]);
  shop.write({ "outbox-schema.json": { events: { Paid: { assignVersions: [{ when: "true", version: 1 }] } } } });
  await shop.release(...breaking);
  expect((await decoded(shop, undefined, [{ amount: 20 }]))[0].amount).toBe(2000n);
});

test("--correct relabels, converts nothing, and covers no structural change", async () => {
  const shop = await released({ event: paid({ amount: { type: "long", says: major } }) });
  shop.commit();
  shop.edit(paid({ region: { type: "string" } }));
  expect((await shop.report("release", "--correct", "--reason", "Always cents")).errors).toContain(
    "structure/required-missing region",
  );
  shop.edit(paid({ amount: { type: "long", says: minor } }));
  await shop.release("--correct", "--reason", "Always cents");
  expect(shop.version(2)).toMatchObject({ kind: "correction", minReader: 1 });
  const report = await shop.report("check", "--against", "main", "--frozen");
  expect([report.errors, report.findings[0].message]).toEqual([
    [],
    "v2 relabels earlier versions: Always cents\nIt relabels amount.",
  ]);
  expect((await decoded(shop, 1, [{ amount: 250 }]))[0].amount).toBe(250n);
  shop.edit(paid({ amount: { type: "long", says: major } }));
  expect(await shop.errors()).toEqual(["semantics/unit-changed amount"]);
});

test("a git revert fails with its fix, which withdraws the version and keeps its number", async () => {
  const shop = await released();
  shop.commit();
  expect((await shop.run("release", "--revert")).stderr).toContain("nothing to revert");
  shop.edit(paid({ wait: { type: "int", optional: true, says: { unit: "s" } } }));
  await shop.release();
  shop.commit();
  shop.git("switch", "-c", "undo");
  shop.git("revert", "--no-edit", "HEAD");
  const { findings } = await shop.report("check", "--against", "main");
  expect(findings[0]).toMatchObject({
    rule: "history/version-deleted",
    fix: expect.stringContaining("release --revert"),
  });
  await shop.release("--revert");
  expect(await shop.errors("--against", "main", "--frozen")).toEqual([]);
  expect((await decoded(shop, 2, [{ amount: 5, wait: 1 }]))[0].amount).toBe(5n);

  shop.edit(paid({ wait: { type: "int", optional: true, says: { unit: "ms" } } }));
  expect(await shop.errors()).toEqual(["semantics/unit-changed wait"]);
  shop.edit(paid({ memo }));
  await shop.release();
  expect(shop.version(3)).toMatchObject({ minReader: 1 });
});

test("a git revert of a break is withdrawn too, and its upcaster comes back", async () => {
  const shop = await released({ event: inMajor, files: stored(majorRows) });
  shop.commit();
  shop.edit(paid());
  await shop.release(...breaking);
  shop.commit();
  shop.git("switch", "-c", "undo");
  shop.git("revert", "--no-edit", "HEAD");
  expect(await shop.errors("--against", "main")).toContainEqual(expect.stringContaining("history/version-deleted"));
  await shop.release("--revert");
  expect(existsSync(join(shop.root, UPCASTER))).toBe(true);
  expect(await shop.errors("--against", "main", "--frozen")).toEqual([]);
  expect((await decoded(shop, 2, [{ amount: 1999 }]))[0].amount).toBe(19.99);
});

test("reverting a break converts its rows back, and keeps its readers from later versions", async () => {
  const shop = await released({ event: inMajor, files: stored(majorRows) });
  shop.edit(paid());
  await shop.release(...breaking);
  shop.edit(inMajor);
  await shop.release("--revert");
  expect((await decoded(shop, 2, [{ amount: 1999 }]))[0].amount).toBe(19.99);
  shop.edit(paid({ amount: { type: "float", says: major }, memo }));
  await shop.release();
  expect(shop.version(3).minReader).toBe(3);
  expect(
    [...(await decoded(shop, 1, [{ amount: 2.5 }])), ...(await decoded(shop, 2, [{ amount: 250 }]))].map(
      ({ amount }) => amount,
    ),
  ).toEqual([2.5, 2.5]);
});

test("oldestReader stops forward checks there, never backward ones, and raises minReader", async () => {
  const status = (values, open) => paid({ status: { type: { values }, optional: true, says: open && { open } } });
  const shop = await released({ event: status(["A", "B"]) });
  shop.edit(status(["A", "B"], true));
  await shop.release();
  shop.edit(status(["A", "B", "C"], true));
  expect(await shop.errors()).toEqual(["structure/enum-value-unknown status"]);
  shop.write({ "outbox-schema.json": { events: { Paid: { oldestReader: 2 } } } });
  await shop.release();
  expect(shop.version(3).minReader).toBe(2);
  shop.edit(status(["A", "C"], true));
  expect(await shop.errors()).toEqual(["structure/enum-value-unknown status"]);
  shop.edit(status(["A", "B", "C"], true)).write({ "outbox-schema.json": { events: { Payd: { oldestReader: 2 } } } });
  expect(await shop.errors()).toContain("history/setting-unmatched");
});

test("a folder of fixtures that is not there is a slip beside a like one that holds rows", async () => {
  const shop = await released();
  shop.write({ "outbox-schema.json": { fixtures: "samples" }, "examples/order.json": {} });
  expect(await shop.errors()).toEqual([]);
  shop.write({ "simple/rows.jsonl": paidRows() });
  expect(await shop.errors()).toEqual(["history/setting-unmatched"]);
});

test("a flat row's empty cell stays absent when a later version lets the field be null", async () => {
  const shop = await released();
  const noted = (type) => shop.write({ "schemas/Noted.json": { type: "object", properties: { memo: { type } } } });
  noted("string");
  await shop.release();
  shop.write({ "fixtures/noted.csv": "event_id,event_type,schema_version,memo\ne1,Noted,1,\n" });
  noted(["string", "null"]);
  await shop.release(...breaking);
  expect(await shop.errors()).toEqual([]);
});

test("a merged upcaster may be repaired, with a warning, and may not import code", async () => {
  const shop = await released({ event: inMajor, files: stored(majorRows) });
  shop.edit(paid());
  await shop.release(...breaking);
  shop.commit();
  const derived = shop.read(UPCASTER);
  shop.write({ [UPCASTER]: `// Reviewed.\n${derived}` });
  expect(rulesOf(await shop.report("check", "--against", "main"), "warning")).toEqual(["history/upcaster-edited"]);
  shop.write({ [UPCASTER]: `import { sep } from "node:path";\nconsole.log(sep);\n${derived}` });
  expect((await shop.run("check")).stderr).toContain("v1-to-v2.ts:1: an upcaster cannot import code");
});

describe("an upcaster that is written by hand", () => {
  const converting = (shop, field, code) =>
    shop.write({ [UPCASTER]: `export default (old: any, tools: any) => ({ ...old, ${field}: ${code} });` });
  const wait = (unit, more) => paid({ wait: { type: "long", says: { unit, ...more } } });
  const waits = stored([1500, 61_400, 90_000, 0].map((wait) => ({ amount: 1, wait })));

  test.each(formats)("must use each currency's factor, in %s", async (format) => {
    const shop = await released({ format, event: inMajor, files: stored(majorRows.slice(0, 2)) });
    shop.edit(paid());
    await shop.release(...breaking);
    converting(shop, "amount", "BigInt(Math.round(old.amount * 100))");
    const { errors, findings } = await shop.report("check");
    expect(errors).toEqual(["replay/upcast-misconverts amount"]);
    expect(findings[0].message).toContain("1 stored value must be multiplied by 1.");
  });

  test("is held to the factor on the way back from a withdrawn break too", async () => {
    const shop = await released({ event: wait("s"), files: waits });
    shop.edit(wait("ms"));
    await shop.release(...breaking);
    shop.write({
      "fixtures/later.jsonl": paidRows([{ amount: 1, wait: 12_000 }], { eventId: "later", schemaVersion: 2 }),
    });
    shop.edit(wait("s"));
    await shop.release("--revert", "--manual");
    const dividing = async (by) => {
      shop.write({
        "contracts/events/Paid/v2-to-v1.ts": `export default (old: any) => ({ ...old, wait: old.wait / ${by}n });`,
      });
      return shop.errors();
    };
    expect(await dividing(100)).toEqual(["replay/upcast-misconverts wait"]);
    expect(await dividing(1000)).toEqual([]);
  });

  test("is asked for where the words no longer give a known unit", async () => {
    const saying = (doc) => paid({ wait: { type: "long", doc } });
    const shop = await released({ event: saying("Wait in seconds"), files: waits });
    shop.edit(saying("Wait in jiffies"));
    await shop.release(...breaking);
    expect(shop.read(UPCASTER)).toContain('tools.todo("wait")');
  });

  test("is held to the factor of a field that was renamed too", async () => {
    const shop = await released({ event: wait("s"), files: waits });
    shop.edit(paid({ delay: { type: "long", says: { unit: "ms" } } }));
    await shop.release(...breaking, "--rename", "wait=delay");
    expect(await shop.errors()).toEqual([]);
    shop.write({
      [UPCASTER]: shop
        .read(UPCASTER)
        .replace(/.*\n/, "")
        .replace(/delay: tools.*/, "delay: old.wait,"),
    });
    expect(await shop.errors()).toEqual(["replay/upcast-misconverts delay"]);
  });

  test.each(formats)("may round a float, and is held to the factor where the result is tiny, in %s", async (format) => {
    const weight = (unit) => paid({ weight: { type: "float", says: { unit } } });
    const rows = stored([123, 567, 912].map((weight) => ({ amount: 1, weight })));
    const shop = await released({ format, event: weight("g"), files: rows });
    shop.edit(weight("kg"));
    await shop.release(...breaking, "--manual");
    converting(shop, "weight", "Math.fround(Math.round(old.weight / 10) / 100)");
    expect(await shop.errors()).toEqual([]);
    converting(shop, "weight", "old.weight / 1e9");
    expect(await shop.errors()).toEqual(["replay/upcast-misconverts weight"]);
  });

  test("may round, and must convert", async () => {
    const shop = await released({ event: wait("ms"), files: waits });
    shop.edit(wait("s"));
    await shop.release(...breaking, "--manual");
    converting(shop, "wait", "old.wait");
    expect(await shop.errors()).toEqual(["replay/upcast-misconverts wait"]);
    converting(shop, "wait", "old.wait / 1000n");
    expect(await shop.errors()).toEqual([]);
    // The converted rows would be taken for minutes.
    shop.edit(wait("min"));
    expect((await shop.report("release", "--correct", "--reason", "Minutes")).errors).toEqual([
      "replay/upcast-misconverts wait",
    ]);
  });

  test.each([
    [{ doc: "In gigabytes" }, "GiBy", "old.level"],
    [{ says: { unit: "Cel" } }, "K", "old.level + 273.15"],
  ])("is held to no factor from %j to %s", async (was, unit, code) => {
    const level = (more) => paid({ level: { type: "float", ...more } });
    const shop = await released({ event: level(was), files: stored([{ amount: 1, level: 20.5 }]) });
    shop.edit(level({ says: { unit } }));
    await shop.release("Paid", ...breaking);
    converting(shop, "level", code);
    expect(await shop.errors()).toEqual([]);
  });

  test("is free where the field's meaning changed too", async () => {
    const shop = await released({ event: wait("ms", { meaning: "queued" }), files: waits });
    shop.edit(wait("s", { meaning: "total" }));
    await shop.release(...breaking, "--manual");
    converting(shop, "wait", "old.wait / 1000n + 30n");
    expect(await shop.errors()).toEqual([]);
  });
});

test("a consumer needs no rows for an upcaster that it pulled from the producer's ledger", async () => {
  const shop = await released({ files: stored([{ amount: 1 }]) });
  shop.edit(paid({ region: { type: "string" } }));
  await shop.release(...breaking);
  shop.write({ [UPCASTER]: shop.read(UPCASTER).replace('tools.todo("region")', '"EU"') });
  for (const folder of ["fixtures", "schemas"]) shop.remove(folder);
  shop.write({ "contracts/events/Paid/pulled.json": {} });
  expect(await shop.errors()).toEqual([]);
  shop.write({ "contracts/events/Paid/pulled.json": { built: { subject: "paid", minReaders: { 1: 1, 2: 2 } } } });
  expect(await shop.errors()).toEqual(["history/upcaster-unproven"]);
});

test("a retired event whose schema is back is not released until `release` revives it", async () => {
  const shop = await released({ files: { "schemas/Other.json": { type: "object" } } });
  shop.remove("schemas/Paid.json");
  await shop.run("retire", "Paid", "--reason", "Unused");
  await shop.release();
  shop.edit(paid());
  expect(await shop.errors("--frozen")).toEqual(["history/unreleased"]);
  expect((await shop.run("release")).stdout).toContain("Revived the event");
  expect(await shop.errors("--frozen")).toEqual([]);
});

test.each(["protobuf", "json-schema"])("%s: a row that names a version is held to its invariants", async (format) => {
  const shop = await released({ format });
  shop.edit(paid({ guests: { type: "int", optional: true } }, { invariants: ["guests > 0"] }));
  await shop.release();
  const errorsAt = (schemaVersion) => {
    shop.write({ "fixtures/rows.jsonl": paidRows([{ amount: 1, guests: 0 }], { schemaVersion }) });
    return shop.errors();
  };
  expect(await errorsAt(undefined)).toEqual([]);
  expect(await errorsAt(2)).toEqual(["replay/invariant-broken guests"]);
});

test("an amount that both units read alike is no example of a misreading", async () => {
  const rows = paidRows([{ amount: 500, currency: "JPY" }, { amount: 20 }]);
  const shop = await released({ files: { "fixtures/rows.jsonl": rows } });
  shop.edit(paid({ amount: { type: "long", says: major } }));
  expect((await shop.run("check")).stdout).toMatch(/1 stored row would be misread\..* 20 meant EUR 0\.20/);
});

test.each(["25/03/2026 10:00", "46082.5", "2026-03-01", "1 March 2026"])(
  "a flat row's created_at may be %s",
  async (time) => {
    const closed = { type: "object", properties: { memo: { type: "string" } }, additionalProperties: false };
    const shop = await released({ files: { "schemas/Noted.json": closed } });
    shop.write({ "fixtures/noted.csv": `event_id,event_type,created_at,memo\ne1,Noted,${time},Hello\n` });
    expect(await shop.errors()).toEqual([]);
  },
);

test.each([
  [{ type: "Made" }, { type: "Created" }, ["semantics/event-removed"]],
  [{ type: "Made" }, { type: "Made" }, []],
  [{}, { type: "Created" }, []],
])("`diff` of lone events that say %j and %j gives %j", async (was, is, errors) => {
  const shop = await released();
  shop.write({ "old.json": { type: "object", "x-outbox": was }, "new.json": { type: "object", "x-outbox": is } });
  expect((await shop.report("diff", "old.json", "new.json")).errors).toEqual(errors);
});
