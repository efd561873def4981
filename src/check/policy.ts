import { SETTINGS_FILE } from "../history/project.js";
import { historyRules } from "../history/rules.js";
import { WorkingTree } from "../history/tree.js";
import { endOf, readWaivers, type Waiver } from "../history/waivers.js";
import { awaitsConsumer, type Finding, finding, type Report, type Severity } from "../model/finding.js";
import { InputError } from "../model/input-error.js";
import type { Project, Settings } from "../model/settings.js";
import { didYouMean } from "../model/suggest.js";
import { counted } from "../model/words.js";
import { auditRules } from "../replay/audit/rules.js";

const AUDITED: readonly string[] = Object.values(auditRules).map(({ id }) => id);

const ORDER: Record<Severity, number> = { error: 0, warning: 1, note: 2 };

/** Decides what findings weigh. Detection never looks at severity settings or waivers. */
export class Policy {
  readonly #waivers: ReadonlyMap<string, Waiver>;
  readonly #matched = new Set<string>();

  private constructor(
    private readonly settings: Settings,
    waivers: readonly Waiver[],
  ) {
    this.#waivers = new Map(waivers.map((waiver) => [waiver.id, waiver]));
  }

  static async of(settings: Settings, waivers: readonly Waiver[]): Promise<Policy> {
    for (const id of Object.keys(settings.rules)) {
      const { allRules } = await import("./catalog.js");
      const known = (await allRules()).map((rule) => rule.id);
      if (known.includes(id)) continue;
      const whole = known.find((one) => one.endsWith(`/${id}`)) ?? id;
      throw new InputError(`there is no rule "${id}".${didYouMean(whole, known)}`, { file: SETTINGS_FILE });
    }
    return new Policy(settings, waivers);
  }

  /** The finding with the severity that the settings give it, or as a note if a waiver accepts it. */
  weigh(found: Finding): Finding {
    const weighed = { ...found, severity: this.settings.rules[found.rule] ?? found.severity };
    const waiver = this.#waivers.get(found.id);
    if (!waiver || isExpired(waiver)) return weighed;
    this.#matched.add(waiver.id);
    const excess = excessOver(waiver, found);
    if (excess) return { ...weighed, message: `${found.message}\n${excess}` };
    return {
      ...found,
      severity: "note",
      waived: { reason: waiver.reason, owner: waiver.owner, expires: waiver.expires },
    };
  }

  /** Call it once every finding of the `checked` events has been weighed. */
  idleWaivers(checked: (event: string | undefined) => boolean): Finding[] {
    return [...this.#waivers.values()].flatMap((waiver) => {
      const { id, event, path, rule, file, expires, rows } = waiver;
      const about = { event, path, change: id, location: { file, line: 1 } };
      if (isExpired(waiver))
        return this.weigh(
          finding(historyRules.waiverExpired, { ...about, message: `The waiver of ${rule} ended on ${expires}.` }),
        );
      // The rows that it accepts may be in the outbox and not in the fixtures.
      const isOfRows = rows !== undefined || rule.startsWith("drift/") || AUDITED.includes(rule);
      if (this.#matched.has(id) || isOfRows || !checked(event)) return [];
      return this.weigh(
        finding(historyRules.waiverUnused, { ...about, message: `No ${rule} finding has the id ${id}.` }),
      );
    });
  }

  fails(found: Finding): boolean {
    const { severity, rule } = found;
    if (awaitsConsumer(found) && !this.settings.rules[rule]) return false;
    return ORDER[severity] <= ORDER[this.settings.failOn];
  }

  /** Weighed findings as a report, worst first. */
  report(findings: readonly Finding[], summary: Report["summary"]): Report {
    const byEvent = (a: Finding, b: Finding): number =>
      Number((a.event ?? "") > (b.event ?? "")) - Number((a.event ?? "") < (b.event ?? ""));
    const sorted = findings.toSorted((a, b) => ORDER[a.severity] - ORDER[b.severity] || byEvent(a, b));
    return { ok: !sorted.some((found) => this.fails(found)), findings: sorted, summary };
  }
}

function isExpired({ expires }: Waiver): boolean {
  return expires !== undefined && !(endOf(expires) >= Date.now());
}

function excessOver({ rows, particulars }: Waiver, found: Finding): string | undefined {
  const { count = 0, rows: seen } = found;
  if (particulars && found.particulars?.some((one) => !particulars.includes(one)))
    return "This has changed again since it was waived.";
  if (!rows) return undefined;
  const most = rows.fixtures ?? rows.count;
  const hint = count <= rows.count ? " in the fixtures. If `capture` added ones that it covers, `waive` it again" : "";
  if (count > most) return `Its waiver accepts only ${counted(most, "row")}${hint}.`;
  const later = rows.until !== undefined && seen?.last !== undefined && Date.parse(seen.last) > endOf(rows.until);
  return later ? `Its waiver accepts no row after ${rows.until}.` : undefined;
}

/** The waivers as they apply to a whole source, and not to the few rows that the fixtures keep of it. */
export function sourceWaivers({ root, settings }: Project): Waiver[] {
  return readWaivers(new WorkingTree(root), settings).map((waiver) => ({
    ...waiver,
    rows: waiver.rows && { ...waiver.rows, fixtures: undefined },
  }));
}

/** Applies a project's severity settings and waivers to the report of a command other than `check`. */
export async function applyPolicy<R extends Report>(project: Project, report: R): Promise<R> {
  const policy = await Policy.of(project.settings, sourceWaivers(project));
  return {
    ...report,
    ...policy.report(
      report.findings.map((found) => policy.weigh(found)),
      report.summary,
    ),
  };
}
