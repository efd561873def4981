import { defineCommand, Flags } from "../cli/command.js";
import { gateFlags } from "../cli/gate-flags.js";
import { connectTo, namingFlags, registryFlags } from "../cli/registry-flags.js";
import { printReport, reportFlags } from "../cli/report.js";
import { InputError } from "../model/input-error.js";

export default defineCommand({
  summary: "Run the gate, also against a registry's versions, and then register the released ones.",
  description:
    "It never changes a subject's compatibility level, and a second run finishes an interrupted one. An outbox-schema server also gets the ledger and the consumer files.",
  examples: [
    "publish --registry https://registry.example.com --dry-run",
    "publish --registry https://registry.example.com --topic payments",
    "publish --registry https://registry.example.com --consumer ledger",
  ],
  flags: {
    ...registryFlags,
    ...namingFlags,
    "dry-run": Flags.boolean({ summary: "Say what would be registered, and write nothing." }),
    consumer: Flags.string({
      helpValue: "NAME",
      multiple: true,
      summary: "Publish only this consumer's file, in place of what the server has.",
    }),
    override: Flags.string({
      helpValue: "REASON",
      summary:
        "Go around an outbox-schema server's own gate where it refuses. It takes an administrator, and is audited.",
    }),
    samples: gateFlags.samples,
    ...reportFlags,
  },
  async run({ flags }) {
    if (flags.override?.trim() === "") throw new InputError("--override needs a reason.");
    const [{ openProject }, { publish }] = await Promise.all([
      import("../history/project.js"),
      import("../registry/client/publish.js"),
    ]);
    const options = { ...flags, dryRun: flags["dry-run"], consumers: flags.consumer, failOn: flags["fail-on"] };
    return printReport(await publish(openProject(), await connectTo(flags.registry, flags.timeout), options), flags);
  },
});
