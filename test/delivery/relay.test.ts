import { execFile } from "node:child_process";
import { connect as connectSocket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import kafkajs from "kafkajs";
import { expect, test } from "vitest";
import { append, outboxSql, relayMetrics } from "../../src/delivery/delivery.entry.js";
import { partitionFor } from "../../src/delivery/kafka/partitioner.js";
import { project } from "../support/cli.js";
import { describeKafka, useKafka } from "../support/kafka.js";
import { describePostgres, usePostgres } from "../support/postgres.js";
import {
  connect,
  expectUnpublished,
  foreignTable,
  generatedIn,
  insert,
  messagesOf,
  relayOf,
  session,
  until,
} from "./support.js";

const METADATA = 3;
const POLLER = join(import.meta.dirname, "programs/naive-poller.mjs");

describePostgres("the relay", () => {
  describeKafka("on the mock cluster", () => {
    const postgres = usePostgres();
    const kafka = useKafka();
    const outbox = async (sql = foreignTable()) => {
      const database = await postgres.database();
      await database.query(sql);
      return database;
    };
    /** A client whose sockets pass through `intercept` before each write. */
    const clientWith = (intercept) => ({
      ...kafka,
      client: new kafkajs.Kafka({
        brokers: [kafka.broker],
        logLevel: kafkajs.logLevel.NOTHING,
        retry: { retries: 0 },
        socketFactory({ host, port, onConnect }) {
          const socket = connectSocket({ host, port }, onConnect);
          const write = socket.write.bind(socket);
          socket.write = (bytes) =>
            intercept({ bytes, isProduce: bytes.readInt16BE(4) === 0, send: () => write(bytes), socket });
          return socket;
        },
      }),
    });

    test.each([
      ["jsonb", "bigserial"],
      ["json", "uuid DEFAULT gen_random_uuid()"],
      ["text", "text DEFAULT md5(random()::text)"],
      ["bytea", "serial PRIMARY KEY"],
    ])("sends a foreign table's %s payloads exactly, in version order, with an id of %s", async (payload, id) => {
      const { url, client, query } = await outbox(foreignTable({ payload, id }));
      const text = '{"n": 9007199254740993, "text": "é€😀 \\\\ \\""}';
      for (const version of [10, 3, 1, 2, 9, 4, 8, 5, 7, 6])
        await insert(client, "ü", version, payload === "bytea" ? Buffer.from(text) : text);
      const { relay, topic } = relayOf(url, kafka);
      expect(await relay.drain()).toBe(0);
      const messages = messagesOf(kafka, topic);
      expect(messages.map(({ headers }) => Number(headers.aggregateVersion))).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
      expect(messages[0]).toMatchObject({ key: "ü", payload: text });
      expect(messages[0].headers).toEqual({
        eventId: "ü1",
        eventType: "Happened",
        aggregateId: "ü",
        aggregateVersion: "1",
      });
      await expectUnpublished(query, []);
    });

    test("puts each key where the Java client's partitioner does, across many batches", async () => {
      const { url, query } = await outbox();
      await query(`INSERT INTO outbox_events (event_id, aggregate_id, aggregate_version, event_type, payload)
        SELECT a || '/' || v, 'clé-' || a, v, 'Happened', '{}' FROM generate_series(1, 300) a, generate_series(1, 15) v
        ORDER BY random()`);
      const { relay, topic, sent } = relayOf(url, kafka);
      await relay.drain();
      const keys = Array.from({ length: 300 }, (_, index) => `clé-${index + 1}`);
      const flags = ["-P", "-t", "oracle", "-K:", "-H", "a=b", "-X", "partitioner=murmur2_random"];
      kafka.kcat(flags, keys.map((key) => `${key}:x\n`).join(""));
      const partitions = (name) => new Map(messagesOf(kafka, name).map(({ key, partition }) => [key, partition]));
      expect(partitions(topic)).toEqual(partitions("oracle"));
      const inOrder = (a) => Array.from({ length: 15 }, (_, v) => `${a + 1}/${v + 1}`);
      expect(sent()).toEqual(Object.fromEntries(keys.map((key, a) => [key, inOrder(a)])));
    });

    test("gives Avro bytes the headers that toKafka does", async () => {
      const fields = [{ name: "id", type: "string" }];
      const { Paid } = await generatedIn(
        project({ "schemas/Paid.avsc": { type: "record", name: "Paid", "x-outbox": { key: "id" }, fields } }),
      );
      const { url, client } = await outbox(outboxSql({ payload: "bytea" }));
      const options = { eventId: "e1", aggregateVersion: 1, occurredAt: "2026-03-01T12:00:00.25+02:00" };
      await client.query("BEGIN");
      await append(client, Paid.toRow({ id: "p" }, { ...options, encoding: "binary" }));
      await client.query("COMMIT");
      const { relay, topic } = relayOf(url, kafka, {
        connect: () => connect(url, { options: "-c timezone=Asia/Tokyo" }),
      });
      await relay.drain();
      const { key, headers, value } = Paid.toKafka({ id: "p" }, options);
      expect(headers.writerLayout).toBeDefined();
      expect(messagesOf(kafka, topic)).toEqual([expect.objectContaining({ key, headers, payload: String(value) })]);
    });

    test("sends rows with no aggregate, version or payload, and those of a partitioned table", async () => {
      const { url, client, query } = await outbox(`${foreignTable()} PARTITION BY LIST (event_type);
        CREATE TABLE one PARTITION OF outbox_events FOR VALUES IN ('Bad');
        CREATE TABLE two PARTITION OF outbox_events DEFAULT`);
      // The first row of each partition has the same ctid.
      await insert(client, "a", 1, "{}", "Bad");
      await insert(client, "b", null, null);
      await insert(client, null, 1);
      await query("ALTER TABLE outbox_events ALTER id DROP NOT NULL; UPDATE outbox_events SET id = NULL");
      await query("VACUUM FULL outbox_events");
      const verify = async (rows) => rows.map(({ eventType }) => (eventType === "Bad" ? "bad" : undefined));
      const { relay, sent } = relayOf(url, kafka, { verify });
      expect(await relay.drain()).toBe(1);
      expect(sent()).toEqual({ b: ["bnull"], null: ["null1"] });
      await expectUnpublished(query, ["a1"]);
    });

    test("marks rows whose id is NULL or needs quoting", async () => {
      const { url, client, query } = await outbox(foreignTable({ id: "text" }));
      for (const version of [1, 2, 3]) await insert(client, "a", version);
      await query(String.raw`UPDATE outbox_events SET id = (ARRAY[NULL, 'NULL', '"\,}'])[aggregate_version]`);
      const { relay, sent } = relayOf(url, kafka);
      expect([await relay.drain(), sent()]).toEqual([0, { a: ["a1", "a2", "a3"] }]);
    });

    test.each(["json", "jsonb", "text"])(
      "reads few rows at a time where %s payloads are large once unpacked",
      async (payload) => {
        const { url, query } = await outbox(foreignTable({ payload }));
        await query(`INSERT INTO outbox_events (event_id, aggregate_id, aggregate_version, event_type, payload)
        SELECT v, 'a', v, 'Happened', ('"' || repeat('x', 4000000) || '"')::${payload} FROM generate_series(1, 17) v`);
        const counts = [];
        const verify = async (rows) => rows.map(() => counts.push(rows.length) && "held");
        await relayOf(url, kafka, { verify }).relay.drain();
        expect(Math.max(...counts)).toBe(4);
      },
    );

    test("sends a row that commits after later rows were published", async () => {
      const { url, client } = await outbox();
      const slow = await session(url);
      await slow.query("BEGIN");
      await insert(slow, "a", 1);
      await insert(client, "b", 1);
      const { relay, start, sent } = relayOf(url, kafka);
      start();
      await until(() => relay.counts.published === 1);
      await slow.query("COMMIT");
      await until(() => relay.counts.published === 2);
      expect(sent()).toEqual({ a: ["a1"], b: ["b1"] });
    });

    test.each(["COMMIT", "ROLLBACK"])("waits for a missing version until its transaction's %s", async (end) => {
      const { url, client } = await outbox();
      const [slow, quick] = [await session(url), await session(url)];
      await insert(client, "a", 1);
      // The slow transaction has the greater id, which a snapshot does not list as running.
      await quick.query("BEGIN");
      await insert(quick, "a", 3);
      await slow.query("BEGIN");
      await insert(slow, "a", 2);
      await quick.query("COMMIT");
      const { relay, start, sent, notices } = relayOf(url, kafka, { gapWaitMs: 0 });
      start();
      for (const version of [1, 2, 3]) {
        await insert(client, "b", version);
        await until(() => relay.counts.published >= 1 + version);
      }
      expect(sent().a).toEqual(["a1"]);
      expect(relay.counts.waitingAggregates).toBe(1);
      await slow.query(end);
      await until(() => sent().a.includes("a3"));
      expect(sent().a).toEqual(end === "COMMIT" ? ["a1", "a2", "a3"] : ["a1", "a3"]);
      expect(notices).toEqual(end === "COMMIT" ? [] : [{ kind: "gap", aggregateIds: ["a"] }]);
    });

    test("drains versions that start above 1 or skip, and does not wait where one follows a published row", async () => {
      const { url, client } = await outbox();
      for (const version of [50, 41, 42]) await insert(client, "a", version);
      const first = relayOf(url, kafka, { gapWaitMs: 50 });
      expect(await first.relay.drain()).toBe(0);
      await insert(client, "a", 51);
      expect(await relayOf(url, kafka, { topic: first.topic, gapWaitMs: 3_600_000 }).relay.drain()).toBe(0);
      expect(first.sent()).toEqual({ a: ["a41", "a42", "a50", "a51"] });
    });

    test("gives up a drain that waits on an open transaction, and keeps the row", async () => {
      const { url, client, query } = await outbox();
      const slow = await session(url);
      await slow.query("BEGIN");
      await insert(slow, "a", 1);
      await insert(client, "a", 2);
      expect(await relayOf(url, kafka, { gapWaitMs: 0, leaseMs: 1000 }).relay.drain()).toBe(1);
      await expectUnpublished(query, ["a2"]);
    });

    test("holds back only the aggregate of a row that fails, says so once, and goes on when it is mended", async () => {
      const { url, client, query } = await outbox();
      for (const version of [1, 2, 3]) await insert(client, "held", version, version === 2 ? '{"bad":1}' : "{}");
      await query("UPDATE outbox_events SET aggregate_version = aggregate_version + 10");
      await insert(client, "b", 1);
      let failures = 0;
      const verify = async (rows) =>
        rows.map(({ payload }) => (/bad/.test(payload.text) && ++failures ? "bad" : undefined));
      const { relay, start, sent, notices } = relayOf(url, kafka, { verify, gapWaitMs: 0 });
      start();
      await until(() => failures >= 2);
      await expectUnpublished(query, ["held2", "held3"]);
      expect(notices.filter(({ kind }) => kind === "held")).toEqual([
        { kind: "held", row: { id: "2", eventId: "held2", eventType: "Happened", aggregateId: "held", reason: "bad" } },
      ]);
      await query("UPDATE outbox_events SET payload = '{}'");
      await until(() => relay.counts.published === 4 && relay.counts.heldAggregates === 0);
      expect(sent()).toEqual({ held: ["held1", "held2", "held3"], b: ["b1"] });
    });

    test("shares the shards, and takes over from a relay that stops", async () => {
      const { url, client } = await outbox();
      const [a, b] = [relayOf(url, kafka), relayOf(url, kafka)];
      a.start();
      await until(() => a.relay.counts.shards === 64);
      b.start();
      await until(() => a.relay.counts.shards === 32 && b.relay.counts.shards === 32);
      for (let n = 0; n < 40; n++) await insert(client, `k${n}-`, 1);
      await until(() => a.relay.counts.published + b.relay.counts.published === 40);
      expect(Math.min(a.relay.counts.published, b.relay.counts.published)).toBeGreaterThan(5);
      a.relay.stop();
      await until(() => b.relay.counts.shards === 64);
    });

    test("a request that arrives after its relay lost its locks only repeats events", async () => {
      const { url, client, query } = await outbox();
      for (const version of [1, 2]) await insert(client, "a", version);
      const delayed = [];
      const stuck = relayOf(
        url,
        clientWith(({ isProduce, send }) => (isProduce ? delayed.push(send) : send())),
      );
      stuck.start();
      await until(() => delayed.length > 0);
      await query("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ShareLock'");
      await insert(client, "a", 3);
      const heir = relayOf(url, kafka, { topic: stuck.topic });
      expect(await heir.relay.drain()).toBe(0);
      delayed[0]();
      await until(() => heir.sent().a.length === 5);
      expect(heir.sent()).toEqual({ a: ["a1", "a2", "a3", "a1", "a2"] });
    });

    test("sends in order where a SKIP LOCKED poller overtakes a row that another has claimed", async () => {
      const { url, client, query } = await outbox();
      for (const version of [1, 2]) await insert(client, "a", version);
      const poll = () => promisify(execFile)(process.execPath, [POLLER, url, kafka.broker, "overtaken", "--drain"]);
      await query("BEGIN; SELECT FROM outbox_events WHERE event_id = 'a1' FOR UPDATE");
      await poll();
      await query("ROLLBACK");
      await poll();
      expect((await project().report("audit", kafka.url("overtaken"))).errors).toEqual(["delivery/out-of-order"]);

      await query("UPDATE outbox_events SET published_at = NULL");
      await query("BEGIN; SELECT FROM outbox_events WHERE event_id = 'a1' FOR UPDATE");
      const { relay, sent } = relayOf(url, kafka);
      const draining = relay.drain();
      await until(async () => (await query("SELECT FROM pg_locks WHERE NOT granted")).length > 0);
      await query("ROLLBACK");
      expect([await draining, sent()]).toEqual([0, { a: ["a1", "a2"] }]);
    });

    test("finds the row that the broker refuses, and sends every other aggregate", async () => {
      const { url, client, query } = await outbox();
      // One partition's keys, since the whole request is refused.
      const keys = [..."abcdefghijklmnopqrstuvwxyz"].filter((key) => partitionFor(key, 4) === partitionFor("e", 4));
      expect(keys.length).toBeGreaterThan(3);
      for (const aggregate of keys)
        for (const version of [1, 2, 3])
          await insert(client, aggregate, version, aggregate + version === "e2" ? '{"poison":1}' : "{}");
      // The mock takes anything, so a request with that row goes to another topic, and its answer is rewritten.
      const MESSAGE_TOO_LARGE = 10;
      const strict = clientWith(({ bytes, send, socket }) => {
        if (bytes.includes("poison")) {
          bytes.write("dropped", bytes.indexOf("refuses"));
          socket.prependOnceListener("data", (answer) => {
            answer.writeInt16BE(MESSAGE_TOO_LARGE, answer.indexOf("dropped") + "dropped".length + 8);
          });
        }
        send();
      });
      const { relay, sent, notices } = relayOf(url, strict, { topic: "refuses" });
      expect(await relay.drain()).toBe(2);
      await expectUnpublished(query, ["e2", "e3"]);
      expect(notices).toMatchObject([
        { kind: "held", row: { eventId: "e2", reason: expect.stringContaining("larger") } },
      ]);
      const expected = keys.map((key) => [key, (key === "e" ? [1] : [1, 2, 3]).map((n) => key + n)]);
      expect(sent()).toEqual(Object.fromEntries(expected));
    });

    /** A client whose answers about `topic` pass through `rewrite`, with the place of the topic's name. */
    const withMetadata = (topic, rewrite) =>
      clientWith(({ bytes, send, socket }) => {
        if (bytes.readInt16BE(4) === METADATA)
          socket.prependOnceListener("data", (answer) => rewrite(answer, answer.indexOf(topic)));
        send();
      });

    test("goes on with the other partitions while one has no leader", async () => {
      const { url, client, query } = await outbox();
      const [stuck, free] = [0, 1].map((partition) =>
        [..."abcdefghijklm"].find((key) => partitionFor(key, 4) === partition),
      );
      for (const key of [stuck, free]) await insert(client, key, 1);
      const LEADER_NOT_AVAILABLE = 5;
      let offline = true;
      const cluster = withMetadata("leaderless", (answer, name) => {
        const firstPartition = name + "leaderless".length + 5;
        if (offline) answer.writeInt32BE(-1, answer.writeInt16BE(LEADER_NOT_AVAILABLE, firstPartition) + 4);
      });
      const { relay, start, notices } = relayOf(url, cluster, { topic: "leaderless" });
      start();
      await until(() => notices.length > 0);
      expect(notices[0].error.message).toBe("Kafka failed: partition 0 of leaderless has no leader.");
      await expectUnpublished(query, [`${stuck}1`]);
      offline = false;
      await until(() => relay.counts.published === 2);
    });

    test("names a topic that the cluster does not have", async () => {
      const { url, client } = await outbox();
      await insert(client, "a", 1);
      const UNKNOWN_TOPIC = 3;
      const cluster = withMetadata("absent", (answer, name) => answer.writeInt16BE(UNKNOWN_TOPIC, name - 4));
      const { start, notices } = relayOf(url, cluster, { topic: "absent" });
      start();
      await until(() => notices.length > 0);
      expect(notices[0].error.message).toBe("Kafka failed: there is no topic absent.");
    });

    test("backs off while Kafka is down, marks nothing, and shows the backlog", async () => {
      const { url, client, query } = await outbox();
      for (const version of [1, 2]) await insert(client, "a", version);
      let down = true;
      const flaky = clientWith(({ isProduce, send, socket }) =>
        down && isProduce ? socket.destroy(new Error("reset")) : send(),
      );
      const { relay, start, notices, topic } = relayOf(url, flaky);
      const metrics = relayMetrics(relay.counts, { connect: () => connect(url) });
      await metrics();
      start();
      await until(() => notices.length >= 3);
      expect(notices.map(({ error }) => error.of)).toContain("Kafka");
      expect(notices[2].retryInMs).toBeGreaterThan(2 * notices[0].retryInMs);
      await expectUnpublished(query, ["a1", "a2"]);
      const text = await metrics();
      expect(text).toContain("\noutbox_backlog_rows 2\n");
      expect(Number(/^outbox_backlog_oldest_age_seconds (.*)/m.exec(text)[1])).toBeGreaterThan(0.2);
      await expect(relayOf(url, flaky, { leaseMs: 1000, gapWaitMs: 0 }).relay.drain()).rejects.toThrow(/failed: /);
      down = false;
      await until(() => relay.counts.published === 2);
      expect(messagesOf(kafka, topic)).toHaveLength(2);
      expect(await metrics()).toMatch(/^outbox_backlog_rows 0$.*^outbox_backlog_oldest_age_seconds 0$/ms);
    });

    test("wakes on NOTIFY, and connects again when its connections are cut", async () => {
      const { url, client, query } = await outbox(outboxSql());
      const { relay, start } = relayOf(url, kafka, { pollMs: 3_600_000 });
      start();
      for (const version of [1, 2]) {
        await insert(client, "a", version);
        await until(() => relay.counts.published === version);
      }
      await query("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ShareLock'");
      await insert(client, "a", 3);
      await until(() => relay.counts.published === 3);
    });

    test("refuses a role from which row-level security may hide rows", async () => {
      const { url, client, query } = await outbox();
      await insert(client, "a", 1);
      await query(`CREATE ROLE courier; GRANT SELECT, UPDATE ON outbox_events TO courier;
        ALTER TABLE outbox_events ENABLE ROW LEVEL SECURITY`);
      const asCourier = () => relayOf(url, kafka, { connect: () => connect(url, { options: "-c role=courier" }) });
      for (const change of [
        "SELECT",
        "CREATE POLICY tenant ON outbox_events USING (aggregate_id = 'b')",
        "CREATE POLICY reads ON outbox_events FOR SELECT TO courier USING (true)",
        `CREATE POLICY marks ON outbox_events FOR UPDATE TO courier USING (true);
         CREATE POLICY narrow ON outbox_events AS RESTRICTIVE USING (aggregate_id = 'b')`,
      ]) {
        await query(change);
        await expect(asCourier().relay.drain()).rejects.toThrow("row-level security");
      }
      await query("DROP POLICY narrow ON outbox_events");
      const { relay } = asCourier();
      await relay.drain();
      expect(relay.counts.published).toBe(1);
    });

    test("refuses, before it sends, a table that it cannot use or mark", async () => {
      const { url, client, query } = await outbox(foreignTable({ payload: "xml" }));
      const drain = (options) => relayOf(url, kafka, options).relay.drain();
      await expect(drain({ table: "other" })).rejects.toThrow("there is no table other");
      await expect(drain()).rejects.toThrow("outbox_events.payload has the type xml");
      await query("ALTER TABLE outbox_events DROP payload");
      await expect(drain()).rejects.toThrow("has no column payload");
      await query("ALTER TABLE outbox_events ADD payload text");
      await insert(client, "a", 1);
      await expect(drain({ verify: () => Promise.reject(new Error("a bug")) })).rejects.toThrow(/^a bug$/);
      const readOnly = () => connect(url, { options: "-c default_transaction_read_only=on" });
      await expect(drain({ connect: readOnly })).rejects.toThrow("read-only");
    });
  });
});
