import { openProject, overriding } from "../../history/project.js";
import { historyRules } from "../../history/rules.js";
import type { WorkingEvent } from "../../history/schemas.js";
import { UNWRITTEN } from "../../history/upcasters.js";
import { type Finding, finding, type Report } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import type { Project, Settings } from "../../model/settings.js";
import { didYouMean } from "../../model/suggest.js";
import { requireEvents } from "../check.js";
import { examine, type Subject } from "../examine.js";
import { Policy } from "../policy.js";
import { type SurveyedEvent, survey } from "../survey.js";
import { verdict } from "../verdict.js";
import { openWorkspace } from "../workspace.js";
import { appendVersion, type Intent } from "./append.js";
import { requireUpToDate } from "./branch.js";
import { noteDroppedDrafts, planOverDrafts } from "./drafts.js";
import { addVerified, type Outcome, outcomeOf } from "./outcome.js";
import { isRenamed } from "./renames.js";
import { commitBeforeRevert, refuseUnseenRevert, retireReverted, withdrawVersions } from "./revert.js";
import { writeOutcomes } from "./write.js";

export interface ReleaseOptions {
  /** The project's folder; by default, the current one. */
  readonly cwd?: string;
  /** A git ref. Versions that it lacks are drafts, and are replaced. */
  readonly against?: string;
  /** What the change is meant to be, if it is not a compatible one. */
  readonly intent?: Intent["kind"] | "revert";
  readonly reason?: string;
  readonly failOn?: Settings["failOn"];
  /** The events that the intent is for; by default, all that need it. */
  readonly events?: readonly string[];
  /** Writes an upcaster to fill in, rather than deriving it. */
  readonly manual?: boolean;
  /** For a derived upcaster: each renamed field's older path, and its new name. */
  readonly renames?: Readonly<Record<string, string>>;
}

/**
 * Runs the gate and, only if it passes, appends each changed event's next version. `init` hands over the schemas that it
 * has `compiled`.
 */
export async function release(options: ReleaseOptions = {}, compiled?: Map<string, WorkingEvent>): Promise<Report> {
  const { intent, reason } = options;
  if (intent && intent !== "revert" && !reason?.trim())
    throw new InputError("a break or correction needs a reason.", { fix: 'Add --reason "…".' });
  const project = overriding(openProject(options.cwd), { failOn: options.failOn });
  const report = await attempt(project, options, compiled);
  if (report) return report;
  const against = options.against === undefined ? await commitBeforeRevert(project) : undefined;
  const again = against === undefined ? undefined : await attempt(project, { ...options, against });
  if (again) return again;
  throw new InputError("there is nothing to revert: no schema has gone back to an earlier version.", {
    fix: "Restore the schema first, with `git revert` or by hand, then run this again. If the revert is merged already, leave out --against. To undo a change and keep later ones, run `release --against main` instead, with `--breaking` if it asks.",
  });
}

/** Undefined if a revert finds nothing to withdraw. */
async function attempt(
  project: Project,
  options: ReleaseOptions,
  compiled?: Map<string, WorkingEvent>,
): Promise<Report | undefined> {
  const { events: named = [], intent: kind, manual } = options;
  const reason = options.reason?.trim() || "Reverted.";
  const renames = new Map(Object.entries(options.renames ?? {}));
  const workspace = await openWorkspace(project, options.against);
  const surveyed = await survey(workspace, named.length === 0, { compiled });
  const known = surveyed.events.map(({ event }) => event);
  const stranger = named.find((event) => !known.includes(event));
  // A revert may have taken a whole event away, which only an earlier commit shows.
  const isGone = stranger !== undefined || known.length + surveyed.skipped.size === 0;
  if (kind === "revert" && isGone && !workspace.base && (await commitBeforeRevert(project))) return undefined;
  requireEvents(surveyed);
  if (stranger !== undefined) throw new InputError(`there is no event "${stranger}".${didYouMean(stranger, known)}`);

  const policy = await Policy.of(project.settings, workspace.waivers);
  const untouched = new Set(surveyed.events.flatMap(({ event, sameSchemaFiles }) => (sameSchemaFiles ? event : [])));
  const plans = new Map<string, Outcome>();
  const unmatched = new Map(renames);
  let reverted = false;
  let isIntentUsed = false;
  const subjectOf = async (event: SurveyedEvent): Promise<Subject> => {
    const meant = named.length === 0 || named.includes(event.event) ? kind : undefined;
    const intent =
      meant && meant !== "revert" ? { kind: meant, reason, manual, renames, named: named.length > 0 } : undefined;
    const plan = await planOverDrafts(workspace, event, policy, intent);
    if (event.contract) {
      if (meant !== "revert" && !(meant === "breaking" && intent?.named)) refuseUnseenRevert(plan);
      if (meant === "revert" && (await withdrawVersions(plan, event.contract, reason, { manual, renames })))
        reverted = true;
      await appendVersion(plan, event.contract, policy, intent, untouched.has(event.event));
    } else if (meant === "revert" && retireReverted(plan, reason)) reverted = true;
    noteDroppedDrafts(plan);
    isIntentUsed ||= plan.pending.some((version) => version.kind === kind);
    for (const path of renames.keys()) if (isRenamed(plan, path, renames)) unmatched.delete(path);
    plans.set(event.event, outcomeOf(plan));
    return { surveyed: event, ledger: plan.ledger, files: plan };
  };
  const examination = await examine(surveyed, subjectOf, policy);
  if (kind === "revert" && !reverted) return undefined;
  const [[path, name] = []] = unmatched;
  if (path !== undefined)
    throw new InputError(`--rename ${path}=${name}: no event had the field ${path} and now has ${name} in its place.`, {
      fix: name?.includes(".")
        ? "Give only the new name. A field that moves to another record is yours to fill in."
        : undefined,
    });
  await requireUpToDate(
    workspace,
    [...plans.values()].flatMap(({ appends, folder }) => (appends ? folder : [])),
  );

  const events = new Map(
    [...examination.events].map(([event, found]) => [
      event,
      { ...found, findings: found.findings.map((one) => allowingStub(one, plans.get(event))) },
    ]),
  );
  const idle = kind && kind !== "revert" && !isIntentUsed ? [policy.weigh(unusedIntent(kind))] : [];
  const report = verdict(
    surveyed,
    { ...examination, events, others: [...examination.others, ...idle] },
    policy,
    (event) => ({
      findings: plans.get(event)?.findings ?? [],
      changing: Boolean(plans.get(event)?.writes.size),
    }),
  );
  if (!report.ok)
    return { ...report, findings: report.findings.filter(({ rule }) => rule !== historyRules.released.id) };

  for (const [event, plan] of plans) addVerified(plan, examination.events.get(event));
  writeOutcomes(workspace, [...plans.values()]);
  return report;
}

function unusedIntent(kind: Intent["kind"]): Finding {
  const message = `No change needs ${kind === "breaking" ? "--breaking" : "--correct"}, so no version is marked with it.`;
  return finding(historyRules.intentUnused, { message, change: kind });
}

/** An upcaster has to be written out before a person can fill it in. `check` fails until they have. */
function allowingStub(found: Finding, plan: Outcome | undefined): Finding {
  const isNew =
    found.rule === historyRules.upcasterUnproven.id &&
    plan?.writes.get(found.location?.file ?? "")?.includes(UNWRITTEN);
  return isNew
    ? { ...found, severity: "note", fix: "Fill it in; `check` fails until every older fixture row passes through it." }
    : found;
}
