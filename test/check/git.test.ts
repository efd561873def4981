import { existsSync, mkdirSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, runCli } from "../support/cli.js";
import { major, paid, paidRows, schemaFile } from "../support/events.js";
import { memo, released, rulesOf } from "./released.js";

const euros = { amount: { type: "long", says: major } };
const wait = (unit) => ({ type: "object", properties: { wait: { type: "integer", "x-outbox": { unit } } } });
const holding = ($ref) => ({ type: "object", properties: { part: { $ref } } });
const local = ["-c", "protocol.file.allow=always"];

async function errorsIn(cwd, args, env = {}) {
  const { stdout, stderr } = await runCli([...args, "--format", "json"], { cwd, env });
  if (stdout === "") return stderr;
  return rulesOf(JSON.parse(stdout), "error");
}

/** Two versions are merged. */
async function merged() {
  const shop = await released();
  shop.edit(paid({ memo }));
  await shop.release();
  shop.commit();
  return shop;
}

function moveInto(shop, folder, paths = ["schemas", "fixtures", "contracts"]) {
  mkdirSync(join(shop.root, folder), { recursive: true });
  shop.git("mv", ...paths, folder);
  return join(shop.root, folder);
}

test("two branches' records that git merges cleanly vouch for nothing", async () => {
  const shop = await released({ files: { "fixtures/z.jsonl": paidRows([{ amount: 5 }]) } });
  const file = "contracts/events/Paid/verified.json";
  const start = shop.read(file);
  shop.write({ "fixtures/z.jsonl": paidRows([{ amount: 0 }]) });
  await shop.release();
  const refreshed = shop.read(file);
  shop.write({ "fixtures/z.jsonl": paidRows([{ amount: 5 }]) });
  shop.edit(paid({}, { invariants: ["amount > 0"] }));
  await shop.release();
  shop.write({ "fixtures/z.jsonl": paidRows([{ amount: 0 }]), start, refreshed });
  shop.git("merge-file", "--ours", file, "start", "refreshed");
  expect(await shop.errors()).toEqual([expect.stringMatching(/^replay\/invariant/)]);
});

test("a project that moves keeps its merged versions", async () => {
  const shop = await merged();
  const cwd = moveInto(shop, "services/pay");
  expect(await errorsIn(cwd, ["release", "--against", "main"])).toEqual([]);
  expect(existsSync(join(cwd, "contracts/events/Paid/v2.json"))).toBe(true);
  shop.write({
    "services/pay/schemas/Paid.json": Object.values(schemaFile("json-schema", paid({ memo, ...euros })))[0],
  });
  expect(await errorsIn(cwd, ["release", "--against", "main"])).toEqual(["semantics/unit-changed"]);
  shop.remove("services/pay/contracts");
  expect(await errorsIn(cwd, ["check", "--against", "main"])).toContain("history/version-deleted");
});

test.each([[{}], [{ schemas: "idl", contracts: "history" }]])(
  "a project that moves and renames its folders from %j keeps its baseline",
  async (before) => {
    const { schemas = "schemas", contracts = "contracts" } = before;
    const shop = project({
      [`${schemas}/Waited.json`]: wait("ms"),
      ...(before.schemas && { "outbox-schema.json": before }),
    });
    await shop.run("release");
    shop.commit();
    for (const path of [schemas, contracts, ...(before.schemas ? ["outbox-schema.json"] : [])]) shop.remove(path);
    shop.write({
      "svc/defs/Waited.json": wait("s"),
      "svc/outbox-schema.json": { schemas: "defs", contracts: "ledger" },
    });
    const cwd = join(shop.root, "svc");
    await errorsIn(cwd, ["release"]);
    expect(await errorsIn(cwd, ["check", "--against", "main"])).toEqual([
      "history/version-edited",
      "semantics/unit-changed",
    ]);
  },
);

