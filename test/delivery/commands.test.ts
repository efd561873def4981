import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { outboxSql } from "../../src/delivery/delivery.entry.js";
import { bin, project, repository } from "../support/cli.js";
import { describeKafka, useKafka } from "../support/kafka.js";
import { runPage } from "../support/manual.js";
import { describePostgres, password, usePostgres } from "../support/postgres.js";
import { freePort } from "../support/programs.js";
import { eventIdsOf, expectUnpublished, foreignTable, generatedIn, insert, ledgerProject, until } from "./support.js";

test("the library loads pg and kafkajs, and nothing of the CLI", () => {
  const files = new Set([join(repository, "dist/delivery.entry.js")]);
  const sources = [];
  for (const file of files) {
    const text = readFileSync(file, "utf8");
    sources.push(...(text.match(/(?<=^\/\/ )\S+\.[jt]s$/gm) ?? []));
    for (const [path] of text.matchAll(/(?<=^(?:import|\} from|import .* from) ")\.[^"]+/gm))
      files.add(join(dirname(file), path));
  }
  expect(sources).toContain("src/delivery/relay/relay.ts");
  expect(
    sources.filter(
      (path) => !/^src\/(?:(?:delivery|model|runtime)\/|io\/kafka-cluster\.ts$)|fastest-levenshtein/.test(path),
    ),
  ).toEqual([]);
});

test("sql and debezium choose bytes for a project with a binary event, and print no password", async () => {
  const folder = ledgerProject();
  const path = "schemas/accounts.proto";
  folder.write({ [path]: folder.read(path).replace('kind: "snapshot"', 'encoding: "binary"') });
  expect((await folder.run("sql", "--role", "producer")).stdout).toMatch(/payload +bytea/);
  const { stdout } = await folder.run("debezium", "postgres://cdc:hunter2@db/bank", "accounts");
  expect(JSON.parse(stdout).config["value.converter"]).toBe("io.debezium.converters.BinaryDataConverter");
  expect(stdout).not.toContain("hunter2");
  expect(await folder.run("debezium", "postgres://cdc@db/bank", "$1")).toMatchObject({ exit: 2, stdout: "" });
});

test("sql goes by today's schema, whether or not it is as it was released", async () => {
  const folder = ledgerProject();
  const path = "schemas/accounts.proto";
  const [either, binary] = ["both", "binary"].map((encoding) =>
    folder.read(path).replace('kind: "snapshot"', `encoding: "${encoding}"`),
  );
  const payloadType = async () => /payload +(\w+)/.exec((await folder.run("sql")).stdout)[1];
  folder.write({ [path]: binary });
  expect((await folder.run("release")).exit).toBe(0);
  expect(await payloadType()).toBe("bytea");
  folder.write({ [path]: either });
  expect(await payloadType()).toBe("json");
  folder.remove("contracts");
  expect((await folder.run("release")).exit).toBe(0);
  expect(await payloadType()).toBe("json");
  folder.write({ [path]: binary });
  expect(await payloadType()).toBe("bytea");
});

test("debezium takes the address that a hosted database gives, and no part of a password for a name", async () => {
  const settings = (address) => project().run("debezium", address, "accounts");
  const { stdout } = await settings(
    "postgresql://cdc%40corp:hunter2@db:25060/my%20bank?sslmode=require&sslpassword=hunter2",
  );
  expect(JSON.parse(stdout).config).toMatchObject({
    "database.user": "cdc@corp",
    "database.port": "25060",
    "database.dbname": "my bank",
    "database.sslmode": "require",
  });
  expect(stdout).not.toContain("hunter2");
  expect((await settings("postgres://cdc@db/bank?sslmode=no-verify")).stdout).toContain(
    '"database.sslmode": "require"',
  );
  const { exit, stderr } = await settings("postgres://cdc:a@hunter2/x@db/bank");
  expect([exit, stderr]).toEqual([2, expect.not.stringContaining("hunter2")]);
});

test("a handler is typed by its event", async () => {
  const folder = ledgerProject();
  await generatedIn(folder);
  symlinkSync(join(repository, "node_modules/@types"), join(folder.root, "node_modules/@types"));
  const entry = join(repository, "src/delivery/delivery.entry.js");
  folder.write({
    "typed.mts": `import { append, type ConsumeOptions, consume } from ${JSON.stringify(entry)};
      import * as events from "./generated/index.js";
      declare const rest: Pick<ConsumeOptions<never>, "name" | "pool" | "kafka" | "topics">;
      consume({ ...rest, events, handlers: {
        async MoneyMoved({ payload }, { client }) {
          const amount: bigint = payload.amount;
          await append(client, events.MoneyMoved.toRow(payload));
          // @ts-expect-error It is another event's field.
          return [amount, payload.name];
        },
      } });
      // @ts-expect-error There is no such event.
      consume({ ...rest, events, handlers: { MoneyLost() {} } });`,
  });
  const flags =
    "--noEmit --strict --noUncheckedIndexedAccess --skipLibCheck --module nodenext --target es2023 --types node typed.mts".split(
      " ",
    );
  const tsc = join(repository, "node_modules/typescript/bin/tsc");
  expect(spawnSync(process.execPath, [tsc, ...flags], { cwd: folder.root, encoding: "utf8" })).toMatchObject({
    status: 0,
    stdout: "",
  });
});

