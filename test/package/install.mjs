// Installs the package as users do, from a tarball and from a git URL, and uses it: `node test/package/install.mjs`.
// It needs the npm registry, so it is apart from `npm test`. The git URL gives the last commit, not the working tree.
import { deepStrictEqual, match } from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const repository = resolve(import.meta.dirname, "../..");
const scratch = mkdtempSync(join(tmpdir(), "outbox-schema-install-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
const tool = (name) => join(repository, "node_modules/.bin", name);

const { name, version, devDependencies } = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"));
run(repository, "npm", "pack", "--silent", "--pack-destination", scratch);
const tarball = join(scratch, `${name}-${version}.tgz`);
console.log(run(repository, tool("publint"), "--strict", tarball));
console.log(run(repository, tool("attw"), "--profile", "esm-only", "--format", "ascii", tarball));

const PROGRAM = `
import { check, diff, generate, type Report, replay } from "outbox-schema";
import * as delivery from "outbox-schema/delivery";
import { recordSample } from "outbox-schema/testing";
import { Paid } from "./generated/index.js";

const report: Report = await check();
const row = recordSample(Paid.toRow({ id: "p1" }, { aggregateId: "p1", aggregateVersion: 1 }));
console.log(report.ok, row.eventType, [diff, generate, replay].length, Object.keys(delivery).length > 0);
`;

for (const [label, source] of Object.entries({ tarball, git: `git+${pathToFileURL(repository)}` })) {
  const app = join(scratch, label);
  mkdirSync(join(app, "schemas"), { recursive: true });
  writeFileSync(join(app, "package.json"), '{ "type": "module", "private": true }');
  writeFileSync(join(app, "schemas/paid.proto"), 'syntax = "proto3";\nmessage Paid { string id = 1; }\n');
  writeFileSync(join(app, "main.ts"), PROGRAM);
  run(app, "npm", "install", "--silent", source, `@types/node@${devDependencies["@types/node"]}`);
  const cli = (...args) => run(app, "npx", "--no", "--", "outbox-schema", ...args);
  cli("init");
  match(cli("check"), /Passed: 1 event/);
  cli("generate");
  run(
    app,
    tool("tsc"),
    "--strict",
    "--exactOptionalPropertyTypes",
    "--module",
    "nodenext",
    "--target",
    "es2023",
    "--types",
    "node",
    "main.ts",
  );
  deepStrictEqual(run(app, process.execPath, "main.js").trim(), "true Paid 3 true");
  console.log(`From the ${label}: init, check, generate and the library's types work.`);
}
