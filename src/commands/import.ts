import { Args, defineCommand } from "../cli/command.js";
import { checkTimeFlags, storeFlags } from "../cli/store-flags.js";
import { counted, grouped } from "../model/words.js";

export default defineCommand({
  summary: "Copy another registry's schemas into the database of `serve`, keeping their ids.",
  description: "It imports all or nothing, and a second run adds what is new. Credentials are as for `publish`.",
  examples: ["import https://registry.example.com"],
  args: { url: Args.string({ required: true, description: "A Confluent-compatible registry." }) },
  flags: { ...storeFlags, ...checkTimeFlags },
  async run({ args, flags }) {
    const [{ RegistryClient }, { copyRegistry }, { inert }] = await Promise.all([
      import("../registry/client/confluent.js"),
      import("../registry/server/copy.js"),
      import("../report/text.js"),
    ]);
    const source = new RegistryClient(args.url);
    const { subjects, added, present, faults } = await copyRegistry(source, flags.db, flags["check-seconds"]);
    for (const fault of faults) process.stderr.write(`warning: ${inert(fault)} It is served, and not compared.\n`);
    const known = present > 0 ? `; ${grouped(present)} ${present === 1 ? "was" : "were"} there already` : "";
    process.stdout.write(`Imported ${counted(added, "version")} of ${counted(subjects, "subject")}${known}.\n`);
    return 0;
  },
});
