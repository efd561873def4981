import { expect, test } from "vitest";
import { memo, released } from "../check/released.js";
import { paid, paidRows, schemaFile } from "../support/events.js";

test.each([
  ["memo", 2],
  ["amount", 1],
])("in backward mode, dropping memo while a consumer reads %s gives minReader %i", async (read, minReader) => {
  const shop = await released({
    event: paid({ memo }),
    files: {
      "outbox-schema.json": { mode: "backward", events: { Paid: { consumersComplete: true } } },
      "contracts/consumers/ledger.json": { owner: "finance", events: { Paid: { version: 1, fields: [read] } } },
    },
  });
  shop.edit(paid());
  await shop.release();
  expect(shop.version(2).minReader).toBe(minReader);
});

test("--rename takes one pair, and leaves the events that follow it", async () => {
  const files = { "fixtures/rows.jsonl": paidRows([{ amount: 1, memo: "a" }], { schemaVersion: 1 }) };
  const shop = await released({ event: paid({ memo }), files });
  shop.edit(paid({ note: memo }));
  const breaking = ["--breaking", "--reason", "Renamed", "--rename"];
  expect((await shop.run("release", ...breaking, "memo")).stderr).toContain('takes OLD=NEW, not "memo"');
  await shop.release(...breaking, "memo=note", "Paid");
  expect(shop.read("contracts/events/Paid/v1-to-v2.ts")).toContain("old.memo");
});

test.each([[[]], [["--against", "main"]]])(
  "a retired event that is released again %j is retired no more",
  async (args) => {
    const shop = await released({ files: schemaFile("avro", paid({}, {}, "Held")) });
    shop.remove("schemas/Paid.json");
    await shop.run("retire", "Paid", "--reason", "Unused");
    shop.commit();
    shop.edit(paid());
    await shop.release(...args);
    expect(await shop.errors(...args)).toEqual([]);
    shop.remove("schemas/Paid.json");
    expect(await shop.errors()).toEqual(["semantics/event-removed"]);
  },
);
