import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines } from "../support/cli.js";
import { schemaFile } from "../support/events.js";
import { memo, released } from "./released.js";

const UPCASTER = "contracts/events/Booked/v1-to-v2.ts";
const row = { eventType: "Booked", schemaVersion: 1, payload: { notice: 48, hold: 600 } };
const counting = (unit) => ({ type: "int", says: { unit } });
const booked = (notice = "h", hold = "s", more = {}) => ({
  name: "Booked",
  fields: { notice: counting(notice), hold: counting(hold), ...more },
});
const cancelled = (unit) => schemaFile("json-schema", { name: "Cancelled", fields: { wait: counting(unit) } });
const against = ["--against", "main"];
const breaking = (reason = "Minutes now") => [...against, "--breaking", "--reason", reason];
const correcting = (reason = "Always ms") => [...against, "--correct", "--reason", reason];

/** A project with v1 on main, on a branch. */
async function branched() {
  const shop = await released({
    event: booked(),
    files: { "fixtures/rows.jsonl": jsonLines([row]), ...cancelled("s") },
  });
  shop.commit();
  shop.git("switch", "-qc", "change");
  let runs = 0;
  return {
    ...shop,
    kinds: (...numbers) => numbers.map((number) => shop.version(number, "Booked").kind),
    async oldRow(stored = row) {
      const out = `out${runs++}`;
      expect(await shop.run("generate", "--out", out)).toMatchObject({ exit: 0 });
      return (await import(join(shop.root, out, "index.js"))).decodeEvent(stored).payload;
    },
    /** Puts a person's code in the place of what `release` wrote. */
    finish(file, body) {
      const [, types] = shop.read(file).split(/(?=\/\/ The types of both)/);
      shop.write({ [file]: `export default (old: Old): New =>\n  // Mine.\n  (${body});\n\n${types}` });
    },
  };
}

test("a flag that names no event does not change what another event's draft is", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.write(cancelled("ms"));
  expect(await shop.run("release", ...correcting())).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("the draft v2 (breaking: Minutes now) of Booked"),
  });
  await shop.release(...correcting(), "Cancelled");
  expect([shop.kinds(2), shop.version(2, "Cancelled").kind]).toEqual([["breaking"], "correction"]);
  expect(await shop.oldRow()).toEqual({ notice: 2880, hold: 600 });
});

test("naming the event turns its break into a correction", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  await shop.release(...correcting(), "Booked");
  expect([shop.kinds(2), await shop.oldRow()]).toEqual([["correction"], row.payload]);
});

test.each([
  [["breaking", "correction"], booked("min"), breaking(), correcting()],
  [["correction", "breaking"], booked("h", "ms"), correcting(), breaking()],
])("one branch holds %j through its review rounds", async (kinds, first, one, other) => {
  const shop = await branched();
  shop.edit(first);
  await shop.release(...one);
  shop.edit(booked("min", "ms"));
  await shop.release(...other);
  shop.edit(booked("min", "ms", { memo }));
  await shop.release(...against);
  expect([shop.kinds(2, 3), await shop.errors(...against, "--frozen")]).toEqual([kinds, []]);
  expect(await shop.oldRow()).toEqual({ notice: 2880, hold: 600 });
});

test("two derived breaks fold into one, with both reasons", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.edit(booked("min", "ms"));
  await shop.release("--breaking", "--reason", "Finer");
  await shop.release(...against);
  expect(shop.version(2, "Booked").reason).toBe("Minutes now; Finer");
  expect(await shop.oldRow()).toEqual({ notice: 2880, hold: 600_000 });
});

test("a second break does not cost the first one's hand-written upcaster, whatever the base does", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking(), "--manual");
  shop.finish(UPCASTER, "{ ...old, notice: old.notice * 60, hold: old.hold + 1 }");
  shop.edit(booked("min", "ms"));
  await shop.release("--breaking", "--reason", "Finer");
  for (const flags of [against, breaking("Finer still")]) await shop.release(...flags);
  expect(await shop.oldRow()).toEqual({ notice: 2880, hold: 601_000 });

  const written = shop.read(UPCASTER);
  shop.commit();
  shop.git("switch", "-q", "main");
  shop.edit(booked("h", "s", { memo }));
  await shop.release();
  shop.commit();
  shop.git("switch", "-q", "change");
  shop.git("merge", "-q", "-X", "ours", "main");
  shop.edit(booked("min", "ms", { memo }));
  expect(await shop.run("release", ...against)).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("main has since taken its number"),
  });
  expect(shop.read(UPCASTER)).toBe(written);
});

