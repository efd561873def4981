// describePostgres("…", () => {
//   const postgres = usePostgres();             one throw-away server for the block
//   test("…", async () => {
//     const { url, query, psql } = await postgres.database();   an empty database for the test
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { describeWith, folderOf, freePort } from "./programs.js";

const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
const binaries =
  process.env.POSTGRES_BIN ??
  folderOf(
    "initdb",
    versions.map((version) => join(DEBIAN, version, "bin")),
  );
const run = promisify(execFile);
const NOBODY = 65534;

export const password = "s3cret-pw";
export const describePostgres = describeWith("PostgreSQL", binaries !== undefined);

/** Starts a server on loopback, with `wal_level=logical` and any more settings. */
export async function startPostgres(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), "outbox-postgres-"));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const options = { ...user, cwd: folder };
  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  const setup = "-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync";
  await run(join(binaries, "initdb"), setup.split(" "), options);
  const port = await freePort();
  const all = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    wal_level: "logical",
    fsync: "off",
    ...settings,
  };
  const flags = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  const server = spawn(join(binaries, "postgres"), ["-D", "data", ...flags], {
    ...options,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  await new Promise((ready, fail) => {
    let log = "";
    server.stderr.on("data", (text) => {
      log = (log + text).slice(-4000);
      if (log.includes("ready to accept connections")) ready();
    });
    exited.then(() => fail(new Error(`PostgreSQL did not start: ${log}`)));
  });
  const urlOf = (database) => `postgres://postgres:${password}@127.0.0.1:${port}/${database}`;
  const psqlOn =
    (url) =>
    async (...args) =>
      (await run(join(binaries, "psql"), ["-Xq", "-v", "ON_ERROR_STOP=1", url, ...args], { maxBuffer: 2 ** 28 }))
        .stdout;
  let databases = 0;
  return {
    port,
    url: urlOf("postgres"),
    /** An empty database, and a connection that is closed after the test. `query` gives the rows. */
    async database() {
      const name = `test_${++databases}`;
      await psqlOn(urlOf("postgres"))("-c", `CREATE DATABASE ${name}`);
      const url = urlOf(name);
      const client = new pg.Client(url).on("error", () => {});
      await client.connect();
      onTestFinished(() => client.end());
      return { url, client, psql: psqlOn(url), query: async (sql, values) => (await client.query(sql, values)).rows };
    },
    async stop() {
      server.kill("SIGQUIT");
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export function usePostgres(settings) {
  const postgres = {};
  beforeAll(async () => void Object.assign(postgres, await startPostgres(settings)));
  afterAll(() => postgres.stop?.());
  return postgres;
}
