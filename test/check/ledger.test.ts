import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, runCli } from "../support/cli.js";
import { formats, major, paid, paidRows, schemaFile } from "../support/events.js";
import { memo, released, rulesOf } from "./released.js";

const filesOf = (shop, event = "Paid") => readdirSync(join(shop.root, "contracts/events", event)).sort();
const euros = paid({ amount: { type: "long", says: major } });

describe.each(formats)("%s", (format) => {
  test("a release is the same from any checkout, and a second one changes nothing", async () => {
    const windows = (files) =>
      Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replaceAll("\n", "\r\n")]));
    const event = paid({ id: { type: "string", doc: "The payment." } });
    const [shop, twin] = await Promise.all([
      released({ format, event }),
      released({ files: windows({ ...schemaFile(format, event), "fixtures/rows.jsonl": paidRows() }), format }),
    ]);
    await shop.release();
    expect(filesOf(shop)).toEqual(["v1.json", "verified.json"]);
    for (const file of filesOf(shop))
      expect(twin.read(`contracts/events/Paid/${file}`)).toBe(shop.read(`contracts/events/Paid/${file}`));
  });

  test("--against works with no ledger, also in CI", async () => {
    const shop = project({ ...schemaFile(format, paid()), "fixtures/rows.jsonl": paidRows() });
    shop.commit();
    shop.write(schemaFile(format, paid({ memo })));
    expect((await runCli(["check", "--against", "main"], { cwd: shop.root, env: { CI: "true" } })).exit).toBe(0);
    shop.write(schemaFile(format, euros));
    expect((await shop.report("check", "--against", "main")).errors).toEqual(["semantics/unit-changed amount"]);
  });
});

test("a release that fails for one event writes nothing for any", async () => {
  const shop = await released();
  shop.write(schemaFile("avro", paid({}, {}, "Refunded")));
  shop.edit(euros);
  expect((await shop.report("release")).errors).toEqual(["semantics/unit-changed amount"]);
  expect([filesOf(shop), existsSync(join(shop.root, "contracts/events/Refunded"))]).toEqual([
    ["v1.json", "verified.json"],
    false,
  ]);
});

test("a release that cannot write one file writes none", async () => {
  const shop = await released();
  shop.write({ ...schemaFile("avro", paid({}, {}, "Refunded")), "contracts/events/Refunded": "a file in the way" });
  shop.edit(paid({ memo }));
  expect(await shop.run("release")).toMatchObject({ exit: 2, stderr: expect.stringContaining("nothing was written") });
  expect(filesOf(shop)).toEqual(["v1.json", "verified.json"]);
});

test("a comment that first names a unit needs no release, and gets one", async () => {
  const waiting = (doc) => paid({ wait: { type: "int", optional: true, doc } });
  const shop = await released({ event: waiting("The wait.") });
  shop.edit(waiting("The wait, in seconds."));
  expect(await shop.errors("--frozen")).toEqual([]);
  await shop.release();
  shop.edit(waiting("The wait, in minutes."));
  expect(await shop.errors()).toEqual(["semantics/unit-changed wait"]);
});

test("an edited or missing version is caught with no git, and a reformatted one is not", async () => {
  const shop = await released();
  shop.edit(paid({ memo }));
  await shop.release();
  const [file, first] = ["contracts/events/Paid/v1.json", shop.version(1)];
  shop.write({ [file]: JSON.stringify(first, null, 8) });
  expect(await shop.errors()).toEqual([]);
  shop.write({ [file]: { ...first, minReader: 2 } });
  expect(await shop.errors()).toEqual(["history/version-edited"]);
  shop.remove(file);
  expect(await shop.errors()).toEqual(["history/version-deleted"]);
});

test("a change cannot vouch for itself by releasing afresh", async () => {
  const shop = await released();
  shop.commit();
  shop.remove("contracts");
  shop.edit(euros);
  await shop.release();
  expect(await shop.errors()).toEqual([]);
  expect(await shop.errors("--against", "main")).toEqual(["history/version-edited", "semantics/unit-changed amount"]);
});

