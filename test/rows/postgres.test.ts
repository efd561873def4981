import { expect, test } from "vitest";
import { planParts, readAllRows, readPart, readRows } from "../../src/rows/index.js";
import { describePostgres, password, usePostgres } from "../support/postgres.js";
import { collect, read, readFile } from "./support.js";

const payload = { note: 'a "b"\nc\\d é', big: 9007199254740993n };
const json = String.raw`{"note": "a \"b\"\nc\\d é", "big": 9007199254740993}`;
const at = "2026-01-02T03:04:05.123Z";
const common = { eventId: "e1", eventType: "OrderPaid", payload };

const tables = {
  Debezium: [
    "outbox (id text primary key, aggregatetype text, aggregateid text, type text, payload jsonb)",
    ["e1", "order", "o-7", "OrderPaid", json],
    { aggregateId: "o-7", aggregateType: "order", published: undefined },
  ],
  "pg-transactional-outbox": [
    "outbox (id text primary key, aggregate_id text, message_type text, payload jsonb, created_at timestamptz, processed_at timestamptz)",
    ["e1", "o-7", "OrderPaid", json, "2026-01-02 05:04:05.123456+02", at],
    { aggregateId: "o-7", occurredAt: at, published: true },
  ],
  "Spring Modulith": [
    "event_publication (id text, listener_id text, event_type text, serialized_event text, publication_date timestamptz, completion_date timestamptz, status text)",
    ["e1", "l", "com.shop.Events$OrderPaid", json, at, null, "PUBLISHED"],
    { occurredAt: at, published: false },
  ],
  MassTransit: [
    '"OutboxMessage" ("SequenceNumber" bigint primary key, "MessageId" text, "MessageType" text, "ContentType" text, "Body" text, "SentTime" timestamp)',
    [
      1,
      "e1",
      "urn:message:Shop:OrderPaid;urn:message:Shop:IEvent",
      "application/vnd.masstransit+json",
      `{"messageType":[],"message":${json}}`,
      at,
    ],
    { occurredAt: at },
  ],
  Eventuate: [
    "message (id text primary key, destination text, headers text, payload json, published smallint, creation_time bigint)",
    [
      "e1",
      "c",
      '{"event-type":"com.shop.OrderPaid","event-aggregate-id":"o-7"}',
      json.replace(", ", ",\n "),
      1,
      Date.parse(at),
    ],
    { aggregateId: "o-7", occurredAt: at, published: true },
  ],
  bytea: [
    "outbox (event_id text, event_type text, payload bytea, published boolean)",
    ["e1", "OrderPaid", Buffer.from([0, 255]), false],
    { payload: "00ff", published: false },
  ],
};

