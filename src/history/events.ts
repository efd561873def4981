import { schemaFormat } from "../formats/index.js";
import type { Contract, EventHistory, Upcaster, Version } from "../model/contract.js";
import { InputError } from "../model/input-error.js";
import { eventSettings, type Project, type Settings } from "../model/settings.js";
import {
  correctedPaths,
  type Ledger,
  latestRelease,
  ledgerFiles,
  nextVersion,
  predecessor,
  type Release,
  readLedger,
  rolledBackTo,
  type StoredRelease,
} from "./ledger.js";
import { PULLED_FILE } from "./pulled.js";
import { loadEvents } from "./schemas.js";
import { type Tree, WorkingTree } from "./tree.js";
import { compileUpcaster, upcasterPath } from "./upcasters.js";

/** Every event, from its released versions and its working schema. */
export async function loadHistories(project: Project): Promise<EventHistory[]> {
  const tree = new WorkingTree(project.root);
  const files = ledgerFiles(tree, project.settings);
  const working = await loadEvents(tree, project.settings, { established: new Set(files.keys()) });
  return historiesOf(
    tree,
    project.settings,
    new Map([...files.keys(), ...working.keys()].map((event) => [event, working.get(event)?.contract])),
  );
}

/** The histories of some events, each with its working schema if it has one. Sorted by type. */
export async function historiesOf(
  tree: Tree,
  settings: Settings,
  events: ReadonlyMap<string, Contract | undefined>,
): Promise<EventHistory[]> {
  const ledger = ledgerFiles(tree, settings);
  const histories: EventHistory[] = [];
  for (const event of [...events.keys()].sort()) {
    const history = await readHistory(tree, settings, event, { files: ledger.get(event), working: events.get(event) });
    if (history) histories.push(history);
  }
  return histories;
}

interface Sources {
  /** The event's, as `ledgerFiles` lists them. */
  readonly files: readonly string[] | undefined;
  readonly working: Contract | undefined;
  readonly vouched?: ReadonlySet<string>;
}

/** `historyOf` an event whose ledger is on disk. Throws `InputError` if a version was edited. */
export async function readHistory(
  tree: Tree,
  settings: Settings,
  event: string,
  { files, working, vouched }: Sources,
): Promise<EventHistory | undefined> {
  const ledger = await readLedger(tree, settings, event, files, { vouched, working });
  requireIntact(ledger.releases);
  return historyOf(tree, settings, ledger, working);
}

export function requireIntact(releases: readonly StoredRelease[]): void {
  const file = releases.find(({ intact }) => !intact)?.file;
  if (file) throw new InputError("this released version was edited.", { file, line: 1, fix: "Restore it from git." });
}

/** Whether two contracts differ at most in docs and layout. */
export async function sameSchema(a: Contract, b: Contract): Promise<boolean> {
  return a === b || (a.format === b.format && (await fingerprintOf(a)) === (await fingerprintOf(b)));
}

const fingerprints = new WeakMap<Contract, string>();

async function fingerprintOf(contract: Contract): Promise<string> {
  const fingerprint = fingerprints.get(contract) ?? (await schemaFormat(contract.format)).fingerprint(contract);
  fingerprints.set(contract, fingerprint);
  return fingerprint;
}

/** For an event that a schema of this project defines. */
export function refusePulled({ event, folder, pulled }: Ledger): void {
  if (pulled)
    throw new InputError(`${event} was pulled from a registry, and a schema here defines it too.`, {
      file: `${folder}/${PULLED_FILE}`,
      fix: "Rename the schema's event or, if this project now produces it, delete this file.",
    });
}

/** Undefined for an event with neither a release nor a schema. */
export async function historyOf(
  tree: Pick<Tree, "read">,
  settings: Settings,
  ledger: Ledger,
  working: Contract | undefined,
): Promise<EventHistory | undefined> {
  if (working) refusePulled(ledger);
  const latest = latestRelease(ledger);
  const released = latest !== undefined && (!working || (await sameSchema(latest.contract, working)));
  const versions = await Promise.all(ledger.releases.map((release) => versionOf(tree, ledger, release)));
  const standing = released ? versions.find(({ version }) => version === latest.version) : undefined;
  const version = nextVersion(ledger);
  const today = standing
    ? { ...standing, contract: working ?? standing.contract }
    : working && { version, minReader: latest?.minReader ?? version, contract: working };
  const { assignVersions = ledger.pulled?.assignVersions ?? [] } = eventSettings(settings, ledger.event);
  return (
    today && {
      event: ledger.event,
      versions: [...versions.filter((other) => other !== standing), today],
      released,
      assignVersions,
      ...(ledger.pulled && { pulled: true, foreignNumbers: ledger.pulled.built?.minReaders }),
    }
  );
}

async function versionOf(tree: Pick<Tree, "read">, ledger: Ledger, release: Release): Promise<Version> {
  const { version, minReader, contract, reason, kind, withdrawn } = release;
  const load = (from: number, to: number): Promise<Upcaster> => {
    const file = upcasterPath(ledger.folder, from, to);
    const source = tree.read(file);
    if (source === undefined)
      throw new InputError(`rows of v${from} cannot be read without this upcaster, which is missing.`, {
        file,
        fix: "Restore it from git.",
      });
    return compileUpcaster(file, source);
  };
  const [before, back] = [predecessor(ledger, version), rolledBackTo(ledger, release)];
  // Where the break has landed again, its rows go there directly: the way back may round or drop what they hold.
  const next =
    back &&
    ledger.releases.find(
      (later) =>
        later.version > version &&
        later.withdrawn === undefined &&
        tree.read(upcasterPath(ledger.folder, version, later.version)) !== undefined,
    );
  const to = (next ?? back)?.version;
  return {
    version,
    minReader,
    contract,
    reason,
    corrects: correctedPaths(release),
    withdrawn: withdrawn !== undefined,
    upcaster: kind === "breaking" && before && !back ? await load(before.version, version) : undefined,
    rollback: to === undefined ? undefined : { to, upcaster: await load(version, to) },
  };
}
