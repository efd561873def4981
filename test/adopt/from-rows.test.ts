import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { initFromRows } from "../../src/adopt/from-rows.js";
import { check } from "../../src/check/check.js";
import { applyPolicy } from "../../src/check/policy.js";
import { openProject } from "../../src/history/project.js";
import { replay } from "../../src/replay/index.js";
import { bin, jsonLines, localEnv, project, runCli } from "../support/cli.js";
import { blocksOf, runPage } from "../support/manual.js";
import { describePostgres, usePostgres } from "../support/postgres.js";

const env = { OUTBOX_SCHEMA_KEY: "a key for these tests only" };
vi.stubEnv("OUTBOX_SCHEMA_KEY", env.OUTBOX_SCHEMA_KEY);

const hour = (n) => new Date(Date.UTC(2026, 0, 1, n)).toISOString();
const paid = (n, payload = {}) => ({
  eventType: "Paid",
  occurredAt: hour(n),
  payload: { amount: 1000 + ((n * 37) % 900), currency: "EUR", payer: "Alice Liddell", ...payload },
});
const history = (make = paid) => Array.from({ length: 400 }, (_, n) => make(n));
const withBadRows = (n) => paid(n, n % 100 === 7 ? { amount: "12.50" } : {});
const filesOf = ({ root }) => readdirSync(root, { recursive: true }).sort();
const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule);

async function adopted(rows, files = {}) {
  const [dump, text] = typeof rows === "string" ? ["dump.csv", rows] : ["dump.jsonl", jsonLines(rows)];
  const folder = project({ [dump]: text, ...files });
  const { report, remarks } = await initFromRows(dump, { cwd: folder.root });
  const replayed = async () =>
    applyPolicy(openProject(folder.root), await replay({ cwd: folder.root, sources: [dump] }));
  const gate = () => check({ cwd: folder.root, frozen: true, full: true });
  return {
    folder,
    report,
    remarks,
    replayed,
    gate,
    schema: (name = "Paid") => JSON.parse(folder.read(`schemas/${name}.json`)),
  };
}

describePostgres("docs/adopting.md", () => {
  const postgres = usePostgres();
  test("takes an outbox with no schemas to a passing gate", async () => {
    const { url, query } = await postgres.database();
    await query(blocksOf("docs/adopting.md").find(({ language }) => language === "sql").body);
    const replace = { "postgres://reader@db/shop": url };
    expect(await runPage("docs/adopting.md", project(), { replace, env: { ...env, CI: "true" } })).toBe(7);
  }, 90_000);
});

test.each([
  ["dated", (row) => row],
  ["undated", ({ occurredAt, ...row }) => row],
])("rare bad %s rows are waived, and one more fails both check and replay", async (_, form) => {
  const rows = history(withBadRows).map(form);
  const { folder, report, schema, gate, replayed } = await adopted(rows);
  expect(schema().properties.amount.type).toBe("integer");
  expect(report).toMatchObject({ ok: true, summary: { events: 1, rows: 400 } });
  const ofRows = report.findings.filter(({ rule }) => rule !== "drift/not-compared");
  expect(ofRows).toMatchObject([{ count: 4, waived: {}, location: { file: "dump.jsonl", line: 8 } }]);
  expect([errorsOf(await gate()), errorsOf(await replayed())]).toEqual([[], []]);
  expect(folder.read("fixtures/Paid.captured.jsonl")).not.toContain("Alice");

  const bad = form(withBadRows(507));
  folder.write({ "fixtures/new.jsonl": jsonLines([bad]), "dump.jsonl": jsonLines([...rows, bad]) });
  expect([errorsOf(await gate()), errorsOf(await replayed())]).toEqual([
    ["replay/undecodable"],
    ["replay/undecodable"],
  ]);
});

test("a suggested unit that the rows contradict is taken back", async () => {
  const { schema, report } = await adopted(
    history((n) => paid(n, { price: 1 + n / 10_000, amount: n < 200 ? 5000 + n : 50 + (n % 9), total: 1000 })),
  );
  expect(schema().properties.price).toEqual({ type: "number" });
  expect(schema().properties.amount["x-outbox"]?.unit).toBeUndefined();
  expect(schema().properties.total["x-outbox"].unit).toBe("money.minor");
  expect(report.ok).toBe(true);
  expect(report.findings.map(({ rule }) => rule)).toContain("drift/scale-changed");
});

test("the day on which an amount in text changed its scale is named too", async () => {
  const { schema, report } = await adopted(history((n) => paid(n, { amount: `1${n % 9}${n < 200 ? "." : ""}99` })));
  expect(schema().properties.amount["x-outbox"]?.unit).toBeUndefined();
  expect(report).toMatchObject({ ok: true, findings: [{ rule: "drift/scale-changed", severity: "warning" }] });
});

