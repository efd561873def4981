import { Args, defineCommand, Flags } from "../cli/command.js";
import { gateFlags } from "../cli/gate-flags.js";
import { InputError } from "../model/input-error.js";

export default defineCommand({
  summary: "Accept one finding, with a reason, an owner and an expiry.",
  description:
    "The finding stays in reports, as a note. The waiver lapses when the field changes again. Pass the flags that `check` found it with.",
  examples: ['waive 3f9c01d2a7be --reason "No consumer reads it" --owner billing --expires 2099-03-31'],
  args: { id: Args.string({ required: true, description: "The finding's id, as a report shows it." }) },
  flags: {
    reason: Flags.string({ required: true, summary: "Why it is safe." }),
    owner: Flags.string({ required: true, summary: "The team that answers for it." }),
    expires: Flags.string({
      helpValue: "WHEN",
      default: "90d",
      summary: "The last day on which it holds: a date such as 2099-03-31, or days or weeks from now, as in 30d or 6w.",
    }),
    from: Flags.string({
      helpValue: "REPORT",
      summary: "Take the finding from this JSON report, such as one of `replay`.",
    }),
    ...gateFlags,
  },
  async run({ args: { id }, flags }) {
    const [{ openProject }, { runGate }, { findingsInReport, lastDay, waive }, { NoBaselineError }] = await Promise.all(
      [
        import("../history/project.js"),
        import("../cli/run-gate.js"),
        import("../check/waive.js"),
        import("../check/check.js"),
      ],
    );
    const expires = lastDay(flags.expires);
    const project = openProject();
    const report = await runGate(project, flags).catch((error) => {
      if (error instanceof NoBaselineError && error.report) return error.report;
      throw error;
    });
    const checked = report.findings.find((candidate) => candidate.id === id);
    const found =
      flags.from === undefined ? checked : findingsInReport(flags.from).find((candidate) => candidate.id === id);
    const fixtures = found === checked ? undefined : (checked?.count ?? 0);
    if (!found)
      throw new InputError(`no finding has the id ${id}.`, {
        fix: "Give the `id:` that `check` prints under the finding, with the same --against and --samples, or --from a JSON report.",
      });
    process.stdout.write(
      `Waived ${found.rule} until ${expires}. Commit ${waive(project, found, { ...flags, expires, fixtures })}.\n`,
    );
    return 0;
  },
});