test("when a project is split, each part answers for its own events", async () => {
  const shop = await released({ files: { "schemas/Waited.json": wait("ms") } });
  shop.commit();
  moveInto(shop, "b/schemas", ["schemas/Waited.json"]);
  moveInto(shop, "b/contracts/events", ["contracts/events/Waited"]);
  const parts = [moveInto(shop, "a"), join(shop.root, "b")];
  for (const cwd of parts) expect(await errorsIn(cwd, ["check", "--against", "main"])).toEqual([]);
  shop.write({ "b/schemas/Waited.json": wait("s") });
  expect(await errorsIn(parts[1], ["release", "--against", "main"])).toEqual(["semantics/unit-changed"]);
});

test("a local main that is behind its remote does not turn merged versions into drafts", async () => {
  const shop = await released();
  shop.commit();
  const clone = project();
  clone.git("clone", shop.root, ".");
  const fee = (unit) => paid({ fee: { type: "int", optional: true, says: { unit } } });
  shop.edit(fee("ms"));
  await shop.release();
  shop.commit();
  clone.git("fetch");
  clone.git("switch", "-c", "change", "origin/main");
  clone.write(schemaFile("json-schema", fee("s")));
  expect(await errorsIn(clone.root, ["release", "--against", "main"])).toEqual(["semantics/unit-changed"]);
});

test("a hook in a worktree reads the right base, and fetches nothing into the repository", async () => {
  const reader = project({ "contracts/consumers/a.json": { owner: "a", events: { Paid: { version: 1 } } } });
  reader.commit();
  const shop = await merged();
  moveInto(shop, "pay");
  shop.write({ "pay/outbox-schema.json": { consumerSources: [{ git: `file://${reader.root}` }] } }).commit();
  const tree = project();
  shop.git("worktree", "add", "-b", "change", tree.root);
  const GIT_DIR = tree.git("rev-parse", "--absolute-git-dir").trim();
  tree.remove("pay/contracts/events/Paid/v2.json");
  const env = { GIT_DIR, GIT_INDEX_FILE: join(GIT_DIR, "index") };
  expect(await errorsIn(join(tree.root, "pay"), ["check", "--against", "main"], env)).toEqual([
    "history/version-deleted",
  ]);
  expect(shop.git("rev-parse", "--is-shallow-repository", "--is-bare-repository")).toBe("false\nfalse\n");
});

test("a submodule's older schemas count, whatever git is told to ignore", async () => {
  const shared = project({ "Waited.json": wait("ms") });
  shared.commit();
  const shop = project({ "schemas/Own.json": wait("ms") });
  shop.commit();
  shop.git(...local, "submodule", "add", shared.root, "schemas/shared");
  shop.git("config", "-f", ".gitmodules", "submodule.schemas/shared.ignore", "all");
  shop.commit();
  shared.write({ "Waited.json": wait("s") }).commit();
  shop.git("-C", "schemas/shared", "pull");
  expect(await errorsIn(shop.root, ["check", "--against", "main"])).toEqual(["semantics/unit-changed"]);

  shop.remove("schemas/shared");
  shop.git("clone", "--depth=1", `file://${shared.root}`, "schemas/shared");
  expect(await errorsIn(shop.root, ["check", "--against", "main"])).toContain("git fetch --unshallow");
});

test("an import that git does not track is never taken for unchanged", async () => {
  const part = "node_modules/types/part.json";
  const shop = project({
    ".gitignore": "node_modules",
    [part]: wait("ms"),
    "schemas/Held.json": holding(`../${part}`),
  });
  await shop.report("release");
  shop.commit();
  shop.write({ [part]: wait("s") });
  expect(await errorsIn(shop.root, ["check", "--against", "main"])).toEqual(["semantics/unit-changed"]);
});

test("the base's schemas may import an ignored file, which is no baseline for itself", async () => {
  const held = (unit) => ({
    type: "object",
    properties: { ...holding("deps/part.json").properties, ...wait(unit).properties },
  });
  const shop = project({ ".gitignore": "deps", "schemas/deps/part.json": wait("ms"), "schemas/Held.json": held("ms") });
  shop.commit();
  shop.write({ "schemas/Held.json": held("s") });
  const report = await shop.report("check", "--against", "main");
  expect([report.errors, rulesOf(report, "warning")]).toEqual([
    ["semantics/unit-changed wait"],
    ["history/no-fixtures"],
  ]);

  shop.write({ "schemas/Held.json": held("ms") });
  await shop.report("release");
  shop.commit();
  shop.write({ "schemas/deps/part.json": wait("s") });
  expect((await shop.report("check", "--against", "main")).errors).toEqual(["semantics/unit-changed part.wait"]);
});