test("what is broken in the base does not fail a change that leaves it alone", async () => {
  const shop = await released({ files: schemaFile("avro", paid({}, {}, "Refunded")) });
  shop.write({ "fixtures/bad.jsonl": paidRows([{ amount: 1, currency: "EURO" }]) }).commit();
  shop.write(schemaFile("avro", paid({ memo }, {}, "Refunded")));
  expect((await shop.errors()).length).toBe(1);
  expect(await shop.errors("--against", "main")).toEqual([]);
  shop.edit(paid({ memo }));
  expect(await shop.errors("--against", "main")).toEqual(await shop.errors());
});

test("a change that repairs the base's schemas can pass", async () => {
  const shop = await released();
  shop.write({ "schemas/Paid.json": "{" }).commit();
  shop.edit(paid());
  const report = await shop.report("check", "--against", "main");
  expect([report.exit, rulesOf(report, "warning")]).toEqual([0, ["history/baseline-unreadable"]]);
});

test("three review rounds leave one version, and a draft's deprecation does not count", async () => {
  const shop = await released({ event: paid({ note: memo }) });
  shop.commit();
  shop.git("switch", "-c", "change");
  for (const round of [{ note: memo, memo }, { note: memo, remark: memo }, { note: { ...memo, deprecated: true } }]) {
    shop.edit(paid(round));
    expect(await shop.errors("--against", "main")).toEqual([]);
    await shop.release("--against", "main");
    expect(filesOf(shop)).toEqual(["v1.json", "v2.json", "verified.json"]);
    expect(await shop.errors("--against", "main", "--frozen")).toEqual([]);
  }
  shop.edit(paid());
  await shop.release();
  expect(await shop.errors("--against", "main")).toEqual(["semantics/field-removed note"]);
  shop.edit(paid({ note: memo }));
  await shop.release("--against", "main");
  expect(shop.git("status", "--porcelain")).toBe("");
});

test("two pull requests on one event: the second is renumbered through the conflict", async () => {
  const shop = await released();
  shop.commit();
  shop.git("branch", "second");
  shop.edit(paid({ memo }));
  await shop.release();
  shop.commit();
  shop.git("switch", "second");
  shop.edit(paid({ note: memo }));
  expect(await shop.errors("--against", "main")).toEqual([]);
  expect((await shop.run("release", "--against", "main")).stderr).toContain("Merge or rebase onto main");
  await shop.release();
  shop.commit();
  expect(() => shop.git("merge", "main")).toThrow();
  shop.edit(paid({ memo, note: memo }));
  await shop.release("--against", "main");
  expect(filesOf(shop)).toEqual(["v1.json", "v2.json", "v3.json", "verified.json"]);
  expect(shop.read("contracts/events/Paid/v2.json")).toBe(shop.git("show", "main:contracts/events/Paid/v2.json"));
  expect(await shop.errors("--against", "main", "--frozen")).toEqual([]);
});

