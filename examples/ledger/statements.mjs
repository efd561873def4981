// node statements.mjs [MOVEMENTS]: keeps the projection, until it is interrupted or holds that many movements.
import { setTimeout as sleep } from "node:timers/promises";
import kafkajs from "kafkajs";
import { consume } from "outbox-schema/delivery";
import pg from "pg";
import * as events from "./generated/index.js";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const consumer = await consume({
  name: "statements",
  pool,
  kafka: new kafkajs.Kafka({ brokers: [process.env.BROKER], logLevel: kafkajs.logLevel.NOTHING }),
  topics: ["accounts"],
  events,
  handlers: {
    async MoneyMoved({ payload }, { client }) {
      await client.query(
        `INSERT INTO statements AS s VALUES ($1, 1, $2)
          ON CONFLICT (account_id) DO UPDATE SET movements = s.movements + 1, net = s.net + $2`,
        [payload.account_id, payload.amount],
      );
    },
  },
});

let wanted = Number(process.argv[2] ?? Number.POSITIVE_INFINITY);
process.once("SIGINT", () => {
  wanted = 0;
});
while (Number((await pool.query("SELECT sum(movements) FROM statements")).rows[0].sum) < wanted) await sleep(200);
await consumer.stop();
await pool.end();
