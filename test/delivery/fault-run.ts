// One run of the fault test: writers, three relays and two consumers, under a seeded series of faults.
// The seed fixes the faults and the writes, and the scheduler fixes how they interleave.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { onTestFinished } from "vitest";
import { append, consumerSql, outboxSql } from "../../src/delivery/delivery.entry.js";
import { connect, endOffsetsOf, insert, until } from "./support.js";

const TABLES = `${outboxSql()}${consumerSql()}
  CREATE TABLE entries (account text, amount bigint);
  CREATE TABLE ledger (account text PRIMARY KEY, balance bigint);
  CREATE TABLE applied (turn bigserial, event_id text, account text, version bigint);`;
const LEAST_RELAY_ROUNDS = 2;
/** On a slow machine the writers wait for the consumers, which bounds the run. */
const MOST_AHEAD = 1000;
export const LEASE_MS = 1500;
const RELAYS_WITH_LOCKS = `SELECT count(DISTINCT pid) FROM pg_locks WHERE locktype = 'advisory'`;
const SPARED = { application_name: "spared" };

function randomFrom(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const shuffled = (items) =>
    items
      .map((item) => [below(1e6), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  return { below, shuffled, pick: (items) => items[below(items.length)] };
}

/** A process that is started again whenever it ends, as a supervisor would. */
function supervised(args, cwd) {
  const service = { log: "", ownExits: 0 };
  let [child, wanted] = [undefined, true];
  const start = () => {
    child = spawn(process.execPath, args, { cwd, stdio: ["ignore", "ignore", "pipe"] });
    child.stderr.on("data", (text) => {
      service.log = (service.log + text).slice(-2000);
    });
    child.on("exit", (_, signal) => {
      if (signal === null) service.ownExits++;
      if (wanted) start();
    });
  };
  start();
  onTestFinished(async () => {
    wanted = false;
    if (child.kill("SIGKILL")) await once(child, "exit");
  });
  return Object.assign(service, {
    kill: () => child.kill("SIGKILL"),
    async pauseWhile(wait) {
      const paused = child;
      paused.kill("SIGSTOP");
      await wait();
      paused.kill("SIGCONT");
    },
  });
}

/** Gives what went wrong, by kind. `programs` has the arguments of a relay and of a consumer. */
export async function faultRun({ seed, database: { url }, kafka, topic, events, cwd, programs }) {
  const pool = new pg.Pool({ connectionString: url, max: 2, ...SPARED }).on("error", () => {});
  onTestFinished(() => pool.end());
  const query = async (sql) => (await pool.query(sql)).rows;
  await query(TABLES);
  const number = async (sql) => Number(Object.values((await query(sql))[0])[0]);
  const applied = () => number("SELECT count(*) FROM applied");
  const published = () => number("SELECT count(published_at) FROM outbox_events");
  const grows = async (count, by) => {
    const before = await count();
    await until(async () => (await count()) >= before + by, 200_000);
  };
  const run = { going: true, moved: 0, consumersDone: false };
  onTestFinished(() => Object.assign(run, { going: false }));
  const pace = async (ms) => {
    await sleep(ms);
    while (run.going && run.moved - (await applied()) > MOST_AHEAD) await sleep(100);
  };
  const moved = (account, random) => ({
    account_id: account,
    amount: BigInt(random.pick([-1, 1]) * (1 + random.below(999))),
  });
  const enter = (client, { account_id, amount }) =>
    client.query("INSERT INTO entries VALUES ($1, $2)", [account_id, amount]);

  /** Rivals for the same few accounts. Some transactions are slow, and some roll back. */
  async function write(random) {
    while (run.going) {
      const client = await connect(url).catch(() => undefined);
      try {
        while (run.going) {
          await client.query("BEGIN");
          const account = `account-${random.below(12)}`;
          const movement = moved(account, random);
          await enter(client, movement);
          await append(client, events.MoneyMoved.toRow(movement));
          if (random.below(5) === 0)
            await append(client, events.AccountRenamed.toRow({ account_id: account, name: "é" }));
          if (random.below(20) === 0) await sleep(random.below(400));
          const commits = random.below(8) > 0;
          await client.query(commits ? "COMMIT" : "ROLLBACK");
          if (commits) run.moved++;
          await pace(random.below(60));
        }
      } catch (error) {
        if (client && !/terminat|not queryable|ECONNRESET|EPIPE/i.test(error.message)) throw error;
      } finally {
        await client?.end();
      }
    }
  }

  /** A writer that numbers its own events, and commits each odd version after the even one that follows it. */
  async function writeOutOfOrder(random) {
    const [slow, quick] = [await connect(url, SPARED), await connect(url, SPARED)];
    for (let version = 1; run.going; version += 2) {
      for (const [step, client] of [slow, quick].entries()) {
        const movement = moved("unruly-", random);
        await client.query("BEGIN");
        await enter(client, movement);
        await insert(client, "unruly-", version + step, events.MoneyMoved.toRow(movement).payload, "MoneyMoved");
      }
      await quick.query("COMMIT");
      await sleep(200 + random.below(400));
      await slow.query("COMMIT");
      run.moved += 2;
      await pace(200);
    }
    await Promise.all([slow.end(), quick.end()]);
  }

  const relays = [1, 2, 3].map(() => supervised(programs.relay, cwd));
  const consumers = [1, 2].map(() => supervised(programs.consumer, cwd));
  const cutConnections = (random) =>
    query(`SELECT pg_terminate_backend(pid) FROM (SELECT pid, row_number() OVER (ORDER BY pid) AS place FROM pg_stat_activity
      WHERE datname = current_database() AND backend_type = 'client backend'
        AND application_name <> 'spared') others WHERE place % 3 = ${random.below(3)}`);

  async function troubleRelays(random) {
    const faults = [
      () => random.pick(relays).kill(),
      () => random.pick(relays).pauseWhile(() => sleep(random.below(500))),
      // A stopped broker catches relays between sending and marking. This one wakes when others have its rows.
      async () => {
        let pausing: Promise<void> | undefined;
        await kafka.pauseWhile(async () => {
          await sleep(400);
          pausing = random.pick(relays).pauseWhile(async () => {
            await sleep(LEASE_MS);
            await until(async () => (await number(RELAYS_WITH_LOCKS)) < relays.length);
            await grows(published, 40);
          });
        });
        await pausing;
      },
      () => kafka.pauseWhile(() => sleep(400).then(() => random.pick(relays).kill())),
      () => cutConnections(random),
    ];
    for (let round = 0; round < LEAST_RELAY_ROUNDS || !run.consumersDone; round++)
      for (const fault of random.shuffled(faults)) {
        if (round >= LEAST_RELAY_ROUNDS && run.consumersDone) return;
        await grows(published, 20 + random.below(40));
        await fault();
      }
  }

  async function troubleConsumers(random) {
    const kill = (consumer) => consumer.kill();
    const pause = (ms) => (consumer) => consumer.pauseWhile(() => sleep(ms));
    // The long pause outlasts the consumer's place in the group.
    for (const [turn, fault] of random.shuffled([kill, kill, pause(500), pause(6000)]).entries()) {
      await grows(applied, 40 + random.below(40));
      await fault(consumers[turn % 2]);
    }
    await grows(applied, 40);
    run.consumersDone = true;
  }

  const admin = kafka.client.admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());
  const settled = async () => {
    if ((await number("SELECT count(*) - count(published_at) FROM outbox_events")) > 0) return false;
    const [{ partitions }] = await admin.fetchOffsets({ groupId: topic, topics: [topic] });
    const ends = endOffsetsOf(kafka, topic);
    const consumed = partitions.every(({ partition, offset }) => Math.max(offset, 0) === ends[partition]);
    return consumed && (await number("SELECT count(*) FROM waiting_events")) === 0;
  };
  const random = (stream) => randomFrom(seed * 1000 + stream * 7919);
  try {
    const trouble = Promise.all([troubleRelays(random(1)), troubleConsumers(random(2))]).finally(() => {
      run.going = false;
    });
    await Promise.all([trouble, writeOutOfOrder(random(3)), ...[4, 5, 6].map((stream) => write(random(stream)))]);
    await until(settled, 200_000);
  } catch (cause) {
    throw new Error(`seed ${seed}:\n${[...relays, ...consumers].map(({ log }) => log).join("\n--\n")}`, { cause });
  }

  const source = "SELECT event_id FROM outbox_events WHERE event_type = 'MoneyMoved'";
  return {
    committed: await number(`SELECT count(*) FROM (${source}) s`),
    faults: {
      lost: await number(`SELECT count(*) FROM (${source} EXCEPT SELECT event_id FROM applied) s`),
      invented: await number(`SELECT count(*) FROM (SELECT event_id FROM applied EXCEPT ${source}) s`),
      repeated: await number("SELECT count(*) - count(DISTINCT event_id) FROM applied"),
      outOfOrder: await number(`SELECT count(*) FILTER (WHERE version < before) FROM
        (SELECT version, lag(version) OVER (PARTITION BY account ORDER BY turn) AS before FROM applied) s`),
      wrongBalances: await number(`SELECT count(*) FILTER (WHERE balance IS DISTINCT FROM total) FROM ledger
        FULL JOIN (SELECT account, sum(amount) AS total FROM entries GROUP BY 1) s USING (account)`),
      crashes: [...relays, ...consumers].reduce((sum, { ownExits }) => sum + ownExits, 0),
    },
  };
}
