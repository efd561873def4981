import { defineCommand, Flags } from "../cli/command.js";
import { defaultPayloadType, payloadFlag, tableFlag } from "../cli/delivery-flags.js";

export default defineCommand({
  summary: "Print the SQL for the outbox table and the consumer's tables.",
  description: "It changes no database, and what it prints can be run more than once.",
  examples: ["sql | psql postgres://admin@db/shop", "sql --role producer --payload bytea", "sql --role consumer"],
  flags: {
    role: Flags.option({ options: ["producer", "consumer"] as const, summary: "Print only one side's tables." })(),
    table: tableFlag,
    payload: payloadFlag,
    debezium: Flags.boolean({ summary: "Debezium publishes: add its heartbeat table, and no trigger for the relay." }),
  },
  async run({ flags: { role, table, payload, debezium } }) {
    const { consumerSql, outboxSql } = await import("../delivery/sql.js");
    const parts = [];
    if (role !== "consumer")
      parts.push(outboxSql({ table, debezium, payload: payload ?? (await defaultPayloadType()) }));
    if (role !== "producer") parts.push(consumerSql());
    process.stdout.write(parts.join("\n"));
    return 0;
  },
});
