import { expect, test } from "vitest";
import { capture } from "../../src/replay/capture/index.js";
import { replay } from "../../src/replay/index.js";
import { mergeShards } from "../../src/replay/shards.js";
import { project } from "../support/cli.js";
import { paid, schemaFile } from "../support/events.js";
import { describeKafka, useKafka } from "../support/kafka.js";
import { describePostgres, password, usePostgres } from "../support/postgres.js";
import { amounts, replayed, rowsOf, summarise, useOwnHome } from "./support.js";

useOwnHome();

const rows = rowsOf(
  amounts(1000).map((amount, index) => ({
    id: `SECRET${index}`,
    amount: index === 10 ? "SECRET" : index < 600 ? amount : amount * 100,
    currency: index % 400 === 1 ? "EURO" : "EUR",
  })),
  (index) => ({ aggregateId: `SECRET${index}` }),
);
const FAULTS = [
  "error drift/scale-changed amount 399",
  "error replay/currency-unknown currency 3",
  "error replay/undecodable amount 1",
];

/** One run, three shards and a capture all find the planted faults, and show no secret. */
async function expectFaultsFrom(source) {
  const folder = project(schemaFile("json-schema", paid()));
  const options = { cwd: folder.root, sources: [source], threads: 2 };
  const report = await replay(options);
  expect(summarise(report)).toEqual(FAULTS);
  for (const index of [1, 2, 3])
    folder.write({ [`${index}.json`]: await replay({ ...options, threads: 1, shard: `${index}/3` }) });
  expect(mergeShards([1, 2, 3].map((index) => `${folder.root}/${index}.json`))).toEqual(report);

  const captured = await capture(options);
  const { findings } = await replayed(folder);
  expect(findings.map(({ rule }) => rule)).toEqual(["replay/currency-unknown", "replay/undecodable"]);
  const written = [report, captured, folder.read("1.json"), folder.read("fixtures/Paid.captured.jsonl")];
  expect(JSON.stringify(written)).not.toMatch(new RegExp(`SECRET|${password}`));
}

describePostgres("PostgreSQL", () => {
  const postgres = usePostgres();

  async function outbox() {
    const database = await postgres.database();
    await database.query(
      `CREATE TABLE outbox (id text PRIMARY KEY, aggregate_id text, event_type text, created_at timestamptz, payload jsonb)`,
    );
    await database.query(
      `INSERT INTO outbox SELECT r->>'eventId', r->>'aggregateId', r->>'eventType', (r->>'occurredAt')::timestamptz, r->'payload'
       FROM jsonb_array_elements($1) r`,
      [JSON.stringify(rows)],
    );
    return database;
  }

  test("a table yields the planted faults", async () => expectFaultsFrom((await outbox()).url));

  test("two databases with a table of one name are both read", async () => {
    const sources = [(await outbox()).url, (await outbox()).url];
    const { root: cwd } = project(schemaFile("json-schema", paid()));
    expect((await replay({ cwd, sources, threads: 1 })).summary.rows).toBe(2000);
  });

  test("a table that goes away is no pass, and the run resumes", async () => {
    const { url, query } = await outbox();
    const options = { cwd: project(schemaFile("json-schema", paid())).root, sources: [url], threads: 1 };
    let hiding: Promise<unknown> | undefined;
    const onProgress = () => (hiding ??= query("ALTER TABLE outbox RENAME TO hidden"));
    await expect(replay({ ...options, onProgress })).rejects.toMatchObject({ name: "InputError" });
    await hiding;
    await query("ALTER TABLE hidden RENAME TO outbox");
    let read = 0;
    const resumed = await replay({ ...options, resume: true, onProgress: (progress) => (read = progress.rows) });
    expect(resumed).toEqual(await replay(options));
    expect(read).toBeLessThan(1000);
  });
});

describeKafka("Kafka", () => {
  const kafka = useKafka();

  test("a topic yields the planted faults", async () => {
    const messages = rows.map(({ eventId, eventType, aggregateId, occurredAt, payload }) => ({
      key: aggregateId,
      value: JSON.stringify(payload),
      timestamp: String(Date.parse(occurredAt)),
      headers: { id: eventId, eventType },
    }));
    await kafka.produce("payments", messages);
    await expectFaultsFrom(kafka.url("payments"));
  });

  test("an empty topic is no failed export", async () => {
    const { root: cwd } = project(schemaFile("json-schema", paid()));
    expect(summarise(await replay({ cwd, sources: [kafka.url("quiet")] }))).toEqual(["warning replay/no-rows"]);
  });
});
