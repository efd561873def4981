import { currentEra, type Ledger, predecessor, type Release, withdrawalPath } from "../history/ledger.js";
import { consumedEvent, readersOf, readsPath } from "../model/consumer.js";
import type { Contract } from "../model/contract.js";
import type { Finding } from "../model/finding.js";
import { digest } from "../model/hash.js";
import type { Payload } from "../model/row.js";
import { eventSettings } from "../model/settings.js";
import { semanticsRules as semantics } from "../semantics/rules.js";
import { type Baseline, type Change, type CompareOptions, compareWithBaselines } from "./compare.js";
import type { SurveyedEvent } from "./survey.js";
import type { Workspace } from "./workspace.js";

export interface Proof extends Change {
  /** A release already went out in spite of it. */
  readonly settled: boolean;
}

export interface ProofInput {
  readonly surveyed: SurveyedEvent;
  readonly contract: Contract;
  /** The versions that count. */
  readonly ledger: Ledger;
  readonly stored?: () => readonly Payload[];
  /** Versions that a registry holds. */
  readonly published?: readonly Baseline[];
  readonly label?: CompareOptions["label"];
}

/** What a correction can set right with no row changing. */
export const CORRECTABLE: readonly string[] = [
  semantics.unitChanged,
  semantics.scaleChanged,
  semantics.currencyChanged,
  semantics.zoneChanged,
  semantics.meaningChanged,
  semantics.meaningRemoved,
  semantics.keyChanged,
  semantics.kindChanged,
  semantics.invariantRemoved,
].map(({ id }) => id);

export function isDraft({ merged }: SurveyedEvent, { version, pending }: Release): boolean {
  return pending ?? (merged !== undefined && !merged.releases.some((release) => release.version === version));
}

export function compareOptions(workspace: Workspace, event: string): CompareOptions {
  const { settings } = workspace.project;
  const { consumersComplete } = eventSettings(settings, event);
  return {
    mode: settings.mode,
    objects: settings.objects,
    consumers: readersOf(event, workspace.consumers),
    consumersComplete,
  };
}

/** Each version since the last break, newest first, with the base's schema before them all. */
export function baselinesOf(workspace: Workspace, { surveyed, ledger }: Omit<ProofInput, "contract">): Baseline[] {
  const { oldestReader = 1 } = eventSettings(workspace.project.settings, ledger.event);
  const era = currentEra(ledger);
  const guard = era.findLast((release) => release.withdrawn === undefined && !isDraft(surveyed, release));
  const released = era.map(
    (release): Baseline => ({
      label: `v${release.version}`,
      contract: release.contract,
      version: release.version,
      unserved: release.withdrawn !== undefined || release.version < oldestReader,
      guardsFields: release === guard,
    }),
  );
  const leftBehind = ledger.releases.some((release) =>
    release.withdrawn === undefined
      ? release.kind === "breaking" && isDraft(surveyed, release)
      : surveyed.merged?.releases.some(({ version, withdrawn }) => version === release.version && !withdrawn),
  );
  const { mergedSchema: contract } = surveyed;
  // Its readers are those of the base's newest version.
  const unserved = (surveyed.merged?.releases.at(-1)?.version ?? oldestReader) < oldestReader;
  const label = workspace.base?.ref ?? "";
  const merged = contract && !leftBehind ? [{ label, contract, unserved, guardsFields: true }] : [];
  return [...released.reverse(), ...merged];
}

/** The Protobuf versions before the last break, newest first. */
function superseded(ledger: Ledger): Baseline[] {
  const [first] = currentEra(ledger);
  return ledger.releases
    .filter(({ version, format }) => format === "protobuf" && version < (first?.version ?? 0))
    .map(({ version, contract }) => ({ label: `v${version}`, contract, version, superseded: true }))
    .reverse();
}

