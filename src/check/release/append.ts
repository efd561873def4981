import {
  currentEra,
  latestRelease,
  nextVersion,
  type Release,
  rolledBackTo,
  versionPath,
} from "../../history/ledger.js";
import { formatVersionFile, type VersionEntry } from "../../history/ledger-file.js";
import { historyRules } from "../../history/rules.js";
import { upcasterPath } from "../../history/upcasters.js";
import type { Contract } from "../../model/contract.js";
import { type Finding, finding } from "../../model/finding.js";
import { canonicalJson } from "../../model/json.js";
import { semanticsRules as semantics } from "../../semantics/rules.js";
import { compareWithBaselines } from "../compare.js";
import type { Policy } from "../policy.js";
import { baselinesOf, CORRECTABLE, compareOptions, prove } from "../prove.js";
import { lateReplacements } from "../replacements.js";
import { saysTheSame } from "../sameness.js";
import type { Plan } from "./plan.js";
import { changedSinceDraft } from "./stale-upcaster.js";

/** A change that is meant, with the reason that reviewers and later readers get. */
export interface Intent {
  readonly kind: "breaking" | "correction";
  readonly reason: string;
  /** The event was named, so a break goes ahead even if no rule sees why. */
  readonly named?: boolean;
  readonly manual?: boolean;
  readonly renames?: ReadonlyMap<string, string>;
}

/**
 * Adds the event's next version to the plan, if its schema changed. The gate then decides whether it is written.
 * One that the branch left untouched, and that would fail, is left to its owners.
 */
export async function appendVersion(
  plan: Plan,
  contract: Contract,
  policy: Policy,
  asked: Intent | undefined,
  isUntouched = false,
): Promise<void> {
  const { workspace, surveyed } = plan;
  const latest = latestRelease(plan.ledger);
  const isInsisted = asked?.kind === "breaking" && asked.named === true;
  const mayBreak = isInsisted || plan.drafts.some(({ kind }) => kind === "breaking");
  const isSame = latest !== undefined && (await saysTheSame(latest.contract, contract));
  if (isSame && !mayBreak) return;

  const proofs = await prove(workspace, { surveyed, contract, ledger: plan.ledger });
  const changes = proofs.filter(({ settled }) => !settled).map((proof) => proof.finding);
  const blocking = changes.filter((change) => policy.fails(policy.weigh(change)));
  const intent =
    blocking.length > 0 || isInsisted ? (asked ?? draftIntent(plan, contract, blocking)) : insistedDraft(plan, changes);
  if (!intent && (isSame || (isUntouched && blocking.length > 0))) return;
  const accepted = changes.filter(
    (change) =>
      !blocking.includes(change) || intent?.kind === "breaking" || (intent && CORRECTABLE.includes(change.rule)),
  );

  // With no ledger yet, the base's schema is what was deployed, so it becomes the version that is broken with.
  const previous =
    latest ??
    (intent?.kind === "breaking" && surveyed.mergedSchema
      ? add(plan, surveyed.mergedSchema, { minReader: 1 })
      : undefined);
  const version = nextVersion(plan.ledger);
  const breaking = intent?.kind === "breaking" && previous !== undefined;
  const release = add(plan, contract, {
    minReader: breaking ? version : await oldestAbleReader(plan, contract),
    ...((breaking || intent?.kind === "correction") && { kind: intent.kind, reason: intent.reason }),
    accepted: accepted.map(({ id, rule, path, message }) => ({ id, rule, path, message })),
  });
  if (!breaking && latest && release.minReader > latest.minReader)
    plan.note(
      `v${version} needs a reader on v${release.minReader} or later, so \`publish\` and \`can-i-deploy\` hold it as they do a break.`,
      release.file,
      "",
    );
  if (!breaking) return;
  // No one row tells what a delta adds up to, or what a snapshot added.
  const manual = intent.manual || changes.length === 0 || changes.some(({ rule }) => rule === semantics.kindChanged.id);
  await addUpcaster(plan, previous, release, changes, { ...intent, manual });
  await addShortcuts(plan, previous, release);
}

/** Rows of a withdrawn break that `release` lands again need no conversion, and would lose by going back and forth. */
async function addShortcuts(plan: Plan, previous: Release, release: Release): Promise<void> {
  const { ledger, workspace } = plan;
  const options = { ...compareOptions(workspace, release.event), mode: "backward" } as const;
  const era = currentEra({ ...ledger, releases: ledger.releases.filter(({ version }) => version <= previous.version) });
  const isLandedAgain = ({ accepted }: Release): boolean =>
    accepted?.every(({ rule, path }) => release.accepted?.some((own) => own.rule === rule && own.path === path)) ??
    false;
  for (const undone of ledger.releases) {
    const restored = rolledBackTo(ledger, undone);
    if (!restored || !era.includes(restored)) continue;
    const breaks = ledger.releases.filter(
      ({ kind, version }) => kind === "breaking" && version > restored.version && version <= undone.version,
    );
    if (!breaks.every(isLandedAgain)) continue;
    const changes = await compareWithBaselines(release.contract, [{ label: "", contract: undone.contract }], options);
    if (changes.length === 0) await addUpcaster(plan, undone, release, [], {});
  }
}

