// A large project's events are opened when a row needs them, which must change no result.
import { expect, test } from "vitest";
import { openProject } from "../../src/history/project.js";
import { check, release } from "../../src/index.js";
import { capture } from "../../src/replay/capture/index.js";
import { openEvents } from "../../src/replay/deferred.js";
import { replay } from "../../src/replay/index.js";
import { Counts, Replayer } from "../../src/replay/replayer.js";
import { jsonLines, project } from "../support/cli.js";
import { summarise, useOwnHome } from "./support.js";

useOwnHome();

const EVENTS = 110;
const schema = (more = {}) => ({
  type: "object",
  "x-outbox": { key: "id" },
  required: ["id"],
  properties: { id: { type: "string" }, count: { type: "integer" }, ...more },
});
const numbers = Array.from({ length: EVENTS }, (_, index) => index);

test("a project of many events gives the reports that it gives with all of them open", async () => {
  const row = (event, index) => ({
    eventType: `shop.E${event}`,
    payload: { id: "x".repeat(2000), count: index % 100 ? 1 : "" },
  });
  const folder = project({
    ...Object.fromEntries(numbers.map((index) => [`schemas/E${index}.json`, schema()])),
    "schemas/E1.json": schema({ Da_ta: { type: "object" } }),
    "dumps/all.jsonl": jsonLines([
      ...numbers.map((event) => row(event, 1)),
      ...Array.from({ length: 3000 }, (_, index) => row(109, index)),
    ]),
    "dumps/flat.jsonl": jsonLines([
      { eventType: "E1", id: "a", Da_ta: {} },
      { eventType: "E5", id: "a" },
      { eventType: "E6" },
    ]),
    "dumps/flat.csv": "event_type,id,count\nE7,007,7\n",
    "gap.jsonl": jsonLines(
      [1, 3].map((aggregateVersion) => ({ eventType: "E8", aggregateVersion, payload: { id: "a" } })),
    ),
  });
  const run = async (threads) => replay({ cwd: folder.root, sources: ["dumps"], threads });
  const unreleased = await run(1);
  expect(summarise(unreleased)).toEqual([
    "error replay/undecodable count 30",
    "error replay/undecodable id 1",
    "note drift/not-compared",
  ]);

  await release({ cwd: folder.root });
  folder.write({ "schemas/E2.json": schema({ more: { type: "string" } }) });
  const { histories, deferred } = await openEvents(openProject(folder.root));
  expect([histories.map(({ event }) => event), deferred.size]).toEqual([["E1", "E2"], EVENTS - 2]);
  expect(await run(1)).toEqual(unreleased);
  expect(await run(2)).toEqual(unreleased);
  expect((await folder.report("audit", "gap.jsonl")).errors).toEqual(["delivery/version-gap"]);
}, 30_000);

test("the gate tells flat rows' fields from their columns, though it opens one event at a time", async () => {
  const folder = project({
    ...Object.fromEntries(numbers.map((index) => [`schemas/E${index}.json`, schema()])),
    "schemas/E1.json": { ...schema({ data: { type: "object" } }), required: ["id", "data"] },
    "fixtures/flat.jsonl": jsonLines([
      { eventType: "E1", eventId: "e", aggregateId: "a", id: "a", data: {} },
      ...numbers.slice(2).map((index) => ({ eventType: `E${index}`, id: "a" })),
    ]),
    "fixtures/flat.csv": "event_type,id,count\nE0,007,7\n",
  });
  const errors = ({ findings }) => summarise({ findings: findings.filter(({ severity }) => severity !== "note") });
  expect(errors(await release({ cwd: folder.root }))).toEqual([]);
  folder.write({
    "schemas/E5.json": schema({ minReader: { type: "string" } }),
    "fixtures/more.jsonl": jsonLines([
      { eventType: "E5", id: "a", minReader: "anyone" },
      { eventType: "E6", id: "a", count: "many" },
    ]),
  });
  const report = await check({ cwd: folder.root, full: true, frozen: false });
  expect([errors(report), report.summary.rows]).toEqual([["error replay/undecodable count 1"], EVENTS + 2]);
}, 30_000);

test("an event that comes again after a thousand others is judged and captured whole", async () => {
  const others = Array.from({ length: 1001 }, (_, index) => `E${index}`);
  const row = (eventType, count) => ({ eventType, payload: { id: "a", count } });
  const rows = [row("Paid", 1), row("Paid", "x"), ...others.map((event) => ({ eventType: event, payload: {} }))];
  rows.push(row("Paid", 1000), row("Paid", "y"));
  const folder = project({
    ...Object.fromEntries(others.map((event) => [`schemas/${event}.json`, { type: "object" }])),
    "schemas/Paid.json": schema(),
    "all.jsonl": jsonLines(rows),
  });
  const judges = new Map();
  const replayer = new Replayer({ ...(await openEvents(openProject(folder.root))), judges }, {});
  const read = rows.map(({ eventType, payload: value }) => ({
    eventType,
    payload: { kind: "value", value },
    origin: { source: "" },
  }));
  await replayer.replay({ rows: read, unreadable: [] }, new Counts());
  expect([judges.size, judges.has("E0"), judges.has("Paid")]).toEqual([1001, false, true]);

  const report = await capture({ cwd: folder.root, sources: ["all.jsonl"] });
  expect(summarise(report)).toEqual(["warning replay/undecodable count 2"]);
  const counts = folder.read("fixtures/Paid.captured.jsonl").match(/"count":[^,}]+/g);
  expect(counts.map((text) => text.length - '"count":'.length).sort()).toEqual([1, 3, 4]);
}, 30_000);
