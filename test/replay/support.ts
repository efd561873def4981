import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { loadHistories } from "../../src/history/events.js";
import { openProject } from "../../src/history/project.js";
import { Fixtures } from "../../src/replay/fixtures.js";
import { eventFields, fixtureFiles } from "../../src/rows/index.js";
import { jsonLines, project } from "../support/cli.js";
import { schemaFile } from "../support/events.js";

export const KEY = "a key that only the tests use";

/** Keeps the pseudonym key and the checkpoints of a test file out of the real home folder. */
export function useOwnHome() {
  const env = { OUTBOX_SCHEMA_KEY: KEY };
  beforeAll(() => {
    env.XDG_CACHE_HOME = env.XDG_CONFIG_HOME = mkdtempSync(join(tmpdir(), "outbox-home-"));
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  });
  afterAll(() => {
    vi.unstubAllEnvs();
    rmSync(env.XDG_CACHE_HOME, { recursive: true, force: true });
  });
  return env;
}

export const day = (index) => new Date(Date.UTC(2026, 2, 1 + Math.floor(index), 10)).toISOString();

/** Rows of the `Paid` event. */
export const rowsOf = (payloads, columns = () => ({})) =>
  payloads.map((payload, index) => ({
    eventId: `e${index + 1}`,
    eventType: "Paid",
    occurredAt: day(index / 50),
    ...columns(index),
    payload: { id: `p${index + 1}`, amount: 1000, currency: "EUR", ...payload },
  }));

/** Amounts spread evenly over a decade and a half, in an order that repeats nothing. */
export const amounts = (count, factor = 1) =>
  Array.from({ length: count }, (_, index) => Math.round(factor * 10 ** (3 + ((index * 0.618034) % 1) * 1.5)));

export const withRows = (format, event, rows, more = {}) =>
  project({ ...schemaFile(format, event), "fixtures/rows.jsonl": jsonLines(rows), ...more });

export async function replayed({ root }, samples) {
  const opened = openProject(root);
  const histories = await loadHistories(opened);
  const fixtures = await Fixtures.read({
    project: opened,
    events: histories.map(({ event }) => event),
    fields: eventFields(histories),
    files: fixtureFiles(opened),
    samples,
  });
  const stored = new Map();
  for (const history of histories) stored.set(history.event, await fixtures.replay(history));
  const { rows, rowsByFile } = fixtures;
  return { findings: fixtures.findings(), rows, rowsByFile, valuesAt: (event, at) => stored.get(event).valuesAt(at) };
}

/** Each finding as "severity rule path count". */
export const summarise = ({ findings }) =>
  findings.map(({ severity, rule, path, count }) => [severity, rule, path, count].filter(Boolean).join(" ")).sort();
