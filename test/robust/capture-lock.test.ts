import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { rowsOf, useOwnHome } from "../replay/support.js";
import { bin, jsonLines, localEnv, project } from "../support/cli.js";
import { paid, schemaFile } from "../support/events.js";

const env = useOwnHome();
const CURRENCIES = ["EUR", "JPY", "KWD", "USD"];

function dumps() {
  const dump = (currency) => [`${currency}.jsonl`, jsonLines(rowsOf([{ currency }], () => ({ eventId: currency })))];
  return project({ ...schemaFile("json-schema", paid()), ...Object.fromEntries(CURRENCIES.map(dump)) });
}

/** With a `signal`, the run gets it while it holds the lock: after it has read the fixtures, before it replaces them. */
function capturing({ root }, currency, signal) {
  const preload = signal ? ["--import", join(import.meta.dirname, "signal-at.mjs")] : [];
  const child = spawn(process.execPath, [...preload, bin, "capture", `${currency}.jsonl`], {
    cwd: root,
    env: { ...localEnv, ...env, SIGNAL_AT: `${signal} 1` },
    stdio: "ignore",
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, exit: once(child, "exit").then(([code, killedBy]) => code ?? killedBy) };
}

const captured = (folder) =>
  folder
    .read("fixtures/Paid.captured.jsonl")
    .match(/(?<="currency":")\w+/g)
    .sort();
const hidden = ({ root }) => readdirSync(root, { recursive: true }).filter((path) => path.includes(".outbox-schema"));

test("a second capture waits for the first, and keeps its rows", async () => {
  const folder = dumps();
  const first = capturing(folder, "JPY", "SIGSTOP");
  await vi.waitFor(() => expect(hidden(folder).join()).toContain(".tmp"), 20_000);
  const second = capturing(folder, "USD");
  expect(await Promise.race([second.exit, sleep(1500, "waiting")])).toBe("waiting");
  first.child.kill("SIGCONT");
  expect(await Promise.all([first.exit, second.exit])).toEqual([0, 0]);
  expect([captured(folder), hidden(folder)]).toEqual([["JPY", "USD"], []]);
});

test("captures that find the lock of one that was killed take it over one at a time", async () => {
  const folder = dumps();
  expect(await capturing(folder, "EUR", "SIGKILL").exit).toBe("SIGKILL");
  expect(hidden(folder)).toContain(".outbox-schema-capture.lock");
  expect(await Promise.all(CURRENCIES.map((currency) => capturing(folder, currency).exit))).toEqual([0, 0, 0, 0]);
  expect([captured(folder), hidden(folder)]).toEqual([CURRENCIES, []]);
});
