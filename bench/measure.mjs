import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const repository = resolve(import.meta.dirname, "..");
export const bin = join(repository, "bin/run.js");

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Runs the contenders in turn, round after round, and gives each one's median in milliseconds. */
export async function interleave(contenders, { rounds = 9, warmUp = 1, before = () => {} } = {}) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, work] of Object.entries(contenders)) {
      await before(name);
      const started = performance.now();
      await work();
      if (round >= 0) times[name].push(performance.now() - started);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

// Reading extra certificates triples the start of Node, which would flatter every ratio to it.
const QUIET = { CI: undefined, GITHUB_ACTIONS: undefined, NODE_EXTRA_CA_CERTS: undefined };

/** Runs a program to its end, and fails on an exit code other than `expect`. */
export function run(program, args, { cwd, expect = 0, env } = {}) {
  const options = { cwd, encoding: "utf8", maxBuffer: 2 ** 30, env: { ...process.env, ...QUIET, ...env } };
  const result = spawnSync(program, args, options);
  if (result.status !== expect)
    throw new Error(
      `${program} ${args.join(" ")} exited ${result.status}: ${result.stderr}${result.stdout}`.slice(0, 4000),
    );
  return result;
}

export const cli = (args, options) => run(process.execPath, [bin, ...args], options);

export const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.error("\\npeak",process.resourceUsage().maxRSS))';

/** The megabytes that `REPORT_MEMORY` printed. */
export const peakIn = (text) => Math.max(...[...text.matchAll(/^peak (\d+)$/gm)].map((match) => match[1] / 1024));

/** One run of Node: its time in milliseconds, and its peak resident memory in megabytes. */
export function profile(args, options) {
  const started = performance.now();
  const { stderr, stdout } = run(process.execPath, ["--import", REPORT_MEMORY, ...args], options);
  return { ms: performance.now() - started, megabytes: peakIn(stderr), stdout };
}

export const profileCli = (args, options) => profile([bin, ...args], options);

const folders = [];
process.on("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A folder that is removed when the process exits. */
export function scratch(files = {}) {
  const root = mkdtempSync(join(tmpdir(), "outbox-bench-"));
  folders.push(root);
  writeFiles(root, files);
  return root;
}

export function writeFiles(root, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

/** Prints rows as a Markdown table, with numbers cut to three digits. */
export function printTable(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const cell = (value) =>
    typeof value === "number" ? Number(value.toPrecision(3)).toLocaleString("en") : (value ?? "");
  const lines = [columns, columns.map(() => "---"), ...rows.map((row) => columns.map((column) => cell(row[column])))];
  console.log(`${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}\n`);
}
