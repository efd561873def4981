import { schemaPatterns } from "../formats/index.js";
import { sameSchema } from "../history/events.js";
import { correctedPaths, type Ledger, latestRelease, readLedger } from "../history/ledger.js";
import { noEventsFix, openProject, overriding } from "../history/project.js";
import { historyRules } from "../history/rules.js";
import type { Contract } from "../model/contract.js";
import { type Finding, finding, type Report } from "../model/finding.js";
import { InputError } from "../model/input-error.js";
import type { Mode, Project, Settings } from "../model/settings.js";
import type { Baseline } from "./compare.js";
import { examine, type Subject } from "./examine.js";
import { integrityFindings } from "./integrity.js";
import { Policy } from "./policy.js";
import { isDraft } from "./prove.js";
import { type Survey, type SurveyedEvent, survey } from "./survey.js";
import { verdict } from "./verdict.js";
import { type MoreConsumers, openWorkspace } from "./workspace.js";

export interface CheckOptions {
  /** The project's folder; by default, the current one. */
  readonly cwd?: string;
  /** A git ref. The ledger must only have grown since, and the ref's schemas count as a version. */
  readonly against?: string;
  /** Files of new producer output, to compare with history. */
  readonly samples?: readonly string[];
  readonly mode?: Mode;
  readonly failOn?: Settings["failOn"];
  /** Whether a change that was not released fails. By default it does in CI, once the project has a ledger. */
  readonly frozen?: boolean;
  /** Checks every event, whatever `verified.json` says. */
  readonly full?: boolean;
}

/** What a registry holds. */
export interface Published {
  /** Its versions of an event, newest first. */
  baselines(contract: Contract, ledger: Ledger): Promise<readonly Baseline[]>;
  /** The events of which it has more than the ledger; the others may be skipped. Absent: none is skipped. */
  readonly differing?: ReadonlySet<string>;
}

/** The gate. Throws `InputError` if it cannot run. */
export async function check(options: CheckOptions = {}): Promise<Report> {
  return checkProject(openProject(options.cwd), options);
}

export async function checkProject(
  opened: Project,
  options: CheckOptions,
  published?: Published,
  consumers?: MoreConsumers,
): Promise<Report> {
  const project = overriding(opened, { mode: options.mode, failOn: options.failOn });
  const { samples = [] } = options;
  const workspace = await openWorkspace(project, options.against, consumers);
  const skipping = !options.full && samples.length === 0 && (!published || published.differing !== undefined);
  const surveyed = await survey(workspace, skipping, { also: published?.differing });
  const hasLedger = workspace.ledger.size + workspace.baseLedger.size > 0;
  const frozen = options.frozen ?? (hasLedger && /^(true|1)$/i.test(process.env.CI ?? ""));

  requireEvents(surveyed);
  const policy = await Policy.of(project.settings, workspace.waivers);

  const own = new Map<string, Finding[]>();
  let hasBaseline = surveyed.skipped.size > 0;
  const files = { read: (path: string) => workspace.tree.read(path) ?? workspace.base?.read(path) };
  const subjectOf = async (event: SurveyedEvent): Promise<Subject> => {
    const onDisk = await readLedger(workspace.tree, project.settings, event.event, workspace.ledger.get(event.event), {
      working: event.contract,
    });
    const ledger = await countingLedger(event, onDisk);
    const baselines = (event.contract && (await published?.baselines(event.contract, ledger))) ?? [];
    const subject = { surveyed: event, ledger, files, published: baselines };
    hasBaseline ||= ledger.releases.length + baselines.length > 0 || event.mergedSchema !== undefined;
    own.set(event.event, [
      ...integrityFindings(workspace, onDisk, event.merged),
      ...(await standing(subject, onDisk, frozen)),
    ]);
    return subject;
  };
  const examination = await examine(surveyed, subjectOf, policy, samples);
  const report = verdict(surveyed, examination, policy, (event) => ({ findings: own.get(event) ?? [] }));
  if (!hasBaseline) throw Object.assign(noBaseline(surveyed), { report });
  return report;
}

