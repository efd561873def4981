import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import Libsql from "libsql";
import { expect, test, vi } from "vitest";
import { bin, project, runCli } from "../support/cli.js";
import { listedRegistry } from "../support/listed-registry.js";
import { startRegistry } from "../support/registry.js";
import { apiOf, avro, cents, euros, proto } from "./support.js";

const guid = "0a1b2c3d-0000-1111-2222-333344445555";
const references = [{ name: "z/money.proto", subject: "z/money.proto", version: 3 }];
const entries = [
  { subject: "order", version: 1, id: 100_040, ...proto('import "z/money.proto"; message O { M m = 1; }', references) },
  { subject: "z/money.proto", version: 3, id: 7, ...proto("message M { int32 units = 1; }") },
  { subject: "paid", version: 1, id: 11, guid, ...cents("old"), gone: true },
  { subject: "paid", version: 4, id: 12, ...euros() },
  { subject: "twin", version: 1, id: 13, ...euros() },
  { subject: "shared", version: 1, id: 12, ...euros() },
  { subject: "odd", version: 1, id: 20, schema: '{"type":"nothing"}' },
];

test("import keeps ids, numbers and deletions, and the gate takes over from the newest version", async () => {
  const registry = await startRegistry();
  const api = apiOf(registry);
  const run = async (all) => runCli(["import", (await listedRegistry(all, { pageSize: 3 })).url, "--db", registry.db]);
  const first = await run(entries);
  expect(first).toMatchObject({ exit: 0, stdout: "Imported 7 versions of 6 subjects.\n" });
  expect(first.stderr).toMatch(/^warning: version 1 of "odd" does not load/);
  for (const { gone, ...entry } of entries)
    expect(
      await api.get(`/subjects/${encodeURIComponent(entry.subject)}/versions/${entry.version}?deleted=true`),
    ).toMatchObject(JSON.parse(JSON.stringify({ ...entry, deleted: gone })));
  expect(await api.get(`/schemas/guids/${guid}/ids`)).toMatchObject([{ id: 11 }]);
  expect(await api.register("twin", euros())).toMatchObject({ id: 13 });
  expect(await api.register("paid", euros("note"))).toMatchObject({ id: 100_041, version: 5 });
  expect(await api.refused("paid", cents("note"))).toEqual(["semantics/unit-changed"]);
  expect(await api.refused("odd", cents())).toEqual(["structure/undecided"]);

  const fresh = { subject: "fresh", version: 1, id: 30, ...cents("fresh") };
  for (const [clash, why] of [
    [{ subject: "zz", version: 1, id: 100_041, ...cents("other") }, "stands for another schema"],
    [{ subject: "paid", version: 5, id: 31, ...cents("other") }, "here it has the id 100041"],
    [
      { subject: "zz", version: 1, id: 32, ...cents(), references: [{ name: "x", subject: "zz", version: 1 }] },
      "cannot supply",
    ],
  ]) {
    expect(await run([fresh, ...entries, clash])).toMatchObject({ exit: 2, stderr: expect.stringContaining(why) });
    expect(await api.get("/subjects")).not.toContain("fresh");
  }
  expect((await run([fresh, ...entries])).stdout).toBe("Imported 1 version of 7 subjects; 7 were there already.\n");
});

test("an import from an outbox-schema server says what stays behind", async () => {
  const source = await startRegistry();
  await apiOf(source).register("paid", cents());
  expect(await project().run("import", source.url)).toMatchObject({
    stdout: "Imported 1 version of 1 subject.\n",
    stderr: expect.stringContaining("consumers, deploys and tokens are not copied"),
  });
  expect((await project().run("import", (await listedRegistry([entries[3]])).url)).stderr).toBe("");
});

test("live versions are read in pages, and one that the pages lack is fetched", async () => {
  const many = Array.from({ length: 510 }, (_, index) => ({ subject: "s", version: index + 1, id: 1, ...cents() }));
  const { url, requests } = await listedRegistry([...many, { ...many[0], version: 511, gone: true }]);
  expect((await project().run("import", url)).stdout).toBe("Imported 511 versions of 1 subject.\n");
  expect(requests.filter((path) => /versions\/\d/.test(path))).toEqual(["/subjects/s/versions/511"]);
});

