import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { git, gitOutput, readBlobs } from "./git.js";

/** A file's content in git. */
export interface Blob {
  /** A folder of the repository that has it, which may be a submodule. */
  readonly repository: string;
  readonly id: string;
}

/** How a folder differs from a commit. Paths are relative to it. */
export interface Changes {
  /** Each path that differs, with what the commit has there, if anything. */
  readonly files: Map<string, Blob | undefined>;
  /** The files among them that git ignores, so that no commit has them. */
  readonly ignored: Set<string>;
  /** Links and inner repositories, below which every file counts as changed. */
  readonly nested: string[];
  /** The ones among them whose older files git does not have. */
  readonly unreadable: string[];
}

const SUBMODULE = "160000";
const LINK = "120000";

interface Entry {
  readonly path: string;
  readonly modes: readonly string[];
  /** Object ids; absent where there is no file, or git has not hashed it. */
  readonly was?: string;
  readonly is?: string;
}

async function differences(root: string, commit: string, scope: readonly string[]): Promise<Entry[]> {
  // Settings such as `submodule.<name>.ignore` must not hide a change.
  const options = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
  const listing = await gitOutput(root, ["diff", ...options, ...scope, commit, "--"]);
  const known = (id = ""): string | undefined => (/^0+$/.test(id) ? undefined : id);
  return [...listing.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g)].map((parts) => ({
    path: parts[5] ?? "",
    modes: parts.slice(1, 3),
    was: known(parts[3]),
    is: known(parts[4]),
  }));
}

/** The files at or below `paths` that git does not track. */
export async function untrackedIn(root: string, paths: readonly string[], ...options: string[]): Promise<string[]> {
  const listing = await gitOutput(root, ["ls-files", "-z", "--others", ...options, "--", ...paths]);
  return listing.split("\0").filter(Boolean);
}

/** Untracked files are looked for only in `folders`. */
export async function changesSince(root: string, commit: string, folders: readonly string[]): Promise<Changes> {
  const list = (...options: string[]): Promise<string[]> =>
    untrackedIn(root, folders, "--exclude=node_modules", ...options);
  const [entries, untracked] = await Promise.all([differences(root, commit, ["--relative"]), list()]);
  const unignored = new Set(untracked.length > 0 ? await list("--exclude-standard") : []);
  const changes: Changes = {
    files: new Map(untracked.map((path) => [path, undefined])),
    ignored: new Set(untracked.filter((path) => !unignored.has(path))),
    nested: untracked.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1)),
    unreadable: [],
  };
  for (const { path, modes, was } of entries) {
    if (modes[0] === SUBMODULE && was) await addSubmodule(changes, root, path, was);
    else if (modes[0] === LINK && was) await addLink(changes, root, path, commit, was);
    else changes.files.set(path, was === undefined ? undefined : { repository: root, id: was });
    if (modes[1] === LINK || (modes[1] === SUBMODULE && modes[0] !== SUBMODULE)) changes.nested.push(path);
  }
  return changes;
}

/** What the link led to in the commit stands in its place. */
async function addLink(changes: Changes, root: string, path: string, commit: string, id: string): Promise<void> {
  const text = String(readBlobs(root, [id]).get(id));
  const target = posix.join(posix.dirname(path), text);
  changes.nested.push(path);
  if (posix.isAbsolute(text) || target.split("/")[0] === "..") return;
  for (const [file, blob] of await filesIn(root, commit, target)) changes.files.set(posix.join(path, file), blob);
}

async function addSubmodule(changes: Changes, root: string, path: string, commit: string): Promise<void> {
  const folder = join(root, path);
  if (!existsSync(join(folder, ".git")) || !(await git(folder, ["cat-file", "-e", commit])).ok) {
    changes.nested.push(path);
    changes.unreadable.push(path);
    return;
  }
  const inner = await changesSince(folder, commit, ["."]);
  const outer = (file: string): string => posix.join(path, file);
  for (const [file, blob] of inner.files) changes.files.set(outer(file), blob);
  for (const file of inner.ignored) changes.ignored.add(outer(file));
  changes.nested.push(...inner.nested.map(outer));
  changes.unreadable.push(...inner.unreadable.map(outer));
}

/** The files that the commit has below `folder`, by their paths from there. */
export async function filesIn(root: string, commit: string, folder: string): Promise<[string, Blob][]> {
  const listing = await gitOutput(root, ["ls-tree", "-r", "-z", commit, "--", folder || "."]);
  return [...listing.matchAll(/\d+ blob (\w+)\t([^\0]*)\0/g)].map(([, id = "", path = ""]) => [
    posix.relative(folder, path),
    { repository: root, id },
  ]);
}

/** If some of `files` have come from another folder of the repository: all that has left it, by its paths from there. */
export async function filesBeforeMove(
  root: string,
  commit: string,
  files: readonly string[],
): Promise<[string, Blob][]> {
  const [entries, prefix] = await Promise.all([
    differences(root, commit, ["--no-relative"]),
    gitOutput(root, ["rev-parse", "--show-prefix"]).then((line) => line.replace(/\n$/, "")),
  ]);
  const gone = entries.filter(({ modes }) => modes[0] !== SUBMODULE && Number(modes[1]) === 0);
  const ours = new Set(files);
  const votes = new Map<string, number>();
  for (const { path } of gone) {
    for (const { index } of `/${path}`.matchAll(/\//g)) {
      const folder = path.slice(0, index);
      if (ours.has(path.slice(index))) votes.set(folder, (votes.get(folder) ?? 0) + 1);
    }
  }
  const [former] = [...votes].sort(([, a], [, b]) => b - a)[0] ?? [];
  if (former === undefined) return [];
  // When a project is split, what went to another part is not missing from this one.
  const elsewhere = new Set(entries.flatMap(({ path, was, is }) => (was || path.startsWith(prefix) ? [] : [is])));
  return gone.flatMap(({ path, was = "" }): [string, Blob][] => {
    const inner = path.slice(former.length);
    return path.startsWith(former) && (ours.has(inner) || !elsewhere.has(was))
      ? [[inner, { repository: root, id: was }]]
      : [];
  });
}
