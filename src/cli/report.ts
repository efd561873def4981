import { appendFileSync } from "node:fs";
import { relative, sep } from "node:path";
import { awaitsConsumer, type Report } from "../model/finding.js";
import { formatJson } from "../model/json.js";
import { renderText } from "../report/text.js";
import { Flags } from "./command.js";

/** CI systems want paths from the top of the checkout, and findings have them from the project. */
function projectFolder(): string {
  const checkout = process.env.GITHUB_WORKSPACE ?? process.env.CI_PROJECT_DIR;
  const folder = checkout === undefined ? "" : relative(checkout, ".").replaceAll(sep, "/");
  return folder.startsWith("..") ? "" : folder;
}

const renderers = {
  text: async (report) => renderText(report, { colour: process.stdout.isTTY === true && process.stdout.hasColors() }),
  json: async (report) => `${formatJson(report)}\n`,
  async github(report): Promise<string> {
    const [{ renderAnnotations }, { renderMarkdown }] = await Promise.all([
      import("../report/github.js"),
      import("../report/markdown.js"),
    ]);
    if (process.env.GITHUB_STEP_SUMMARY) appendFileSync(process.env.GITHUB_STEP_SUMMARY, renderMarkdown(report));
    return renderAnnotations(report, projectFolder()) + renderText(report, { colour: false });
  },
  markdown: async (report) => (await import("../report/markdown.js")).renderMarkdown(report),
  async sarif(report): Promise<string> {
    const [{ renderSarif }, { allRules }] = await Promise.all([
      import("../report/sarif.js"),
      import("../check/catalog.js"),
    ]);
    return renderSarif(report, await allRules(), projectFolder());
  },
  junit: async (report) => (await import("../report/junit.js")).renderJunit(report),
} satisfies Record<string, (report: Report) => Promise<string>>;

type ReportFormat = keyof typeof renderers;

/** The flags of every command that prints a report. */
export const reportFlags = {
  format: Flags.option({
    options: Object.keys(renderers) as ReportFormat[],
    summary: "How to print the report; by default text, or github in GitHub Actions.",
  })(),
  "fail-on": Flags.option({
    options: ["error", "warning"] as const,
    summary: "The least severity that fails the run.",
  })(),
};

export interface ReportFlags {
  readonly format?: ReportFormat | undefined;
  readonly "fail-on"?: "error" | "warning" | undefined;
}

/** Prints a report on standard output, and gives the exit code. */
export async function printReport(report: Report, flags: ReportFlags): Promise<number> {
  const { format = process.env.GITHUB_ACTIONS === "true" ? "github" : "text" } = flags;
  const warned = report.findings.some((found) => found.severity === "warning" && !awaitsConsumer(found));
  const ok = report.ok && !(flags["fail-on"] === "warning" && warned);
  process.stdout.write(await renderers[format]({ ...report, ok }));
  return ok ? 0 : 1;
}
