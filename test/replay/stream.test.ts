import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Causes, MAX_CAUSES_PER_RULE } from "../../src/replay/causes.js";
import { replay } from "../../src/replay/index.js";
import { replayRules } from "../../src/replay/rules.js";
import { jsonLines, project, runCli } from "../support/cli.js";
import { paid, schemaFile } from "../support/events.js";
import { amounts, rowsOf, summarise, useOwnHome } from "./support.js";

const env = useOwnHome();
const schema = schemaFile("json-schema", paid());

/** 3,000 rows over 60 days, with a fault of several kinds. */
const history = rowsOf(
  amounts(3000).map((amount, index) => ({
    amount: index < 2000 ? amount : amount * 100,
    currency: index % 700 === 1 ? "EURO" : "EUR",
  })),
  (index) => (index % 1000 === 5 ? { eventType: "Other" } : {}),
);
const FAULTS = [
  "error drift/scale-changed amount 997",
  "error replay/currency-unknown currency 5",
  "error replay/unreadable-row 1",
  "warning replay/unknown-event 3",
];
const dumps = () => ({
  "dumps/a.jsonl": jsonLines(history.filter((_, index) => index % 3 === 0)),
  "dumps/b.jsonl.gz": gzipSync(jsonLines(history.filter((_, index) => index % 3 === 1))),
  "dumps/c.jsonl": `oops\n${jsonLines(history.filter((_, index) => index % 3 === 2))}`,
});

test("causes come out the same however rows are split and ordered", () => {
  const rows = fc.array(fc.tuple(fc.nat(2 * MAX_CAUSES_PER_RULE), fc.nat(9), fc.nat(3)), {
    minLength: 600,
    maxLength: 900,
  });
  const property = fc.property(rows, (list) => {
    const [whole, merged, ...parts] = Array.from({ length: 6 }, () => new Causes());
    const add = (causes, [type, time], line) =>
      causes.add(
        { rule: replayRules.unknownEvent, event: `T${type}`, change: "", message: `T${type}` },
        { occurredAt: `2026-03-0${time}`, origin: { source: "a", line } },
      );
    for (const [line, row] of list.entries()) add(whole, row, line);
    for (const [line, row] of [...list.entries()].reverse()) add(parts[row[2]], row, line);
    for (const part of parts) merged.merge(part.list());
    expect(merged.findings()).toEqual(whole.findings());
    expect(whole.findings().length).toBeLessThanOrEqual(MAX_CAUSES_PER_RULE + 1);
    expect(whole.findings().reduce((sum, { count }) => sum + count, 0)).toBe(list.length);
  });
  fc.assert(property, { seed: 1, numRuns: 10 });
});

test("shards merge to exactly the single run, and only a full set merges", async () => {
  const folder = project({ ...schema, ...dumps() });
  const single = await folder.run("replay", "dumps", "--format", "json");
  expect(summarise(JSON.parse(single.stdout))).toEqual(FAULTS);
  for (const count of [2, 4]) {
    const files = Array.from({ length: count }, (_, index) => `${index + 1}.json`);
    for (const [index, file] of files.entries())
      folder.write({ [file]: await replay({ cwd: folder.root, sources: ["dumps"], shard: `${index + 1}/${count}` }) });
    expect(await folder.run("merge", ...files.reverse(), "--format", "json")).toEqual(single);
  }
  expect(await folder.run("merge", "1.json", "2.json", "4.json")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("shard 3/4"),
  });
  expect((await folder.run("merge", "1.json", "1.json")).stderr).toContain("given twice");
  folder.write({ "2.json": await replay({ cwd: folder.root, sources: ["dumps/a.jsonl"], shard: "2/4" }) });
  expect((await folder.run("merge", "1.json", "2.json")).stderr).toContain("not of one run");
});

test("threads give the report of one thread, and pass on a truncated file", async () => {
  const padded = jsonLines(history.map((row) => ({ ...row, payload: { ...row.payload, id: "x".repeat(12_000) } })));
  const folder = project({ ...schemaFile("avro", paid()), "big.jsonl": padded });
  const options = { cwd: folder.root, sources: ["big.jsonl"] };
  const report = await replay({ ...options, threads: 3 });
  expect(report).toEqual(await replay({ ...options, threads: 1 }));
  expect(summarise(report)).toEqual(FAULTS.filter((fault) => !fault.includes("unreadable")));
  folder.write({ "big.jsonl": padded.slice(0, -20) });
  await expect(replay({ ...options, threads: 3 })).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining("big.jsonl:3000"),
  });
});

test("an interrupted run resumes with the parts that are left", async () => {
  const folder = project({ ...schema, ...dumps() });
  const options = { cwd: folder.root, sources: ["dumps"] };
  const whole = await replay(options);
  const interrupt = () =>
    expect(
      replay({
        ...options,
        onProgress({ rows }) {
          if (rows >= 2000) throw new Error("interrupted");
        },
      }),
    ).rejects.toThrow("interrupted");

  await interrupt();
  let read = 0;
  const resumed = await replay({ ...options, resume: true, onProgress: ({ rows }) => (read = rows) });
  expect(resumed).toEqual(whole);
  expect(read).toBe(1001);
  await replay({ ...options, resume: true, onProgress: ({ rows }) => (read = rows) });
  expect(read).toBe(3001);

  await interrupt();
  folder.write(schemaFile("json-schema", paid({}, { invariants: ["amount > 0"] })));
  await expect(replay({ ...options, resume: true })).rejects.toThrow("have changed");
});

test("standard input is read, and `--event` names untyped rows", async () => {
  const input = jsonLines(rowsOf([{}, {}], () => ({ eventType: undefined })));
  const run = (...flags) => runCli(["replay", "-", ...flags], { cwd: project(schema).root, input, env });
  expect(await run("--event", "Paid")).toMatchObject({ exit: 0, stdout: expect.stringContaining("2 rows") });
  expect(await run("--event", "Payd")).toMatchObject({ exit: 2, stderr: expect.stringContaining('"Paid"') });
});

test("a run that proves nothing says so", async () => {
  const { root: cwd } = project({
    ...schema,
    "none.jsonl": "",
    "old.jsonl": jsonLines(rowsOf([{}])),
    "other.jsonl": '{"eventType":"Other"}\n',
  });
  for (const shard of [undefined, "2/2"])
    await expect(replay({ cwd, sources: ["none.jsonl"], shard })).rejects.toThrow("no rows");
  expect(summarise(await replay({ cwd, sources: ["old.jsonl"], since: "2030-01-01T00:00:00Z" }))).toEqual([
    "warning replay/no-rows",
  ]);
  expect(summarise(await replay({ cwd, sources: ["other.jsonl"] }))).toEqual(["error replay/unknown-event 1"]);
  await expect(replay({ cwd, sources: ["none.jsonl"], shard: "0/2" })).rejects.toThrow("--shard");
});

test("a report shows no aggregate id, even inside an event id", async () => {
  const columns = (index) => ({ eventId: `order-7731:${index}`, aggregateId: index === 0 ? "order-7731" : undefined });
  const rows = rowsOf([{ currency: "ann@example.com" }, { currency: "EURO", id: "order-7731" }], columns);
  const { root: cwd } = project({ ...schema, "a.jsonl": jsonLines(rows) });
  const report = await replay({ cwd, sources: ["a.jsonl"], shard: "1/1" });
  expect(report.findings).toHaveLength(1);
  expect(JSON.stringify(report)).not.toMatch(/order-7731|ann@/);
});
