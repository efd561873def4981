// fixtures/0.1.0 has dumps of the two databases as release 0.1.0 wrote them, and the answers that it gave from them.
// Never edit or regenerate them: a later format adds a folder.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { project, runCli } from "../support/cli.js";
import { describePostgres, usePostgres } from "../support/postgres.js";
import { startRegistry } from "../support/registry.js";
import { apiOf, cents, json, proto } from "./support.js";

const stored = (name) => readFileSync(join(import.meta.dirname, "fixtures/0.1.0", name), "utf8");
const answers = JSON.parse(stored("answers.json"));
const [admin, writer, reader, revoked] = ["1", "2", "3", "4"].map((digit) => `obs_${digit.repeat(64)}`);

async function opensWhole(db) {
  const registry = await startRegistry({ db });
  const as = (token) => apiOf(registry, { token });
  for (const [path, answer] of Object.entries(answers)) expect(await as(admin).get(path), path).toMatchObject(answer);

  for (const token of [undefined, revoked]) expect(await as(token).code("GET", "/schemas/ids/1")).toBe(40101);
  expect(await as(reader).code("DELETE", "/subjects/jobs-value")).toBe(40301);
  expect(await as(reader).get("/catalog/events/Paid/v2.html")).toContain("Finer");

  // In another layout a schema is known by its stored hashes, and not by its text.
  const api = as(writer);
  for (const { subject, version, id, guid, deleted, schema, ...rest } of answers["/schemas?deleted=true"]) {
    if (subject === "legacy") continue;
    const respelt = { ...rest, schema: `\n${schema} ` };
    expect(await api.register(`copy-${id}`, respelt), subject).toMatchObject({ id, guid });
    const path = `/subjects/${encodeURIComponent(subject)}?deleted=true`;
    expect(await api.ok("POST", path, respelt)).toMatchObject({ version });
  }

  // The gate reads the stored contracts and settings.
  const order = (comment) =>
    proto(`import "shop/money.proto";\nmessage Order {\n  Money total = 1;\n  // ${comment}\n  int32 hold = 2;\n}`, [
      { name: "shop/money.proto", subject: "shop/money.proto", version: 1 },
    ]);
  expect(await api.refused("orders-value", order("In hours."))).toEqual([expect.stringMatching(/^semantics.*unit/)]);
  const wait = (unit) => json({ wait: { type: "integer", "x-outbox": { unit } }, note: { type: "string" } });
  expect(await api.refused("jobs-value", wait("ms"))).toEqual(["semantics/unit-changed"]);
  expect(await api.code("POST", "/subjects/legacy/versions", cents())).toBe(42205);
  expect(await api.code("DELETE", "/subjects/shop%2Fmoney.proto")).toBe(42206);
  // 41 was deleted for good, and stays taken.
  expect(await api.register("jobs-value", wait("s"))).toMatchObject({ version: 3, id: 42 });

  const consumer = project({
    "contracts/consumers/ledger.json": { owner: "finance", events: answers["/outbox/v1/consumers"][0].events },
  });
  const options = { cwd: consumer.root, env: { OUTBOX_REGISTRY_TOKEN: reader } };
  for (const args of [["pull"], ["can-i-deploy", "--consumer", "ledger", "--env", "production"]])
    expect(await runCli([...args, "--registry", registry.url], options)).toMatchObject({ exit: 0 });
  expect(consumer.read("contracts/events/Paid/v1-to-v2.ts")).toContain("upcast");
}

test("a SQLite database of 0.1.0 opens whole", async () => {
  const file = join(project().root, "registry.db");
  const database = new Libsql(file);
  database.exec(stored("sqlite.sql"));
  database.close();
  await opensWhole(file);
});

describePostgres("PostgreSQL", () => {
  const postgres = usePostgres();

  test("a database of 0.1.0 opens whole", async () => {
    const { url, query } = await postgres.database();
    await query(stored("postgres.sql"));
    await opensWhole(url);
  });
});
