import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.js";
import { startRegistry } from "../support/registry.js";
import { apiOf, cents, euros, proto } from "./support.js";

/** A registry that holds just these entries, and lists them as Confluent's does. */
async function sourceOf(entries) {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const [, , subject, , version] = pathname.split("/").map(decodeURIComponent);
    const shown = entries.filter((entry) => !entry.gone || searchParams.has("deleted"));
    const own = shown.filter((entry) => entry.subject === subject);
    const answer = !subject
      ? [...new Set(shown.map((entry) => entry.subject))]
      : version
        ? own.find((entry) => entry.version === Number(version))
        : own.map((entry) => entry.version);
    response.writeHead(subject && own.length === 0 ? 404 : 200).end(JSON.stringify(answer));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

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
  const run = async (all) => runCli(["import", await sourceOf(all), "--db", registry.db]);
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