/** Every way in which an event's schema fails its earlier versions. */
export async function prove(workspace: Workspace, input: ProofInput): Promise<Proof[]> {
  const { surveyed, contract, ledger, stored, label, published = [] } = input;
  const options = compareOptions(workspace, contract.event);
  const baselines = baselinesOf(workspace, input);
  const changes = await compareWithBaselines(contract, [...baselines, ...published, ...superseded(ledger)], {
    ...options,
    stored,
    label,
  });

  // Undoing a version is itself a change from it, and its withdrawal accepted that.
  const undone = new Map<Baseline, Set<string>>();
  for (const baseline of baselines) {
    const isWithdrawn = ledger.releases.some(
      ({ version, withdrawn }) => version === baseline.version && withdrawn !== undefined,
    );
    const restored = isWithdrawn ? predecessor(ledger, baseline.version ?? 0) : undefined;
    if (restored && !isUndoingWaiver(workspace, surveyed, ledger, baseline.version ?? 0))
      undone.set(
        baseline,
        new Set((await compareWithBaselines(restored.contract, [baseline], options)).map(({ finding }) => finding.id)),
      );
  }
  // A draft's waivers must still be there for reviewers to see.
  const binds = (release: Release, { rule }: Finding): boolean =>
    release.withdrawn === undefined &&
    (!isDraft(surveyed, release) || (release.kind === "correction" && CORRECTABLE.includes(rule)));
  // What an older version said of a field no longer counts once it is corrected; the correction is a baseline too.
  const isRelabelled = ({ baseline, finding, olderPath }: Change): boolean =>
    CORRECTABLE.includes(finding.rule) &&
    baselines.includes(baseline) &&
    ledger.releases.some(
      (release) =>
        release.kind === "correction" &&
        release.withdrawn === undefined &&
        (baseline.version === undefined ? isDraft(surveyed, release) : baseline.version < release.version) &&
        release.accepted?.some(
          ({ rule, path }) => CORRECTABLE.includes(rule) && path && [finding.path, olderPath].includes(path),
        ),
    );
  return changes.map((change) => {
    const { baseline } = change;
    const finding = asRepeated(ledger, change);
    const accepted = ledger.releases.some(
      (release) =>
        release.version > (baseline.version ?? 0) &&
        release.accepted?.some(({ id }) => id === finding.id || id === change.finding.id) &&
        binds(release, finding),
    );
    const settled =
      !finding.consumers && (accepted || isRelabelled(change) || undone.get(baseline)?.has(change.finding.id) === true);
    return { ...change, settled, finding: { ...finding, consumers: finding.consumers ?? whoBreaks(options, change) } };
  });
}

/** A waiver accepted that older rows would be misread, which says nothing of this version's own once it is withdrawn. */
function isUndoingWaiver(workspace: Workspace, { merged }: SurveyedEvent, ledger: Ledger, version: number): boolean {
  const { kind, accepted = [] } = ledger.releases.find((release) => release.version === version) ?? {};
  const isNew = merged
    ? merged.releases.some((release) => release.version === version && release.withdrawn === undefined)
    : !workspace.ledger.get(ledger.event)?.includes(withdrawalPath(ledger.folder, version));
  return isNew && kind === undefined && accepted.some(({ rule }) => CORRECTABLE.includes(rule));
}

/** A change that was accepted, undone and is now made again has an id of its own, or the old waiver would pass it. */
function asRepeated({ releases }: Ledger, { finding, baseline }: Change): Finding {
  const spent = releases.findLast(
    ({ version, accepted }) =>
      version <= (baseline.version ?? 0) &&
      accepted?.some(({ rule, path }) => rule === finding.rule && path === finding.path),
  );
  const wasAccepted = releases.some(
    ({ version, accepted }) => version <= (baseline.version ?? 0) && accepted?.some(({ id }) => id === finding.id),
  );
  return spent && wasAccepted
    ? { ...finding, id: digest(`${finding.id} ${spent.version}`).slice(0, finding.id.length) }
    : finding;
}

/** A break converts rows as they are read by the version before it. If that is a draft, nothing has proven it yet. */
export async function proveDraftsBeforeBreaks(
  workspace: Workspace,
  surveyed: SurveyedEvent,
  ledger: Ledger,
): Promise<Proof[]> {
  const proofs: Proof[] = [];
  for (const { version, kind, withdrawn } of ledger.releases) {
    const before = kind === "breaking" && withdrawn === undefined ? predecessor(ledger, version) : undefined;
    if (!before || before.pending || !isDraft(surveyed, before)) continue;
    const earlier = { ...ledger, releases: ledger.releases.filter((release) => release.version < version) };
    const label = `the draft v${before.version}`;
    for (const proof of await prove(workspace, { surveyed, contract: before.contract, ledger: earlier, label }))
      proofs.push({ ...proof, finding: { ...proof.finding, location: { file: before.file, line: 1 } } });
  }
  return proofs;
}

function whoBreaks({ consumers = [] }: CompareOptions, { finding, baseline, olderPath }: Change): Finding["consumers"] {
  const broken = consumers.filter((consumer) => {
    const use = consumedEvent(consumer, finding.event ?? "");
    if (!use) return false;
    // A payload that does not decode is lost whichever fields are read.
    if (!finding.rule.startsWith("structure/"))
      return [olderPath, finding.path].some((path) => readsPath(use, path ?? finding.path ?? ""));
    const version = baseline.version ?? Number.POSITIVE_INFINITY;
    return (finding.direction === "forward" ? use.version : (use.replaysFrom ?? 1)) <= version;
  });
  return broken.length > 0 ? broken.map(({ name }) => name) : undefined;
}