describePostgres("the delivery commands", () => {
  describeKafka("on the mock cluster", () => {
    const postgres = usePostgres();
    const kafka = useKafka();

    test("the example runs as its page says", async () => {
      const env = { DATABASE_URL: (await postgres.database()).url, BROKER: kafka.broker };
      expect(await runPage("examples/ledger/README.md", ledgerProject(), { env })).toBe(13);
    });

    test("docs/delivery.md runs, and Debezium's own queries run on its tables", async () => {
      const { url, query } = await postgres.database();
      const folder = ledgerProject();
      folder.remove("schemas");
      const replace = { "postgres://app@db/shop": url, "broker:9092": kafka.broker };
      expect(await runPage("docs/delivery.md", folder, { replace })).toBe(14);
      const { config } = JSON.parse((await folder.run("debezium", url, "orders")).stdout);
      await query(`${config["heartbeat.action.query"]};`.repeat(2));
      const [row, ...more] = await query(config["snapshot.select.statement.overrides.public.outbox_events"]);
      expect([row.event_id, more]).toEqual(["e9", []]);
      const placed = config["transforms.outbox.table.fields.additional.placement"].match(/\w+(?=:header)/g);
      expect(Object.keys(row)).toEqual(expect.arrayContaining(placed));
    });

    test("relay holds a row to its invariants and its key, under the project's severities and waivers", async () => {
      const { url, client, query } = await postgres.database();
      await query(foreignTable());
      const move = (id, version, amount, key = id) =>
        insert(client, id, version, JSON.stringify({ accountId: key, amount }), "MoneyMoved");
      for (const [version, amount] of [5, 0, 5].entries()) await move("a", version + 1, amount);
      await move("b", 1, 5, "not-b");
      await move("c", 1, 5);
      await insert(client, "d", 1);
      await insert(client, "d", 2);
      const folder = ledgerProject();
      await folder.run("release");
      const drain = () => folder.run("relay", url, kafka.url("judged"), "--drain");
      const { exit, stderr } = await drain();
      expect(exit).toBe(1);
      expect(stderr.trim().split("\n")).toEqual([
        expect.stringMatching(/^warning: replay\/unknown-event: .*"Happened"/),
        expect.stringMatching(/^error: row 2 \(MoneyMoved, event a2\).* replay\/invariant-broken/),
        expect.stringMatching(/^ {2}fix: .*UPDATE.*Delete it only if/),
        expect.stringMatching(/^ {2}fix: .*restart the relay.*waive ID --from/),
        expect.stringMatching(/^error: row 4 .* delivery\/wrong-key/),
      ]);
      expect(eventIdsOf(kafka, "judged")).toEqual({ a: ["a1"], c: ["c1"], d: ["d1", "d2"] });

      await insert(client, "d", 3);
      const { stdout: report } = await folder.run("replay", url, "--format", "json");
      const { id } = JSON.parse(report).findings.find(({ rule }) => rule === "replay/invariant-broken");
      const rules = { "replay/unknown-event": "error", "delivery/wrong-key": "warning" };
      folder.write({ "report.json": report, "outbox-schema.json": { rules } });
      const waiving = await folder.run("waive", id, "--from", "report.json", "--reason", "Known", "--owner", "bank");
      expect([waiving.exit, waiving.stderr]).toEqual([0, ""]);
      // The waiver accepts one row, and not the next one like it.
      await move("a", 4, 0);
      expect((await drain()).stdout).toBe("Published 3 rows. 2 rows could not be sent, and are kept.\n");
      await expectUnpublished(query, ["a4", "d3"]);
    });

    test("relay runs outside a project, serves metrics, and stops on SIGTERM", async () => {
      const { url, client, query } = await postgres.database();
      await query(outboxSql());
      const port = await freePort();
      const relay = spawn(process.execPath, [bin, "relay", url, kafka.url("served"), `--metrics=${port}`], {
        cwd: project().root,
      });
      onTestFinished(() => void relay.kill("SIGKILL"));
      await insert(client, "a", 1);
      const scrape = () => fetch(`http://127.0.0.1:${port}/metrics`).then((response) => response.text(), String);
      await until(async () => (await scrape()).includes("\noutbox_relay_published_total 1\n"));
      relay.kill("SIGTERM");
      expect(await once(relay, "exit")).toEqual([0, null]);
    });

    test.each([
      [
        "a wrong password",
        (url) => [url.replace(password, "hunter2"), kafka.url("t")],
        "password authentication failed",
      ],
      ["no table", (url) => [url, kafka.url("t")], "there is no table outbox_events"],
      ["no topic", (url) => [url, `kafka://${kafka.broker}`], "names no topic"],
      ["swapped addresses", (url) => [kafka.url("t"), url], "must be a postgres:// address"],
    ])("relay refuses %s", async (_, addresses, reason) => {
      const { exit, stderr } = await project().run("relay", ...addresses(postgres.url));
      expect([exit, stderr]).toEqual([2, expect.stringContaining(reason)]);
      expect(stderr).not.toMatch(new RegExp(`hunter2|${password}|\\n +at `));
    });
  });
});
