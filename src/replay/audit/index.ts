import { type Finding, finding, type Report, type Rule, reportOf } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { readRows, type SourceOptions, sourceKind } from "../../rows/index.js";
import type { Health } from "../../rows/postgres/health.js";
import { openEvents, projectFields } from "../deferred.js";
import { loadPseudonyms, type Pseudonyms } from "../pseudonym.js";
import { replayRules } from "../rules.js";
import { aggregateIds } from "./aggregate-ids.js";
import { Deliveries } from "./deliveries.js";
import { healthFindings, type Limits, lagRulesRun } from "./health.js";

export interface AuditOptions extends SourceOptions {
  /** The file's rows are in the order in which they were delivered. */
  readonly ordered?: boolean;
  /** Reads the backlog and the slots, and no rows. */
  readonly lagOnly?: boolean;
  readonly limits: Limits;
}

export interface Audited {
  readonly report: Report;
  readonly health?: Health;
  readonly rulesRun: readonly Rule[];
}

export async function audit(
  project: Project,
  source: string,
  { ordered = false, lagOnly = false, limits, ...options }: AuditOptions,
): Promise<Audited> {
  const isTable = sourceKind(source) === "postgres";
  if (ordered && isTable) throw new InputError("--ordered is for files: a table's rows have no order.");
  if (lagOnly && !isTable) throw new InputError("--lag-only needs a postgres:// source.");
  const health = isTable
    ? await (await import("../../rows/postgres/health.js")).readHealth(source, options)
    : undefined;
  const { report, rulesRun } = lagOnly
    ? { report: reportOf([], { events: 0, rows: 0 }), rulesRun: [] }
    : await auditRows(project, source, options, ordered);
  const lag: Finding[] = health ? healthFindings(health, limits, lagOnly) : [];
  return {
    report: reportOf([...report.findings, ...lag], report.summary),
    health,
    rulesRun: [...rulesRun, ...(health ? lagRulesRun(health) : [])],
  };
}

async function auditRows(project: Project, source: string, options: SourceOptions, ordered: boolean): Promise<Audited> {
  const events = await openEvents(project, options.event);
  const withAggregateIds = aggregateIds(events);
  const deliveries = new Deliveries(ordered);
  const types = new Set<string>();
  let count = 0;
  try {
    for await (const { rows, unreadable } of readRows(source, {
      ...(await projectFields(events)),
      ...options,
      snapshot: true,
    })) {
      for (const row of await withAggregateIds(rows)) {
        deliveries.add(row);
        if (row.eventType !== undefined && !types.has(row.eventType)) types.add(structuredClone(row.eventType));
      }
      for (const row of unreadable) deliveries.unreadable(row);
      count += rows.length + unreadable.length;
    }
    if (count === 0 && options.since === undefined && sourceKind(source) === "file")
      throw new InputError("it holds no rows.", { file: source, fix: "Check that the export succeeded." });
    let pseudonyms: Pseudonyms | undefined;
    const findings = deliveries.findings((id) => {
      pseudonyms ??= loadPseudonyms(project);
      return pseudonyms.id(id);
    });
    if (count === 0) findings.push(...emptiness(source, options));
    return { report: reportOf(findings, { events: types.size, rows: count }), rulesRun: deliveries.rulesRun };
  } finally {
    deliveries.close();
  }
}

/** An outbox table may be emptied as its rows go out, and a live source may have a quiet spell. */
function emptiness(source: string, { since }: SourceOptions): Finding[] {
  const kind = sourceKind(source);
  if (since === undefined)
    return kind === "kafka" ? [finding(replayRules.noRows, { message: "There was no message to audit." })] : [];
  const severity = kind === "file" ? "warning" : "note";
  return [finding(replayRules.noRows, { message: "`--since` left no row to audit.", severity })];
}
