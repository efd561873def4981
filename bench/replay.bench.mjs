// `replay` beside readline, JSON.parse and ajv, and its memory at ten times the size. The larger file takes 3.5 GB.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { cli, interleave, printTable, profileCli, run, scratch } from "./measure.mjs";
import { kinds, linesOf } from "./replay-kinds.mjs";
import { asJsonb, INVALID_EVERY, outboxRows, schemaFiles, schemas, writeLines } from "./replay-outbox.mjs";

const ROWS = 1_000_000;
const cwd = scratch(schemaFiles);
const file = join(cwd, "outbox.jsonl");
const args = ["replay", file, "--format", "json"];
const env = { XDG_CACHE_HOME: cwd, OUTBOX_SCHEMA_KEY: "a key for the benchmark" };
const options = { cwd, env, expect: 1 };

function countsIn(stdout) {
  const { summary, findings } = JSON.parse(stdout);
  const errors = findings.filter(({ severity }) => severity === "error");
  return { rows: summary.rows, invalid: errors.reduce((sum, { count }) => sum + count, 0) };
}

async function race(history, kind, rows, rounds) {
  const folder = scratch({ ...kind.files, "peer.txt": JSON.stringify(kind.schemas) });
  const dump = join(folder, kind.name ?? "outbox.jsonl");
  writeLines(dump, linesOf(kind, rows), String);
  const peer = () =>
    run(process.execPath, [join(import.meta.dirname, "replay-peer.mjs"), dump, "peer.txt"], { cwd: folder });
  const counts = JSON.parse(peer().stdout);
  const replay = (...more) =>
    cli(["replay", dump, "--format", "json", ...more], { cwd: folder, env, expect: Number(counts.invalid > 0) });
  assert.deepEqual(countsIn(replay().stdout), counts);
  const ms = await interleave({ peer, ours: replay, alone: () => replay("--threads", "1") }, { rounds, warmUp: 0 });
  rmSync(dump);
  return {
    history,
    rows,
    "peer, ms": ms.peer,
    [`replay on ${availableParallelism()} cores, ms`]: ms.ours,
    ratio: ms.peer / ms.ours,
    "on one thread, ms": ms.alone,
    "ratio on one thread": ms.peer / ms.alone,
  };
}

const speeds = [];
for (const [order, print] of Object.entries({ schema: JSON.stringify, jsonb: asJsonb }))
  speeds.push(await race(`payments, in ${order} key order`, { files: schemaFiles, schemas, print }, ROWS, 5));
for (const [history, kind] of Object.entries(kinds)) speeds.push(await race(history, kind, ROWS / 2, 3));
printTable(speeds);

writeLines(file, outboxRows(ROWS));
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
