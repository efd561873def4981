import { defineCommand, Flags } from "../cli/command.js";
import { gateFlags } from "../cli/gate-flags.js";
import { printReport, reportFlags } from "../cli/report.js";

export default defineCommand({
  summary: "Prove that every event ever written still reads, and still means the same.",
  description:
    "Compares the working schemas with every released version, both ways, then replays the fixtures. It writes nothing.",
  examples: [
    "check",
    "check --against main",
    "check --against https://registry.example.com --topic payments",
    "check --samples samples.jsonl --format json",
  ],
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
    const [{ openProject }, { runGate }] = await Promise.all([
      import("../history/project.js"),
      import("../cli/run-gate.js"),
    ]);
    return printReport(await runGate(openProject(), { ...flags, failOn: flags["fail-on"] }), flags);
  },
});
