import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { describePostgres, password, usePostgres } from "../support/postgres.js";
import { audit } from "./support.js";

const OUTBOX = `CREATE TABLE outbox (event_id text primary key, event_type text default 'OrderPaid', aggregate_id text default 'o-7',
  aggregate_version int, payload jsonb default '{}', created_at timestamptz default now(), published_at timestamptz)`;

describePostgres("audit of a table", () => {
  const postgres = usePostgres({ max_slot_wal_keep_size: "64MB" });

  test("finds gaps and conflicts, ignores row order, and holds the backlog to its limits", async () => {
    const { url, query } = await postgres.database();
    await query(`${OUTBOX}; INSERT INTO outbox (event_id, aggregate_version, created_at, published_at) VALUES
      ('c', 5, now() - interval '10 minutes', NULL), ('a', 2, now() - interval '1 day', now()), ('b', 1, now(), now()), ('d', 5, now(), NULL)`);
    const folder = project();
    const { counts, stdout } = await audit(folder, url);
    expect(counts).toEqual({ "version-gap": 1, "version-conflict": 1 });
    expect(stdout).toContain("public.outbox has 2 unpublished rows; the oldest is 10 min old.");
    expect((await audit(folder, url, "--lag-only", "--max-age", "9m", "--max-backlog", "1")).counts).toEqual({
      backlog: 2,
      "backlog-age": 1,
    });
  });

  test("a status that does not say that a row went out counts as waiting", async () => {
    const { url, query } = await postgres.database();
    await query(`CREATE TYPE state AS ENUM ('NEW', 'FAILED', 'SENT');
      CREATE TABLE outbox (event_type text, payload jsonb, status state);
      INSERT INTO outbox (status) VALUES ('NEW'), ('FAILED'), ('SENT'), (NULL)`);
    const { stdout } = await audit(project(), url, "--lag-only", "--column", "published=status");
    expect(stdout).toContain("public.outbox has 3 unpublished rows");
  });

  test("`--lag-only` reports only what it measured, and fails if that is nothing", async () => {
    const { url, query } = await postgres.database();
    await query("CREATE TABLE outbox (event_type text, payload jsonb, gone_out timestamptz)");
    const folder = project();
    expect(await audit(folder, url, "--lag-only")).toMatchObject({ exit: 1, counts: { "lag-unknown": 1 } });
    const named = ["--lag-only", "--column", "published=gone_out", "--prometheus", "out.prom"];
    expect((await audit(folder, url, ...named)).exit).toBe(0);
    expect(folder.read("out.prom")).toContain('rule="delivery/backlog"} 0');
    expect(folder.read("out.prom")).not.toMatch(/version-gap|outbox_audit_rows/);
  });

  test("waiting rows whose age is not known fail, and no metric says that it is fine", async () => {
    const { url, query } = await postgres.database();
    await query(`CREATE TABLE outbox (event_type text, payload jsonb, enqueued_at timestamptz, published_at timestamptz);
      INSERT INTO outbox VALUES ('Paid', '{}', now() - interval '3 days', NULL)`);
    const folder = project();
    expect((await audit(folder, url, "--prometheus", "out.prom")).counts["backlog-age-unknown"]).toBe(1);
    expect(folder.read("out.prom")).toContain('rule="delivery/version-gap"} 0');
    expect(folder.read("out.prom")).not.toMatch(/backlog-age"|out-of-order|wrong-key|split-aggregate/);
    const named = await audit(folder, url, "--lag-only", "--column", "occurredAt=enqueued_at");
    expect(named.counts).toEqual({ "backlog-age": 1 });
    await query("ALTER TABLE outbox ADD created_at timestamptz");
    expect((await audit(folder, url, "--lag-only", "--column", "occurredAt=enqueued_at")).counts).toEqual(named.counts);
    await query("UPDATE outbox SET enqueued_at = NULL");
    const undated = await audit(folder, url, "--lag-only", "--column", "occurredAt=enqueued_at");
    expect(undated.counts).toEqual({ "backlog-age-unknown": 1 });
  });

  test("an address with several hosts is refused as that", async () => {
    await expect(audit(project(), "postgres://app:a,b@127.0.0.1:1,127.0.0.1:2/shop")).rejects.toThrow("several hosts");
    await expect(audit(project(), "postgres://app@127.0.0.1:1?application_name=a,b")).rejects.toThrow(/refused/i);
  });

  test.each(["now()", "(now() AT TIME ZONE 'UTC')"])(
    "a time with no zone that defaults to %s has its true age",
    async (time) => {
      const { url, query } = await postgres.database();
      await query(`ALTER DATABASE "${new URL(url).pathname.slice(1)}" SET TimeZone = 'Asia/Tokyo';
      CREATE TABLE outbox (event_type text, payload jsonb, created_at timestamp DEFAULT ${time}, published_at timestamp);
      SET TimeZone = 'Asia/Tokyo'; INSERT INTO outbox (created_at) VALUES (${time} - interval '50 min')`);
      expect((await audit(project(), url, "--lag-only")).stdout).toContain("the oldest is 50 min old");
    },
  );

  test("`--since` reads the recent rows of a column that holds a zone west of UTC", async () => {
    const { url, query } = await postgres.database();
    await query(`ALTER DATABASE "${new URL(url).pathname.slice(1)}" SET TimeZone = 'America/New_York';
      ${OUTBOX.replace("created_at timestamptz", "created_at timestamp")}; SET TimeZone = 'America/New_York';
      INSERT INTO outbox (event_id, aggregate_version, created_at, published_at)
      VALUES ('a', 1, now() - interval '2 hours', now()), ('b', 2, now(), now()), ('c', 4, now(), now())`);
    const { counts, summary } = await audit(project(), url, "--since", "1h");
    expect([counts, summary.rows]).toEqual([{ "version-gap": 1 }, 2]);
  });

  test("follows a logical slot until it is lost", async () => {
    const { url, query } = await postgres.database();
    await query(`${OUTBOX}; CREATE TABLE filler (n int)`);
    await query("SELECT pg_create_logical_replication_slot('debezium', 'pgoutput')");
    const writeSegments = async (count) => {
      for (let n = 0; n < count; n++) await query("INSERT INTO filler VALUES (1); SELECT pg_switch_wal()");
    };
    const folder = project();
    expect(await audit(folder, url)).toMatchObject({ exit: 0, counts: { "slot-inactive": 1 } });

    await writeSegments(3);
    const { counts } = await audit(
      folder,
      url,
      "--max-slot-lag",
      "16MB",
      "--min-headroom",
      "60",
      "--prometheus",
      "out.prom",
    );
    expect(counts).toEqual({ "slot-inactive": 1, "slot-lag": 1, "slot-near-limit": 1 });
    const metrics = folder.read("out.prom");
    const [{ lag }] = await query("SELECT pg_current_wal_lsn() - confirmed_flush_lsn AS lag FROM pg_replication_slots");
    expect(Number(/^outbox_slot_lag_bytes\{.*slot="debezium"\} (\d+)$/m.exec(metrics)[1]) / lag).toBeCloseTo(1, 1);
    expect(metrics).toMatch(/^outbox_audit_findings\{.*rule="delivery\/slot-lost"\} 0$/m);
    expect(metrics).not.toContain(password);

    await writeSegments(4);
    await query("CHECKPOINT");
    expect((await audit(folder, url)).counts).toEqual({ "slot-lost": 1 });
    await query("SELECT pg_drop_replication_slot('debezium')");
  });

  test("a slot that has reserved no WAL is near no limit", async () => {
    const { url, query } = await postgres.database();
    await query(`${OUTBOX}; CREATE TABLE filler (n int)`);
    await query("SELECT pg_create_physical_replication_slot('standby')");
    for (let n = 0; n < 6; n++) await query("INSERT INTO filler VALUES (1); SELECT pg_switch_wal()");
    const { counts } = await audit(project(), url);
    await query("SELECT pg_drop_replication_slot('standby')");
    expect(counts).toEqual({ "slot-inactive": 1 });
  });

  test("a table that is never marked has no backlog while a connector reads the log", async () => {
    const { url, query } = await postgres.database();
    await query(
      `${OUTBOX}; INSERT INTO outbox (event_id, aggregate_version, created_at) VALUES ('a', 1, '2020-01-01')`,
    );
    const folder = project();
    expect((await audit(folder, url)).counts).toEqual({ "backlog-age": 1 });
    await query("SELECT pg_create_logical_replication_slot('tail', 'pgoutput', true)");
    expect((await audit(folder, url)).counts).toEqual({});
  });
});
