import pg from "pg";
import { expect, test } from "vitest";
import { append, cleanOutbox, outboxSql, VersionConflictError } from "../../src/delivery/delivery.entry.js";
import { describePostgres, usePostgres } from "../support/postgres.js";
import { foreignTable, insert, session, until } from "./support.js";

const row = (more = {}) => ({
  eventId: crypto.randomUUID(),
  eventType: "Happened",
  aggregateId: "a",
  schemaVersion: 1,
  minReader: 1,
  occurredAt: "2026-03-01T10:00:00.000Z",
  payload: '{"n":9007199254740993,"text":"\\\\ \\u0000"}',
  ...more,
});

describePostgres("the outbox table", () => {
  const postgres = usePostgres();
  const outbox = async (sql = outboxSql()) => {
    const database = await postgres.database();
    await database.query(sql);
    return database;
  };

  test.each(["json", "text", "bytea"])(
    "append keeps a payload exactly in a %s column, under any name",
    async (payload) => {
      const table = `My "Schema".o'; DROP $$`;
      const { client, query } = await outbox(
        `CREATE SCHEMA "My ""Schema"""; ${outboxSql({ table, payload }).repeat(2)} BEGIN`,
      );
      expect([await append(client, row(), { table }), await append(client, row(), { table })]).toEqual([1, 2]);
      const column = payload === "json" ? "payload::text" : "payload";
      const [stored] = await query(`SELECT ${column} FROM "My ""Schema"""."o'; DROP $$"`);
      expect(String(stored.payload)).toBe(row().payload);
    },
  );

  test.each([
    [1, "COMMIT", VersionConflictError],
    [1, "ROLLBACK", 1],
    [undefined, "COMMIT", 2],
    [undefined, "ROLLBACK", 1],
  ])("a rival that asks for version %s waits for the first writer's %s", async (aggregateVersion, end, expected) => {
    const { url, query } = await outbox();
    const [first, rival] = [await session(url), await session(url)];
    await Promise.all([first.query("BEGIN"), rival.query("BEGIN")]);
    await append(first, row({ aggregateVersion }));
    const outcome = append(rival, row({ aggregateVersion })).catch((error) => error.constructor);
    await until(async () => (await query("SELECT FROM pg_locks WHERE NOT granted")).length > 0);
    await first.query(end);
    expect(await outcome).toBe(expected);
  });

  test("append lets an aggregate start anywhere, and then leave no gap", async () => {
    const { client } = await outbox(`${outboxSql()} BEGIN`);
    const start = 2n ** 60n + 1n;
    expect(await append(client, row({ aggregateVersion: start }))).toBe(start);
    await expect(append(client, row({ aggregateVersion: start + 2n }))).rejects.toThrow("would leave a gap");
    await expect(append(client, row({ aggregateVersion: 5 }))).rejects.toThrow("is taken");
  });

  test("append refuses what would break its promise, and writes nothing", async () => {
    const { url, client, query } = await outbox(foreignTable());
    await expect(append(new pg.Pool({ connectionString: url }), row())).rejects.toThrow("a pool");
    await expect(append(client, row())).rejects.toThrow("two writers");
    await query("CREATE UNIQUE INDEX ON outbox_events (aggregate_id, aggregate_version)");
    await expect(append(client, row())).rejects.toThrow("no transaction");
    await query("BEGIN");
    await expect(append(client, row({ payload: Buffer.from("1") }))).rejects.toThrow("encoded as bytes");
    await expect(append(client, row({ writerLayout: "s" }))).rejects.toThrow("writer_layout");
    await expect(append(client, row({ schemaVersion: 2, minReader: 2 }))).rejects.toThrow("no column schema_version");
    expect(await append(client, row({ payload: "{}" }))).toBe(1);
  });

  test("append follows the search_path of a connection that tenants share", async () => {
    const tenant = (name) => `CREATE SCHEMA ${name}; ${outboxSql({ table: `${name}.outbox_events` })}`;
    const { client, query } = await outbox(tenant("one") + tenant("two"));
    for (const name of ["one", "two"]) {
      await query(`BEGIN; SET LOCAL search_path = ${name}`);
      await append(client, row({ eventId: name }));
      await query("COMMIT");
    }
    expect(await query("SELECT event_id FROM two.outbox_events")).toEqual([{ event_id: "two" }]);
  });

  test("append gives up on a version that it can neither take nor see", async () => {
    const { client } = await outbox(`${outboxSql()}
      CREATE FUNCTION drop_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
      CREATE TRIGGER drop_row BEFORE INSERT ON outbox_events FOR EACH ROW EXECUTE FUNCTION drop_row(); BEGIN`);
    await expect(append(client, row())).rejects.toThrow("takes no version 1");
  });

  test("two cleanups at once, one of them cut off, delete each old row once and keep the last", async () => {
    const { url, client, query } = await outbox();
    await query(`INSERT INTO outbox_events (event_id, aggregate_id, aggregate_version, event_type, payload, published_at)
      SELECT a || '/' || v, a, v, 'Happened', '{}', now() FROM generate_series(1, 100) a, generate_series(1, 121) v`);
    const [cut, other] = [await session(url), await session(url)];
    await query("BEGIN; SELECT FROM outbox_events WHERE event_id = '55/60' FOR UPDATE");
    const runs = Promise.allSettled([cut, other].map((own) => cleanOutbox(own, { olderThanSeconds: 0 })));
    await until(async () => (await query("SELECT FROM pg_locks WHERE NOT granted")).length === 2);
    await query("SELECT pg_terminate_backend($1)", [cut.processID]);
    await query("ROLLBACK");
    expect((await runs).map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
    const left = await query("SELECT aggregate_version::int AS version, count(*)::int FROM outbox_events GROUP BY 1");
    expect(left).toEqual([{ version: 121, count: 100 }]);
    expect(await cleanOutbox(client, { olderThanSeconds: 0 })).toBe(0);
  });

  test("cleanup keeps what is unpublished or recent, and each aggregate's last published row", async () => {
    const { client, query } = await outbox();
    for (const aggregate of "abc") for (const version of [1, 2, 3]) await insert(client, aggregate, version);
    await query(`UPDATE outbox_events SET published_at = now() - interval '9 days' WHERE event_id IN ('a1','a2','a3','b1','b2','c1');
      UPDATE outbox_events SET published_at = now() WHERE event_id IN ('c2', 'c3')`);
    const week = { olderThanSeconds: 7 * 86_400 };
    expect(await cleanOutbox(client, { ...week, dryRun: true })).toBe(4);
    expect(await cleanOutbox(client, week)).toBe(4);
    const left = await query("SELECT event_id FROM outbox_events ORDER BY 1");
    expect(left.map(({ event_id }) => event_id)).toEqual(["a3", "b2", "b3", "c2", "c3"]);
    await query("BEGIN");
    expect(await append(client, row())).toBe(4);
  });

  test.each([
    ["now()", ["a2", "a3", "a4"]],
    ["NULL", ["a1", "a2", "a3", "a4"]],
  ])("cleanup opens no gap beside a row whose mark is %s", async (mark, kept) => {
    const { client, query } = await outbox();
    for (const version of [1, 2, 3, 4]) await insert(client, "a", version);
    await query(`UPDATE outbox_events SET published_at = now() - interval '9 days';
      UPDATE outbox_events SET published_at = ${mark} WHERE event_id = 'a2'`);
    await cleanOutbox(client, { olderThanSeconds: 86_400 });
    const left = await query("SELECT event_id FROM outbox_events ORDER BY 1");
    expect(left.map(({ event_id }) => event_id)).toEqual(kept);
  });

  test("cleanup deletes unmarked rows only while a connector streams the table", async () => {
    const { url, client, query } = await outbox(outboxSql({ debezium: true }));
    for (const version of [1, 2]) await insert(client, "a", version);
    const clean = () => cleanOutbox(client, { olderThanSeconds: 0, debezium: true });
    await query("CREATE PUBLICATION p FOR TABLE outbox_events");
    await query("SELECT pg_create_logical_replication_slot('connector', 'pgoutput')");
    await expect(clean()).rejects.toThrow("no connector is streaming");
    const connector = await session(`${url}?replication=database`);
    connector
      .query("START_REPLICATION SLOT connector LOGICAL 0/0 (proto_version '1', publication_names 'p')")
      .catch(() => {});
    await until(async () => (await query("SELECT FROM pg_replication_slots WHERE active")).length > 0);
    expect(await clean()).toBe(1);
  });
});