/** Revised drafts keep their reasons, as long as they break nothing that they did not. */
function draftIntent({ drafts }: Plan, contract: Contract, blocking: readonly Finding[]): Intent | undefined {
  // Two drafts that changed one field in turn add up to a change that neither lists.
  const isTheirSum =
    drafts.length > 1 && drafts.some(({ schema }) => canonicalJson(schema) === canonicalJson(contract.document));
  const covers = ({ accepted = [] }: VersionEntry, { id, rule, path }: Finding): boolean =>
    accepted.some((known) => known.id === id || (isTheirSum && known.rule === rule && known.path === path));
  const needed = drafts.filter((draft) => draft.kind && blocking.some((change) => covers(draft, change)));
  const kind = needed[0]?.kind;
  const isCovered = blocking.every((change) => needed.some((draft) => covers(draft, change) && draft.kind === kind));
  return kind && isCovered ? { kind, reason: [...new Set(needed.map(({ reason }) => reason))].join("; ") } : undefined;
}

/** A draft that broke though nothing failed the gate was asked for by name, and its cause is not in the schema. */
function insistedDraft({ drafts }: Plan, changes: readonly Finding[]): Intent | undefined {
  const { reason } =
    drafts.findLast(
      ({ kind, accepted = [] }) =>
        kind === "breaking" && accepted.every(({ id }) => changes.some((change) => change.id === id)),
    ) ?? {};
  return reason === undefined ? undefined : { kind: "breaking", reason };
}

function add(
  plan: Plan,
  contract: Contract,
  terms: Pick<VersionEntry, "minReader" | "kind" | "reason" | "accepted">,
): Release {
  const { event, folder, releases } = plan.ledger;
  const version = nextVersion(plan.ledger);
  const entry = { event, version, ...terms, format: contract.format, schema: contract.document };
  const release = { ...entry, file: versionPath(folder, version), intact: true, contract, pending: true };
  plan.writes.set(release.file, formatVersionFile(entry));
  plan.ledger = { ...plan.ledger, releases: [...releases, release] };
  const replaced =
    plan.drafts.length === 0
      ? ""
      : `, in place of the draft ${plan.drafts.map((draft) => `v${draft.version}`).join(" and ")}`;
  const number = plan.drafts.at(-1)?.version ?? version;
  plan.note(
    `Released v${version}${terms.kind ? ` (${terms.kind}: ${terms.reason})` : ""}${replaced}.`,
    release.file,
    number === version
      ? undefined
      : `Where this branch's fixture rows, consumer files or settings say ${number} for the draft, make it ${version}.`,
  );
  return release;
}

/** Readers that the gate no longer serves may be unable to read the new version; `minReader` then leaves them out. */
async function oldestAbleReader(plan: Plan, contract: Contract): Promise<number> {
  const { workspace, surveyed, ledger } = plan;
  const options = compareOptions(workspace, contract.event);
  const latest = latestRelease(ledger);
  const rolledBack = ledger.releases.filter((release) => rolledBackTo(ledger, release));
  const least = Math.max(latest?.minReader ?? 1, ...rolledBack.map(({ version }) => version + 1));
  for (const baseline of baselinesOf(workspace, { surveyed, ledger })) {
    const { version = 0 } = baseline;
    if (version < least || !(baseline.unserved || options.mode === "backward")) continue;
    const changes = await compareWithBaselines(contract, [{ ...baseline, unserved: false }], {
      ...options,
      mode: "forward",
    });
    const isUnable = (rule: string): boolean => rule.startsWith("structure/") || rule === semantics.fieldRemoved.id;
    if (changes.some(({ finding: { rule } }) => isUnable(rule))) return version + 1;
  }
  return least;
}

export async function addUpcaster(
  plan: Plan,
  from: Release,
  to: Release,
  findings: readonly Finding[],
  intent: Pick<Intent, "manual" | "renames">,
): Promise<void> {
  const { upcasterSource } = await import("./upcaster-source.js");
  const file = upcasterPath(plan.ledger.folder, from.version, to.version);
  const { manual = false, renames = new Map() } = intent;
  const isOfDraft = from.withdrawn === undefined;
  const { source, lossy, isKept } = upcasterSource(from.contract, to.contract, {
    findings,
    renames,
    replaced: lateReplacements(from.contract, plan.ledger.releases).map(([replacement]) => replacement),
    manual,
    draft: (isOfDraft ? plan.draftUpcaster?.text : undefined) ?? plan.read(file),
    changed: isOfDraft ? await changedSinceDraft(plan, from, to, renames) : [],
  });
  plan.writes.set(file, source);
  plan.note(
    `${isKept ? "Kept your" : "Wrote the"} upcaster from v${from.version} to v${to.version}.`,
    file,
    "Review it: every older row is read through it.",
  );
  for (const path of lossy) {
    const message = `Whole numbers of v${from.version} would be rounded in v${to.version}'s unit.`;
    plan.findings.push(
      finding(historyRules.lossyConversion, { event: to.event, path, message, location: to.contract.locate?.() }),
    );
  }
}
