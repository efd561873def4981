import { Args, defineCommand, Flags } from "../cli/command.js";
import { connectTo, registryFlags } from "../cli/registry-flags.js";
import { printReport, reportFlags } from "../cli/report.js";

export default defineCommand({
  summary: "Fetch the contracts of events that other projects produce, for `generate`.",
  description:
    "It only adds to contracts/. An outbox-schema server gives the producer's exact ledger, whose upcasters are code; from any other registry, a ledger is built.",
  examples: [
    "pull --registry https://registry.example.com",
    "pull PaymentSettled --registry https://registry.example.com",
    "pull --subject payments-value --registry https://registry.example.com",
  ],
  strict: false,
  args: {
    event: Args.string({
      description:
        "The events to fetch. By default, those that were pulled before or that a consumer file names; else all.",
    }),
  },
  flags: {
    ...registryFlags,
    subject: Flags.string({ multiple: true, multipleNonGreedy: true, summary: "Fetch the events in this subject." }),
    "dry-run": Flags.boolean({ summary: "Show what would be added, and write nothing." }),
    ...reportFlags,
  },
  async run({ flags, argv: events }) {
    const [{ openProject }, { pull }] = await Promise.all([
      import("../history/project.js"),
      import("../registry/client/pull.js"),
    ]);
    const options = { events, subjects: flags.subject, dryRun: flags["dry-run"] };
    return printReport(await pull(openProject(), await connectTo(flags.registry, flags.timeout), options), flags);
  },
});
