import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { generate } from "../../src/codegen/index.js";
import { eventNames } from "../../src/codegen/names.js";
import { watchProject } from "../../src/codegen/watch.js";
import { bin, project } from "../support/cli.js";
import { ledger, object, payments } from "./support.js";

const integer = { type: "integer" };
const schemas = {
  "schemas/A.json": object({ price: { $ref: "Money.json" } }),
  "schemas/B.json": object({ count: integer }),
  "schemas/Money.json": object({ cents: integer }),
};

function filesIn({ root, read }, folder) {
  const paths = readdirSync(join(root, folder), { recursive: true }).filter((path) =>
    statSync(join(root, folder, path)).isFile(),
  );
  return Object.fromEntries(paths.map((path) => [path, read(`${folder}/${path}`)]));
}

test("writes the same dependency-free files wherever it runs", async () => {
  const files = { ...payments.protobuf, ...schemas };
  const [first, second] = [project(files), project(Object.fromEntries(Object.entries(files).reverse()))];
  expect(await first.run("generate")).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining("generated: 4 events, wrote"),
  });
  await second.run("generate");
  expect(filesIn(first, "generated")).toEqual(filesIn(second, "generated"));
  for (const text of Object.values(filesIn(first, "generated")))
    expect(text).not.toMatch(/from "[^.]|require\(|\beval\(|new Function/);
});

test("after any change, the folder is as a fresh run would write it", async () => {
  const folder = project(schemas);
  const v1 = { schema: schemas["schemas/B.json"] };
  const broken = await ledger("B", "json-schema", [v1, { ...v1, kind: "breaking", upcaster: "(old) => old" }]);
  const ids = { formatVersion: 1, registries: { "http://localhost:8081": { B: { 2: 9 } } } };
  const typed = (type) => object({ count: integer }, { "x-outbox": { type } });
  const editManifest = (edit) => {
    const text = folder.read("generated/.outbox-schema.json");
    expect(edit(text)).not.toBe(text);
    folder.write({ "generated/.outbox-schema.json": edit(text) });
  };
  let options = {};
  const steps = [
    [() => {}, "A B"],
    [() => {}, ""],
    [() => folder.write({ "schemas/Money.json": object({ cents: integer, wait_ms: integer }) }), "A"],
    [async () => folder.write(await ledger("B", "json-schema", [v1])), "B"],
    [() => folder.write(broken), "B"],
    [() => folder.write({ "contracts/events/B/v1-to-v2.ts": "export default (old) => ({ count: 1 });" }), "B"],
    [() => folder.write({ "contracts/registry-ids.json": ids }), "B"],
    [
      () =>
        folder.write({ "outbox-schema.json": { events: { B: { assignVersions: [{ when: "true", version: 1 }] } } } }),
      "B",
    ],
    [() => folder.write({ "generated/events/A.js": `${folder.read("generated/events/A.js")}// edited\n` }), "A"],
    [() => folder.remove("generated/events/B.d.ts"), "B"],
    [() => folder.remove("generated/runtime"), ""],
    [() => folder.write({ "generated/.outbox-schema.json": "<<<<<<< ours" }), ""],
    [() => editManifest((text) => text.replace(/^"\w+": \{"format".*/m, "")), ""],
    [() => editManifest((text) => text.replace('"runtime":["', '"runtime":["same","')), ""],
    [() => folder.write({ "schemas/C.json": typed("c.d") }), "CD"],
    [() => folder.write({ "schemas/D.json": typed("CD") }), /^CD CD_\w+$/],
    [() => folder.remove("schemas/A.json"), "Money"],
    [() => folder.remove("schemas/B.json"), /^B?$/],
    [() => Object.assign(options, { role: "producer" }), /B CD/],
    [() => Object.assign(options, { module: "commonjs" }), /B CD/],
    [() => (options = { released: true }), "B"],
  ];
  for (const [index, [change, rewritten]] of steps.entries()) {
    await change();
    const { written } = await generate({ cwd: folder.root, ...options });
    const events = [...new Set(written.flatMap((path) => /events\/(\w+)/.exec(path)?.[1] ?? []))].join(" ");
    expect(events, `step ${index}`).toEqual(
      typeof rewritten === "string" ? rewritten : expect.stringMatching(rewritten),
    );
    await generate({ cwd: folder.root, ...options, out: `fresh${index}` });
    expect(filesIn(folder, "generated"), `step ${index}`).toEqual(filesIn(folder, `fresh${index}`));
  }
});

test("a released event takes its docs from the working schema", async () => {
  const described = (description) => ({ "schemas/B.json": object({ count: { ...integer, description } }) });
  const folder = project(described("As released."));
  const fresh = async (out) => {
    await generate({ cwd: folder.root, out });
    return folder.read(`${out}/events/B.d.ts`);
  };
  await folder.run("release");
  const verified = folder.read("contracts/events/B/verified.json");
  expect(await fresh("a")).toContain("As released.");
  folder.write(described("Reworded."));
  expect(await fresh("b")).toContain("Reworded.");
  await folder.run("release");
  expect(await fresh("c")).toContain("Reworded.");
  // As after a merge that kept one side's schema and the other's ledger.
  await folder
    .write({ "schemas/B.json": object({ count: integer, more: integer }, { required: ["count"] }) })
    .run("release");
  folder.write({ ...described("As released."), "contracts/events/B/verified.json": verified });
  expect(await fresh("d")).toContain("Version 3, not released");
});

test("--check fails on stale output and writes nothing; line ends and the manifest do not count", async () => {
  const folder = project(schemas);
  expect((await folder.run("generate", "--check")).exit).toBe(1);
  await folder.run("generate");
  const before = filesIn(folder, "generated");
  folder.write(
    Object.fromEntries(
      Object.entries(before).map(([path, text]) => [`generated/${path}`, text.replaceAll("\n", "\r\n")]),
    ),
  );
  folder.remove("generated/.outbox-schema.json");
  expect(await folder.run("generate", "--check")).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining("up to date"),
  });
  folder.write({ "schemas/B.json": object({ total: integer }) });
  expect(await folder.run("generate", "--check")).toMatchObject({
    exit: 1,
    stdout: expect.stringContaining("generated/events/B.js"),
  });
  expect(folder.read("generated/events/B.js")).not.toContain("total");
});

