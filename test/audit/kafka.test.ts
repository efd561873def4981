import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { describeKafka, useKafka } from "../support/kafka.js";
import { audit, event } from "./support.js";

function message(aggregateId, version, more) {
  const { payload, ...row } = event(aggregateId, version);
  const headers = { ...row, aggregateVersion: String(version) };
  return { partition: 0, key: aggregateId, headers, value: JSON.stringify(payload), ...more };
}

describeKafka("audit of a topic", () => {
  const kafka = useKafka();

  test("finds the same faults on the topic and in its dump", async () => {
    await kafka.produce("faulty", [
      ...[5, 6, 5, 6, 7].map((version) => message("sound", version, { partition: 2 })),
      ...[1, 3, 2].map((version) => message("swapped", version)),
      message("split", 1),
      message("split", 2, { partition: 1 }),
      message("keyed", 1, { key: "other" }),
      message("unkeyed", 1, { key: null }),
      { partition: 2, key: "sound", value: null },
    ]);
    const folder = project({ dump: kafka.kcat(["-C", "-t", "faulty", "-J", "-e", "-q"]) });
    const counts = { redelivery: 2, "out-of-order": 1, "split-aggregate": 1, "wrong-key": 2 };
    expect((await audit(folder, kafka.url("faulty"))).counts).toEqual(counts);
    expect((await audit(folder, "dump")).counts).toEqual(counts);
  });

  test("a topic with no events does not pass in silence", async () => {
    // The mock makes a topic when it is asked about one.
    kafka.kcat(["-L", "-t", "empty"]);
    expect((await audit(project(), kafka.url("empty"))).counts).toEqual({ "replay/no-rows": 1 });
  });

  test("compares the key with the event's key field where no header names the aggregate", async () => {
    const schema = {
      type: "object",
      "x-outbox": { key: "order" },
      properties: { order: { type: "string" } },
      required: ["order"],
    };
    const routed = (id, key) => ({
      key,
      headers: { id, aggregateVersion: "1" },
      value: JSON.stringify({ order: `o-${id}` }),
    });
    await kafka.produce("routed", [routed("1", "o-1"), routed("2", "2")]);
    const folder = project({ "schemas/OrderPaid.json": schema });
    expect((await audit(folder, kafka.url("routed"), "--event", "OrderPaid")).counts).toEqual({ "wrong-key": 1 });
  });
});