test("versions that came from a registry are no drafts", async () => {
  const shop = project({ "README.md": "" });
  shop.commit();
  for (const event of [paid(), paid({ memo })]) await shop.write(schemaFile("json-schema", event)).report("release");
  shop.write({
    "contracts/registry-ids.json": { registries: { "https://registry.example": { Paid: { 1: 7, 2: 8 } } } },
  });
  expect((await shop.report("release", "--against", "main")).errors).toEqual([]);
  expect(JSON.parse(shop.read("contracts/events/Paid/v2.json")).version).toBe(2);
  shop.write(schemaFile("json-schema", paid({ memo, ...euros })));
  expect((await shop.report("check", "--against", "main")).errors).toEqual(["semantics/unit-changed amount"]);
});

test("a pulled event survives a release, and may be let go", async () => {
  const producer = await released();
  const shop = project({ "schemas/Waited.json": wait("ms") });
  shop.commit();
  const file = "contracts/events/Paid/v1.json";
  shop.write({ [file]: producer.read(file), "contracts/events/Paid/pulled.json": {} });
  expect((await shop.report("release", "--against", "main")).errors).toEqual([]);
  expect(shop.read(file)).toBe(producer.read(file));
  shop.commit();
  shop.remove("contracts/events/Paid");
  expect((await shop.report("check", "--against", "main")).errors).toEqual([]);
  expect((await shop.report("release", "--against", "main")).errors).toEqual([]);
  expect(existsSync(join(shop.root, file))).toBe(false);
});

test("a break does not hide what an earlier draft changed", async () => {
  const shop = project({ "schemas/Waited.json": wait("ms") });
  shop.commit();
  await shop.write({ "schemas/Waited.json": wait("s") }).report("release");
  await shop.write({ "schemas/Waited.json": wait("us") }).report("release", "--breaking", "--reason", "Finer");
  const { findings } = await shop.report("check", "--against", "main");
  expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
    { rule: "semantics/unit-changed", location: { file: "contracts/events/Waited/v1.json" } },
  ]);
});

test("a correction does not keep what only a passing setting let through", async () => {
  const shop = await released({ event: paid({ memo }) });
  shop.commit();
  shop.write({ "outbox-schema.json": { rules: { "semantics/field-removed": "note" } } });
  shop.edit(paid(euros));
  await shop.release("--correct", "--reason", "It always was euros");
  shop.remove("outbox-schema.json");
  expect(await shop.errors("--against", "main")).toEqual(["semantics/field-removed memo"]);
});

test("oldestReader leaves out the base's readers in a full run too", async () => {
  const status = (...values) => paid({ status: { type: { values }, optional: true } });
  const shop = await released({ event: status("A") });
  shop.commit();
  shop.write({ "outbox-schema.json": { events: { Paid: { oldestReader: 2 } } } });
  shop.edit(status("A", "B"));
  await shop.release("--against", "main");
  expect(await shop.errors("--against", "main", "--full")).toEqual([]);
  shop.write({ "outbox-schema.json": {} });
  expect(await shop.errors("--against", "main", "--full")).toEqual(["structure/enum-value-unknown status"]);
});

