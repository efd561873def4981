import { readdirSync } from "node:fs";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { project, runCli } from "../support/cli.js";
import { describePostgres, password, usePostgres } from "../support/postgres.js";
import { startRegistry } from "../support/registry.js";
import { apiOf, avro, cents } from "./support.js";

const distinct = (name) => avro([{ name, type: "int" }]);

/** Writers register on whichever instance answers, while each in turn is killed and replaced. */
async function surviveKills(db, count) {
  const instances = await Promise.all(Array.from({ length: count }, () => startRegistry({ db })));
  const acknowledged = [];
  let [next, running] = [0, true];
  const write = async (writer) => {
    while (running) {
      const subject = `s${next++}`;
      const answer = await instances[writer % count]
        .call("POST", `/subjects/${subject}/versions`, distinct(subject))
        .catch(() => new Promise((resume) => setTimeout(resume, 20)));
      if (answer) expect(answer.status, JSON.stringify(answer.body)).toBe(200);
      if (answer) acknowledged.push(answer.body);
    }
  };
  const writers = Promise.all([0, 1, 2, 3, 4, 5].map(write));
  const progress = () =>
    expect.poll(() => acknowledged.length, { timeout: 30_000 }).toBeGreaterThan(acknowledged.length + 40);
  try {
    for (let round = 0; round < 3; round++) {
      await Promise.race([progress(), writers]);
      await instances[round % count].kill();
      instances[round % count] = await startRegistry({ db });
    }
    await Promise.race([progress(), writers]);
  } finally {
    running = false;
  }
  await writers;
  for (const instance of instances) {
    const all = await apiOf(instance).get("/schemas");
    const stored = new Map(all.map((entry) => [entry.subject, entry]));
    for (const entry of acknowledged) expect(stored.get(entry.subject)).toEqual(entry);
    expect(new Set(all.map(({ id }) => id)).size).toBe(all.length);
    for (const { subject, schema } of all) expect(schema).toBe(distinct(subject).schema);
  }
}

test("SQLite keeps every acknowledged write through kills", () => surviveKills(`${project().root}/a/registry.db`, 1));

test("token create says so when it makes a database, which no running server has", async () => {
  const folder = project();
  const first = await folder.run("token", "create", "one");
  expect(first.stdout).toMatch(/^obs_\w+\n$/);
  expect(first.stderr).toContain("outbox-registry.db is a new database");
  expect((await folder.run("token", "create", "two")).stderr).toBe("");
});

test("a database that is newer, or is none, is refused and left as it is", async () => {
  const folder = project({ "notes.db": "These are notes, and not a database. ".repeat(50) });
  await folder.run("token", "create", "any");
  new Libsql(`${folder.root}/outbox-registry.db`).exec("UPDATE registry_state SET format = 99");
  const refusal = async (...args) => {
    const { exit, stderr } = await folder.run("serve", "--port", "0", ...args);
    expect(exit).toBe(2);
    return stderr;
  };
  expect(await refusal()).toMatch(/outbox-registry.db: a newer outbox-schema wrote this database \(format 99/);
  expect(await refusal("--db", "notes.db")).toMatch(/notes.db: the database cannot be opened: file is not a database/);
  expect(folder.read("notes.db")).toMatch(/^These are notes/);
  expect(await refusal("--db", "mysql://me:secret@localhost/db")).toBe(
    "error: mysql://localhost/db: the database is a SQLite file or a postgres:// URL.\n  fix: Write a connection as postgres://user@host:5432/database.\n",
  );
});

describePostgres("two instances on one PostgreSQL", () => {
  const postgres = usePostgres();

  test("keep every acknowledged write through kills", async () => surviveKills((await postgres.database()).url, 2));

  test("agree on races, deletions and revocations, and outlive their connections", async () => {
    const { url: db, query } = await postgres.database();
    const instances = await Promise.all([1, 2].map(() => startRegistry({ db })));
    const token = await instances[0].token("admin", "operator");
    const apis = instances.map((instance) => apiOf(instance, { token }));
    const [a, b] = apis;
    for (let round = 0; round < 15; round++) {
      const path = `/subjects/race${round}/versions`;
      const twins = await Promise.all(apis.map((api) => api.ok("POST", path, cents(`r${round}`))));
      expect(twins[0]).toEqual(twins[1]);
      const rivals = await Promise.all(
        apis.map((api, index) => api.call("POST", path, cents(`r${round}`, `f${index}`))),
      );
      expect(rivals.map(({ status }) => status).sort()).toEqual([200, 409]);
    }

    const lookup = "/schemas/ids/31";
    expect(await b.code("GET", lookup)).toBe(40403);
    expect(await a.register("short", distinct("short"))).toMatchObject({ id: 31 });
    await a.ok("DELETE", "/subjects/short");
    await b.get(lookup);
    await a.ok("DELETE", "/subjects/short?permanent=true");
    expect(await b.code("GET", lookup)).toBe(40403);

    await query(
      "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'outbox-schema'",
    );
    await expect.poll(async () => (await b.call("POST", "/subjects/late/versions", distinct("late"))).body.id).toBe(32);

    await runCli(["token", "revoke", "operator", "--db", db]);
    for (const api of apis) expect(await api.code("GET", "/schemas/ids/1")).toBe(40101);

    await query("UPDATE registry_state SET format = 99");
    await expect.poll(async () => (await a.call("GET", "/health")).status).toBe(503);
    await expect.poll(instances[0].log).toContain("a newer outbox-schema");
    expect(instances[0].log()).not.toContain(password);
  });
});

test.each([
  "host=127.0.0.1 user=app password=S3cret",
  "jdbc:postgresql://127.0.0.1/registry?user=app&password=S3cret",
  "Server=127.0.0.1;Password=S3cret",
  "app:S3cret@127.0.0.1/registry",
  "postgresql+psycopg://app:S3cret@127.0.0.1/registry",
])("%s is not taken for a file, and its password is not shown", async (db) => {
  const folder = project();
  for (const command of [
    ["token", "list"],
    ["token", "create", "ci"],
    ["serve", "--port", "0"],
  ]) {
    const { exit, stderr } = await folder.run(...command, "--db", db);
    expect([exit, stderr]).toEqual([2, expect.stringContaining("a SQLite file or a postgres:// URL")]);
    expect(stderr).not.toContain("S3cret");
  }
  expect(readdirSync(folder.root)).toEqual([]);
});
