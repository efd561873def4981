import { Args, defineCommand, Flags } from "../cli/command.js";
import { printReport, reportFlags } from "../cli/report.js";
import { SOURCE_HELP, sourceFlags, sourceOptions } from "../cli/source-flags.js";
import { InputError } from "../model/input-error.js";
import { secondsOf } from "../rows/since.js";

export default defineCommand({
  summary: "Check delivery: gaps, order, conflicts, keys, backlog and slot lag.",
  description: "It only reads. Findings show no payload, and aggregate ids only as pseudonyms.",
  examples: [
    "audit kafka://broker:9092/payments",
    "audit postgres://reader@db/shop --since 1d --max-age 5m",
    "audit postgres://reader@db/shop --lag-only --prometheus outbox.prom",
  ],
  args: { source: Args.string({ required: true, description: SOURCE_HELP }) },
  flags: {
    ...sourceFlags,
    ordered: Flags.boolean({ summary: "The file's rows are in the order in which they were delivered." }),
    "lag-only": Flags.boolean({ summary: "Read the backlog and the replication slots, and no rows." }),
    "max-backlog": Flags.integer({
      summary: "The most unpublished rows.",
      helpValue: "ROWS",
      min: 0,
      default: 100_000,
    }),
    "max-age": Flags.string({ summary: "The longest that a row may wait.", helpValue: "AGE", default: "15m" }),
    "max-slot-lag": Flags.string({
      summary: "The most WAL that a slot may be behind.",
      helpValue: "SIZE",
      default: "1GB",
    }),
    "max-retained-wal": Flags.string({
      summary: "The most WAL that a slot may keep.",
      helpValue: "SIZE",
      default: "10GB",
    }),
    "min-headroom": Flags.integer({
      summary: "The percentage of max_slot_wal_keep_size that must be left.",
      helpValue: "PERCENT",
      min: 0,
      max: 100,
      default: 20,
    }),
    prometheus: Flags.string({
      summary: "Write metrics to a file, or with - in place of the report.",
      helpValue: "FILE",
    }),
    ...reportFlags,
  },
  async run({ args: { source }, flags }) {
    const ageSeconds = secondsOf(flags["max-age"]);
    if (ageSeconds === undefined) throw new InputError("--max-age takes an age such as 90s, 15m or 2h.");
    const limits = {
      ageSeconds,
      backlogRows: flags["max-backlog"],
      slotLagBytes: bytesOf(flags["max-slot-lag"], "--max-slot-lag"),
      retainedBytes: bytesOf(flags["max-retained-wal"], "--max-retained-wal"),
      headroom: flags["min-headroom"] / 100,
    };
    const { audit } = await import("../replay/audit/index.js");
    const { applyPolicy } = await import("../check/policy.js");
    const { openProject } = await import("../history/project.js");
    const project = openProject();
    const options = { ...sourceOptions(flags), limits, ordered: flags.ordered, lagOnly: flags["lag-only"] };
    const { report: found, ...audited } = await audit(project, source, options);
    const settings = { ...project.settings, failOn: flags["fail-on"] ?? project.settings.failOn };
    const report = await applyPolicy({ ...project, settings }, found);
    if (flags.prometheus === undefined) return printReport(report, flags);

    const { prometheusText } = await import("../replay/audit/prometheus.js");
    const metrics = prometheusText(source, report, { ...audited, lagOnly: options.lagOnly });
    if (flags.prometheus === "-") {
      process.stdout.write(metrics);
      return report.ok ? 0 : 1;
    }
    (await import("../io/write.js")).writeAtomically(flags.prometheus, metrics);
    return printReport(report, flags);
  },
});

/** PostgreSQL's units, which count in 1,024s. */
function bytesOf(size: string, flag: string): number {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i.exec(size) ?? [];
  if (count === undefined) throw new InputError(`${flag} takes a size such as 512MB or 2GB.`);
  return Number(count) * 1024 ** ["", "k", "m", "g", "t"].indexOf(unit.toLowerCase());
}
