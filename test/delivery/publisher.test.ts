import fc from "fast-check";
import { expect, test } from "vitest";
import { Refusal } from "../../src/delivery/kafka/topic.js";
import { Publisher } from "../../src/delivery/relay/publisher.js";

const PARTITIONS = 3;
const message = (aggregate, version, value = "") => ({ key: String(aggregate), version, headers: [], value });

/** A broker that takes each batch whole or not at all, and does to it what `fate` says. */
function brokerWith(fate) {
  const log = [];
  const batchSizes = [];
  const send = async (batches) => {
    const failures = new Map();
    for (const [partition, batch] of batches) {
      const outcome = fate(batch);
      batchSizes.push(batch.length);
      if (outcome === "acknowledged" || outcome === "unanswered") log.push(...batch);
      if (outcome !== "acknowledged")
        failures.set(partition, outcome === "refused" ? new Refusal("no") : new Error(outcome));
    }
    return failures;
  };
  return { log, batchSizes, partitions: PARTITIONS, partitionOf: (key) => key % PARTITIONS, send };
}

test("whichever partitions of a request fail, versions first arrive in order, and only a refused row holds any back", async () => {
  const aggregates = fc.array(fc.array(fc.nat(9), { maxLength: 8 }), { maxLength: 10 });
  const fates = fc.array(fc.constantFrom("acknowledged", "acknowledged", "dropped", "unanswered"), { maxLength: 20 });
  await fc.assert(
    fc.asyncProperty(aggregates, fates, fc.integer({ min: 1, max: 30 }), async (dice, script, chunk) => {
      const all = dice.flatMap((rolls, key) => rolls.map((roll, at) => message(key, at + 1, roll === 0 ? "bad" : "")));
      const left = [...script];
      const broker = brokerWith((batch) =>
        batch.some(({ value }) => value) ? "refused" : (left.pop() ?? "acknowledged"),
      );
      const marked = new Set();
      let refused = [];
      for (let failed = true; failed; ) {
        refused = [];
        const publisher = new Publisher(broker, (row) => refused.push(row));
        const backlog = all.filter((row) => !marked.has(row));
        for (let at = 0; at < backlog.length; at += chunk)
          for (const row of await publisher.publish(backlog.slice(at, at + chunk))) marked.add(row);
        failed = publisher.failures.size > 0;
      }
      for (const key of dice.keys()) {
        const own = (rows) => [...rows].filter((row) => row.key === String(key));
        const bad = own(all).findIndex(({ value }) => value);
        const sendable = bad < 0 ? own(all) : own(all).slice(0, bad);
        expect(own(new Set(broker.log))).toEqual(sendable);
        expect(own(marked)).toEqual(sendable);
        expect(own(refused)).toEqual(bad < 0 ? [] : [own(all)[bad]]);
      }
    }),
    { seed: 8, numRuns: 400 },
  );
});

test("keeps a batch under a megabyte, sends a larger message alone, and holds one that no broker would read", async () => {
  const broker = brokerWith(() => "acknowledged");
  const refused = [];
  const sizes = [400_000, 400_000, 400_000, 3_000_000, 10, 60_000_000, 10];
  const rows = sizes.map((size, at) => message(0, at + 1, Buffer.alloc(size)));
  const sent = await new Publisher(broker, ({ version }, reason) => refused.push([version, reason])).publish(rows);
  expect(sent.map(({ version }) => version)).toEqual([1, 2, 3, 4, 5]);
  expect(broker.batchSizes).toEqual([2, 1, 1, 1]);
  expect(refused).toEqual([[6, "it is larger than 50 MB"]]);
});
