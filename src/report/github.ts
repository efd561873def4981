import { posix } from "node:path";
import type { Finding, Report, Severity } from "../model/finding.js";
import { detailLines, subjectOf } from "./wording.js";

const COMMANDS: Record<Severity, string> = { error: "error", warning: "warning", note: "notice" };

function escaped(text: string, reserved: RegExp): string {
  return text.replace(reserved, encodeURIComponent);
}

function annotation(found: Finding, folder: string): string {
  const { location, rule, severity, id } = found;
  const properties = {
    file: location && posix.join(folder, location.file),
    line: location?.line,
    col: location?.column,
    title: `${rule} ${subjectOf(found)}`.trim(),
  };
  const given = Object.entries(properties).filter(([, value]) => value !== undefined);
  const list = given.map(([name, value]) => `${name}=${escaped(String(value), /[%\r\n:,]/g)}`).join(",");
  return `::${COMMANDS[severity]} ${list}::${escaped([...detailLines(found), `id: ${id}`].join("\n"), /[%\r\n]/g)}\n`;
}

/**
 * Workflow commands that put each finding on its line of the pull request. `folder` is the project's, within the
 * repository. GitHub shows ten of a kind, so of the notes only those that a reviewer must see are sent.
 */
export function renderAnnotations({ findings }: Report, folder: string): string {
  const shown = findings.filter(
    ({ severity, waived, rule }) => severity !== "note" || waived || rule.startsWith("history/"),
  );
  return shown.map((found) => annotation(found, folder)).join("");
}
