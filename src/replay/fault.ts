import type { Rule, Severity } from "../model/finding.js";

/** What is wrong with one row. Faults with the same rule, event, path and change have one cause. */
export interface Fault {
  readonly rule: Rule;
  readonly event?: string;
  readonly path?: string;
  /** Goes into the finding's id, so it is free of counts, files and values. */
  readonly change: string;
  /** May quote only values that stay in the clear. */
  readonly message: string;
  readonly severity?: Severity;
  readonly fix?: string;
}

export function causeKey({ rule, event = "", path = "", change }: Fault): string {
  return `${rule.id}\n${event}\n${path}\n${change}`;
}

/** Names a fault of a captured row's original, across schema changes. */
export function faultLabel({ rule, path = "" }: Fault): string {
  return `${rule.id} ${path}`.trim();
}
