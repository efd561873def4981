import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recordSample } from "../../src/testing/testing.entry.js";
import { project } from "../support/cli.js";

test.each([
  ["row", (payload) => ({ event_id: randomUUID(), event_type: "Paid", payload })],
  ["CloudEvent", (data) => ({ specversion: "1.0", id: randomUUID(), source: "/pay", type: "Paid", data })],
  ["MassTransit envelope", (message) => ({ messageId: randomUUID(), messageType: ["urn:message:S:Paid"], message })],
])("a scenario that is recorded as a %s is compared", async (_, rowOf) => {
  const shop = project({ "schemas/Paid.json": { type: "object", properties: { amount: { type: "integer" } } } });
  const record = (amount, file) => recordSample(rowOf({ amount }), { scenario: "basket", file: join(shop.root, file) });
  record(2500, "fixtures/scenarios.jsonl");
  await shop.run("release");
  record(25, "samples.jsonl");
  expect((await shop.report("check", "--samples", "samples.jsonl")).errors).toEqual(["drift/value-changed amount"]);
});
