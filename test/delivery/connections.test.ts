import { execFileSync } from "node:child_process";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cleanOutbox, outboxSql, relayMetrics } from "../../src/delivery/delivery.entry.js";
import { connectPostgres } from "../../src/io/postgres.js";
import { project } from "../support/cli.js";
import { describeKafka, useKafka } from "../support/kafka.js";
import { describePostgres, usePostgres } from "../support/postgres.js";
import { connect, expectUnpublished, insert, relayOf, session, until } from "./support.js";

describePostgres("delivery's connections", () => {
  describeKafka("on the mock cluster", () => {
    const postgres = usePostgres();
    const kafka = useKafka();
    const outbox = async () => {
      const database = await postgres.database();
      await database.query(outboxSql());
      await insert(database.client, "a", 1);
      return database;
    };
    /** A client whose statements go to the servers' connections in turn, as a transaction pooler's can. */
    const pooled = (servers) => {
      let turn = 0;
      const client = {
        on: () => client,
        end: async () => {},
        query: (...args) => servers[turn++ % servers.length].query(...args),
      };
      return client;
    };

    test.each([1, 2, 3])("the relay refuses a transaction pool of %s, and leaves no setting on it", async (size) => {
      const { url, query } = await outbox();
      const servers = await Promise.all(Array.from({ length: size }, () => session(url)));
      const client = pooled(servers);
      const { relay } = relayOf(url, kafka, { connect: async () => client });
      await expect(relay.drain()).rejects.toThrow("transaction pooler");
      for (const server of servers)
        expect((await server.query("SHOW synchronous_commit")).rows).toEqual([{ synchronous_commit: "on" }]);
      await expectUnpublished(query, ["a1"]);
    });

    test("cleanup never reads the rows that another run chose", async () => {
      const { url, client, query } = await outbox();
      await insert(client, "a", 2);
      await query("UPDATE outbox_events SET published_at = now()");
      const [one, two] = [await session(url), await session(url)];
      // This run leaves its cursor on `one`, where the next run's FETCH arrives.
      const dryRun = cleanOutbox(pooled([two, one, two, two]), { olderThanSeconds: 0, dryRun: true });
      await expect(dryRun).rejects.toThrow("transaction pooler");
      const cleaning = cleanOutbox(pooled([two, two, one, one]), { olderThanSeconds: 3600 });
      await expect(cleaning).rejects.toThrow("transaction pooler");
      expect(await query("SELECT FROM outbox_events")).toHaveLength(2);
    });

    test("the relay outlasts the server's idle timeout, and repeats nothing", async () => {
      const { url, client } = await outbox();
      const options = "-c idle_session_timeout=1000 -c default_transaction_isolation=serializable";
      const { relay, start, sent, notices } = relayOf(url, kafka, { connect: () => connect(url, { options }) });
      start();
      await until(() => relay.counts.published === 1);
      await client.query("SELECT pg_sleep(1.2)");
      await insert(client, "a", 2);
      await until(() => relay.counts.published === 2);
      expect([sent(), notices]).toEqual([{ a: ["a1", "a2"] }, []]);
    });

    test("a connection that drops during a scrape fails that scrape alone", async () => {
      const { url, query } = await outbox();
      const bare = async () => (await connect(url)).removeAllListeners("error");
      await query("BEGIN; LOCK outbox_events");
      const scrape = relayMetrics(
        {},
        {
          connect: async () => {
            const client = await bare();
            until(async () => (await query("SELECT FROM pg_locks WHERE NOT granted")).length > 0).then(() =>
              client.connection.stream.destroy(),
            );
            return client;
          },
        },
      );
      await expect(scrape()).rejects.toThrow("Connection terminated");
    });

    test("sslmode=require checks the certificate, in silence, and says how to trust one", async () => {
      const { url, query } = await outbox();
      const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout server.key -out server.crt";
      const [{ data_directory: data }] = await query("SHOW data_directory");
      const { uid, gid } = statSync(data);
      const names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"];
      execFileSync("openssl", [...request.split(" "), ...names], { cwd: data, stdio: "ignore", uid, gid });
      chmodSync(join(data, "server.key"), 0o600);
      await query("ALTER SYSTEM SET ssl = on");
      await query("SELECT pg_reload_conf()");
      await until(async () => (await query("SHOW ssl"))[0].ssl === "on");
      const clean = (more) => project().run("cleanup", `${url}?sslmode=require${more}`, "--older-than=1d");
      const { exit, stderr } = await clean("");
      expect([exit, stderr]).toEqual([2, expect.stringMatching(/^error: .*certificate.*\n +fix: .*sslrootcert.*\n$/)]);
      expect(await clean(`&sslrootcert=${join(data, "server.crt")}`)).toMatchObject({ exit: 0, stderr: "" });
      const fromEnvironment = async (PGSSLROOTCERT) => {
        vi.stubEnv("PGSSLMODE", "verify-full");
        vi.stubEnv("PGSSLROOTCERT", PGSSLROOTCERT);
        const client = await connectPostgres(url).finally(() => vi.unstubAllEnvs());
        return client.query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").finally(() => client.end());
      };
      expect((await fromEnvironment(join(data, "server.crt"))).rows).toEqual([{ ssl: true }]);
      await expect(fromEnvironment("system")).rejects.toThrow("self-signed");
    });

    test("a missing password is asked for", async () => {
      const { url } = await outbox();
      await expect(connectPostgres(url.replace(/:[^:@/]*@/, "@"))).rejects.toThrow("asks for a password");
    });
  });
});
