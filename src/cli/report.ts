import type { Report } from "../model/finding.js";
import { formatJson } from "../model/json.js";
import { renderText } from "../report/text.js";
import { Flags } from "./command.js";

/** The flags of every command that prints a report. */
export const reportFlags = {
  format: Flags.option({ options: ["text", "json"] as const, summary: "How to print the report." })(),
  "fail-on": Flags.option({
    options: ["error", "warning"] as const,
    summary: "The least severity that fails the run.",
  })(),
};

export interface ReportFlags {
  readonly format?: string | undefined;
  readonly "fail-on"?: "error" | "warning" | undefined;
}

/** Prints a report on standard output, and gives the exit code. */
export async function printReport(report: Report, flags: ReportFlags): Promise<number> {
  const ok =
    report.ok && !(flags["fail-on"] === "warning" && report.findings.some(({ severity }) => severity === "warning"));
  const colour = process.stdout.isTTY === true && process.stdout.hasColors();
  const judged = { ...report, ok };
  process.stdout.write(flags.format === "json" ? `${formatJson(judged)}\n` : renderText(judged, { colour }));
  return ok ? 0 : 1;
}
