import { existsSync } from "node:fs";
import { Args, defineCommand } from "../cli/command.js";
import { checkTimeFlags, storeFlags } from "../cli/store-flags.js";
import { InputError } from "../model/input-error.js";
import { counted, grouped } from "../model/words.js";

const NOT_COPIED = `warning: the source is an outbox-schema server. Its ledgers, consumers, deploys and tokens are not copied.
  fix: To have those too, import the server's database, in place of its address, into an empty one.\n`;

export default defineCommand({
  summary: "Copy another registry into the database of `serve`, keeping its ids.",
  description:
    "It imports all or nothing. From an address it takes the schemas, with credentials as for `publish`, and a second run adds what is new. From another database of `serve` it takes everything.",
  examples: ["import https://registry.example.com", "import outbox-registry.db --db postgres://db/registry"],
  args: {
    source: Args.string({ required: true, description: "A Confluent-compatible registry, or a database of `serve`." }),
  },
  flags: { ...storeFlags, ...checkTimeFlags },
  async run({ args, flags }) {
    if (/^postgres(ql)?:/.test(args.source) || existsSync(args.source)) {
      const [{ cloneDatabase }, { commandLine }] = await Promise.all([
        import("../registry/store/clone.js"),
        import("../registry/server/caller.js"),
      ]);
      await cloneDatabase(args.source, flags.db, commandLine.actor);
      process.stdout.write("Imported the whole database.\n");
      return 0;
    }
    if (!args.source.includes("://"))
      throw new InputError("the source is neither a file nor an address that starts with https:// or postgres://.");
    const [{ RegistryClient }, { OutboxApi }, { copyRegistry }, { inert }] = await Promise.all([
      import("../registry/client/confluent.js"),
      import("../registry/client/outbox-api.js"),
      import("../registry/server/copy.js"),
      import("../report/text.js"),
    ]);
    const source = new RegistryClient(args.source);
    const isOurs = (await OutboxApi.of(source)) !== undefined;
    const { subjects, added, present, faults } = await copyRegistry(source, flags.db, flags["check-seconds"]);
    for (const fault of faults) process.stderr.write(`warning: ${inert(fault)} It is served, and not compared.\n`);
    if (isOurs) process.stderr.write(NOT_COPIED);
    const known = present > 0 ? `; ${grouped(present)} ${present === 1 ? "was" : "were"} there already` : "";
    process.stdout.write(`Imported ${counted(added, "version")} of ${counted(subjects, "subject")}${known}.\n`);
    return 0;
  },
});