/** The base's versions as the base has them, and the drafts after them unless the schema has moved on. */
async function countingLedger(surveyed: SurveyedEvent, onDisk: Ledger): Promise<Ledger> {
  const { merged, contract } = surveyed;
  if (!merged) return onDisk;
  const kept = merged.releases.map((release) => ({
    ...release,
    withdrawn: release.withdrawn ?? onDisk.releases.find(({ version }) => version === release.version)?.withdrawn,
  }));
  const drafts = onDisk.releases.filter((release) => isDraft(surveyed, release));
  const latest = latestRelease(onDisk);
  const current = contract && latest && (await sameSchema(latest.contract, contract));
  // A revised break is still that break, and only its own changes should be reported.
  return { ...onDisk, releases: current || drafts.some(({ kind }) => kind) ? [...kept, ...drafts] : kept };
}

/** Whether the event is new or unreleased, and what its drafts do on purpose. */
async function standing(
  { surveyed, ledger, published = [] }: Subject,
  onDisk: Ledger,
  frozen: boolean,
): Promise<Finding[]> {
  const { event, contract, mergedSchema } = surveyed;
  const findings = ledger.releases.flatMap((release) => {
    const { version, kind, reason, file } = release;
    if (!kind || !isDraft(surveyed, release)) return [];
    const paths = [...new Set(correctedPaths(release))];
    const message = `v${version} ${kind === "breaking" ? "breaks on purpose" : "relabels earlier versions"}: ${reason}`;
    return finding(historyRules.released, {
      event,
      change: message,
      message: paths.length > 0 ? `${message}\nIt relabels ${paths.join(", ")}.` : message,
      location: { file, line: 1 },
      fix: "Review the reason, and any upcaster.",
    });
  });
  const latest = latestRelease(onDisk);
  if (!contract && latest && isDraft(surveyed, latest) && onDisk.retired === undefined && !onDisk.pulled) {
    const message = `No schema defines the draft v${latest.version} any more, and once merged it would stay for good.`;
    const fix = "Run `outbox-schema release --against main`, or your base branch, which drops it.";
    const location = { file: latest.file, line: 1 };
    findings.push(
      finding(historyRules.unreleased, { event, message, fix, location, severity: frozen ? "error" : "note" }),
    );
  }
  if (contract && onDisk.retired !== undefined) {
    const message = "This event is retired, and a schema defines it again.";
    const about = { event, message, change: "revived", location: contract.locate?.() };
    findings.push(finding(historyRules.unreleased, { ...about, severity: frozen ? "error" : "note" }));
  }
  if (!contract || (latest && (await sameSchema(latest.contract, contract)))) return findings;
  const location = contract.locate?.();
  if (frozen || latest) {
    const message = latest ? `The schema has changed since v${latest.version}.` : "This event has no release.";
    findings.push(finding(historyRules.unreleased, { event, message, location, severity: frozen ? "error" : "note" }));
  } else if (ledger.releases.length + published.length === 0 && !mergedSchema) {
    findings.push(
      finding(historyRules.newEvent, {
        event,
        message: "This event is new, so there is nothing to compare it with.",
        location,
      }),
    );
  }
  return findings;
}

export function requireEvents({ workspace, events, skipped }: Survey): void {
  if (events.length + skipped.size > 0) return;
  const folders = workspace.project.settings.schemas.map((folder) => `${folder || "."}/`).join(", ");
  throw new InputError(`there are no event schemas (${schemaPatterns}) in ${folders}.`, {
    fix: noEventsFix(workspace.project, "Run `outbox-schema init`, or run this in the project's folder."),
  });
}

export class NoBaselineError extends InputError {
  /** What was found all the same, and would stop a first release. */
  report?: Report;
}

function noBaseline({ workspace: { base }, findings: [unreadable] }: Survey): NoBaselineError {
  return new NoBaselineError(
    `there is nothing to compare with: no event is released${base ? `, or defined in ${base.ref}` : ""}. ${unreadable?.message ?? ""}`,
    {
      fix: `Run \`outbox-schema release\` to record version 1${base ? "" : ", or `outbox-schema check --against main`"}.`,
    },
  );
}
