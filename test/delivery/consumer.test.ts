import fc from "fast-check";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import {
  cleanProcessed,
  consume,
  consumerSql,
  debeziumConnector,
  describeConsumerNotice,
  Inbox,
} from "../../src/delivery/delivery.entry.js";
import { describeKafka, useKafka } from "../support/kafka.js";
import { describePostgres, usePostgres } from "../support/postgres.js";
import { generatedIn, ledgerProject, until } from "./support.js";

describePostgres("the consumer", () => {
  const postgres = usePostgres();
  let generated: Awaited<ReturnType<typeof generatedIn>>;

  async function setUp() {
    const { url, query, client } = await postgres.database();
    await query(`${consumerSql()} CREATE TABLE log (turn serial, consumer text, entry text)`);
    generated ??= await generatedIn(ledgerProject());
    const events = generated;
    const pool = new pg.Pool({ connectionString: url }).on("error", () => {});
    onTestFinished(() => pool.end());
    const notices = [];
    const record =
      (codec, value) =>
      (version, account = "a") => ({
        topic: "accounts",
        ...codec.toKafka(
          { account_id: account, ...value },
          { eventId: `${account}${version}`, aggregateVersion: version },
        ),
      });
    /** Options for a consumer that logs the events of `types`, and then calls `after`. */
    const optionsOf = ({ name = "c", types = ["MoneyMoved"], after = () => {}, ...more } = {}) => {
      const handler = async (event, context) => {
        await context.client.query("INSERT INTO log (consumer, entry) VALUES ($1, $2)", [name, event.eventId]);
        await after(event, context);
      };
      const handlers = Object.fromEntries(types.map((type) => [type, handler]));
      return { name, pool, events, handlers, onNotice: (notice) => notices.push(notice), ...more };
    };
    return {
      query,
      client,
      notices,
      optionsOf,
      moved: record(events.MoneyMoved, { amount: 5n }),
      renamed: record(events.AccountRenamed, { name: "x" }),
      inbox: (options) => new Inbox(optionsOf(options)),
      log: async (name = "c") =>
        (await query("SELECT entry FROM log WHERE consumer = $1 ORDER BY turn", [name])).map(({ entry }) => entry),
    };
  }

  async function outcomes(inbox, records) {
    const all = [];
    for (const record of records) all.push(await inbox.receive(record));
    return all;
  }

  test("applies deltas once and in order, from any order of repeats over two instances at once", async () => {
    const { inbox, moved, renamed, log, query } = await setUp();
    const versions = [1, 2, 3, 4, 5, 6];
    const deliveries = fc.shuffledSubarray([...versions, ...versions], { minLength: 12 });
    for (const [run, order] of fc.sample(deliveries, { seed: 8, numRuns: 15 }).entries()) {
      const name = `run-${run}`;
      const records = order.map((version) => (version % 3 ? moved : renamed)(version));
      await Promise.all([records.slice(0, 6), records.slice(6)].map((half) => outcomes(inbox({ name }), half)));
      expect(await log(name)).toEqual(["a1", "a2", "a4", "a5"]);
    }
    expect(await query("SELECT * FROM waiting_events")).toEqual([]);
  });

  test("two outboxes may each give out the same number as an event's id", async () => {
    const { inbox, moved, renamed } = await setUp();
    const numbered = (record, topic) => ({ ...record, topic, headers: { ...record.headers, eventId: "7" } });
    const records = [numbered(moved(1), "a"), numbered(renamed(1), "b"), numbered(moved(1, "z"), "c")];
    const consumer = inbox({ types: ["MoneyMoved", "AccountRenamed"] });
    expect(await outcomes(consumer, [...records, numbered(moved(1), "retry")])).toEqual([
      "applied",
      "applied",
      "applied",
      "duplicate",
    ]);
  });

  test("takes the argument of eachMessage, and tells messages with no id or offset apart", async () => {
    const { inbox, moved, log } = await setUp();
    const deliveries = [1, 2].map((version) => ({ topic: "accounts", partition: 0, message: moved(version) }));
    expect(await outcomes(inbox(), deliveries)).toEqual(["applied", "applied"]);
    expect(await log()).toEqual(["a1", "a2"]);
    const bare = ["x", "y", "x"].map((account) => ({ ...moved(1, account), headers: { eventType: "MoneyMoved" } }));
    expect(await outcomes(inbox(), bare)).toEqual(["applied", "applied", "duplicate"]);
    await expect(inbox().receive({ payload: "{}" })).rejects.toThrow("a Kafka message");
  });

  test("drops stale snapshots, but none for the sake of an event that it ignores", async () => {
    const { inbox, moved, renamed, log, notices } = await setUp();
    const records = [renamed(5), renamed(3), renamed(5), moved(9), renamed(8)];
    expect(await outcomes(inbox({ types: ["AccountRenamed"] }), records)).toEqual([
      "applied",
      "stale",
      "duplicate",
      "ignored",
      "applied",
    ]);
    expect(await log()).toEqual(["a5", "a8"]);
    expect(notices).toMatchObject([{ kind: "behind", eventId: "a3" }]);
  });

  test("replaces a snapshot that failed only by one that is sure to be of its type", async () => {
    const { inbox, moved, renamed, log, query } = await setUp();
    const { codecs, decodeEvent } = generated;
    const events = { decodeEvent, codecs: { ...codecs, MoneyMoved: { ...codecs.MoneyMoved, kind: "snapshot" } } };
    let down = true;
    const after = ({ eventId }) => down && eventId === "a1" && Promise.reject(new Error("a deadlock"));
    const one = inbox({ name: "one", types: ["AccountRenamed"], after });
    const two = inbox({ name: "two", types: ["AccountRenamed", "MoneyMoved"], events, after });
    expect(await outcomes(one, [renamed(1), renamed(2)])).toEqual(["failed", "applied"]);
    await outcomes(two, [renamed(1), moved(2), moved(1, "b")]);
    down = false;
    await query("UPDATE waiting_events SET retry_at = now()");
    for (const consumer of [one, two]) await consumer.sweep();
    expect([await log("one"), await log("two")]).toEqual([["a2"], ["b1", "a1", "a2"]]);
    expect(await query("SELECT FROM waiting_events")).toEqual([]);
  });

  test("keeps an event that failed through a rollback to a build without its handler", async () => {
    const { inbox, moved, renamed, log, query } = await setUp();
    const types = ["MoneyMoved", "AccountRenamed"];
    const faulty = inbox({ types, after: () => Promise.reject(new Error("a bug")) });
    expect(await outcomes(faulty, [renamed(1), moved(2)])).toEqual(["failed", "waiting"]);
    for (const build of [inbox(), inbox({ types })]) {
      await query("UPDATE waiting_events SET retry_at = now()");
      await build.sweep();
    }
    expect(await log()).toEqual(["a1", "a2"]);
  });

  test("holds deltas behind an event with no version that failed", async () => {
    const { inbox, moved, log, query } = await setUp();
    let down = true;
    const consumer = inbox({ after: () => down && Promise.reject(new Error("a deadlock")) });
    expect(await consumer.receive(moved(undefined))).toBe("failed");
    down = false;
    expect(await outcomes(consumer, [moved(1), moved(3), moved(2)])).toEqual(["waiting", "waiting", "waiting"]);
    await query("UPDATE waiting_events SET retry_at = now()");
    await consumer.sweep();
    expect(await log()).toEqual(["aundefined", "a1", "a2", "a3"]);
  });

  test("still applies a snapshot that failed once it handles deltas too, and before them", async () => {
    const { inbox, moved, renamed, log, query } = await setUp();
    const failing = inbox({ types: ["AccountRenamed"], after: () => Promise.reject(new Error("a bug")) });
    expect(await outcomes(failing, [moved(1), renamed(2), moved(3)])).toEqual(["ignored", "failed", "ignored"]);
    const mended = inbox({ types: ["AccountRenamed", "MoneyMoved"] });
    expect(await mended.receive(moved(4))).toBe("waiting");
    await query("UPDATE waiting_events SET retry_at = now()");
    await mended.sweep();
    expect(await log()).toEqual(["a2", "a4"]);
    expect(await query("SELECT FROM waiting_events")).toEqual([]);
  });

  test("lets a late snapshot through unless one of its own type, or a position that was set, is past it", async () => {
    const { inbox, moved, renamed, log, query } = await setUp();
    const { codecs, decodeEvent } = generated;
    const events = { decodeEvent, codecs: { ...codecs, MoneyMoved: { ...codecs.MoneyMoved, kind: "snapshot" } } };
    const both = inbox({ types: ["AccountRenamed", "MoneyMoved"], events });
    await outcomes(both, [moved(5), renamed(3), renamed(2), moved(4), renamed(6)]);
    expect(await log()).toEqual(["a5", "a3", "a6"]);
    await query(`UPDATE consumer_positions SET aggregate_version = 9 WHERE stream = 'accounts';
      INSERT INTO consumer_positions VALUES ('c', 'accounts', 'b', 4)`);
    await outcomes(both, [moved(8), renamed(11), moved(9), moved(10), renamed(6, "b"), moved(4, "b"), moved(5, "b")]);
    expect((await log()).slice(3)).toEqual(["a11", "a10", "b6", "b5"]);
  });

  test("goes on from where it was when it gains a delta handler", async () => {
    const { inbox, moved, renamed, log } = await setUp();
    await outcomes(inbox({ types: ["AccountRenamed"] }), [renamed(1), moved(2)]);
    await outcomes(inbox({ types: ["AccountRenamed", "MoneyMoved"] }), [moved(3), renamed(4)]);
    expect(await log()).toEqual(["a1", "a3", "a4"]);
  });

  test("takes a version that PostgreSQL cannot hold for none", async () => {
    const { inbox, moved } = await setUp();
    expect(await outcomes(inbox(), [moved(2n ** 63n), moved(1)])).toEqual(["applied", "applied"]);
  });

  test("lets no snapshot overtake a delta that it handles", async () => {
    const { inbox, moved, renamed, log } = await setUp();
    await outcomes(inbox({ types: ["AccountRenamed", "MoneyMoved"] }), [renamed(2), moved(1)]);
    expect(await log()).toEqual(["a1", "a2"]);
  });

  test("moves past a type that its codecs do not know", async () => {
    const { inbox, moved } = await setUp();
    const stranger = { ...moved(1), value: Buffer.from("?"), headers: { ...moved(1).headers, eventType: "Newer" } };
    expect(await outcomes(inbox(), [stranger, moved(2)])).toEqual(["ignored", "applied"]);
  });

  test("keeps an early event across a restart, reports its gap, and skips only when told to", async () => {
    const { inbox, moved, log, notices, query } = await setUp();
    expect(await outcomes(inbox(), [moved(1), moved(3), moved(1, "b")])).toEqual(["applied", "waiting", "applied"]);
    const restarted = inbox();
    await restarted.sweep();
    expect(notices).toEqual([]);
    await query("UPDATE waiting_events SET received_at = now() - interval '61 s'");
    await restarted.sweep();
    await restarted.sweep();
    expect(notices).toMatchObject([{ kind: "gap", eventId: "a3", missing: 2n }]);
    expect(await log()).toEqual(["a1", "b1"]);
    await query("UPDATE consumer_positions SET aggregate_version = 2 WHERE aggregate_id = 'a'");
    await restarted.sweep();
    expect(await restarted.receive(moved(2))).toBe("stale");
    expect(await log()).toEqual(["a1", "b1", "a3"]);
    expect(notices[1]).toMatchObject({ kind: "behind", eventId: "a2" });
  });

  test("joins in the middle of an aggregate only when told to", async () => {
    const { inbox, moved, log } = await setUp();
    expect(await outcomes(inbox(), [moved(42), moved(44), moved(0, "z")])).toEqual(["waiting", "waiting", "applied"]);
    const joining = inbox({ startAt: "first-seen" });
    await joining.sweep();
    expect(await log()).toEqual(["z0", "a42"]);
    await outcomes(joining, [moved(43), moved(2n ** 60n + 1n, "big"), moved(2n ** 60n + 2n, "big")]);
    expect(await log()).toEqual(["z0", "a42", "a43", "a44", "big1152921504606846977", "big1152921504606846978"]);
  });

  test("refuses an event that does not fit in the buffer, and takes the one that empties it", async () => {
    const { inbox, moved, log } = await setUp();
    const small = inbox({ maxWaiting: 2 });
    await outcomes(small, [moved(2), moved(3), moved(3)]);
    await expect(small.receive(moved(4))).rejects.toThrow("maxWaiting");
    await outcomes(small, [moved(1), moved(4)]);
    expect(await log()).toEqual(["a1", "a2", "a3", "a4"]);
  });

  test.each([
    ["throws", () => Promise.reject(new Error("no"))],
    ["swallows a failed statement", (client) => client.query("SELECT 1 / 0").catch(() => {})],
    ["rolls back itself", (client) => client.query("ROLLBACK")],
    ["rolls back and begins anew", (client) => client.query("ROLLBACK; BEGIN")],
    ["loses its connection", (client) => client.query("SELECT pg_terminate_backend(pg_backend_pid())")],
  ])("undoes a handler that %s, holds back its aggregate alone, and retries with the same key", async (_, fault) => {
    const { inbox, moved, log, notices, query } = await setUp();
    const keys = [];
    const after = (_event, { client, idempotencyKey }) => keys.push(idempotencyKey) === 1 && fault(client);
    const consumer = inbox({ after, startAt: "first-seen" });
    expect(await outcomes(consumer, [moved(7), moved(8), moved(1, "b")])).toEqual(["failed", "waiting", "applied"]);
    expect(notices).toMatchObject([{ kind: "failed", eventId: "a7" }]);
    expect(describeConsumerNotice(notices[0])).toContain("holds back its aggregate");
    await query("UPDATE waiting_events SET retry_at = now()");
    await consumer.sweep();
    expect(await log()).toEqual(["b1", "a7", "a8"]);
    await inbox({ name: "other", after }).receive(moved(1, "b"));
    expect(keys[2]).toBe(keys[0]);
    expect(new Set(keys).size).toBe(4);
  });

  test("says that an event is processed if its handler committed by itself", async () => {
    const { inbox, moved, log, notices } = await setUp();
    const after = ({ eventId }, { client }) => eventId === "a1" && client.query("COMMIT");
    expect(await outcomes(inbox({ after }), [moved(1), moved(2), moved(1)])).toEqual([
      "failed",
      "applied",
      "duplicate",
    ]);
    expect(await log()).toEqual(["a1", "a2"]);
    expect(notices.map(describeConsumerNotice)).toEqual([expect.stringContaining("is recorded as processed")]);
  });

  test("names the setting that cut a slow handler off", async () => {
    const { inbox, moved, notices } = await setUp();
    const after = (_, { client }) => new Promise((dropped) => client.once("error", dropped));
    expect(await inbox({ idleTimeoutMs: 1000, after }).receive(moved(1))).toBe("failed");
    expect(notices.map(describeConsumerNotice)).toEqual([expect.stringContaining("idleTimeoutMs, which is 1000")]);
  });

  test("calls the methods of a class as handlers", async () => {
    const { inbox, moved } = await setUp();
    class Projection {
      #seen = [];
      last = null;
      MoneyMoved({ eventId }) {
        this.#seen.push(eventId);
      }
      list() {
        return this.#seen;
      }
    }
    const handlers = new Projection();
    expect(await inbox({ handlers }).receive(moved(1))).toBe("applied");
    expect(handlers.list()).toEqual(["a1"]);
  });

  test("refuses a setting that it could not act on", async () => {
    const { inbox } = await setUp();
    for (const [name, value] of [
      ["startAt", "firstSeen"],
      ["maxWaiting", "many"],
      ["maxWaiting", Number.POSITIVE_INFINITY],
      ["gapTimeoutMs", "1m"],
      ["idleTimeoutMs", -1],
    ])
      expect(() => inbox({ [name]: value })).toThrow(`${name} must be`);
    expect(() => inbox({ startAt: "version-1", maxWaiting: 0, gapTimeoutMs: Number.POSITIVE_INFINITY })).not.toThrow();
  });

  test("keeps what it cannot read, and passes over a tombstone", async () => {
    const { inbox, moved, notices, query } = await setUp();
    const headed = (account, headers) => ({
      ...moved(1, account),
      headers: { ...moved(1, account).headers, ...headers },
    });
    const records = [
      headed("a", { schemaVersion: "9", minReader: "9" }),
      headed("b", { aggregateVersion: "soon" }),
      { topic: "accounts", partition: 0, offset: "7", value: Buffer.from([0xff, 0]) },
      { topic: "accounts", key: "a", value: null },
    ];
    expect(await outcomes(inbox(), records)).toEqual(["failed", "failed", "failed", "ignored"]);
    expect(notices.map(({ error }) => error.code)).toEqual(["unknown-version", "malformed", "unknown-event"]);
    expect(await query("SELECT FROM waiting_events")).toHaveLength(3);
  });

  test("keeps a message that it cannot read though its key is binary", async () => {
    const { inbox, moved } = await setUp();
    const { headers, ...rest } = moved(1);
    const framed = { ...rest, key: Buffer.from([0, 0, 0, 0, 7]), headers: { ...headers, aggregateVersion: "soon" } };
    expect(await outcomes(inbox(), [framed, framed])).toEqual(["failed", "failed"]);
  });

  test("leaves the events that one has freed to the sweep, when it must yield", async () => {
    const { inbox, moved, log } = await setUp();
    let applied = 0;
    const consumer = inbox({ after: () => applied++ });
    await outcomes(consumer, [moved(2), moved(3), moved(4)]);
    await consumer.receive(moved(1), () => applied === 2);
    expect(await log()).toEqual(["a1", "a2"]);
    await consumer.sweep();
    expect(await log()).toEqual(["a1", "a2", "a3", "a4"]);
  });

  test("applies events with no version once, in the order in which they came", async () => {
    const { inbox, moved, log, query } = await setUp();
    const [x, y] = ["x", "y"].map((eventId) => ({ ...moved(), headers: { ...moved().headers, eventId } }));
    const failing = inbox({ after: () => Promise.reject(new Error("no")) });
    expect(await outcomes(failing, [x, y])).toEqual(["failed", "waiting"]);
    await query("UPDATE waiting_events SET retry_at = now()");
    await inbox().sweep();
    expect(await outcomes(inbox(), [x, y])).toEqual(["duplicate", "duplicate"]);
    expect(await log()).toEqual(["x", "y"]);
  });

  test("applies no versioned event twice after processed_events is cleaned", async () => {
    const { inbox, moved, log, client } = await setUp();
    await inbox().receive(moved(1));
    expect(await cleanProcessed(client, { olderThanSeconds: 3600 })).toBe(0);
    expect(await cleanProcessed(client, { olderThanSeconds: 0 })).toBe(1);
    expect(await inbox().receive(moved(1))).toBe("stale");
    expect(await log()).toEqual(["a1"]);
  });

  test("refuses a handler for no event", async () => {
    const { inbox } = await setUp();
    expect(() => inbox({ types: ["MoneyMove"] })).toThrow("MoneyMoved");
  });

  test("reads a record as the generated Debezium settings lay it out", async () => {
    const { inbox } = await setUp();
    const database = { host: "db", port: 5432, user: "u", name: "bank" };
    const { config } = debeziumConnector({ topic: "accounts", database });
    const setting = (name) => config[`transforms.outbox.${name}`];
    const row = {
      event_id: "e1",
      event_type: "MoneyMoved",
      aggregate_id: "a",
      aggregate_version: 1,
      schema_version: 1,
      min_reader: 1,
      writer_layout: null,
      occurred_at: "2026-03-01T10:00:00.123456Z",
      payload: '{"accountId": "a", "amount": 9007199254740993}',
    };
    const bytes = (column) => (row[column] === null ? null : Buffer.from(String(row[column])));
    const placed = setting("table.fields.additional.placement")
      .split(",")
      .map((entry) => entry.split(":"));
    const headers = Object.fromEntries(placed.map(([column, , alias]) => [alias, bytes(column)]));
    const seen = [];
    await inbox({ after: (event) => seen.push(event) }).receive({
      key: bytes(setting("table.field.event.key")),
      value: bytes(setting("table.field.event.payload")),
      headers: { id: bytes(setting("table.field.event.id")), ...headers },
    });
    const payload = { account_id: "a", amount: 9007199254740993n };
    expect(seen).toMatchObject([
      { eventId: "e1", aggregateVersion: 1, occurredAt: "2026-03-01T10:00:00.123Z", payload },
    ]);
  });

  describeKafka("on the mock cluster", () => {
    const kafka = useKafka();

    test("refuses at once the settings that kafkajs would never run with", async () => {
      const options = { ...(await setUp()).optionsOf(), kafka: kafka.client, topics: ["accounts"] };
      await expect(consume({ ...options, group: { sessionTimeout: 3000 } })).rejects.toThrow("heartbeatInterval");
      await expect(consume({ ...options, topics: [] })).rejects.toThrow("needs a topic");
    });

    test("says how to make the tables that it lacks", async () => {
      const { optionsOf, query, client } = await setUp();
      await query("DROP TABLE waiting_events, processed_events");
      const missing = { name: "InputError", fix: expect.stringContaining("sql --role consumer") };
      await expect(consume({ ...optionsOf(), kafka: kafka.client, topics: ["a"] })).rejects.toMatchObject(missing);
      await expect(cleanProcessed(client, { olderThanSeconds: 0 })).rejects.toMatchObject(missing);
    });

    test("stops after the event that is under way, however many wait behind it", async () => {
      const { optionsOf, inbox, moved, log, query } = await setUp();
      await outcomes(inbox({ name: "stops" }), [moved(2), moved(3)]);
      await query("UPDATE consumer_positions SET aggregate_version = 1");
      let stopped: Promise<void> | undefined;
      const after = () => {
        stopped = consumer.stop();
      };
      const consumer = await consume({ ...optionsOf({ name: "stops", after }), kafka: kafka.client, topics: ["none"] });
      await until(() => stopped !== undefined);
      await stopped;
      expect(await log("stops")).toEqual(["a2"]);
    });

    test("commits no offset past an event that it could not record", async () => {
      const { optionsOf, moved, log, notices, query } = await setUp();
      await kafka.produce(
        "accounts",
        [1, 3, 4].map((version) => ({ ...moved(version), partition: 0 })),
      );
      const group = { maxWaitTimeInMs: 50 };
      const consumer = await consume({
        ...optionsOf({ maxWaiting: 1 }),
        kafka: kafka.client,
        topics: ["accounts"],
        group,
      });
      const admin = kafka.client.admin();
      await admin.connect();
      onTestFinished(() => Promise.all([consumer.stop(), admin.disconnect()]));
      const committed = async () => {
        const [{ partitions }] = await admin.fetchOffsets({ groupId: "c", topics: ["accounts"] });
        return partitions.find(({ partition }) => partition === 0).offset;
      };
      await until(() => notices.filter(({ error }) => /maxWaiting/.test(error?.message)).length >= 2);
      expect(await committed()).toBe("2");
      await query("UPDATE consumer_positions SET aggregate_version = 2");
      await until(async () => (await committed()) === "3" && (await log()).length === 3);
      expect(await log()).toEqual(["a1", "a3", "a4"]);
    });
  });
});
