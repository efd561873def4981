import { styleText } from "node:util";
import type { Finding, Report, Severity } from "../model/finding.js";
import { formatLocation } from "../model/location.js";
import { counted } from "../model/words.js";
import { detailLines, isForReview, subjectOf, summaryLine } from "./wording.js";

type Style = Parameters<typeof styleText>[0];

// A large project has a note or two for each event, which would bury the errors.
const MAX_NOTES = 20;

const COLOURS: Record<Severity, Style> = { error: "red", warning: "yellow", note: "cyan" };

/** A schema's or a row's text must not steer the terminal, nor look like a command to a CI runner. */
export function inert(text: string): string {
  return text
    .replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`)
    .replace(/^\s*:(?=:)|#(?=#(?:vso)?\[)/g, "$&\u200b");
}

export function renderText(report: Report, { colour }: { readonly colour: boolean }): string {
  const paint = (style: Style, text: string): string => (colour ? styleText(style, text) : text);
  const render = (found: Finding): string => {
    const { severity, rule, location, id } = found;
    const place = location && formatLocation({ file: location.file, line: location.line });
    const heading = [
      paint(COLOURS[severity], `${severity} ${rule}`),
      paint("bold", inert(subjectOf(found))),
      inert(place ?? ""),
    ];
    const lines = detailLines(found).map((line) => `  ${inert(line)}`);
    const tag = severity === "note" ? [] : [paint("dim", `  id: ${id}`)];
    return `${[heading.filter(Boolean).join("  "), ...lines, ...tag].join("\n")}\n\n`;
  };
  const notes = report.findings.filter(({ severity, waived }) => severity === "note" && !waived);
  const hidden = new Set(
    [...notes.filter(isForReview), ...notes.filter((found) => !isForReview(found))].slice(MAX_NOTES),
  );
  const rest = hidden.size === 0 ? "" : `${counted(hidden.size, "more note")}; \`--format json\` lists them all.\n\n`;
  return `${report.findings
    .filter((found) => !hidden.has(found))
    .map(render)
    .join("")}${rest}${paint(report.ok ? "green" : "red", summaryLine(report))}\n`;
}
