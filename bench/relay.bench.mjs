// `relay --drain`, with contracts checked, beside a SKIP LOCKED poller that checks nothing and sends fewer headers.
// Both are whole processes, on PostgreSQL and librdkafka's mock cluster. `--scale` adds larger tables.
import assert from "node:assert/strict";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import pg from "pg";
import { outboxSql } from "../dist/delivery.entry.js";
import { cli, interleave, printTable, profileCli, repository, run, scratch } from "./measure.mjs";

const AGGREGATES = 10_000;
const VERSIONS = 5;
const SEVEN_COLUMNS = `CREATE TABLE outbox_events (id bigserial, event_id text, aggregate_id text, aggregate_version bigint,
  event_type text, payload jsonb, published_at timestamptz)`;

const cwd = scratch();
cpSync(join(repository, "examples/ledger/schemas"), join(cwd, "schemas"), { recursive: true });
symlinkSync(join(repository, "node_modules"), join(cwd, "node_modules"));
cli(["release"], { cwd });

// The tests' servers are written in TypeScript, which Node 20 cannot import.
const outfile = join(cwd, "servers.mjs");
const contents = 'export * from "./test/support/postgres.ts"; export * from "./test/support/kafka.ts";';
await build({
  stdin: { contents, resolveDir: repository },
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
  packages: "external",
});
const { startKafka, startPostgres } = await import(pathToFileURL(outfile).href);
const [postgres, kafka] = await Promise.all([startPostgres({ autovacuum: "off", fsync: "on" }), startKafka()]);
const client = new pg.Client(postgres.url);
let topic = 0;

async function fill({ ddl = outboxSql(), aggregates = AGGREGATES, published = 0 } = {}) {
  await client.query(`DROP TABLE IF EXISTS outbox_events; ${ddl}`);
  const insert = (first, last, publishedAt) =>
    client.query(`INSERT INTO outbox_events (event_id, aggregate_id, aggregate_version, event_type, payload, published_at)
      SELECT gen_random_uuid(), 'kontø-' || a, v, 'MoneyMoved',
        json_build_object('accountId', 'kontø-' || a, 'amount', ((a % 2 * 2 - 1) * (a::bigint * 900719925 + v))::text), ${publishedAt}
      FROM generate_series(${first}, ${last}) v, generate_series(1, ${aggregates}) a ORDER BY v, md5(a::text)`);
  await insert(1, published, "now()");
  // As in a real outage, the statistics are older than the backlog.
  if (published > 0) await client.query("ANALYZE outbox_events");
  await insert(published + 1, published + VERSIONS, "NULL");
  if (published === 0) await client.query("ANALYZE outbox_events");
  topic++;
}

const relay = () => profileCli(["relay", postgres.url, kafka.url(`t${topic}`), "--drain"], { cwd });
const poller = () =>
  run(process.execPath, [
    join(repository, "test/delivery/programs/naive-poller.mjs"),
    postgres.url,
    kafka.broker,
    `t${topic}`,
    "--drain",
  ]);

/** Every row arrived once, and each aggregate in order. */
function expectDelivered() {
  const last = new Map();
  for (const line of String(kafka.kcat(["-C", "-t", `t${topic}`, "-e", "-q", "-f", "%k %h\n"]))
    .trim()
    .split("\n")) {
    const [, key, version] = /^(\S+) .*aggregateVersion=(\d+)/.exec(line);
    assert.equal(Number(version), (last.get(key) ?? 0) + 1);
    last.set(key, Number(version));
  }
  assert.deepEqual([last.size, ...new Set(last.values())], [AGGREGATES, VERSIONS]);
}

try {
  await client.connect();
  for (const contender of [relay, poller]) {
    await fill();
    contender();
    expectDelivered();
  }
  const rows = AGGREGATES * VERSIONS;
  const ms = await interleave({ relay, poller }, { rounds: 3, warmUp: 0, before: () => fill() });
  printTable([{ rows, "relay, ms": ms.relay, "poller, ms": ms.poller, "times as fast": ms.poller / ms.relay }]);

  if (process.argv.includes("--scale")) {
    const table = [];
    for (const [name, ddl] of [
      ["ours", outboxSql()],
      ["seven columns, no index", SEVEN_COLUMNS],
    ])
      for (const { aggregates = AGGREGATES, published = 0 } of [
        {},
        { aggregates: AGGREGATES * 10 },
        { published: 100 },
      ]) {
        await fill({ ddl, aggregates, published });
        const { ms, megabytes, stdout } = relay();
        const backlog = aggregates * VERSIONS;
        assert.equal(stdout, `Published ${backlog.toLocaleString("en")} rows.\n`);
        table.push({ table: name, backlog, "published rows": aggregates * published, ms, "peak MB": megabytes });
      }
    printTable(table);
  }
} finally {
  await client.end();
  await Promise.all([postgres.stop(), kafka.stop()]);
}