test("a change that moves its own terms tells the reviewer, however many notes there are", async () => {
  const unitless = { type: "object", properties: { n: { type: "integer" } } };
  const others = Array.from({ length: 25 }, (_, index) => [`schemas/E${index}.json`, unitless]);
  const shop = await released({ files: { "contracts/consumers/a.json": { owner: "a", events: {} } } });
  shop.commit();
  const terms = async () =>
    (await shop.report("check", "--against", "main", "--mode", "backward")).findings
      .filter(({ rule }) => rule === "history/terms-changed")
      .map(({ message }) => message);
  shop.write({ "outbox-schema.json": { generated: "out", events: { Paid: { topic: "paid" } } } });
  expect(await terms()).toEqual([]);
  shop.write({ "outbox-schema.json": { mode: "forward", rules: { "semantics/unit-changed": "note" } } });
  shop.remove("contracts/consumers");
  expect(await terms()).toEqual([
    'mode is "full" in main, and "forward" here.\nrules.semantics/unit-changed is not set in main, and "note" here.',
    "main has this consumer, and nothing protects it here.",
  ]);
  await shop.release("--breaking", "Paid", "--reason", "Another meaning");
  shop.write(Object.fromEntries(others));
  for (const format of ["text", "markdown"]) {
    const [shown] = (await shop.run("check", "--against", "main", "--format", format)).stdout.split("<details>");
    for (const words of ['"forward" here', "breaks on purpose"]) expect(shown).toContain(words);
  }
});

test.each([
  ["schemas", (folder) => folder],
  ["schemas/Waited.json", (folder) => `../${folder}/Waited.json`],
])("a link at %s counts as it led in the base", async (link, targetIn) => {
  const shop = project({ "v1/Waited.json": wait("ms"), "v2/Waited.json": wait("s"), "v3/Waited.json": wait("ms") });
  mkdirSync(join(shop.root, link, ".."), { recursive: true });
  symlinkSync(targetIn("v1"), join(shop.root, link));
  shop.commit();
  const leadingTo = (folder) => {
    unlinkSync(join(shop.root, link));
    symlinkSync(targetIn(folder), join(shop.root, link));
    return errorsIn(shop.root, ["check", "--against", "main"]);
  };
  expect([await leadingTo("v2"), await leadingTo("v3")]).toEqual([["semantics/unit-changed"], []]);
});

test("a consumer that reads less tells the reviewer", async () => {
  const reading = (fields) => ({
    "contracts/consumers/a.json": { owner: "a", events: { Paid: { version: 1, fields } } },
  });
  const shop = await released({ files: reading(["id", "amount"]) });
  shop.commit();
  const terms = async (fields) => {
    shop.write(reading(fields));
    const { findings } = await shop.report("check", "--against", "main");
    return findings.filter(({ rule }) => rule === "history/terms-changed").map(({ message }) => message);
  };
  expect(await terms(["id"])).toEqual(["In main this consumer also reads Paid.amount."]);
  expect(await terms(["amount", "currency", "id"])).toEqual([]);
});

test("an event that is broken on main stops no other event's release", async () => {
  const shop = await released({ files: { "schemas/Other.json": wait("s") } });
  shop.write({ "schemas/Other.json": wait("ms") });
  shop.commit();
  shop.edit(paid({ memo }));
  await shop.release("--against", "main");
  expect(existsSync(join(shop.root, "contracts/events/Other/v2.json"))).toBe(false);
  expect(await shop.errors("--against", "main", "--frozen")).toEqual([]);
  expect((await shop.report("release")).errors).toEqual(["semantics/unit-changed wait"]);
});

test("a waiver that ends fails only the pull requests that touch its event", async () => {
  const waiver = {
    formatVersion: 1,
    rule: "semantics/unit-changed",
    event: "Paid",
    reason: "r",
    owner: "o",
    expires: "2020-01-01",
  };
  const shop = await released({ files: { "contracts/waivers/0123456789ab.json": waiver } });
  shop.commit();
  const exit = async () => (await shop.run("check", "--against", "main", "--fail-on", "warning")).exit;
  expect(await exit()).toBe(0);
  shop.edit(paid({ memo }));
  await shop.release();
  expect(await exit()).toBe(1);
});

test("an address without its scheme is not quoted as a ref", async () => {
  const shop = await released();
  shop.commit();
  const { exit, stderr } = await shop.run("check", "--against", "ci:S3cret@127.0.0.1:8081");
  expect([exit, stderr]).toEqual([2, expect.stringContaining("starts with http://")]);
  expect(stderr).not.toContain("S3cret");
});
