import type { Finding, Report } from "../model/finding.js";
import { detailLines, subjectOf, summaryLine } from "./wording.js";

/** XML 1.0 has no way to write most control characters or a lone surrogate. */
function xml(text: string): string {
  return text
    .replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function testCase(found: Finding, failed: boolean): string {
  const { rule, id, event = "outbox-schema", location, message, severity } = found;
  const place = location ? ` file="${xml(location.file)}" line="${location.line}"` : "";
  const details = xml(detailLines(found).join("\n"));
  const body = failed
    ? `<failure type="${severity}" message="${xml(message.split("\n")[0] ?? "")}">${details}</failure>`
    : `<system-out>${details}</system-out>`;
  return `    <testcase classname="${xml(event)}" name="${xml(`${rule} ${subjectOf(found)} (${id})`)}"${place}>${body}</testcase>\n`;
}

/** A test case for each finding, or one that passes if there is none. */
export function renderJunit(report: Report): string {
  // A report that failed with no error failed on its warnings.
  const failing = report.findings.some(({ severity }) => severity === "error") ? "error" : "warning";
  const fails = ({ severity }: Finding): boolean => !report.ok && severity === failing;
  const cases = report.findings.map((found) => testCase(found, fails(found)));
  if (cases.length === 0) cases.push(`    <testcase classname="outbox-schema" name="${xml(summaryLine(report))}"/>\n`);
  const totals = `name="outbox-schema" tests="${cases.length}" failures="${report.findings.filter(fails).length}" errors="0"`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${totals}>\n  <testsuite ${totals}>\n${cases.join("")}  </testsuite>\n</testsuites>\n`;
}
