// The usual relay: claim a hundred rows that no one else has, send them, mark them.
// node naive-poller.mjs DATABASE BROKER TOPIC [--drain]
import { setTimeout as sleep } from "node:timers/promises";
import kafkajs from "kafkajs";
import pg from "pg";

const [url, broker, topic, drain] = process.argv.slice(2);
const client = new pg.Client(url);
const kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING });
const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
await Promise.all([client.connect(), producer.connect()]);

for (;;) {
  await client.query("BEGIN");
  const { rows } = await client.query(`
    SELECT id, event_id, event_type, aggregate_id, aggregate_version, payload::text FROM outbox_events
    WHERE published_at IS NULL ORDER BY id LIMIT 100 FOR UPDATE SKIP LOCKED`);
  if (rows.length > 0) {
    const messages = rows.map((row) => ({
      key: row.aggregate_id,
      value: row.payload,
      headers: { eventId: row.event_id, eventType: row.event_type, aggregateVersion: String(row.aggregate_version) },
    }));
    await producer.send({ topic, messages });
    await client.query("UPDATE outbox_events SET published_at = now() WHERE id = ANY ($1)", [rows.map(({ id }) => id)]);
  }
  await client.query("COMMIT");
  if (rows.length === 0 && drain) break;
  if (rows.length === 0) await sleep(20);
}
await Promise.all([client.end(), producer.disconnect()]);
