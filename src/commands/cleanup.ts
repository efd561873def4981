import { defineCommand, Flags } from "../cli/command.js";
import { databaseArg, durationOf, postgresUrl, tableFlag } from "../cli/delivery-flags.js";
import { counted } from "../model/words.js";

export default defineCommand({
  summary: "Delete outbox rows that were published long ago.",
  description: "Unpublished rows stay, and so does each aggregate's last published one.",
  examples: [
    "cleanup postgres://app@db/shop --older-than 30d --dry-run",
    "cleanup postgres://app@db/ledger --processed --older-than 30d",
  ],
  args: { database: databaseArg },
  flags: {
    "older-than": Flags.string({ required: true, summary: "The least age, such as 7d.", helpValue: "AGE" }),
    "dry-run": Flags.boolean({ summary: "Count the rows, and delete none." }),
    table: tableFlag,
    debezium: Flags.boolean({ summary: "Debezium marks no row, so go by when each was written." }),
    processed: Flags.boolean({
      summary: "Clean a consumer's processed_events instead.",
      exclusive: ["debezium", "table"],
    }),
  },
  async run({ args, flags }) {
    const { table, debezium, processed, "dry-run": dryRun } = flags;
    const options = { table, debezium, dryRun, olderThanSeconds: durationOf(flags["older-than"], "--older-than") };
    const { connectPostgres, postgresError } = await import("../io/postgres.js");
    const { cleanOutbox, cleanProcessed } = await import("../delivery/cleanup.js");
    const client = await connectPostgres(postgresUrl(args.database));
    try {
      const rows = counted(await (processed ? cleanProcessed : cleanOutbox)(client, options), "row");
      process.stdout.write(
        `${dryRun ? "Would delete" : "Deleted"} ${rows} of ${processed ? "processed_events" : table}.\n`,
      );
      return 0;
    } catch (cause) {
      throw postgresError(args.database, cause);
    } finally {
      await client.end();
    }
  },
});
