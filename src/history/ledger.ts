import { posix } from "node:path";
import { schemaFormat } from "../formats/index.js";
import type { Contract } from "../model/contract.js";
import { addTo } from "../model/groups.js";
import { InputError, messageOf } from "../model/input-error.js";
import type { Settings } from "../model/settings.js";
import { sameValue } from "../runtime/same.js";
import { parseMarkerFile, parseVersionFile, type VersionEntry } from "./ledger-file.js";
import { contractsPath, fileNameOf, nameOfFile } from "./project.js";
import { PULLED_FILE, type Pulled, parsePulled } from "./pulled.js";
import type { Tree } from "./tree.js";

export const VERIFIED_FILE = "verified.json";
export const RETIRED_FILE = "retired.json";

export interface StoredRelease extends VersionEntry {
  readonly file: string;
  /** Its content matches its checksum and its file's name. */
  readonly intact: boolean;
  /** Why it was withdrawn, if it was. */
  readonly withdrawn?: string;
}

export interface Release extends StoredRelease {
  readonly contract: Contract;
  /** `release` is about to write it. */
  readonly pending?: boolean;
}

/** All that was released of one event. */
export interface Ledger {
  readonly event: string;
  readonly folder: string;
  /** Oldest first. */
  readonly releases: readonly Release[];
  /** Why the event was retired, if it was. */
  readonly retired?: string;
  /** Set if another project produces the event. */
  readonly pulled?: Pulled;
}

export function eventFolder(settings: Settings, event: string): string {
  return contractsPath(settings, "events", fileNameOf(event));
}

export function versionPath(folder: string, version: number): string {
  return `${folder}/v${version}.json`;
}

export function withdrawalPath(folder: string, version: number): string {
  return `${folder}/v${version}.withdrawn.json`;
}

export function isVerifiedFile(path: string): boolean {
  return path.endsWith(`/${VERIFIED_FILE}`);
}

/** The version that a path holds, if it is a version file. */
export function versionIn(path: string): number | undefined {
  const digits = /\/v([1-9]\d*)\.json$/.exec(path)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** The files of each event that has a folder in the ledger. */
export function ledgerFiles(tree: Tree, settings: Settings): Map<string, string[]> {
  const top = contractsPath(settings, "events");
  const byFolder = new Map<string, string[]>();
  for (const path of tree.list(top)) {
    const folder = path.slice(top.length + 1, path.lastIndexOf("/"));
    if (folder !== "" && !folder.includes("/")) addTo(byFolder, folder, path);
  }
  return new Map([...byFolder].map(([folder, paths]) => [nameOfFile(folder), paths]));
}

interface Shortcuts {
  /** Version files that are known to match their checksums. */
  readonly vouched?: ReadonlySet<string>;
  /** A release of this very schema, docs included, shares its contract. */
  readonly working?: Contract;
}

/** Reads the event's `files`, as `ledgerFiles` lists them. */
export async function readLedger(
  tree: Pick<Tree, "read">,
  settings: Settings,
  event: string,
  files: readonly string[] = [],
  { vouched, working }: Shortcuts = {},
): Promise<Ledger> {
  const folder = files[0] ? posix.dirname(files[0]) : eventFolder(settings, event);
  const pulled = `${folder}/${PULLED_FILE}`;
  const releases: Release[] = [];
  for (const stored of storedReleases(tree, event, files, vouched)) releases.push(await openRelease(stored, working));
  return {
    event,
    folder,
    releases,
    retired: reasonIn(tree, files, `${folder}/${RETIRED_FILE}`),
    pulled: files.includes(pulled) ? parsePulled(pulled, tree.read(pulled) ?? "") : undefined,
  };
}

/** The releases in an event's `files`, oldest first, with no schema opened. */
export function storedReleases(
  tree: Pick<Tree, "read">,
  event: string,
  files: readonly string[],
  vouched?: ReadonlySet<string>,
): StoredRelease[] {
  const releases = files.flatMap((file) => {
    const version = versionIn(file);
    if (version === undefined) return [];
    const { entry, intact } = parseVersionFile(file, tree.read(file) ?? "", vouched?.has(file));
    const placed = entry.version === version && entry.event === event;
    const withdrawn = reasonIn(tree, files, withdrawalPath(posix.dirname(file), version));
    return { ...entry, event, version, file, intact: intact && placed, withdrawn };
  });
  return releases.sort((a, b) => a.version - b.version);
}

function reasonIn(tree: Pick<Tree, "read">, files: readonly string[], marker: string): string | undefined {
  return files.includes(marker) ? parseMarkerFile(marker, tree.read(marker) ?? "") : undefined;
}

async function openRelease(stored: StoredRelease, working: Contract | undefined): Promise<Release> {
  if (working?.format === stored.format && sameValue(working.document, stored.schema))
    return { ...stored, contract: working };
  const format = await schemaFormat(stored.format);
  try {
    return { ...stored, contract: format.open(stored.event, stored.schema) };
  } catch (cause) {
    const fix = "Restore the file from git; a released version is never edited.";
    throw new InputError(`the released schema is corrupt: ${messageOf(cause)}`, {
      file: stored.file,
      line: 1,
      fix,
      cause,
    });
  }
}

/** The version that producers write today. */
export function latestRelease({ releases }: Ledger): Release | undefined {
  return releases.findLast(({ withdrawn }) => withdrawn === undefined);
}

export function nextVersion({ releases }: Ledger): number {
  return (releases.at(-1)?.version ?? 0) + 1;
}

/** The releases whose rows today's schema reads directly: those since the last break. */
export function currentEra({ releases }: Ledger): Release[] {
  const start = releases.findLastIndex(({ kind, withdrawn }) => kind === "breaking" && withdrawn === undefined);
  return releases.slice(Math.max(start, 0)).filter((release) => rolledBackTo({ releases }, release) === undefined);
}

/** For a withdrawn release that broke, or that followed a withdrawn break: the version that its rows are converted to. */
export function rolledBackTo({ releases }: Pick<Ledger, "releases">, release: Release): Release | undefined {
  const earlier = releases.filter(({ version }) => version <= release.version);
  const standing = earlier.findLastIndex(({ withdrawn }) => withdrawn === undefined);
  return earlier.slice(standing + 1).some(({ kind }) => kind === "breaking") ? earlier[standing] : undefined;
}

/** The release that a breaking one converts from. */
export function predecessor({ releases }: Pick<Ledger, "releases">, version: number): Release | undefined {
  return releases.findLast((release) => release.version < version && release.withdrawn === undefined);
}

/** The fields whose meaning a correction relabels. */
export function correctedPaths({ kind, accepted }: StoredRelease): string[] | undefined {
  if (kind !== "correction") return undefined;
  return accepted?.flatMap(({ rule, path }) => (path && rule.startsWith("semantics/") ? path : []));
}
