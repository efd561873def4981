import { expect, test } from "vitest";
import { paid, paidRows } from "../support/events.js";
import { released, rulesOf } from "./released.js";

const waiting = (unit) => paid({ wait: { type: "int", optional: true, says: { unit } } });
const terms = ["--reason", "Nobody reads it", "--owner", "billing"];

async function waiveFirst(shop) {
  const [{ id }] = (await shop.report("check")).findings;
  expect((await shop.run("waive", id, ...terms)).exit).toBe(0);
  return `contracts/waivers/${id}.json`;
}

test("a waived finding stays in the report, and the waiver lapses when the field changes again", async () => {
  const shop = await released({ event: waiting("ms") });
  shop.edit(waiting("s"));
  await waiveFirst(shop);
  const report = await shop.report("check");
  expect(report.exit).toBe(0);
  expect(report.findings).toContainEqual(
    expect.objectContaining({
      rule: "semantics/unit-changed",
      severity: "note",
      waived: expect.objectContaining({ owner: "billing" }),
    }),
  );
  shop.edit(waiting("min"));
  const again = await shop.report("check");
  expect([again.errors, rulesOf(again, "warning")]).toEqual([
    ["semantics/unit-changed wait"],
    ["history/waiver-unused"],
  ]);
});

test("an expired waiver accepts nothing new, and does not undo a release", async () => {
  const shop = await released({ event: waiting("ms") });
  shop.commit();
  shop.edit(waiting("s"));
  const file = await waiveFirst(shop);
  const waiver = JSON.parse(shop.read(file));
  const expire = () => shop.write({ [file]: { ...waiver, expires: "2020-01-01" } });
  expire();
  expect(await shop.errors()).toEqual(["semantics/unit-changed wait"]);
  shop.write({ [file]: waiver });
  await shop.release();
  expire();
  const report = await shop.report("check");
  expect([report.errors, rulesOf(report, "warning")]).toEqual([[], ["history/waiver-expired"]]);
  // Until it is merged, reviewers must still see a waiver for it.
  expect(await shop.errors("--against", "main")).toEqual(["semantics/unit-changed wait"]);
});

test("a waiver of stored rows accepts those rows, and no more or later ones", async () => {
  const shop = await released();
  const bad = (count, columns) =>
    shop.write({ "fixtures/bad.jsonl": paidRows(Array(count).fill({ amount: "ten" }), columns) });
  bad(2);
  await waiveFirst(shop);
  expect(await shop.errors()).toEqual([]);
  bad(3, { occurredAt: "2026-01-01T00:00:00Z" });
  expect(await shop.errors()).toEqual(["replay/undecodable amount"]);
  bad(1, { occurredAt: "2026-12-01T00:00:00Z" });
  expect(await shop.errors()).toEqual(["replay/undecodable amount"]);
});

test("an unknown id, a past expiry and a damaged ledger are refused", async () => {
  const shop = await released({ event: waiting("ms") });
  expect((await shop.run("waive", "0123456789ab", ...terms)).stderr).toContain("no finding has the id");
  shop.edit(waiting("s")).write({ "contracts/events/Paid/v1.json": { ...shop.version(1), minReader: 9 } });
  const idOf = async (rule) => (await shop.report("check")).findings.find((found) => found.rule === rule).id;
  expect(
    (await shop.run("waive", await idOf("semantics/unit-changed"), ...terms, "--expires", "2020-01-01")).stderr,
  ).toContain("from today on");
  expect(
    (await shop.run("waive", await idOf("semantics/unit-changed"), ...terms, "--expires", "2099-02-30")).exit,
  ).toBe(2);
  expect((await shop.run("waive", await idOf("history/version-edited"), ...terms)).stderr).toContain(
    "cannot be waived",
  );
});

