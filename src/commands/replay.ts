import { Args, defineCommand, Flags } from "../cli/command.js";
import { printReport, reportFlags } from "../cli/report.js";
import { SOURCE_HELP, sourceFlags, sourceOptions } from "../cli/source-flags.js";
import { threadsFlag } from "../cli/threads-flag.js";

export default defineCommand({
  summary: "Read a whole history as today's types.",
  description:
    "Streams every row through the generated decoders, invariants and unit checks, and finds the day on which a field's scale changed. Findings are grouped by cause, and show no value that a fixture would hide.",
  examples: [
    "replay dumps/",
    "replay postgres://reader@db/shop --table outbox --since 30d",
    "replay kafka://broker:9092/payments --shard 2/4 --format json > shard-2.json",
  ],
  strict: false,
  args: { source: Args.string({ required: true, description: `One or more of: ${SOURCE_HELP}` }) },
  flags: {
    ...sourceFlags,
    shard: Flags.string({ summary: "Read one of n shares; `merge` joins their JSON reports.", helpValue: "i/n" }),
    resume: Flags.boolean({ summary: "Continue an interrupted run of the same sources." }),
    threads: threadsFlag,
    ...reportFlags,
  },
  async run({ argv: sources, flags }) {
    const { limitHeapLater, prepareThreads } = await import("../io/replay-thread.js");
    prepareThreads(sources, flags.threads);
    limitHeapLater();
    const { replay } = await import("../replay/index.js");
    const { withProgress } = await import("../replay/stream/progress.js");
    const { applyPolicy } = await import("../check/policy.js");
    const { openProject } = await import("../history/project.js");
    const { shard, resume, threads } = flags;
    const options = { ...sourceOptions(flags), sources, shard, resume, threads };
    const report = await withProgress((onProgress) => replay({ ...options, onProgress }));
    return printReport(await applyPolicy(openProject(), report), flags);
  },
});
