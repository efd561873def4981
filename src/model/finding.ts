import { digest } from "./hash.js";
import type { SourceLocation } from "./location.js";

export type Severity = "error" | "warning" | "note";

/** Backward: a new reader reads old data. Forward: an old reader reads new data. */
export type Direction = "backward" | "forward";

/** One declaration feeds findings, `explain`, the manual and SARIF. */
export interface Rule {
  readonly id: string;
  readonly severity: Severity;
  /** One sentence: what was found. */
  readonly summary: string;
  /** Why it matters. */
  readonly reason: string;
  /** A few lines that set it off; a change is written with `-` and `+` lines. */
  readonly example: string;
  readonly fix: string;
}

export interface Finding {
  /** Stable while the rule, the field and the change stay the same. */
  readonly id: string;
  readonly rule: string;
  readonly severity: Severity;
  readonly event?: string;
  /** `lines[].price`; a map's values are `rates{}`. Absent for the event as a whole. */
  readonly path?: string;
  readonly direction?: Direction | "both";
  readonly message: string;
  readonly fix?: string;
  readonly location?: SourceLocation;
  /** A JSON value, or base64 for binary, and what the reader does with it. */
  readonly witness?: { readonly payload: unknown; readonly outcome?: string };
  /** Rows affected: there is one finding a cause, not one a row. */
  readonly count?: number;
  /** When the affected rows occurred (ISO 8601), and a few of their event ids. */
  readonly rows?: { readonly first?: string; readonly last?: string; readonly examples: readonly string[] };
  /** Digests of what the id leaves out, such as the values that differ. A waiver accepts only those that it lists. */
  readonly particulars?: readonly string[];
  /** Declared consumers that this breaks. */
  readonly consumers?: readonly string[];
  /** Set when a waiver accepts the finding, which then is a note. */
  readonly waived?: { readonly reason: string; readonly owner: string; readonly expires?: string };
}

export interface FindingDetails extends Omit<Finding, "id" | "rule" | "severity"> {
  /** What changed, free of counts, lines and version numbers. It goes into the id, so a waiver lapses with it. */
  readonly change?: string;
  readonly severity?: Severity;
}

export interface Report {
  readonly ok: boolean;
  readonly findings: readonly Finding[];
  readonly summary: { readonly events: number; readonly rows: number };
}

export function finding(rule: Rule, { change, severity, fix, ...details }: FindingDetails): Finding {
  const identity = JSON.stringify([rule.id, details.event, details.path || undefined, details.direction, change]);
  return {
    id: digest(identity).slice(0, 12),
    rule: rule.id,
    severity: severity ?? rule.severity,
    ...details,
    path: details.path || undefined,
    // Messages may begin with a label such as "this change".
    message: details.message.replace(/^th(?=e |is )/, "Th"),
    fix: fix ?? rule.fix,
  };
}

export function isError({ severity }: Finding): boolean {
  return severity === "error";
}

export function reportOf(findings: readonly Finding[], summary: Report["summary"]): Report {
  return { ok: !findings.some(isError), findings, summary };
}

/** A consumer can only follow a break once that is released and published, so this warning fails no run. */
export function awaitsConsumer({ rule, severity }: Finding): boolean {
  return rule === "delivery/consumer-behind" && severity === "warning";
}

export function particularOf(...facts: readonly unknown[]): string {
  return digest(JSON.stringify(facts)).slice(0, 12);
}
