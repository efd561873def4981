import { Args, defineCommand } from "../cli/command.js";
import { databaseArg, defaultPayloadType, payloadFlag, postgresUrl, tableFlag } from "../cli/delivery-flags.js";
import { InputError } from "../model/input-error.js";

export default defineCommand({
  summary: "Print the settings of a Debezium connector that publishes the outbox.",
  description: "It connects to nothing, and prints no password. Post the JSON to Kafka Connect's /connectors.",
  examples: [
    "debezium postgres://debezium@db/shop payments",
    "debezium postgres://debezium@db/shop payments --payload bytea",
  ],
  args: { database: databaseArg, topic: Args.string({ required: true, description: "The topic to publish to." }) },
  flags: { table: tableFlag, payload: payloadFlag },
  async run({ args, flags: { table, payload } }) {
    const { debeziumConnector } = await import("../delivery/debezium.js");
    const [, user, host, port = 5432, name] =
      /^\w+:\/\/([\w.-]+)(?::[^@/]*)?@([\w.-]+)(?::(\d+))?\/([\w.-]+)$/.exec(postgresUrl(args.database)) ?? [];
    if (!user || !host || !name)
      throw new InputError("the database must be written postgres://user@host:port/database.");
    const database = { host, port: Number(port), user, name };
    const options = { database, topic: args.topic, table, payload: payload ?? (await defaultPayloadType()) };
    process.stdout.write(`${JSON.stringify(debeziumConnector(options), null, 2)}\n`);
    return 0;
  },
});
