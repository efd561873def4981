import { Args, defineCommand, Flags } from "../cli/command.js";
import { databaseArg, defaultPayloadType, payloadFlag, postgresUrl, tableFlag } from "../cli/delivery-flags.js";
import type { DebeziumOptions } from "../delivery/debezium.js";
import { InputError } from "../model/input-error.js";

export default defineCommand({
  summary: "Print the settings of a Debezium connector that publishes the outbox.",
  description: "It connects to nothing, and prints no password. Post the JSON to Kafka Connect's /connectors.",
  examples: [
    "debezium postgres://debezium@db/shop payments",
    "debezium postgres://debezium@db/shop payments --payload bytea",
  ],
  args: { database: databaseArg, topic: Args.string({ required: true, description: "The topic to publish to." }) },
  flags: {
    table: tableFlag,
    payload: payloadFlag,
    "aggregate-type": Flags.boolean({ summary: "Send the table's aggregate_type column, as the relay does." }),
  },
  async run({ args, flags: { table, payload, "aggregate-type": aggregateType } }) {
    const { debeziumConnector } = await import("../delivery/debezium.js");
    const database = databaseOf(postgresUrl(args.database));
    const options = {
      database,
      topic: args.topic,
      table,
      aggregateType,
      payload: payload ?? (await defaultPayloadType()),
    };
    process.stdout.write(`${JSON.stringify(debeziumConnector(options), null, 2)}\n`);
    return 0;
  },
});

function databaseOf(address: string): DebeziumOptions["database"] {
  try {
    const { username, hostname: host, port, pathname, searchParams } = new URL(address);
    const [user = "", name = ""] = [username, pathname.slice(1)].map(decodeURIComponent);
    // Part of a password that is not percent-encoded would pass for the host or the database.
    if (user && host && name && !/^[^/]*\/\/.*[/#?].*@/.test(address)) {
      const ssl = [...searchParams].filter(([setting]) => /^ssl(?:mode|rootcert|cert|key)$/.test(setting));
      // Debezium has libpq's modes, of which this is none.
      for (const setting of ssl) if (setting.join("=") === "sslmode=no-verify") setting[1] = "require";
      return { host, port: Number(port || 5432), user, name, ssl: Object.fromEntries(ssl) };
    }
  } catch {
    // The message below shows no password.
  }
  throw new InputError("the database must be written postgres://user@host:port/database.");
}