test("a break that no rule sees survives a review round", async () => {
  const shop = await branched();
  await shop.release(...breaking("The code wrote days"), "Booked");
  shop.finish(UPCASTER, "{ ...old, notice: old.notice * 24 }");
  await shop.release(...against);
  shop.edit(booked("h", "s", { memo }));
  await shop.release(...against);
  expect([shop.kinds(2), await shop.oldRow()]).toEqual([["breaking"], { notice: 1152, hold: 600 }]);
});

test("a break that the schema no longer makes is dropped", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.edit(booked("h", "s", { memo }));
  await shop.release(...against);
  expect([shop.kinds(2), await shop.oldRow()]).toEqual([[undefined], row.payload]);
});

test("an upcaster that awaits a field from the base reads no row", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking(), "--manual");
  shop.finish(UPCASTER, "{ notice: old.notice * 60, hold: old.hold }");
  shop.write({ [UPCASTER]: `// tools.todo("memo"): it is new in Old.\n${shop.read(UPCASTER)}` });
  await expect(shop.oldRow()).rejects.toThrow("the upcaster is not filled in");
});

test("a correction reaches past a break that left its field alone, and the wrong label is not heard of again", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release("--breaking", "--reason", "Minutes now");
  shop.edit(booked("min", "ms"));
  await shop.release("--correct", "--reason", "Always ms");
  expect(await shop.oldRow()).toEqual({ notice: 2880, hold: 600 });

  shop.edit(booked("min", "min"));
  const { findings } = await shop.report("check");
  expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
    { path: "hold", message: expect.stringContaining("v3 counts milliseconds") },
  ]);
});

test.each([
  ["no rule sees it", "h", false],
  ["it came in the second round", "min", false],
  ["both rounds have it", "min", true],
])("a rebase keeps a break and its upcaster where %s", async (_, unit, fromTheStart) => {
  const shop = await branched();
  const round = async (more, factor) => {
    shop.edit(booked(factor ? unit : "h", "s", more));
    await shop.release(...(factor ? [...breaking(), "--manual", "Booked"] : against));
    if (factor) shop.finish(UPCASTER, `{ ...old, notice: old.notice * ${factor} }`);
    shop.commit();
    return booked(factor ? unit : "h", "s", { ...more, memo });
  };
  const resolved = [await round({ why: memo }, fromTheStart && "6 * 10"), await round({ why: memo, who: memo }, 60)];
  shop.git("switch", "-q", "main");
  shop.edit(booked("h", "s", { memo }));
  await shop.release();
  shop.commit();
  shop.git("switch", "-q", "change");
  expect(() => shop.git("rebase", "main")).toThrow();
  for (const [stop, schema] of resolved.entries()) {
    if (stop > 0) expect(() => shop.git("-c", "core.editor=true", "rebase", "--continue")).toThrow();
    shop.edit(schema);
    await shop.release(...against);
    shop.git("add", "-A");
  }
  expect(shop.version(3, "Booked")).toMatchObject({ kind: "breaking", reason: "Minutes now", minReader: 3 });
  expect(shop.read("contracts/events/Booked/v2-to-v3.ts")).toContain("old.notice * 60");
});

test("a break that no rule sees is withdrawn after a git revert, and never stands again by itself", async () => {
  const shop = await branched();
  await shop.release(...breaking("The code wrote days"), "Booked");
  shop.finish(UPCASTER, "{ ...old, notice: old.notice * 24 }");
  shop.commit();
  shop.git("branch", "-f", "main");
  shop.git("revert", "--no-edit", "HEAD");
  expect(await shop.run("release", ...against)).toMatchObject({ exit: 2, stderr: expect.stringContaining("--revert") });
  await shop.release("--revert");
  expect(await shop.errors(...against)).toEqual(["history/upcaster-unproven"]);
  shop.finish("contracts/events/Booked/v2-to-v1.ts", "{ ...old, notice: old.notice / 24 }");
  expect(await shop.oldRow({ ...row, schemaVersion: 2 })).toEqual({ notice: 2, hold: 600 });
});

test("after a break, a sample that the settings take for an older version is refused", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.write({ "outbox-schema.json": { events: { Booked: { assignVersions: [{ when: "true", version: 1 }] } } } });
  const errorsWith = (schemaVersion) => {
    shop.write({ "samples.jsonl": jsonLines([{ ...row, schemaVersion }]) });
    return shop.errors("--samples", "samples.jsonl");
  };
  expect([await errorsWith(undefined), await errorsWith(2)]).toEqual([["replay/ambiguous-version"], []]);
});

