import { Args, defineCommand, Flags } from "../cli/command.js";
import { printReport, reportFlags } from "../cli/report.js";
import { SOURCE_HELP, sourceFlags, sourceOptions } from "../cli/source-flags.js";
import { threadsFlag } from "../cli/threads-flag.js";
import { InputError } from "../model/input-error.js";
import { counted } from "../model/words.js";

const list = { multiple: true, multipleNonGreedy: true } as const;

export default defineCommand({
  summary: "Keep a few redacted rows that cover a history, as fixtures.",
  description:
    "Adds a row for each version, shape, enum value, currency and numeric extreme, and sketches for drift. Other values become pseudonyms under the key in OUTBOX_SCHEMA_KEY, or else under one in your home folder.",
  examples: [
    "capture postgres://reader@db/shop",
    "capture dump.csv.gz --keep 'OrderPlaced.lines[].sku'",
    "capture --forget order-7",
  ],
  strict: false,
  args: { source: Args.string({ description: `One or more of: ${SOURCE_HELP}` }) },
  flags: {
    ...sourceFlags,
    keep: Flags.string({ summary: "Leave a harmless field in the clear.", helpValue: "EVENT.PATH", ...list }),
    forget: Flags.string({
      summary: "Remove an aggregate's rows, and never capture them again.",
      helpValue: "ID",
      ...list,
    }),
    threads: threadsFlag,
    ...reportFlags,
  },
  async run({ argv: sources, flags }) {
    if (sources.length === 0 && !flags.forget)
      throw new InputError("there is no source to capture.", { fix: `Give ${SOURCE_HELP}.` });
    (await import("../io/replay-thread.js")).prepareThreads(sources, flags.threads);
    const { applyPolicy } = await import("../check/policy.js");
    const { openProject } = await import("../history/project.js");
    const project = openProject();
    const forgotten =
      flags.forget && (await (await import("../replay/capture/forget.js")).forget(project, flags.forget));
    if (forgotten) process.stderr.write(`Removed ${counted(forgotten.removed, "row")}.\n`);
    if (forgotten?.removed === 0)
      process.stderr.write(
        "No captured row has that aggregate id; check it if you expected one. Later runs pass over it.\n",
      );
    if (forgotten && (sources.length === 0 || !forgotten.ok)) return printReport(forgotten, flags);

    const { capture } = await import("../replay/capture/index.js");
    const { withProgress } = await import("../replay/stream/progress.js");
    const options = { ...sourceOptions(flags), sources, keep: flags.keep, threads: flags.threads };
    const report = await withProgress((onProgress) => capture({ ...options, onProgress }));
    for (const { file, added, removed, rows } of report.captured) {
      const exposed =
        removed === 0 ? "" : `; removed ${removed} that held a value which is now sensitive or now decides a version`;
      process.stderr.write(`${file}: ${counted(rows, "row")}, ${added} new${exposed}\n`);
    }
    if (flags.keep && report.captured.some(({ added, rows }) => added < rows))
      process.stderr.write(
        "--keep applies to new rows. For all, delete the event's captured file and run this again.\n",
      );
    return printReport(await applyPolicy(project, report), flags);
  },
});
