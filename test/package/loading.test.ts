import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, repository, runCli } from "../support/cli.js";

const HOOKS = `
import { appendFileSync, readFileSync } from "node:fs";
export function load(url, context, next) {
  const bundled = url.includes("/dist/") ? readFileSync(new URL(url), "utf8").match(/^\\/\\/ src\\/.*/gm) : [];
  appendFileSync("loaded.txt", [url, ...(bundled ?? []), ""].join("\\n"));
  return next(url, context);
}`;

/** What a command loads on the example. */
async function loadedBy(...args) {
  const folder = project({
    "hooks.mjs": HOOKS,
    "trace.mjs": 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);',
  });
  for (const part of ["schemas", "fixtures", "contracts"])
    cpSync(join(repository, part), join(folder.root, part), { recursive: true });
  expect((await runCli(args, { cwd: folder.root, env: { NODE_OPTIONS: "--import ./trace.mjs" } })).exit).toBe(0);
  return folder.read("loaded.txt");
}

test("generate loads none of the gate", async () => {
  const loaded = await loadedBy("generate");
  expect(loaded).toContain("src/emit/cel.ts");
  expect(loaded).not.toMatch(/src\/(check|replay|rows)\//);
});

test("check loads no server, database or Kafka code", async () => {
  const loaded = await loadedBy("check", "--full");
  expect(loaded).not.toContain("src/codegen/manifest.ts");
  expect(loaded).toContain("src/replay/fixtures.ts");
  expect(loaded).not.toMatch(
    /node_modules\/(pg|kafkajs|fastify|libsql)\/|src\/(registry|delivery|rows\/(kafka|postgres))\/|src\/io\/(kafka|postgres)/,
  );
});