describePostgres("PostgreSQL", () => {
  const postgres = usePostgres();

  test.each(Object.entries(tables))(
    "%s reads the same from the table and from each export",
    async (_, [ddl, values, expected]) => {
      const { url, query, psql } = await postgres.database();
      const name = ddl.split(" ")[0];
      await query(`CREATE TABLE users (id int, type text, name text, data jsonb); CREATE TABLE ${ddl}`);
      await query(`INSERT INTO ${name} VALUES (${values.map((_, index) => `$${index + 1}`)})`, values);
      const wanted = { rows: [{ ...common, ...expected }], unreadable: [] };
      expect(await read(url)).toMatchObject(wanted);
      for (const command of [
        `\\copy ${name} to stdout csv header`,
        `\\copy ${name} to stdout header`,
        `select row_to_json(o) from ${name} o`,
        `select to_jsonb(o) from ${name} o`,
        `\\copy (select row_to_json(o) from ${name} o) to stdout`,
      ])
        expect(await readFile("dump", await psql("-At", "-c", command)), command).toMatchObject(wanted);
    },
  );

  test.each(["bigint", "text"])("parts by a %s key hold each row once, though rows move meanwhile", async (type) => {
    const { url, query } = await postgres.database();
    await query(`CREATE TABLE outbox (id ${type}, type text, payload jsonb, published boolean,
      PRIMARY KEY (id) INCLUDE (published));
      INSERT INTO outbox SELECT n * 100, 'A', '{}', false FROM generate_series(1, 3000) n`);
    const parts = await planParts(url);
    const ids = [];
    for (const part of parts) {
      ids.push(...(await collect(readPart(structuredClone(part)))).rows.map((row) => row.eventId));
      await query("UPDATE outbox SET published = NOT published");
    }
    expect(parts.length).toBeGreaterThan(3);
    expect([ids.length, new Set(ids).size]).toEqual([3000, 3000]);
  });

  test("takes --table, --since and --column, and treats odd names as names", async () => {
    const { url, query } = await postgres.database();
    await query(`CREATE TABLE "a""; b" (kind text, "the body" text, created_at timestamptz);
      INSERT INTO "a""; b" VALUES ('Old', '{}', '2025-01-01'), ('New', '{}', '2026-01-01'), ('Undated', '{}', NULL)`);
    const options = {
      table: 'a"; b',
      columns: { eventType: "kind", payload: "the body" },
      since: "2025-06-01T00:00:00.000Z",
    };
    expect((await read(url, options)).rows.map((row) => row.eventType)).toEqual(["New", "Undated"]);
    await expect(read(url, { ...options, columns: { payload: "nope" } })).rejects.toThrow('no column "nope"');
    await expect(read(url, { table: "missing" })).rejects.toThrow('there is no table "missing"');
  });

  test.each([
    ["id bigint primary key, aggregate_id text, payload jsonb", "5, 'order-7', '{}'", "id 5"],
    ["id text primary key, aggregate_id text, payload jsonb", "'order-7:1', 'order-7', '{}'", "row 1"],
    ["card_number bigint primary key, amount int", "4111111111111111, 5", "row 1"],
  ])("a row of (%s) is named by its key only if that can hold nothing private", async (columns, values, position) => {
    const { url, query } = await postgres.database();
    await query(`CREATE TABLE outbox (event_type text, ${columns}); INSERT INTO outbox VALUES ('A', ${values})`);
    const [row] = await readAllRows(url, { table: "outbox" });
    expect(row.origin).toEqual({ source: "public.outbox", position });
  });

  test("a flat table's columns keep their types", async () => {
    const { url, query } = await postgres.database();
    await query("CREATE TABLE paid (event_type text, id text, amount int); INSERT INTO paid VALUES ('Paid', '007', 5)");
    expect((await read(url, { table: "paid" })).rows[0].payload).toEqual({ id: "007", amount: 5 });
  });

  test("a flat table's numeric is its digits for a field that is text", async () => {
    const { url, query } = await postgres.database();
    await query(`CREATE TABLE paid (event_type text, price numeric(30, 2), weight numeric, tip numeric);
      INSERT INTO paid VALUES ('Paid', 12345678901234567890.50, 1.5, NULL)`);
    const fields = {
      fields: { Paid: ["price", "weight", "tip"] },
      textFields: { Paid: ["price", "weight", "tip"] },
      numberFields: { Paid: ["weight"] },
      nullFields: { Paid: [] },
    };
    const { rows } = await read(url, { table: "paid", ...fields });
    expect(rows[0].payload).toEqual({ price: "12345678901234567890.50", weight: 1.5 });
  });

  test("a flat table's NULL is an absent field, unless the field can be null", async () => {
    const { url, query } = await postgres.database();
    await query("CREATE TABLE paid (event_type text, tip int, memo text); INSERT INTO paid VALUES ('Paid')");
    const fields = { fields: { Paid: ["tip", "memo"] }, nullFields: { Paid: ["memo"] } };
    expect((await read(url, { table: "paid", ...fields })).rows[0].payload).toEqual({ memo: null });
  });

  test("asks which of two outboxes is meant", async () => {
    const { url, query } = await postgres.database();
    await query("CREATE TABLE a_outbox (type text, payload text); CREATE TABLE b_outbox (LIKE a_outbox)");
    await expect(read(url)).rejects.toMatchObject({
      message: expect.stringContaining("a_outbox and public.b_outbox"),
      fix: "Name one with --table. For `check --samples`, dump its rows to a file.",
    });
  });

  test("a policy that hides rows is an error", async () => {
    const { url, query } = await postgres.database();
    await query(`CREATE TABLE outbox AS SELECT 'A' AS type, '{}' AS payload;
      CREATE ROLE reader LOGIN PASSWORD '${password}'; GRANT SELECT ON outbox TO reader`);
    const asReader = url.replace("//postgres:", "//reader:");
    expect((await read(asReader)).rows).toHaveLength(1);
    await query("ALTER TABLE outbox ENABLE ROW LEVEL SECURITY");
    await expect(read(asReader)).rejects.toThrow("row-level security");
  });

  test("a dropped connection is an error", async () => {
    const { url, query } = await postgres.database();
    await query("CREATE TABLE outbox AS SELECT 'A' AS type, '{}' AS payload FROM generate_series(1, 20000)");
    const batches = readRows(url);
    await batches.next();
    await query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'outbox-schema'");
    await expect(collect(batches)).rejects.toMatchObject({ name: "InputError" });
  });

  test.each(["wrong-pw", "wrong/pw", "12/wrong#pw", "wrong?pw"])("never shows the password %s", async (wrong) => {
    const error = await read(postgres.url.replace(password, wrong)).catch((thrown) => thrown);
    expect(error.name).toBe("InputError");
    expect(error.message).not.toMatch(/wrong|pw/);
  });
});
