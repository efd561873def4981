import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MarkQueue } from "../../src/delivery/relay/marker.js";

test("two connections mark each row once, none before an earlier one of its aggregate, and never fall far behind", async () => {
  const lengths = fc.array(fc.constantFrom(1, 3, 7, 900, 25_000), { minLength: 1, maxLength: 4 });
  const delays = fc.array(fc.nat(30), { minLength: 1, maxLength: 6 });
  let helped = 0;
  await fc.assert(
    fc.asyncProperty(lengths, delays, async (versions, turns) => {
      const rows = [];
      for (let n = 0; rows.length < 30_000; n++)
        for (let version = 1; version <= versions[n % versions.length]; version++)
          rows.push({ place: "", id: String(version), aggregate: String(n) });
      const reached = new Map();
      let [marked, statements] = [0, 0];
      const mark = async (some) => {
        for (let turn = turns[statements++ % turns.length]; turn > 0; turn--) await nextTurn();
        for (const { id, aggregate } of some) {
          if (Number(id) !== (reached.get(aggregate) ?? 0) + 1) throw new Error(`${aggregate} skips to ${id}`);
          reached.set(aggregate, Number(id));
        }
        marked += some.length;
      };
      const queue = new MarkQueue(mark, (some) => {
        helped++;
        return mark(some);
      });
      for (let at = 0; at < rows.length; at += 1000) {
        expect(at + 1000 - marked).toBeLessThanOrEqual(20_000);
        await queue.add(rows.slice(at, at + 1000));
        await nextTurn();
      }
      await queue.done();
      expect(marked).toBe(rows.length);
    }),
    { seed: 8, numRuns: 30 },
  );
  expect(helped).toBeGreaterThan(0);
});
