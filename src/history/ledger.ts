import { posix } from "node:path";
import { schemaFormat } from "../formats/index.js";
import type { Contract } from "../model/contract.js";
import { InputError, messageOf } from "../model/input-error.js";
import type { Settings } from "../model/settings.js";
import { parseMarkerFile, parseVersionFile, type VersionEntry } from "./ledger-file.js";
import { contractsPath, fileNameOf, nameOfFile } from "./project.js";
import { PULLED_FILE, type Pulled, parsePulled } from "./pulled.js";
import type { Tree } from "./tree.js";

export const VERIFIED_FILE = "verified.json";
export const RETIRED_FILE = "retired.json";

export interface Release extends VersionEntry {
  readonly file: string;
  /** Its content matches its checksum and its file's name. */
  readonly intact: boolean;
  /** Why it was withdrawn, if it was. */
  readonly withdrawn?: string;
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
    if (folder !== "" && !folder.includes("/")) byFolder.get(folder)?.push(path) ?? byFolder.set(folder, [path]);
  }
  return new Map([...byFolder].map(([folder, paths]) => [nameOfFile(folder), paths]));
}

/** Reads the event's `files`, as `ledgerFiles` lists them. */
export async function readLedger(
  tree: Pick<Tree, "read">,
  settings: Settings,
  event: string,
  files: readonly string[] = [],
  vouched?: ReadonlySet<string>,
): Promise<Ledger> {
  const folder = files[0] ? posix.dirname(files[0]) : eventFolder(settings, event);
  const marker = (file: string): string | undefined =>
    files.includes(file) ? parseMarkerFile(file, tree.read(file) ?? "") : undefined;
  const pulled = `${folder}/${PULLED_FILE}`;
  const releases: Release[] = [];
  for (const file of files) {
    const version = versionIn(file);
    if (version === undefined) continue;
    const { entry, intact } = parseVersionFile(file, tree.read(file) ?? "", vouched?.has(file));
    const placed = entry.version === version && entry.event === event;
    const withdrawn = marker(withdrawalPath(folder, version));
    releases.push(await openRelease({ ...entry, event, version }, { file, intact: intact && placed, withdrawn }));
  }
  return {
    event,
    folder,
    releases: releases.sort((a, b) => a.version - b.version),
    retired: marker(`${folder}/${RETIRED_FILE}`),
    pulled: files.includes(pulled) ? parsePulled(pulled, tree.read(pulled) ?? "") : undefined,
  };
}

async function openRelease(
  entry: VersionEntry,
  state: Pick<Release, "file" | "intact" | "withdrawn">,
): Promise<Release> {
  const format = await schemaFormat(entry.format);
  try {
    return { ...entry, ...state, contract: format.open(entry.event, entry.schema) };
  } catch (cause) {
    const fix = "Restore the file from git; a released version is never edited.";
    throw new InputError(`the released schema is corrupt: ${messageOf(cause)}`, {
      file: state.file,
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
