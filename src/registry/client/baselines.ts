import type { Baseline } from "../../check/compare.js";
import { sameSchema } from "../../history/events.js";
import { currentEra, type Ledger, latestRelease, nextVersion } from "../../history/ledger.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import { eventAnnotations } from "../../model/annotations.js";
import type { Contract } from "../../model/contract.js";
import { type Finding, finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import type { PublishedEvent } from "../protocol-outbox.js";
import type { Stranger, SubjectHolding } from "./holding.js";
import { labelOf } from "./reader.js";

/** An event as a project and a registry each have it. */
export interface Standing {
  readonly ledger: Ledger;
  readonly holdings: readonly SubjectHolding[];
  /** Its ledger on an outbox-schema server. */
  readonly served?: PublishedEvent;
}

/** The registered versions that a schema is held to beside its own ledger, newest first. */
export async function baselinesOf(
  contract: Contract,
  standing: Standing,
  oldestReader: number,
): Promise<{ baselines: Baseline[]; findings: Finding[] }> {
  const { ledger, holdings, served } = standing;
  const { event } = ledger;
  const latest = latestRelease(ledger);
  const isOut =
    latest !== undefined &&
    holdings.some(({ matches }) => matches.has(latest.version)) &&
    (await sameSchema(latest.contract, contract));
  const baselines: Baseline[] = [];
  const findings: Finding[] = [];
  for (const holding of holdings) {
    const { subject, matches, strangers, unclaimed } = holding;
    const newest = Math.max(...[...matches.values(), ...strangers].map(({ entry }) => entry.version));
    const firstServed = Math.min(
      ...[...matches].flatMap(([at, { entry }]) => (at >= oldestReader ? entry.version : [])),
    );
    for (const stranger of strangers.filter((one) => isOfThisEra(ledger, holding, one))) {
      const { entry, contract: theirs } = stranger;
      const label = labelOf(entry);
      const isLater =
        holding.minReader >= nextVersion(ledger) ||
        served?.registrations.some(({ id, version }) => id === entry.id && version >= nextVersion(ledger));
      // An old commit that is built again changes nothing; what came after it was the change.
      if (isOut && isLater) continue;
      if (theirs instanceof InputError) {
        const message = `The registry's ${label} does not load: ${theirs.message}`;
        findings.push(finding(rules.unreadable, { event, change: label, message }));
        continue;
      }
      baselines.unshift({
        label: `the registry's ${label}`,
        contract: presumed(theirs, contract),
        unserved: oldestReader > 1 && entry.version < firstServed,
        guardsFields: !isOut && entry.version === newest,
      });
    }
    if (unclaimed.length > 0) {
      const versions = unclaimed.map(({ version }) => version).join(", ");
      const message = `${subject} is shared, and these versions of it name no event, so they were not compared: ${versions}.`;
      findings.push(finding(rules.notCompared, { event, change: subject, message, severity: "warning" }));
    }
  }
  return { baselines, findings };
}

/** The subject of an earlier or a withdrawn break differs on purpose, and its rows go through an upcaster. */
function isOfThisEra(ledger: Ledger, { minReader, matches }: SubjectHolding, { entry }: Stranger): boolean {
  const era = currentEra(ledger);
  const wentThere = ledger.releases.filter((release) => release.minReader === minReader);
  if (wentThere.length === 0) return minReader >= (era[0]?.minReader ?? 1);
  // A history that was adopted may have broken within one subject.
  return era.some(
    (release) =>
      wentThere.includes(release) || (matches.get(release.version)?.entry.version ?? Infinity) < entry.version,
  );
}

/** A schema from someone who writes no annotations does not claim the defaults of `kind` and `encoding`. */
function presumed(theirs: Contract, ours: Contract): Contract {
  if (theirs.annotations !== undefined) return theirs;
  const { kind, encoding } = eventAnnotations(ours);
  return Object.create(theirs, { annotations: { value: { ...(kind && { kind }), ...(encoding && { encoding }) } } });
}
