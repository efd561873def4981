import { defineCommand, Flags } from "../cli/command.js";
import { gateFlags } from "../cli/gate-flags.js";
import { printReport, reportFlags } from "../cli/report.js";

export default defineCommand({
  summary: "Prove that every event ever written still reads, and still means the same.",
  description:
    "Compares the working schemas with every released version, both ways, then replays the fixtures. It writes nothing.",
  examples: ["check", "check --against main", "check --samples samples.jsonl --format json"],
  flags: {
    ...gateFlags,
    frozen: Flags.boolean({
      allowNo: true,
      summary: "Fail on a change that was not released. On by default when CI=true.",
    }),
    full: Flags.boolean({ summary: "Check every event, also those that have not changed since they last passed." }),
    ...reportFlags,
  },
  async run({ flags }) {
    const { check } = await import("../check/check.js");
    return printReport(await check({ ...flags, failOn: flags["fail-on"] }), flags);
  },
});
