// Keeps a ledger, and a log of what it applied. A naive one applies each message as it comes.
// node ledger-consumer.mjs DATABASE BROKER TOPIC [--naive], in a folder that has `generated/`.
import { pathToFileURL } from "node:url";
import kafkajs from "kafkajs";
import pg from "pg";
import { consume } from "../../../dist/delivery.entry.js";

const [url, broker, topic, naive] = process.argv.slice(2);
const events = await import(pathToFileURL("generated/index.js").href);
const kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING });
const pool = new pg.Pool({ connectionString: url });
const group = { sessionTimeout: 4000, heartbeatInterval: 300, maxWaitTimeInMs: 100 };

async function MoneyMoved({ eventId, aggregateVersion, payload }, { client }) {
  await client.query(
    `WITH logged AS (INSERT INTO applied (event_id, account, version) VALUES ($1, $2, $3))
      INSERT INTO ledger AS l VALUES ($2, $4) ON CONFLICT (account) DO UPDATE SET balance = l.balance + $4`,
    [eventId, payload.account_id, aggregateVersion, payload.amount],
  );
}

if (naive) {
  const consumer = kafka.consumer({ groupId: topic, ...group });
  consumer.on(consumer.events.CRASH, () => process.exit(1));
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    async eachMessage(record) {
      const event = events.decodeEvent(record);
      if (event.eventType === "MoneyMoved") await MoneyMoved(event, { client: pool });
    },
  });
} else {
  const handlers = { MoneyMoved };
  await consume({ name: topic, pool, kafka, topics: [topic], events, handlers, group, idleTimeoutMs: 2000 });
}
