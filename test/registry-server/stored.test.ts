// fixtures/0.1.0 has dumps of the two databases as release 0.1.0 wrote them, and the answers that it gave from them.
// Never edit or regenerate them: a later format adds a folder.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { project, runCli } from "../support/cli.js";
import { describePostgres, password, usePostgres } from "../support/postgres.js";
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

function sqliteOf(sql = stored("sqlite.sql")) {
  const file = join(project().root, "registry.db");
  const database = new Libsql(file);
  database.exec(sql);
  database.close();
  return file;
}

function tablesIn(file) {
  const database = new Libsql(file);
  const names = database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").pluck().all();
  const rowsOf = (name) => database.prepare(`SELECT * FROM ${name} ORDER BY 1, 2`).all();
  const tables = Object.fromEntries(names.map((name) => [name, rowsOf(name)]));
  database.close();
  return tables;
}

const imported = (from, to) => runCli(["import", from, "--db", to]);

test("a SQLite database of 0.1.0 opens whole", () => opensWhole(sqliteOf()));

test("only a registry's database is imported, and only into an empty one", async () => {
  const [file, other] = [sqliteOf(), sqliteOf("CREATE TABLE orders (id, total)")];
  const fresh = join(project().root, "new.db");
  for (const [from, to, why] of [
    [file, file, "into an empty one"],
    [other, fresh, "no database of `serve`"],
    [`${file}x`, fresh, "neither a file nor an address"],
  ])
    expect(await imported(from, to)).toMatchObject({ exit: 2, stderr: expect.stringContaining(why) });
  expect([existsSync(fresh), tablesIn(other)]).toEqual([false, { orders: [] }]);
});

describePostgres("PostgreSQL", () => {
  const postgres = usePostgres();

  test("a database of 0.1.0 opens whole", async () => {
    const { url, query } = await postgres.database();
    await query(stored("postgres.sql"));
    await opensWhole(url);
  });

  test("a database moves whole from SQLite, and back", async () => {
    const many = Array.from({ length: 250 }, (_, index) => `('mode', '${"aB_é"[index % 4]}${index}', '"READWRITE"')`);
    const file = sqliteOf(`${stored("sqlite.sql")} INSERT INTO registry_documents VALUES ${many};`);
    const [{ url }, back] = [await postgres.database(), join(project().root, "back.db")];
    expect([await imported(file, url), await imported(url, back)]).toMatchObject([{ exit: 0 }, { exit: 0 }]);
    const [before, after] = [tablesIn(file), tablesIn(back)];
    expect(after.registry_audit.splice(-2).map(({ body }) => JSON.parse(body).action)).toEqual(["import", "import"]);
    expect(JSON.stringify(tablesIn(back))).not.toContain(password);
    expect({ ...after, registry_state: 0 }).toEqual({ ...before, registry_state: 0 });
  });

  test("a move that fails writes nothing, and says why; one that works can be served", async () => {
    const [file, { url, query }] = [sqliteOf(), await postgres.database()];
    await runCli(["token", "list", "--db", url]);
    await query("ALTER TABLE registry_documents ADD CONSTRAINT no_tokens CHECK (kind <> 'token')");
    expect(await imported(file, url)).toMatchObject({ exit: 2, stderr: expect.stringContaining("no_tokens") });
    expect(await query("SELECT id FROM registry_schemas")).toEqual([]);
    await query("ALTER TABLE registry_documents DROP CONSTRAINT no_tokens");
    await imported(file, url);
    await query("DELETE FROM registry_audit WHERE seq = (SELECT MAX(seq) FROM registry_audit)");
    await opensWhole(url);
  });

  test("a write whose last statement fails is not acknowledged", async () => {
    const { url, query } = await postgres.database();
    const api = apiOf(await startRegistry({ db: url }));
    await query("ALTER TABLE registry_versions ADD CHECK (subject <> 'refused')");
    expect(await api.code("POST", "/subjects/refused/versions", cents())).toBe(50001);
    expect(await query("SELECT id FROM registry_schemas")).toEqual([]);
    expect(await api.register("paid", cents())).toMatchObject({ id: 1 });
  });
});
