import { Args, defineCommand, Flags } from "../cli/command.js";

export default defineCommand({
  summary: "Record that an event, whose schema you have deleted, is written no more.",
  description: "Its versions stay in the ledger, so its stored rows still read.",
  examples: ['retire PaymentRefunded --reason "Replaced by RefundIssued"'],
  args: { event: Args.string({ required: true, description: "The event's type." }) },
  flags: { reason: Flags.string({ required: true, summary: "Why; it is kept in the ledger." }) },
  async run({ args: { event }, flags: { reason } }) {
    const [{ openProject }, { retire }] = await Promise.all([
      import("../history/project.js"),
      import("../check/retire.js"),
    ]);
    process.stdout.write(`Retired ${event}. Commit ${await retire(openProject(), event, reason)}.\n`);
    return 0;
  },
});
