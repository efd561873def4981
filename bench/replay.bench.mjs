// `replay` beside readline, JSON.parse and ajv, and its memory at ten times the size. The larger file takes 3.5 GB.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { cli, interleave, printTable, profileCli, run, scratch } from "./measure.mjs";
import { asJsonb, INVALID_EVERY, outboxRows, schemaFiles, writeLines } from "./replay-outbox.mjs";

const ROWS = 1_000_000;
const cwd = scratch(schemaFiles);
const file = join(cwd, "outbox.jsonl");
const args = ["replay", file, "--format", "json"];
const env = { XDG_CACHE_HOME: cwd, OUTBOX_SCHEMA_KEY: "a key for the benchmark" };
const options = { cwd, env, expect: 1 };

function countsIn(stdout) {
  const { summary, findings } = JSON.parse(stdout);
  return { rows: summary.rows, invalid: findings.reduce((sum, { count }) => sum + count, 0) };
}

const speeds = [];
for (const [order, print] of Object.entries({ schema: JSON.stringify, jsonb: asJsonb })) {
  writeLines(file, outboxRows(ROWS), print);
  const peer = () => run(process.execPath, [join(import.meta.dirname, "replay-peer.mjs"), file]);
  assert.deepEqual(countsIn(cli(args, options).stdout), JSON.parse(peer().stdout));
  const ms = await interleave(
    { peer, ours: () => cli(args, options), alone: () => cli([...args, "--threads", "1"], options) },
    { rounds: 5, warmUp: 0 },
  );
  speeds.push({
    "1M rows, key order": order,
    "readline + ajv, ms": ms.peer,
    [`replay on ${availableParallelism()} cores, ms`]: ms.ours,
    ratio: ms.peer / ms.ours,
    "on one thread, ms": ms.alone,
    "ratio on one thread": ms.peer / ms.alone,
  });
}
printTable(speeds);

const sizes = [];
const captured = profileCli(["capture", file], { cwd, env });
sizes.push({ command: "capture", rows: ROWS, ms: captured.ms, "peak MB": captured.megabytes });
for (const rows of [ROWS, 10 * ROWS]) {
  writeLines(file, outboxRows(rows));
  const { ms, megabytes, stdout } = profileCli(args, options);
  assert.deepEqual(countsIn(stdout), { rows, invalid: Math.floor(rows / INVALID_EVERY) });
  sizes.push({ command: "replay", rows, ms, "peak MB": megabytes });
}
rmSync(file);
printTable(sizes);
