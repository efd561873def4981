import { compareWithBaselines } from "../../check/compare.js";
import { upcasterSource } from "../../check/release/upcaster-source.js";
import { saysTheSame } from "../../check/sameness.js";
import { currentEra, type Ledger, nextVersion, type Release, versionPath } from "../../history/ledger.js";
import { formatVersionFile } from "../../history/ledger-file.js";
import { registryRules as rules } from "../../history/registry-rules.js";
import { upcasterPath } from "../../history/upcasters.js";
import { type Finding, finding, isError } from "../../model/finding.js";
import type { ObjectModel } from "../../model/structure.js";
import { semanticsRules as semantics } from "../../semantics/rules.js";
import type { FoundEvent, FoundVersion } from "./discover.js";
import type { FileText } from "./ids.js";
import { labelOf } from "./reader.js";

/** What is to be written for one event. */
export interface Taken {
  readonly files: FileText[];
  /** By version. */
  readonly ids: Record<string, number>;
  readonly findings: Finding[];
}

// These leave each stored value meaning what it did.
const ABOUT_THE_EVENT: readonly string[] = [
  semantics.meaningRemoved,
  semantics.keyChanged,
  semantics.kindChanged,
  semantics.invariantRemoved,
].map(({ id }) => id);

/** Appends the registered versions that a ledger lacks. `minReaders` is `EventHistory.foreignNumbers`. */
export async function buildLedger(
  before: Ledger,
  found: FoundEvent,
  recorded: Readonly<Record<string, number>>,
  objects: ObjectModel,
): Promise<Taken & { readonly minReaders: Record<string, number> }> {
  const { event, folder } = before;
  const minReaders = { ...before.pulled?.built?.minReaders };
  const taken = { files: [] as FileText[], ids: { ...recorded }, findings: [] as Finding[], minReaders };
  const known = await pairUp(before, found, recorded);
  const lastKnown = found.versions.findLastIndex((one) => known.has(one));
  const releases = [...before.releases];
  const added: number[] = [];
  for (const [index, one] of found.versions.entries()) {
    let version = known.get(one);
    if (version === undefined) {
      const previous = releases.at(-1);
      const lastMinReader = minReaders[previous?.version ?? 0] ?? 1;
      if (index < lastKnown || one.minReader < lastMinReader) {
        const message = `The registry's ${labelOf(one.entry)} was left out: it belongs before versions that are already here.`;
        const fix = `If messages use its id, delete ${folder} and pull again.`;
        taken.findings.push(finding(rules.pulled, { event, message, change: message, fix, severity: "warning" }));
        continue;
      }
      const release = await nextRelease({ ...before, releases }, one, one.minReader > lastMinReader, objects, taken);
      version = release.version;
      releases.push(release);
      added.push(version);
      minReaders[version] = one.minReader;
    }
    if (one.identifies) taken.ids[version] = one.entry.id;
  }
  if (added.length > 0) {
    const message = `New from ${found.base}: ${added.map((version) => `v${version}`).join(", ")}.`;
    taken.findings.push(finding(rules.pulled, { event, message, change: message, fix: "" }));
  }
  return taken;
}

/** The ledger's version of each registered one that it has. A recorded id decides among equal schemas. */
async function pairUp(
  { releases, pulled }: Ledger,
  { versions }: FoundEvent,
  recorded: Readonly<Record<string, number>>,
): Promise<Map<FoundVersion, number>> {
  const pairs = new Map<FoundVersion, number>();
  const left = new Set(releases);
  for (const byId of [true, false]) {
    for (const one of versions) {
      for (const release of pairs.has(one) ? [] : left) {
        const fits =
          pulled?.built?.minReaders[release.version] === one.minReader &&
          (!byId || recorded[release.version] === one.entry.id);
        if (!fits || !(await saysTheSame(release.contract, one.contract))) continue;
        pairs.set(one, release.version);
        left.delete(release);
        break;
      }
    }
  }
  return pairs;
}

/** A registry lets through changes that misread older rows. Such a version becomes a break, as one in a new subject does. */
async function nextRelease(
  ledger: Ledger,
  { contract, entry }: FoundVersion,
  newSubject: boolean,
  objects: ObjectModel,
  taken: Taken,
): Promise<Release> {
  const { event, folder } = ledger;
  const version = nextVersion(ledger);
  const previous = ledger.releases.at(-1);
  const baselines = currentEra(ledger)
    .reverse()
    .map((release) => ({ ...release, label: `v${release.version}` }));
  const changes = (
    await compareWithBaselines(contract, baselines, { mode: "full", objects, label: `v${version}` })
  ).map((change) => change.finding);
  const harmful = changes.filter(
    (change) => isError(change) && change.direction !== "forward" && !ABOUT_THE_EVENT.includes(change.rule),
  );
  const breaks = previous !== undefined && (newSubject || harmful.length > 0);
  const stored = {
    event,
    version,
    minReader: breaks ? version : (previous?.minReader ?? 1),
    ...(breaks && { kind: "breaking" as const, reason: `Registered as ${labelOf(entry)}` }),
    accepted: changes.map(({ id, rule, path, message }) => ({ id, rule, path, message })),
    format: contract.format,
    schema: contract.document,
  };
  const file = versionPath(folder, version);
  if (breaks) {
    // Only the producer knows whether the data changed or just its label, so a person has to confirm the conversion.
    const { source } = upcasterSource(previous.contract, contract, {
      findings: changes,
      renames: new Map(),
      manual: true,
    });
    const upcaster = upcasterPath(folder, previous.version, version);
    taken.files.push([upcaster, source]);
    const why = harmful.map(({ path, message }) => [path, message].filter(Boolean).join(": "));
    taken.findings.push(
      finding(rules.upcasterPulled, {
        event,
        change: upcaster,
        message: [
          `v${version} (${labelOf(entry)}) breaks with v${previous.version}, and the registry has no upcaster.`,
          ...why,
        ].join("\n"),
        location: { file: upcaster, line: 1 },
        fix: "Finish this draft. Until then, generated readers refuse the older versions.",
      }),
    );
  }
  // After its upcaster: a run that is killed between the two then starts this version anew.
  taken.files.push([file, formatVersionFile(stored)]);
  return { ...stored, file, intact: true, contract };
}