test("a soft-deleted version whose reference is gone for good keeps its id", async () => {
  const { url } = await listedRegistry([{ ...entries[0], gone: true }, entries[3]]);
  const registry = await startRegistry();
  for (const added of ["2 versions", "0 versions"]) {
    const { stdout, stderr } = await runCli(["import", url, "--db", registry.db]);
    expect([stdout, stderr]).toEqual([expect.stringContaining(added), expect.stringContaining("cannot supply")]);
  }
  expect(await apiOf(registry).get("/schemas/ids/100040")).toMatchObject({ schema: entries[0].schema, references });
});

test("a subject that a proxy hides stops an import, and a check", async () => {
  const intercept = ({ url }, response) => url.includes("%2F") && response.writeHead(404).end("<html>Not found</html>");
  const { url } = await listedRegistry([{ subject: "shop/paid-value", version: 1, id: 1, ...cents() }], { intercept });
  const folder = project({ "schemas/Payment.avsc": euros().schema });
  await folder.run("release");
  for (const args of [
    ["import", url],
    ["check", "--against", url, "--topic", "shop/paid"],
  ])
    expect(await folder.run(...args)).toMatchObject({ exit: 2, stderr: expect.stringContaining("versions gave 404") });
});

test("contexts, whose ids overlap, are imported and pulled one at a time", async () => {
  const inContext = (prefix, field) => [
    { subject: `${prefix}part`, version: 1, id: 1, ...avro([{ name: field, type: "int" }], { name: "Part" }) },
    {
      subject: `${prefix}shop.Payment`,
      version: 1,
      id: 2,
      ...avro([{ name: "part", type: "Part" }]),
      references: [{ name: "shop.Part", subject: "part", version: 1 }],
    },
  ];
  const { url } = await listedRegistry([...inContext(":.staging:", "staged"), ...inContext("", "plain")]);
  const { exit, stderr } = await project().run("import", url);
  expect([exit, stderr]).toEqual([2, expect.stringContaining(`${url}/contexts/:.staging:, ${url}/contexts/:.:`)]);
  for (const context of [":.staging:", ".staging", ":.:"])
    expect(await project().run("import", `${url}/contexts/${context}`)).toMatchObject({
      stdout: "Imported 2 versions of 2 subjects.\n",
      stderr: "",
    });

  for (const [field, ...args] of [
    ["plain", url],
    ["plain", url, "Payment"],
    ["staged", url, "--subject", ":.staging:shop.Payment"],
    ["staged", `${url}/contexts/.staging`],
  ]) {
    const folder = project();
    expect((await folder.report("pull", "--registry", ...args)).summary.events).toBe(1);
    expect(folder.read("contracts/events/Payment/v1.json")).toContain(`"${field}"`);
  }
});

test("a schema that did not load is loaded again by the next import", async () => {
  const registry = await startRegistry();
  const { url } = await listedRegistry([{ subject: "paid", version: 1, id: 5, ...cents() }]);
  await runCli(["import", url, "--db", registry.db]);
  // As after a time-out.
  const database = new Libsql(registry.db);
  database.exec("UPDATE registry_schemas SET contracts = NULL, identity = spelling, likeness = spelling");
  database.close();
  const api = apiOf(registry);
  expect(await api.refused("paid", cents("note"))).toEqual(["structure/undecided"]);
  await runCli(["import", url, "--db", registry.db]);
  expect(await api.register("other", cents())).toMatchObject({ id: 5 });
  expect(await api.refused("paid", euros())).toEqual(["semantics/unit-changed"]);
});

test("an import that is interrupted while it compiles leaves nothing", async () => {
  const slow = proto(Array.from({ length: 20_000 }, (_, index) => `message M${index} { int32 a = 1; }`).join("\n"));
  const { url } = await listedRegistry([entries[3], { subject: "slow", version: 1, id: 5, ...slow }]);
  const [{ root }, registry] = [project(), await startRegistry()];
  const child = spawn(process.execPath, [bin, "import", url, "--db", registry.db], { env: { TMPDIR: root } });
  await vi.waitFor(() => expect(readdirSync(root, { recursive: true }).join()).toContain(".proto"), 20_000);
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  expect([readdirSync(root), await apiOf(registry).get("/subjects")]).toEqual([[], []]);
});