test("a conflict in a person's code is left to them", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking(), "--manual");
  shop.finish(UPCASTER, "\n<<<<<<< ours\nold\n=======\n{ ...old }\n>>>>>>> theirs\n");
  expect((await shop.run("release", ...against)).stderr).toContain(
    "v1-to-v2.ts:4: the upcaster holds a merge conflict",
  );
});

/** v2 is a merged break, and the branch has withdrawn it. */
async function reverting() {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.commit();
  shop.git("branch", "-f", "main");
  shop.git("revert", "--no-edit", "HEAD");
  await shop.release("--revert", "--manual");
  shop.finish("contracts/events/Booked/v2-to-v1.ts", "{ ...old, notice: old.notice / 60 }");
  shop.commit();
  return shop;
}

test("a withdrawal lapses once the base has built on that version", async () => {
  const shop = await reverting();
  shop.git("switch", "-q", "main");
  shop.edit(booked("min", "s", { memo }));
  await shop.release();
  shop.commit();
  shop.git("switch", "-q", "change");
  expect(() => shop.git("merge", "-q", "main")).toThrow();
  shop.edit(booked("min", "s", { memo }));
  expect(await shop.errors()).toContain("history/version-edited");
  shop.edit(booked("h", "s", { memo }));
  await shop.release(...breaking("Hours again"), "--manual");
  shop.finish("contracts/events/Booked/v3-to-v4.ts", "{ ...old, notice: old.notice / 60 }");
  expect([await shop.errors(...against), await shop.oldRow()]).toEqual([[], row.payload]);
});

test("a revert can be given up in review", async () => {
  const shop = await reverting();
  await shop.release(...against);
  expect(shop.git("status", "--short", "--", "*.withdrawn.json", "*.ts").trim()).toBe("");
  shop.edit(booked("min"));
  await shop.release(...against);
  expect(shop.git("diff", "main", "--name-only", "--", "*/v[0-9]*").trim()).toBe("");
});

test.each([
  ["restores a field", { agent: memo }, []],
  ["renames one", { broker: memo }, ["--breaking", "--reason", "Minutes now", "--rename", "agent=broker"]],
])("a review round that %s holds back the upcaster that was written without it", async (_, more, flags) => {
  const shop = await branched();
  shop.edit(booked("h", "s", { agent: memo }));
  await shop.release();
  shop.commit();
  shop.git("branch", "-f", "main");
  shop.edit(booked("min"));
  await shop.release(...breaking(), "--manual");
  shop.finish("contracts/events/Booked/v2-to-v3.ts", "{ notice: old.notice * 60, hold: old.hold }");
  shop.edit(booked("min", "s", more));
  await shop.release(...against, ...flags);
  expect(await shop.errors(...against)).toEqual(["history/upcaster-unproven"]);
  expect(shop.read("contracts/events/Booked/v2-to-v3.ts")).toMatch(/^\/\/ tools\.todo\("agent"\)/);
});

test("a break stops at the base's correction of the same label", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.commit();
  shop.git("switch", "-q", "main");
  shop.edit(booked("min"));
  await shop.release("--correct", "--reason", "Always minutes");
  shop.commit();
  shop.git("switch", "-q", "change");
  expect(() => shop.git("merge", "-q", "main")).toThrow();
  expect((await shop.run("release", ...against)).stderr).toContain("only one of them converts stored values");
});

test("a waiver that a release has spent does not pass the same change again", async () => {
  const shop = await branched();
  for (const unit of ["min", "h"]) {
    shop.edit(booked(unit));
    const { id } = (await shop.report("check")).findings.find(({ severity }) => severity === "error");
    await shop.run("waive", id, "--reason", "Unused", "--owner", "rooms");
    await shop.release();
  }
  shop.edit(booked("min"));
  expect(await shop.errors()).toEqual(["semantics/unit-changed notice"]);
});

test("a withdrawn break's rows lose nothing once it lands again", async () => {
  const shop = await reverting();
  shop.git("branch", "-f", "main");
  shop.finish("contracts/events/Booked/v2-to-v1.ts", "{ ...old, notice: Math.round(old.notice / 60) }");
  shop.commit();
  shop.git("branch", "-f", "main");
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.edit(booked("min", "s", { memo }));
  await shop.release(...against);
  const stored = { ...row, schemaVersion: 2, payload: { notice: 61, hold: 600 } };
  shop.write({ "fixtures/v2.jsonl": jsonLines([stored]) });
  expect(await shop.errors(...against, "--frozen")).toEqual([]);
  expect([await shop.oldRow(stored), await shop.oldRow()]).toEqual([stored.payload, { notice: 2880, hold: 600 }]);
});

