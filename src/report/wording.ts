import type { Finding, Report } from "../model/finding.js";
import { formatJson } from "../model/json.js";
import { counted } from "../model/words.js";

const MAX_WITNESS_LENGTH = 400;

/** `PaymentSettled.amount`. */
export function subjectOf({ event, path }: Finding): string {
  return [event, path].filter(Boolean).join(".");
}

/** A note that says what a change does on purpose, and so must not be lost among the others. */
export function isForReview({ rule, waived }: Finding): boolean {
  return waived !== undefined || rule === "history/released" || rule === "history/terms-changed";
}

/** All that a finding says below its heading, as plain lines. Each renderer escapes them in its own way. */
export function detailLines({
  message,
  witness,
  rows,
  consumers,
  waived,
  fix,
  severity,
  direction,
}: Finding): string[] {
  const payload = witness && formatJson(witness.payload).replace(/\n\s*/g, " ");
  const period = rows?.first && (rows.first === rows.last ? `at ${rows.first}` : `from ${rows.first} to ${rows.last}`);
  const seen = [period, rows?.examples.length && `such as ${rows.examples.join(", ")}`].filter(Boolean).join(", ");
  const lines = [
    ...message.split("\n"),
    payload &&
      `witness${direction ? ` (${direction})` : ""}: ${payload.length > MAX_WITNESS_LENGTH ? `${payload.slice(0, MAX_WITNESS_LENGTH)}…` : payload}`,
    witness?.outcome && `reader: ${witness.outcome}`,
    seen && `rows: ${seen}`,
    consumers?.length && `breaks: ${consumers.join(", ")}`,
    waived && `waived by ${waived.owner}${waived.expires ? ` until ${waived.expires}` : ""}: ${waived.reason}`,
    fix && !waived && `${severity === "note" ? "hint" : "fix"}: ${fix}`,
  ];
  return lines.filter((line): line is string => Boolean(line));
}

export function summaryLine({ ok, findings, summary }: Report): string {
  const tally = (["error", "warning", "note"] as const).flatMap((severity) => {
    const count = findings.filter((found) => found.severity === severity).length;
    return count === 0 ? [] : counted(count, severity);
  });
  const { events, rows } = summary;
  const scope = events + rows === 0 ? "" : `${counted(events, "event")}, ${counted(rows, "row")}`;
  const details = [scope, tally.join(", ")].filter(Boolean).join("; ");
  return `${ok ? "Passed" : "Failed"}${details && `: ${details}`}.`;
}
