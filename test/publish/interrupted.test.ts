import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { project, runCli } from "../support/cli.js";
import { foreignRegistry } from "./foreign-registry.js";
import { job, registered, repositoryAt } from "./support.js";

async function registryOf(...names) {
  const registry = await foreignRegistry();
  for (const name of names) registry.add(name, registered("avro", job("s", {}, { name })));
  return registry;
}

const filesIn = ({ root }) => readdirSync(root, { recursive: true }).sort();

test("a pull of everything that is killed after any file is finished by the next", async () => {
  const { url } = await registryOf("A", "B");
  const whole = repositoryAt(url);
  await whole.pull();
  const { root } = project({
    "kill.mjs": `import fs from "node:fs"; import { syncBuiltinESMExports } from "node:module";
      const { renameSync } = fs;
      let left = Number(process.env.RENAMES);
      fs.renameSync = (...args) => left-- > 0 ? renameSync(...args) : process.kill(process.pid, "SIGKILL");
      syncBuiltinESMExports();`,
  });
  for (const RENAMES of ["1", "2", "3", "5"]) {
    const folder = repositoryAt(url);
    const env = { RENAMES, NODE_OPTIONS: `--import=${pathToFileURL(join(root, "kill.mjs"))}` };
    expect((await runCli(["pull", "--registry", url], { cwd: folder.root, env })).exit).toBe("SIGKILL");
    await folder.pull();
    expect([filesIn(folder), folder.ids()], RENAMES).toEqual([filesIn(whole), whole.ids()]);
  }
});

test("a pull waits for another's write, and keeps its ids", async () => {
  const { url } = await registryOf("A", "B");
  const folder = repositoryAt(url, { ".outbox-schema.lock": String(process.ppid) });
  const pulling = folder.pull({ events: ["B"] });
  await sleep(500);
  expect(existsSync(join(folder.root, "contracts"))).toBe(false);
  folder.write({ "contracts/registry-ids.json": { formatVersion: 1, registries: { [url]: { A: { 1: 1 } } } } });
  folder.remove(".outbox-schema.lock");
  await pulling;
  expect(folder.ids()).toEqual({ A: { 1: 1 }, B: { 1: 2 } });
});
