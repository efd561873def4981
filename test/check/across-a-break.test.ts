import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { jsonLines } from "../support/cli.js";
import { formats, major, paid, paidRows } from "../support/events.js";
import { released, rulesOf } from "./released.js";

const breaking = ["--breaking", "--reason", "Minor units"];
const inMajor = { amount: { type: "float", says: major } };
const files = { "fixtures/rows.jsonl": paidRows([{ amount: 1.5 }], { schemaVersion: 1 }) };
const enumOf = (...values) => ({ type: { values }, says: { open: true } });

async function decoder(shop, out) {
  expect(await shop.run("generate", "--out", out)).toMatchObject({ exit: 0 });
  const { Paid } = await import(join(shop.root, out, "index.js"));
  return (payload) => Paid.decode(JSON.stringify({ id: "p", currency: "EUR", amount: 1.5, ...payload }), 1);
}

describe.each(formats)("%s", (format) => {
  test("an open enum's unknown value is kept, and is known once a later version lists it", async () => {
    const open = (...more) => ({ via: enumOf("APP", ...more), legs: { type: { fields: { by: enumOf("ROAD") } } } });
    const row = { amount: 1.5, via: "APP", legs: [{ by: "ROAD" }] };
    const stored = { "fixtures/rows.jsonl": paidRows([row], { schemaVersion: 1 }) };
    const shop = await released({ format, event: paid({ ...inMajor, ...open() }), files: stored });
    shop.edit(paid(open()));
    await shop.release(...breaking);
    const unlisted = { via: "CARD", legs: [{ by: "ROAD" }, { by: "SEA" }] };
    const legs = [{ by: "ROAD" }, { by: { unknown: "SEA" } }];
    const decode = await decoder(shop, "a");
    expect(decode(unlisted)).toMatchObject({ amount: 150n, via: { unknown: "CARD" }, legs });
    expect(() => decode({ ...unlisted, amount: 1.505 })).toThrow("cannot convert v1 to v2");
    shop.edit(paid(open("CARD")));
    expect((await decoder(shop, "b"))(unlisted)).toMatchObject({ amount: 150n, via: "CARD", legs });
  });

  test("an amount that replay takes for whole cents converts, and no other", async () => {
    const shop = await released({ format, event: paid(inMajor), files });
    shop.edit(paid());
    await shop.release(...breaking);
    const decode = await decoder(shop, "a");
    const noisy = [0.1 + 0.2, Math.fround(19.99), 0.1 + 0.2 - 0.3, 0.3 - 0.1 - 0.2, -1.1 * 3];
    expect(noisy.map((amount) => decode({ amount }).amount)).toEqual([30n, 1999n, 0n, 0n, -330n]);
    for (const amount of [0.305, 0.300001]) expect(() => decode({ amount })).toThrow("cannot be held exactly");
  });
});

test("a consumer that has yet to follow a break does not stop it, even where warnings fail", async () => {
  const consumer = { "contracts/consumers/ledger.json": { owner: "ledger", events: { Paid: { version: 1 } } } };
  const shop = await released({ event: paid(inMajor), files: { ...files, ...consumer } });
  shop.edit(paid());
  await shop.release(...breaking, "--fail-on", "warning");
  const report = await shop.report("check", "--full", "--fail-on", "warning");
  expect([report.ok, rulesOf(report, "warning")]).toEqual([true, ["delivery/consumer-behind"]]);
});

test.each([
  ["drift/scale-changed", []],
  ["delivery/version-gap", []],
  ["semantics/unit-changed", ["history/waiver-unused"]],
])("check calls a waiver of %s unused only if it could have seen the finding", async (rule, warnings) => {
  const shop = await released();
  const waiver = { formatVersion: 1, rule, event: "Paid", reason: "Known", owner: "payments" };
  shop.write({ "contracts/waivers/0123456789ab.json": waiver });
  expect(rulesOf(await shop.report("check"), "warning")).toEqual(warnings);
});

describe.each(formats)("%s: an invariant on a field that a later version added", (format) => {
  const timed = (unit, fields, says) =>
    paid({ hold: { type: "int", optional: true, number: 4, says: { unit } }, ...fields }, says);
  const counted = (name) => [
    { [name]: { type: "int", optional: true, number: 5 } },
    { invariants: [`has(${name}) && ${name} > 0`] },
  ];
  const row = (schemaVersion, more) =>
    jsonLines([{ eventType: "Paid", schemaVersion, payload: { id: "p", amount: 1, currency: "EUR", ...more } }]);

  test.each(["pallets", "crates"])("spares older rows after a break that calls it %s", async (name) => {
    const shop = await released({ format, event: timed("s"), files: { "fixtures/rows.jsonl": row(1) } });
    shop.edit(timed("s", ...counted("pallets")));
    await shop.release();
    shop.edit(timed("ms", ...counted(name)));
    await shop.release(
      "--breaking",
      "--reason",
      "Finer",
      ...(name === "pallets" ? [] : ["--rename", "pallets=crates"]),
    );
    expect(shop.version(3).kind).toBe("breaking");
    shop.write({ "fixtures/rows.jsonl": row(2, { pallets: 0 }) });
    expect(await shop.errors()).toEqual([`replay/invariant-broken ${name}`]);
  });
});

test("nothing is derived from a delta to a snapshot", async () => {
  const shop = await released({ event: paid({}, { kind: "delta" }) });
  shop.edit(paid({}, { kind: "snapshot" }));
  await shop.run("release", ...breaking);
  expect(await shop.errors()).toEqual(["history/upcaster-unproven"]);
});

test("a correction's note names the fields that it relabels", async () => {
  const waiting = (unit) => paid({ wait: { type: "int", optional: true, says: { unit } } });
  const shop = await released({ event: waiting("s") });
  shop.commit();
  shop.edit(waiting("ms"));
  await shop.release("--correct", "--reason", "It was always so");
  expect((await shop.run("check", "--against", "main")).stdout).toContain("It relabels wait.");
});
