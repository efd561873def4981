import { Args, defineCommand } from "../cli/command.js";
import { printReport, reportFlags } from "../cli/report.js";

export default defineCommand({
  summary: "Join the reports of `replay --shard` into that of a single run.",
  description: "Needs the JSON report of every shard, once. Run it in the project, so that waivers apply.",
  examples: ["merge shard-*.json"],
  strict: false,
  args: { report: Args.string({ required: true, description: "The output of `replay --shard i/n --format json`" }) },
  flags: reportFlags,
  async run({ argv: files, flags }) {
    const { mergeShards } = await import("../replay/shards.js");
    const { applyPolicy } = await import("../check/policy.js");
    const { openProject } = await import("../history/project.js");
    return printReport(await applyPolicy(openProject(), mergeShards(files)), flags);
  },
});
