// node transfer.mjs FROM TO CENTS: one transaction changes both balances and appends both events.
import { append } from "outbox-schema/delivery";
import pg from "pg";
import { MoneyMoved, units } from "./generated/index.js";

const [from, to, cents] = process.argv.slice(2);
const client = new pg.Client(process.env.DATABASE_URL);
await client.connect();

async function move(account, amount) {
  const { rowCount } = await client.query("UPDATE accounts SET balance = balance + $2 WHERE id = $1", [
    account,
    amount,
  ]);
  if (rowCount === 0) throw new Error(`there is no account ${account}`);
  await append(client, MoneyMoved.toRow({ account_id: account, amount: units.minorEUR(amount) }));
}

try {
  await client.query("BEGIN");
  await move(to, BigInt(cents));
  await move(from, -BigInt(cents));
  await client.query("COMMIT");
  console.log("Committed.");
} catch (error) {
  await client.query("ROLLBACK");
  console.error(`Rolled back: ${error.message}`);
  process.exitCode = 1;
} finally {
  await client.end();
}
