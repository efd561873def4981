import type { Finding, Report } from "../model/finding.js";
import { formatLocation } from "../model/location.js";
import { counted } from "../model/words.js";
import { detailLines, isForReview, subjectOf, summaryLine } from "./wording.js";

// GitHub refuses a comment of more than 65,536 characters.
const MAX_LENGTH = 60_000;

/** In a code block no text is a link, a mention or HTML; its fence is longer than any run of backticks inside. */
function section(found: Finding): string {
  const { severity, rule, location, id } = found;
  const heading = [subjectOf(found), location && formatLocation({ file: location.file, line: location.line })]
    .filter(Boolean)
    .join("  ");
  const body = [heading, ...detailLines(found), `id: ${id}`].filter(Boolean).join("\n");
  const fence = "`".repeat((body.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  return `**${severity}** \`${rule.replace(/[^\w/-]/g, "")}\`\n\n${fence}text\n${body}\n${fence}\n\n`;
}

/** For a pull request's comment or a job's summary. Notes are folded away, unless they are for the reviewer. */
export function renderMarkdown(report: Report): string {
  const isFolded = (found: Finding): boolean => found.severity === "note" && !isForReview(found);
  let room = MAX_LENGTH;
  let omitted = 0;
  const fitting = (findings: readonly Finding[]): string =>
    findings
      .map(section)
      .filter((text) => {
        room -= text.length;
        omitted += room < 0 ? 1 : 0;
        return room >= 0;
      })
      .join("");
  const folded = report.findings.filter(isFolded);
  const [open, notes] = [fitting(report.findings.filter((found) => !isFolded(found))), fitting(folded)];
  return [
    `### outbox-schema\n\n${summaryLine(report)}\n\n${open}`,
    notes && `<details><summary>${counted(folded.length, "note")}</summary>\n\n${notes}</details>\n\n`,
    omitted > 0 ? `${counted(omitted, "more finding")} did not fit; \`--format json\` lists them all.\n` : "",
  ].join("");
}
