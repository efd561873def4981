import fc from "fast-check";
import { expect, test } from "vitest";
import { Deliveries } from "../../src/replay/audit/deliveries.js";
import { Groups } from "../../src/replay/audit/groups.js";
import { Pseudonyms } from "../../src/replay/pseudonym.js";
import { jsonLines, project } from "../support/cli.js";
import { audit, env, event } from "./support.js";

function countsOf(rows, ordered = true) {
  const deliveries = new Deliveries(ordered);
  for (const [index, { payload, ...row }] of rows.entries())
    deliveries.add({ ...row, payload: { kind: "value", value: payload }, origin: { source: "f", line: index + 1 } });
  return Object.fromEntries(deliveries.findings(String).map(({ rule, count }) => [rule.split("/")[1], count]));
}

const versions = (...numbers) => numbers.map((number) => event("o-7", number));
const big = 2n ** 60n;

test.each([
  ["a stream that begins mid-aggregate", versions(41, 42, 43), {}],
  ["a gap", versions(1, 2, 5), { "version-gap": 1 }],
  ["a gap past 2^53", versions(big, big + 1n, big + 3n), { "version-gap": 1 }],
  ["a swap", versions(1, 3, 2), { "out-of-order": 1 }],
  ["a relay that starts over", versions(1, 2, 3, 2, 3, 4), { redelivery: 2 }],
  ["two claims", [...versions(1, 2), event("o-7", 2, { eventId: "other" })], { "version-conflict": 1 }],
  ["one id, two payloads", [...versions(1), event("o-7", 1, { payload: { total: 2 } })], { "id-conflict": 1 }],
  ["one id, two aggregates", [event("a", 1, { eventId: "e" }), event("b", 1, { eventId: "e" })], { "id-conflict": 1 }],
  [
    "values that swap keys",
    [
      { a: 1, b: 2 },
      { a: 2, b: 1 },
    ].map((payload) => event("a", 1, { payload })),
    { "id-conflict": 1 },
  ],
  [
    "keys in another order",
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ].map((payload) => event("a", 1, { payload })),
    { redelivery: 1 },
  ],
  ["one id in two CloudEvents sources", ["a", "b"].map((id) => event(id, 1, { eventId: "1", eventSource: id })), {}],
  [
    "one id in two aggregate types",
    ["a", "b"].map((type) => event("7", 1, { eventId: type, aggregateType: type })),
    {},
  ],
  [
    "no event ids",
    [{}, {}, { n: 1 }].map((payload) => event("a", 1, { eventId: undefined, payload })),
    { redelivery: 1, "version-conflict": 1 },
  ],
  ["no versions", [event("a", undefined)], { unchecked: 1 }],
])("%s", (_, rows, expected) => expect(countsOf(rows)).toEqual(expected));

test("rows in no stated order show exactly their gaps", () => {
  fc.assert(
    fc.property(fc.uniqueArray(fc.nat(30), { minLength: 1 }), (numbers) => {
      const gaps = numbers.filter((number) => !numbers.includes(number - 1)).length - 1;
      expect(countsOf(versions(...numbers), false)).toEqual(gaps ? { "version-gap": gaps } : {});
    }),
    { seed: 5, numRuns: 50 },
  );
});

test("groups keep their lines, in order, through the temporary file", () => {
  const groups = new Groups();
  const lines = Array.from({ length: 3000 }, (_, n) => `${n} ${"é".repeat(n % 500 ? 40 : 20_000)}`);
  for (const [n, line] of lines.entries()) groups.add(`key ${n % 3}`, line);
  groups.add("alone", "x");
  expect([...groups.repeated()].sort()).toEqual([0, 1, 2].map((key) => lines.filter((_, n) => n % 3 === key)));
  groups.close();
});

test("the report locates each fault, and shows neither payloads nor aggregate ids", async () => {
  const rows = [1, 4, 3].map((version) => event("ann@example.com", version));
  const folder = project({ "dump.jsonl": `${jsonLines(rows)}4111-secret\n` });
  const { exit, stdout, findings, counts } = await audit(folder, "dump.jsonl", "--ordered");
  expect([exit, counts]).toEqual([1, { "version-gap": 1, "out-of-order": 1, "unreadable-row": 1 }]);
  expect(findings.find(({ rule }) => rule === "delivery/version-gap")).toMatchObject({
    message: `Version 3 of aggregate ${new Pseudonyms(env.OUTBOX_SCHEMA_KEY).id("ann@example.com")} follows version 1.\n1 row affected.`,
    location: { file: "dump.jsonl", line: 3 },
  });
  expect(stdout).not.toMatch(/ann@|secret/);
});

test("a redelivery passes, and a truncated or empty file is exit 2", async () => {
  const text = jsonLines(versions(1, 1, 2));
  const folder = project({ "whole.jsonl": text, "cut.jsonl": text.slice(0, -9) });
  expect(await audit(folder, "whole.jsonl")).toMatchObject({
    exit: 0,
    counts: { redelivery: 1 },
    summary: { rows: 3 },
  });
  expect((await folder.run("audit", "-")).exit).toBe(2);
  expect(await folder.run("audit", "cut.jsonl")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("cut.jsonl:3"),
  });
});

test("a `--since` that leaves no row does not pass in silence", async () => {
  const folder = project({ "dump.jsonl": jsonLines([event("a", 1, { occurredAt: "2026-03-01T10:00:00Z" })]) });
  const { findings } = await audit(folder, "dump.jsonl", "--since", "2026-04-01");
  expect(findings).toMatchObject([{ rule: "replay/no-rows", severity: "warning" }]);
});

test("an event that comes again under another schema version is a conflict", async () => {
  const folder = project({ "dump.jsonl": jsonLines([1, 2].map((schemaVersion) => event("a", 1, { schemaVersion }))) });
  expect((await audit(folder, "dump.jsonl")).counts["id-conflict"]).toBe(1);
  folder.write({
    "dump.jsonl": jsonLines([undefined, 1, undefined].map((schemaVersion) => event("a", 1, { schemaVersion }))),
  });
  expect((await audit(folder, "dump.jsonl")).counts).toEqual({ redelivery: 2 });
});