test("the versions that rows name are released", async () => {
  const { folder, gate, replayed } = await adopted(history((n) => ({ ...paid(n), schemaVersion: n < 200 ? 1 : 3 })));
  expect(readdirSync(`${folder.root}/contracts/events/Paid`)).toEqual([
    "v1.json",
    "v2.json",
    "v3.json",
    "verified.json",
  ]);
  expect([(await gate()).findings, (await replayed()).findings]).toEqual([[], []]);
});

test("odd event types stay inside the schema folder, and binary ones are named", async () => {
  const types = ["../up", "package", "a.b", "a.c", "Paid", "Paid", "PAID"];
  const rows = [
    ...types.map((eventType) => ({ eventType, payload: { a: "x" } })),
    { eventType: "Raw", payload: "CgVoZWxsbw==" },
  ];
  const { folder, report, remarks } = await adopted(rows);
  expect(readdirSync(`${folder.root}/schemas`)).toHaveLength(5);
  expect(report).toMatchObject({ ok: true, summary: { events: 5 } });
  expect(remarks.join("\n")).toMatch(/PAID has no schema.*letter case.*\nRaw has no schema.*not JSON/);
});

test("a spreadsheet of flat rows", async () => {
  const lines = history((n) => `Paid;${n % 2 ? "007" : "123"};${n}.25;EUR`);
  const { gate, replayed, schema } = await adopted(
    `\ufeffevent_type;branch;amount;currency\r\n${lines.join("\r\n")}\r\n`,
  );
  expect(schema().properties.amount["x-outbox"]).toEqual({ unit: "money.major", currencyField: "currency" });
  expect([errorsOf(await gate()), errorsOf(await replayed())]).toEqual([[], []]);
});

test("a fixtures folder in other use is left alone", async () => {
  const { folder, gate } = await adopted(history(), { "fixtures/users.json": [{ type: "admin", name: "x" }] });
  expect(JSON.parse(folder.read("outbox-schema.json"))).toEqual({ formatVersion: 1, fixtures: "outbox-fixtures" });
  expect((await gate()).findings).toEqual([]);
});

test("so are another tool's consumer contracts", async () => {
  const { folder, gate } = await adopted(history(), { "contracts/consumers/pact.json": { consumer: { name: "web" } } });
  expect(JSON.parse(folder.read("outbox-schema.json"))).toEqual({ formatVersion: 1, contracts: "outbox-contracts" });
  expect((await gate()).findings).toEqual([]);
});

test("a widespread fault is not waived, and nothing is written", async () => {
  const { folder, report } = await adopted(history((n) => (n % 2 ? paid(n) : { ...paid(n), eventType: undefined })));
  expect(report.ok).toBe(false);
  expect(errorsOf(report)).toEqual(["replay/untyped-row"]);
  expect(filesOf(folder)).toEqual(["dump.jsonl"]);
});

test.each([
  [{ "dump.jsonl": "" }, /no rows/],
  [{ "dump.jsonl": jsonLines([{ eventId: "1", payload: { a: 1 } }]) }, /no row names an event type/],
  [{ "dump.jsonl": jsonLines([{ eventType: "A", payload: "CgVoZWxsbw==" }]) }, /not JSON objects/],
  [{ "schemas/Mine.avsc": "{}" }, /has schemas already/],
  [{ "fixtures/Paid.captured.jsonl": "" }, /Paid.captured.jsonl: this file exists/],
  [{ schemas: "a file" }, /nothing was written/],
])("refuses, and changes nothing: case %#", async (files, message) => {
  const folder = project({ "dump.jsonl": jsonLines([paid(1)]), ...files });
  const before = filesOf(folder);
  await expect(initFromRows("dump.jsonl", { cwd: folder.root })).rejects.toThrow(message);
  expect(filesOf(folder)).toEqual(before);
});

test("reads a pipe, and prints only the report as JSON", async () => {
  const [folder, scratch] = [project(), project()];
  const input = jsonLines(history(withBadRows));
  const { exit, stdout } = await runCli(["init", "--from", "-", "--format", "json"], {
    cwd: folder.root,
    input,
    env: { ...env, TMPDIR: scratch.root },
  });
  expect(exit).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, findings: [{ location: { file: "-" } }] });
  expect(filesOf(scratch).filter((name) => name.startsWith("outbox-schema-init"))).toEqual([]);
});

test("an interrupt leaves nothing, in the project or of the piped rows", async () => {
  const [folder, scratch] = [project(), project()];
  const child = spawn(process.execPath, [bin, "init", "--from", "-"], {
    cwd: folder.root,
    env: { ...localEnv, ...env, TMPDIR: scratch.root },
  });
  const copies = () => filesOf(scratch).filter((name) => name.startsWith("outbox-schema-init"));
  child.stdin.write(jsonLines([paid(1)]));
  await vi.waitFor(() => expect(copies()).toHaveLength(2), 20_000);
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  expect([filesOf(folder), copies()]).toEqual([[], []]);
});