describe.each(["merge", "rebase"])("a breaking draft, after a %s with a field that main added", (how) => {
  const upcaster = (from) => `contracts/events/Paid/v${from}-to-v${from + 1}.ts`;
  const wait = (name, unit) => ({ [name]: { type: "long", optional: true, says: { unit } } });

  async function conflicted(name, args, edit = (text) => text, [theirs, ...flags] = [{ memo }]) {
    const shop = await released({ event: paid(wait("wait", "s")) });
    shop.write({ "fixtures/rows.jsonl": paidRows([{ amount: 1, wait: 2 }], { schemaVersion: 1 }) });
    shop.commit();
    shop.git("branch", "second");
    shop.edit(paid({ ...wait("wait", "s"), ...theirs }));
    await shop.release(...flags);
    shop.commit();
    shop.git("switch", "second");
    shop.edit(paid(wait(name, "ms")));
    await shop.release("--breaking", "--reason", "Finer", ...args);
    shop.write({ [upcaster(1)]: edit(shop.read(upcaster(1))) });
    shop.commit();
    expect(() => shop.git(how, "main")).toThrow();
    shop.edit(paid({ ...wait(name, "ms"), ...theirs }));
    await shop.release("--against", "main");
    expect(shop.version(3)).toMatchObject({ kind: "breaking", reason: "Finer" });
    return shop;
  }

  test("keeps its reason and its renames", async () => {
    const shop = await conflicted("delay", ["--rename", "wait=delay"]);
    expect(shop.read(upcaster(2))).toMatch(/delay: .*rescale\(old\.wait[\s\S]*memo: old\.memo/);
    expect(await shop.errors("--against", "main")).toEqual([]);
  });

  test("keeps what a person wrote where main broke the event too", async () => {
    const theirs = [{ amount: { type: "float", says: major } }, "--breaking", "--reason", "Euros"];
    const shop = await conflicted("wait", [], (text) => text.replace(/.*/, "// Mine."), theirs);
    expect(shop.read(upcaster(1))).toBe(shop.git("show", `main:${upcaster(1)}`));
    expect(shop.read(upcaster(2))).toMatch(/^\/\/ tools\.todo\("amount"\).*\n\/\/ Mine\./);
    expect(await shop.errors("--against", "main")).toEqual(["history/upcaster-unproven"]);
  });

  test("keeps what a person wrote, and fails until it carries the field over", async () => {
    const shop = await conflicted("wait", [], (text) => text.replace(/.*/, "// Mine."));
    await shop.release("--against", "main");
    expect(shop.read(upcaster(2))).toMatch(/^\/\/ tools\.todo\("memo"\).*\n\/\/ Mine\./);
    expect(await shop.errors("--against", "main")).toEqual(["history/upcaster-unproven"]);
    shop.write({
      [upcaster(2)]: shop.read(upcaster(2)).replace(/.*\n/, "").replace("return {", "return { memo: old.memo,"),
    });
    await shop.release("--against", "main");
    expect(await shop.errors("--against", "main")).toEqual([]);
  });
});

test("a project in a folder of its repository works the same", async () => {
  const outer = project({ "services/pay/schemas/Paid.json": Object.values(schemaFile("json-schema", paid()))[0] });
  outer.commit();
  outer.write({ "services/pay/schemas/Paid.json": Object.values(schemaFile("json-schema", euros))[0] });
  const { stdout } = await runCli(["check", "--against", "main"], { cwd: join(outer.root, "services/pay") });
  expect(stdout).toContain("error semantics/unit-changed  Paid.amount  schemas/Paid.json:");
});

test("an unknown ref or a shallow clone gets the command that fetches it, and that command works", async () => {
  const shop = await released();
  shop.commit();
  expect((await shop.run("check", "--against", "trunk")).stderr).toContain('git does not know "trunk"');
  shop.git("switch", "-c", "change");
  shop.edit(euros).commit();
  const clone = project();
  mkdirSync(clone.root, { recursive: true });
  clone.git("clone", "--depth=1", "--branch=change", `file://${shop.root}`, ".");
  const { exit, stderr } = await clone.run("check", "--against", "main");
  expect([exit, stderr]).toEqual([2, expect.stringContaining("shallow clone")]);
  clone.git(.../`git (fetch [^`]+)`/.exec(stderr)[1].split(" "));
  expect((await clone.report("check", "--against", "main")).errors).toEqual(["semantics/unit-changed amount"]);
});

test("an event type is safe as a folder's name", async () => {
  const shop = await released({
    event: paid({}, { type: "../shop/paid:v1" }),
    files: { "fixtures/rows.jsonl": paidRows(undefined, { eventType: "../shop/paid:v1" }) },
  });
  expect(readdirSync(join(shop.root, "contracts/events"))).toEqual(["%2E.%2Fshop%2Fpaid%3Av1"]);
  expect(await shop.report("check", "--frozen", "--full")).toMatchObject({
    findings: [],
    summary: { events: 1, rows: 2 },
  });
});
