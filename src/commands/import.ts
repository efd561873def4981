import { Args, defineCommand } from "../cli/command.js";
import { checkTimeFlags, storeFlags } from "../cli/store-flags.js";
import { counted, grouped } from "../model/words.js";

const NOT_COPIED = `warning: the source is an outbox-schema server. Its ledgers, consumers, deploys and tokens are not copied.
  fix: Run \`publish\` and \`deployed\` against the new server in each repository, the consumers' first.\n`;

export default defineCommand({
  summary: "Copy another registry's schemas into the database of `serve`, keeping their ids.",
  description: "It imports all or nothing, and a second run adds what is new. Credentials are as for `publish`.",
  examples: ["import https://registry.example.com"],
  args: { url: Args.string({ required: true, description: "A Confluent-compatible registry." }) },
  flags: { ...storeFlags, ...checkTimeFlags },
  async run({ args, flags }) {
    const [{ RegistryClient }, { OutboxApi }, { copyRegistry }, { inert }] = await Promise.all([
      import("../registry/client/confluent.js"),
      import("../registry/client/outbox-api.js"),
      import("../registry/server/copy.js"),
      import("../report/text.js"),
    ]);
    const source = new RegistryClient(args.url);
    const isOurs = (await OutboxApi.of(source)) !== undefined;
    const { subjects, added, present, faults } = await copyRegistry(source, flags.db, flags["check-seconds"]);
    for (const fault of faults) process.stderr.write(`warning: ${inert(fault)} It is served, and not compared.\n`);
    if (isOurs) process.stderr.write(NOT_COPIED);
    const known = present > 0 ? `; ${grouped(present)} ${present === 1 ? "was" : "were"} there already` : "";
    process.stdout.write(`Imported ${counted(added, "version")} of ${counted(subjects, "subject")}${known}.\n`);
    return 0;
  },
});