test("a waiver from a replay's report covers that source, and no new fixture row", async () => {
  const shop = await released();
  const bad = (count) => paidRows(Array(count).fill({ amount: "ten" }), { occurredAt: undefined });
  shop.write({ "dump.jsonl": bad(5), "fixtures/bad.jsonl": bad(1) });
  const report = await shop.report("replay", "dump.jsonl");
  shop.write({ "report.json": report });
  expect((await shop.run("waive", report.findings[0].id, "--from", "report.json", ...terms)).exit).toBe(0);
  expect([(await shop.report("replay", "dump.jsonl")).errors, await shop.errors()]).toEqual([[], []]);
  shop.write({ "fixtures/bad.jsonl": bad(2) });
  expect(await shop.errors()).toEqual(["replay/undecodable amount"]);
  // With no times to go by, a renewal leaves no room for new rows.
  shop.write({ "dump.jsonl": bad(2) });
  shop.write({ "report.json": await shop.report("replay", "dump.jsonl") });
  await shop.run("waive", report.findings[0].id, "--from", "report.json", ...terms);
  shop.write({ "dump.jsonl": bad(3) });
  expect((await shop.report("replay", "dump.jsonl")).errors).toEqual(["replay/undecodable amount"]);
});

test("a waiver of a scenario covers no other value, and no other scenario", async () => {
  const shop = await released({ files: { "fixtures/rows.jsonl": paidRows([{ amount: 2500 }, { amount: 9000 }]) } });
  const errorsWith = (...amounts) => {
    shop.write({ "samples.jsonl": paidRows(amounts.map((amount) => ({ amount }))) });
    return shop.errors("--samples", "samples.jsonl");
  };
  expect(await errorsWith(2501, 9000)).toEqual(["drift/value-changed amount"]);
  const [{ id }] = (await shop.report("check", "--samples", "samples.jsonl")).findings;
  await shop.run("waive", id, "--samples", "samples.jsonl", ...terms);
  expect(await errorsWith(2501, 9000)).toEqual([]);
  expect(await errorsWith(25, 9000)).toEqual(["drift/value-changed amount"]);
  expect(await errorsWith(2501, 90)).toEqual(["drift/value-changed amount"]);
});

const promising = (...invariants) => paid({}, { invariants });
const described = (doc, says) => paid({ fee: { type: "int", optional: true, doc, says } });

test.each([
  ["semantics/invariant-removed", promising("amount > 0"), promising("amount >= 0"), promising()],
  [
    "semantics/meaning-changed fee",
    ...["month, including", "year, including", "year, excluding"].map((words) => described(`Cents per ${words} tax`)),
  ],
  ["semantics/meaning-removed fee", described("", { unit: "s" }), described("In ticks"), described("In jiffies")],
])("a waiver of %s does not cover a second edit", async (error, event, waived, next) => {
  const shop = await released({ event });
  shop.edit(waived);
  await waiveFirst(shop);
  await shop.release();
  shop.remove("contracts/events/Paid/v2.json");
  shop.edit(next);
  expect((await shop.report("release")).errors).toEqual([error]);
});

test("waiving again keeps the rows that were accepted", async () => {
  const shop = await released();
  const bad = (...days) =>
    days.map((day) => paidRows([{ amount: "ten" }], { occurredAt: `2026-03-0${day}T10:00:00Z` })).join("");
  const replayed = (...flags) => shop.report("replay", "dump.jsonl", ...flags);
  const waiveReplayed = async (...flags) => {
    const report = await replayed(...flags);
    shop.write({ "report.json": report });
    await shop.run("waive", report.findings[0].id, "--from", "report.json", ...terms);
  };
  shop.write({ "dump.jsonl": bad(1, 2) });
  await waiveReplayed();
  shop.write({ "fixtures/bad.jsonl": bad(1) });
  expect((await shop.report("check")).findings[0].message).toContain("`waive` it again");
  await waiveFirst(shop);
  expect([(await replayed()).errors, await shop.errors()]).toEqual([[], []]);
  shop.write({ "dump.jsonl": bad(1, 2, 5) });
  await waiveReplayed("--since", "2026-03-04");
  await waiveReplayed("--since", "2026-03-04");
  expect([(await replayed()).errors, await shop.errors()]).toEqual([[], []]);
  shop.write({ "dump.jsonl": bad(1, 2, 3, 5), "fixtures/bad.jsonl": bad(1, 2) });
  for (const errors of [(await replayed()).errors, await shop.errors()])
    expect(errors).toEqual(["replay/undecodable amount"]);
});