test("never deletes or overwrites a file that it did not write", async () => {
  const folder = project({ ...schemas, "generated/index.js": "mine" });
  expect(await folder.run("generate")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("generated/index.js: this file was not generated"),
  });
  expect(filesIn(folder, "generated")).toEqual({ "index.js": "mine" });

  folder.remove("generated/index.js");
  await folder.run("generate");
  const mine = {
    "generated/events/A.js": "mine now",
    "generated/events/Copy.js": folder.read("generated/events/B.js"),
    "outside.js": folder.read("generated/index.js"),
  };
  const manifest = folder.read("generated/.outbox-schema.json").replace('"shared": [', '"shared": ["../outside.js",');
  folder.write({ ...mine, "generated/.outbox-schema.json": manifest }).remove("schemas/A.json");
  expect((await generate({ cwd: folder.root })).removed).toEqual(["generated/events/A.d.ts"]);
  for (const [path, text] of Object.entries(mine)) expect(folder.read(path)).toBe(text);
});

test("follows the enclosing package's module format, and adds a package.json only to differ from it", async () => {
  const folder = project({ ...schemas, "package.json": {} });
  await generate({ cwd: folder.root, out: "not/there/yet" });
  expect(folder.read("not/there/yet/index.js")).toContain("exports.A = ");
  await generate({ cwd: folder.root, module: "esm" });
  expect(JSON.parse(folder.read("generated/package.json")).type).toBe("module");
  expect((await generate({ cwd: folder.root })).removed).toEqual(["generated/package.json"]);
  expect(folder.read("generated/index.js")).toContain("exports.A = ");
  folder.write({ "generated/mine.js": "" });
  await expect(generate({ cwd: folder.root, module: "esm" })).rejects.toThrow(
    "generated/mine.js: generating esm here would change",
  );
});

test("a package.json that was added to is no longer its own", async () => {
  const folder = project(schemas);
  await generate({ cwd: folder.root });
  folder.write({ "generated/package.json": { ...JSON.parse(folder.read("generated/package.json")), name: "events" } });
  expect(await generate({ cwd: folder.root })).toMatchObject({ written: [], removed: [] });
});