test("reverting a range withdraws each version as it was merged", async () => {
  const shop = await branched();
  for (const [more, flags] of [
    [{ pause: { ...counting("min"), optional: true } }, against],
    [{ pause: { ...counting("s"), optional: true } }, against],
    [{ pause: { ...counting("s"), optional: true }, memo }, []],
  ]) {
    shop.edit(booked("h", "s", more));
    await shop.release(...flags);
    shop.commit();
  }
  shop.git("branch", "-f", "main");
  shop.git("revert", "--no-edit", "HEAD~3..HEAD");
  await shop.release("--revert");
  expect(await shop.errors(...against, "--frozen")).toEqual([]);
});

test("an edit makes a derived upcaster a person's, and a formatter does not", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  const derived = shop.read(UPCASTER);
  shop.write({ [UPCASTER]: derived.replaceAll('"', "'").replaceAll("  ", "\t") });
  await shop.release(...against);
  expect(shop.read(UPCASTER)).toBe(derived);
  shop.write({ [UPCASTER]: derived.replace("old.hold", "old.hold + 1") });
  await shop.release(...against);
  expect(await shop.oldRow()).toEqual({ notice: 2880, hold: 601 });
});

test.each([
  ["old.notice * 61", ["replay/upcast-misconverts notice"]],
  ["Math.round(old.notice * 60.001)", []],
])("an upcaster that gives %s for hours to minutes: %j", async (minutes, errors) => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.finish(UPCASTER, `{ ...old, notice: ${minutes} }`);
  expect(await shop.errors()).toEqual(errors);
});

test("withdrawing a waived change of unit needs a waiver of its own, until it is merged", async () => {
  const shop = await branched();
  const waiving = async (...command) => {
    const report = await shop.report(...command);
    expect(report.errors).toEqual(["semantics/unit-changed notice"]);
    shop.write({ "report.json": report });
    await shop.run("waive", report.findings[0].id, "--from", "report.json", "--reason", "No rows", "--owner", "rooms");
    await shop.release(...command.slice(1));
    shop.remove("report.json");
    shop.commit();
    shop.git("branch", "-f", "main");
  };
  shop.edit(booked("min"));
  await waiving("release");
  shop.git("revert", "--no-edit", "HEAD");
  await waiving("release", "--revert", ...against);
  shop.remove("contracts/waivers");
  expect(await shop.errors("--full")).toEqual([]);
});

test("rows of a withdrawn break go back through its upcaster if the next break is another one", async () => {
  const shop = await branched();
  const plans = (...values) => booked("h", "s", { plan: { type: { values }, optional: true } });
  shop.edit(plans("A"));
  await shop.release();
  shop.commit();
  await shop.release("--breaking", "--reason", "The code wrote days", "Booked");
  shop.finish("contracts/events/Booked/v2-to-v3.ts", "{ ...old, notice: old.notice / 24 }");
  shop.commit();
  shop.git("revert", "--no-edit", "HEAD");
  await shop.release("--revert");
  shop.finish("contracts/events/Booked/v3-to-v2.ts", "{ ...old, notice: old.notice * 24 }");
  shop.edit(plans("A", "B"));
  await shop.release("--breaking", "--reason", "Another plan");
  expect(await shop.oldRow({ ...row, schemaVersion: 3 })).toEqual({ notice: 1152, hold: 600 });
});

test("a draft event whose schema is gone does not pass", async () => {
  const shop = await branched();
  shop.write(schemaFile("json-schema", { name: "Lost", fields: { memo } }));
  await shop.release(...against);
  shop.remove("schemas/Lost.json");
  expect(await shop.errors(...against, "--frozen")).toEqual(["history/unreleased"]);
  await shop.release(...against);
  expect(await shop.errors(...against, "--frozen")).toEqual([]);
});

test("an edit that a rebase lays over the base's upcaster is neither dropped nor passed", async () => {
  const shop = await branched();
  shop.edit(booked("min"));
  await shop.release(...breaking());
  shop.commit();
  shop.git("branch", "-f", "main");
  shop.edit(booked("min", "ms"));
  await shop.release(...breaking("Finer"));
  const theirs = shop.read(UPCASTER);
  shop.write({ [UPCASTER]: `<<<<<<< HEAD\n=======\n// Mine.\n>>>>>>> edit\n${theirs}` });
  expect((await shop.run("release", ...against)).stderr).toContain("holds a conflict with an edit of this branch");
  shop.write({ [UPCASTER]: `// Mine.\n${theirs}` });
  expect(await shop.errors(...against)).toEqual(["history/upcaster-edited"]);
});
