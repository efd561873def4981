import { expect, test } from "vitest";
import { shownEventId } from "../../src/replay/event-ids.js";
import { jsonLines, project, runCli } from "../support/cli.js";

test.each([
  ["cust-7708:1", "cust-7708", false],
  ["Cust:7708:1", "cust-7708", false],
  ["scan-0146000125-1", "JD0146000125", false],
  ["read-48151-1", "0000048151", false],
  ["read48151623x", "AB0048151623", false],
  ["lot-482-3", "482", false],
  ["bid-L77-3", "l77", false],
  ["7708-1", "cust-7708", false],
  ["ANN_LEE/3", "ann.lee", false],
  ["0190a1b2c3d47e5f8a9b0c1d2e3f4a5b-2", "0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b", false],
  ["0190a1b2-c3d4-7e5f-8a9b-ffffffffffff", "0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b", true],
  ["order-event-17708", "order-7708", true],
  ["e12", "12", true],
  ["welcome:zoe%40example.com", "u-1", false],
  ["signup:zoe.mueller", "zoe.mueller@example.com", false],
  ["greet:Zo%C3%AB%20Ray", "Zoë Ray", false],
  ["sale:50%", "zoe.mueller@example.com", true],
])("the event id %s of the aggregate %s may be shown: %s", (eventId, aggregateId, shown) => {
  expect(shownEventId({ eventId, aggregateId })).toBe(shown ? eventId : undefined);
});

test.each([["replay"], ["audit"], ["capture"]])(
  "%s shows no event id that holds a value of the payload",
  async (command) => {
    const iban = "DE89370400440532013000";
    const row = { eventId: `debit-${iban}-05`, eventType: "Paid", payload: { iban, amount: "many" } };
    const { root } = project({
      "schemas/Paid.json": { type: "object", properties: { iban: { type: "string" }, amount: { type: "integer" } } },
      "dump.jsonl": jsonLines([row, row, { ...row, eventId: "debit-77" }]),
    });
    const env = { OUTBOX_SCHEMA_KEY: "a key that only this test uses" };
    const { stdout } = await runCli([command, "dump.jsonl"], { cwd: root, env });
    expect(stdout).toContain("such as debit-77");
    expect(stdout).not.toContain(iban);
  },
);
