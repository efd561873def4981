import { Args, defineCommand, Flags } from "../cli/command.js";
import { printReport, reportFlags } from "../cli/report.js";
import { InputError } from "../model/input-error.js";

export default defineCommand({
  summary: "Run the gate, then append each changed event's next version to the ledger.",
  description: "Nothing is written unless the gate passes. Commit the files in contracts/ with the schema.",
  examples: [
    "release",
    "release --against main",
    'release --breaking --reason "Amounts are now in minor units"',
    'release --correct --reason "It always was milliseconds"',
    "release --revert",
  ],
  strict: false,
  args: {
    event: Args.string({
      description: "The events that --breaking, --correct or --revert is for; by default, all that need it.",
    }),
  },
  flags: {
    against: Flags.string({ helpValue: "REF", summary: "Replace and renumber the versions that this git ref lacks." }),
    breaking: Flags.boolean({
      exclusive: ["correct", "revert"],
      summary: "Break on purpose: raise minReader, and write an upcaster.",
    }),
    correct: Flags.boolean({
      exclusive: ["revert"],
      summary: "Relabel earlier versions whose annotation was wrong. No data is converted.",
    }),
    revert: Flags.boolean({ summary: "Withdraw the versions since the one that the schema has gone back to." }),
    reason: Flags.string({ summary: "Why; it is kept in the ledger." }),
    rename: Flags.string({
      helpValue: "OLD=NEW",
      multiple: true,
      multipleNonGreedy: true,
      summary: "Tell the upcaster of a renamed field: its older path and its new name.",
    }),
    manual: Flags.boolean({ summary: "Write an upcaster to fill in, even if it could be derived." }),
    ...reportFlags,
  },
  async run({ flags, argv: events }) {
    const intent = flags.breaking ? "breaking" : flags.correct ? "correction" : flags.revert ? "revert" : undefined;
    if (!intent && (events.length > 0 || flags.reason || flags.rename || flags.manual)) {
      throw new InputError("events, --reason, --rename and --manual go with --breaking, --correct or --revert.");
    }
    const malformed = flags.rename?.find((pair) => !/^[^=]+=[^=]+$/.test(pair));
    if (malformed !== undefined) throw new InputError(`--rename takes OLD=NEW, not "${malformed}".`);
    const renames = Object.fromEntries((flags.rename ?? []).map((pair) => pair.split("=")));
    const { release } = await import("../check/release/release.js");
    return printReport(await release({ ...flags, intent, events, renames, failOn: flags["fail-on"] }), flags);
  },
});
