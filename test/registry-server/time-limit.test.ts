import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { publishEvent } from "../../src/registry/server/events.js";
import { GatePool, Unfinished } from "../../src/registry/server/gate/pool.js";
import { Registry } from "../../src/registry/server/registry.js";
import { Store } from "../../src/registry/store/store.js";
import { job, memo, repositoryAt } from "../publish/support.js";

test("each new version of a ledger has a time limit, and one that runs out is undecided and can be overridden", async () => {
  const folder = repositoryAt("");
  for (const more of [{}, { memo }]) await folder.release("avro", job("s", more));
  const files = Object.fromEntries(
    ["v1.json", "v2.json"].map((name) => [name, folder.read(`contracts/events/Job/${name}`)]),
  );
  const [store, pool] = [await Store.open(join(folder.root, "registry.db")), new GatePool(20_000)];
  onTestFinished(() => Promise.all([store.close(), pool.close()]));
  const run = pool.run.bind(pool);
  const spy = vi
    .spyOn(pool, "run")
    .mockImplementation((task, input) => (input.mode ? Promise.reject(new Unfinished("late")) : run(task, input)));
  const publish = (override) =>
    publishEvent(new Registry(store, pool), { actor: "a", role: "admin", override }, "Job", {
      files,
      registrations: [],
    });

  await expect(publish()).rejects.toMatchObject({ status: 409, findings: [{ rule: "structure/undecided" }] });
  expect(spy.mock.calls[0][2]).toBe(2);
  expect((await publish("It is slow")).versions).toHaveLength(2);
});
