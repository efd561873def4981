import { readFileSync } from "node:fs";
import { join } from "node:path";
import { historyRules } from "../history/rules.js";
import { WorkingTree } from "../history/tree.js";
import { endOf, formatWaiver, readWaivers, type Waiver, waiverPath } from "../history/waivers.js";
import { JsonFile } from "../io/json-file.js";
import { decodeText } from "../io/text.js";
import { writeAtomically } from "../io/write.js";
import type { Finding, Report } from "../model/finding.js";
import { InputError } from "../model/input-error.js";
import type { Project } from "../model/settings.js";

export interface Acceptance {
  readonly reason: string;
  readonly owner: string;
  readonly expires?: string;
  /** For a finding of `replay`: how many of its rows the fixtures hold. */
  readonly fixtures?: number;
}

// Accepting these would leave the ledger unable to say what was written.
const NEVER_WAIVED: readonly string[] = [
  historyRules.versionDeleted,
  historyRules.versionEdited,
  historyRules.unreleased,
].map(({ id }) => id);

/** The findings in a file that `--format json` wrote. */
export function findingsInReport(file: string): readonly Finding[] {
  const json = new JsonFile(file, decodeText(readFileSync(file), file));
  const findings = (json.value as Partial<Report> | null)?.findings;
  if (!Array.isArray(findings)) throw json.error([], "this is not a report.", "Write one with `--format json`.");
  return findings;
}

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** The day that `2027-03-31`, `30d` or `6w` stands for. */
export function lastDay(expiry: string): string {
  const [, count, unit] = /^(\d{1,5})([dw])$/.exec(expiry) ?? [];
  if (count) return dayOf(Date.now() + Number(count) * (unit === "w" ? 7 : 1) * 86_400_000);
  if (endOf(expiry) >= Date.now() && dayOf(endOf(expiry)) === expiry) return expiry;
  throw new InputError(`the expiry must be a day from today on, written as YYYY-MM-DD, 30d or 6w, not "${expiry}".`);
}

/** The fixtures, or a report of recent rows, show only some of those that an `earlier` waiver accepted. */
function acceptedRows(
  { rule, count, rows }: Finding,
  fixtures: number | undefined,
  earlier: Waiver["rows"],
): Waiver["rows"] {
  if (!rule.startsWith("replay/") || !count) return undefined;
  const until = rows?.last ?? new Date().toISOString();
  // Where rows have no time, any slack in the count would pass new ones.
  const mayBePart = fixtures === undefined ? earlier?.fixtures !== undefined : rows?.first !== undefined;
  if (!mayBePart || earlier?.until === undefined) return { count, fixtures, until };
  const areAllNew = rows?.first !== undefined && Date.parse(rows.first) > endOf(earlier.until);
  const total = areAllNew ? earlier.count + count : Math.max(earlier.count, count);
  return {
    count: total,
    fixtures: fixtures ?? count,
    until: endOf(earlier.until) > endOf(until) ? earlier.until : until,
  };
}

/** Writes the waiver of one finding, and gives its path. One about stored rows accepts those rows and no more. */
export function waive(
  { root, settings }: Project,
  found: Finding,
  { reason, owner, expires, fixtures }: Acceptance,
): string {
  const { id, rule, event, path, message, particulars } = found;
  if (NEVER_WAIVED.includes(rule)) throw new InputError(`${rule} cannot be waived.`, { fix: found.fix });
  for (const [flag, text] of Object.entries({ reason, owner }))
    if (text.trim() === "") throw new InputError(`--${flag} is blank.`);
  const file = waiverPath(settings, id);
  const earlier = readWaivers(new WorkingTree(root), settings).find((waiver) => waiver.id === id);
  writeAtomically(
    join(root, file),
    formatWaiver(file, {
      rule,
      event,
      path,
      message: message.split("\n")[0],
      reason,
      owner,
      expires,
      particulars: particulars && [...particulars],
      rows: acceptedRows(found, fixtures, earlier?.rows),
    }),
  );
  return file;
}