test("says what to do when it cannot run", async () => {
  const registries = { "http://a": {}, "http://b": {} };
  for (const [files, args, message] of [
    [{}, [], "there are no events"],
    [schemas, ["--released"], "outbox-schema release"],
    [schemas, ["--out", "contracts/code"], "cannot go in contracts/"],
    [schemas, ["--out", "schemas/A.json"], "schemas/A.json"],
    [
      { ...schemas, "contracts/registry-ids.json": { formatVersion: 1, registries } },
      [],
      "--registry with one of http://a, http://b",
    ],
    [{ ...schemas, "generated/.outbox-schema.json": { formatVersion: 2 } }, [], "a newer outbox-schema"],
  ])
    expect(await project(files).run("generate", ...args)).toMatchObject({
      exit: 2,
      stderr: expect.stringContaining(message),
    });
});

test("events whose names differ only by case get files that differ by more", () => {
  const stems = [...eventNames(["paid", "Paid", "PAID", "p.aid", "nul"]).values()].map(({ stem }) =>
    stem.toLowerCase(),
  );
  expect(new Set(stems).size).toBe(5);
  expect(stems).not.toContain("nul");
});

test("--watch outlives a broken schema, and follows the settings", async () => {
  const folder = project(schemas);
  const child = spawn(process.execPath, [bin, "generate", "--watch"], { cwd: folder.root });
  onTestFinished(() => child.kill("SIGKILL"));
  let errors = "";
  child.stderr.on("data", (chunk) => (errors += chunk));
  const until = (check) => vi.waitFor(check, { timeout: 30_000 });
  await until(() => folder.read("generated/.outbox-schema.json"));
  folder.write({ "schemas/B.json": "{" });
  await until(() => expect(errors).toContain("schemas/B.json:1"));
  folder.write({ "schemas/B.json": object({ total: integer }) });
  await until(() => expect(folder.read("generated/events/B.d.ts")).toContain("total"));
  folder.write({
    "more/deep/C.json": object({ a: integer }),
    "outbox-schema.json": { schemas: ["schemas", "more/deep"] },
  });
  await until(() => folder.read("generated/events/C.js"));
  folder.write({ "more/deep/D.json": object({ a: integer }) });
  await until(() => folder.read("generated/events/D.js"));
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("a watch follows settings that are saved while it starts", async () => {
  const folder = project({ ...schemas, "more/A.json": object({}) });
  const stop = new AbortController();
  const work = vi.fn(async () => {});
  const watching = watchProject(folder.root, work, stop.signal);
  folder.write({ "outbox-schema.json": { schemas: ["more"] } });
  await vi.waitFor(() => expect(work).toHaveBeenCalled(), { timeout: 10_000 });
  work.mockClear();
  folder.write({ "more/B.json": object({}) });
  await vi.waitFor(() => expect(work).toHaveBeenCalled(), { timeout: 10_000 });
  stop.abort();
  await watching;
});

test("a project large enough for threads gives the files and errors that one thread gives", async () => {
  const schemaOf = (index) =>
    [
      [`E${index}.proto`, `syntax = "proto3";\n// Number ${index}.\nmessage E${index} { int64 wait_ms = 1; }`],
      [
        `E${index}.json`,
        object({ price: { $ref: "#/$defs/money" } }, { $defs: { money: object({ cents: integer }) } }),
      ],
      [`E${index}.avsc`, { type: "record", name: `E${index}`, fields: [{ name: "size_kb", type: "long" }] }],
    ][index % 3];
  const range = (from, to) =>
    Object.fromEntries(
      Array.from({ length: to - from }, (_, at) => schemaOf(from + at)).map(([name, text]) => [
        `schemas/${name}`,
        text,
      ]),
    );
  const inSteps = project(range(0, 300));
  await inSteps.run("generate");
  await inSteps.write(range(300, 600)).run("generate");
  const atOnce = project(range(0, 600));
  expect((await atOnce.run("generate")).stdout).toContain("600 events");
  expect(filesIn(atOnce, "generated")).toEqual(filesIn(inSteps, "generated"));

  const faulty = object({ id: integer }, { "x-outbox": { key: "absent" } });
  const failing = project({ ...range(0, 600), "schemas/E550.json": faulty, "schemas/E580.json": faulty });
  expect(await failing.run("generate")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("schemas/E550.json:1"),
  });
  expect(readdirSync(failing.root)).not.toContain("generated");
});
