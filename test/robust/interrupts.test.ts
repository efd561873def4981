import { cpSync, mkdirSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { startProject } from "../../src/adopt/journal.js";
import { release } from "../../src/check/release/release.js";
import { project, runCli } from "../support/cli.js";
import { major, paid, paidRows, schemaFile } from "../support/events.js";

const preload = `--import=${pathToFileURL(join(import.meta.dirname, "signal-at.mjs"))}`;
const key = { OUTBOX_SCHEMA_KEY: "a-key-for-the-tests-only" };
const run = (folder, args, env = {}) => runCli(args, { cwd: folder.root, env: { ...key, ...env } });

const schemas = (more) => ({
  ...schemaFile("json-schema", paid(more)),
  ...schemaFile("avro", paid({}, {}, "Held")),
});

/** Every file, hidden ones too, but for `verified.json`, whose loss costs only time. */
function filesOf(folder) {
  const paths = readdirSync(folder.root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== "verified.json")
    .map((entry) => relative(folder.root, join(entry.parentPath, entry.name)));
  return Object.fromEntries(paths.map((path) => [path, folder.read(path)]));
}

function copyOf({ root }) {
  const copy = project();
  cpSync(root, copy.root, { recursive: true });
  return copy;
}

async function released() {
  const folder = project({ ...schemas(), "fixtures/rows.jsonl": paidRows(undefined, { schemaVersion: 1 }) });
  await run(folder, ["release"]);
  return folder;
}

const inMajorUnits = schemas({ amount: { type: "float", says: major } });

// Each gives a project, a command that writes in it, and the files before which to stop it.
const commands = {
  init: async () => [project(schemas()), ["init"], [1, 2]],
  "init --from": async () => [project({ "rows.jsonl": paidRows() }), ["init", "--from", "rows.jsonl"], [2, 5]],
  release: async () => [(await released()).write(inMajorUnits), ["release", "--breaking", "--reason", "Why"], [2, 3]],
  generate: async () => [await released(), ["generate"], [9]],
  async waive() {
    const folder = (await released()).write(schemas({ amount: { type: "long", says: major } }));
    const { id } = (await folder.report("check")).findings.find(({ severity }) => severity === "error");
    return [folder, ["waive", id, "--reason", "Why", "--owner", "us", "--expires", "2999-01-01"], [1]];
  },
  async retire() {
    const folder = await released();
    folder.remove("schemas/Held.avsc");
    return [folder, ["retire", "Held", "--reason", "Why"], [1]];
  },
};

test.each(Object.keys(commands))("%s survives an interrupt, a kill and a second run at once", async (name) => {
  const [start, args, moments] = await commands[name]();
  const whole = copyOf(start);
  expect(await run(whole, args)).toMatchObject({ exit: 0 });
  const stopped = async (signal, moment) => {
    const folder = copyOf(start);
    const { exit } = await run(folder, args, { NODE_OPTIONS: preload, SIGNAL_AT: `${signal} ${moment}` });
    expect(exit).toBe(signal);
    return folder;
  };

  expect(filesOf(await stopped("SIGINT", moments[0]))).toEqual(filesOf(whole));

  for (const moment of moments) {
    const folder = await stopped("SIGKILL", moment);
    expect(await run(folder, args)).toMatchObject({ exit: 0 });
    expect(filesOf(folder)).toEqual(filesOf(whole));
  }

  const shared = copyOf(start);
  const both = await Promise.all([run(shared, args), run(shared, args)]);
  expect(both.map(({ exit }) => exit)).toContain(0);
  expect(filesOf(shared)).toEqual(filesOf(whole));
});

describe("release", () => {
  test("does not overwrite the version that another run wrote meanwhile", async () => {
    const folder = (await released()).write(inMajorUnits);
    const reasons = ["First", "Second"];
    const runs = await Promise.allSettled(
      reasons.map((reason) => release({ cwd: folder.root, intent: "breaking", reason })),
    );
    const winner = runs.findIndex(({ status }) => status === "fulfilled");
    expect(runs[1 - winner].reason.message).toContain("another `release` wrote this version");
    expect(JSON.parse(folder.read("contracts/events/Paid/v2.json")).reason).toBe(reasons[winner]);
  });

  test("names a file that cannot be replaced, and leaves nothing staged", async () => {
    const folder = project(schemas());
    mkdirSync(join(folder.root, "contracts/events/Held/v1.json"), { recursive: true });
    expect(await run(folder, ["release"])).toMatchObject({
      exit: 2,
      stderr: expect.stringContaining("v1.json: cannot"),
    });
    expect(filesOf(folder)).toEqual(schemas());
  });
});

test("init writes nothing outside the project from a journal that it did not make", async () => {
  const outer = project({ "app/.outbox-schema-init.json": { pid: 2 ** 30, files: [["../escaped.json", "{}"]] } });
  await runCli(["init"], { cwd: join(outer.root, "app") });
  expect(filesOf(outer)).toEqual({});
});

test("an init that finds the project set up meanwhile writes no second ledger", async () => {
  const folder = await released();
  const before = filesOf(folder);
  const settings = [["outbox-schema.json", '{ "contracts": "outbox-contracts" }']];
  await expect(startProject(folder.root, settings, async () => {})).rejects.toThrow("meanwhile");
  expect(filesOf(folder)).toEqual(before);
});
