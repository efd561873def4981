// Runs every `*.bench.mjs` in this folder, or those whose name contains an argument, each in a process of its own.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const wanted = process.argv.slice(2);
const files = readdirSync(import.meta.dirname).filter((name) => name.endsWith(".bench.mjs"));
for (const name of files.filter((file) => wanted.length === 0 || wanted.some((word) => file.includes(word)))) {
  console.log(`\n## ${name.replace(".bench.mjs", "")}\n`);
  const { status } = spawnSync(process.execPath, [join(import.meta.dirname, name)], { stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}
