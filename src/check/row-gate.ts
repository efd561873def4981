import { loadUnchangedHistories } from "../history/unchanged.js";
import { eventAnnotations } from "../model/annotations.js";
import { currentVersion } from "../model/contract.js";
import { type Finding, finding, isError } from "../model/finding.js";
import type { Row, RowOrigin } from "../model/row.js";
import type { Project } from "../model/settings.js";
import { auditRules } from "../replay/audit/rules.js";
import { Causes, MAX_CAUSES_PER_RULE } from "../replay/causes.js";
import type { Fault } from "../replay/fault.js";
import type { EventJudge } from "../replay/judge.js";
import { Counts, Replayer } from "../replay/replayer.js";
import { Policy, sourceWaivers } from "./policy.js";

const WARMED_EVENTS = 3;

/** Gives each row's reason not to be published, or `undefined`. */
export type RowGate = (rows: readonly Row[]) => Promise<(string | undefined)[]>;

/**
 * Holds rows to the project's contracts as `replay` does, under its severities and waivers. What is less than an error,
 * such as a type with no contract, passes and is told to `warn` once. A project with no events has no gate.
 */
export async function rowGate(project: Project, warn: (found: Finding) => void): Promise<RowGate | undefined> {
  const histories = await loadUnchangedHistories(project);
  if (histories.length === 0) return undefined;
  const waivers = sourceWaivers(project);
  const policy = await Policy.of(project.settings, waivers);
  /** The rows that have passed under each waiver that accepts only so many. */
  const waived = new Map(waivers.flatMap(({ id, rows }) => (rows ? [[id, new Set<unknown>()] as const] : [])));
  const reasons = new Map<RowOrigin, string>();
  const warned = new Set<string>();
  const weigh = ({ rule, ...details }: Fault, row: Row): void => {
    const raw = finding(rule, { ...details, rows: { last: row.occurredAt, examples: [] } });
    const passed = waived.get(raw.id);
    const found = policy.weigh({ ...raw, count: passed ? passed.size + Number(!passed.has(row.origin.position)) : 1 });
    if (found.waived) passed?.add(row.origin.position);
    if (isError(found)) reasons.set(row.origin, reasons.get(row.origin) ?? summaryOf(found));
    else if (found.severity === "warning" && warned.size < MAX_CAUSES_PER_RULE && !warned.has(found.id)) {
      warned.add(found.id);
      warn(found);
    }
  };
  const keys = new Map(
    histories.map((history) => [history.event, eventAnnotations(currentVersion(history).contract).key]),
  );
  const replayer = new Replayer(
    { project, histories },
    {
      judged(row, event, faults, judge) {
        const path = keys.get(event);
        if (path === undefined || !judge || hasOwnKey(row, judge)) return faults;
        const message = "The row's aggregate id is not the value of the event's key.";
        return [...faults, { rule: auditRules.wrongKey, event, path, change: "key", message }];
      },
    },
  );
  // The replayer adds each fault to the causes, with the row that has it.
  const counts = Object.assign(new Counts(), { causes: Object.assign(new Causes(), { add: weigh }) });
  return async (rows) => {
    // The relay asks about no rows while it waits for its first, which is the time to load the compilers.
    if (rows.length === 0) for (const history of histories.slice(0, WARMED_EVENTS)) await replayer.judgeOf(history);
    reasons.clear();
    await replayer.replay({ rows: rows as Row[], unreadable: [] }, counts);
    return rows.map(({ origin }) => reasons.get(origin));
  };
}

export function summaryOf({ rule, path, message }: Finding): string {
  return `${[rule, path].filter(Boolean).join(" ")}: ${message}`;
}

function hasOwnKey(row: Row, judge: EventJudge): boolean {
  // With no row, the judge tells the id from the payload.
  judge.row = undefined;
  const key = judge.aggregateId;
  // A uuid column prints in lower case.
  return key === undefined || key === row.aggregateId || key.toLowerCase() === row.aggregateId;
}
