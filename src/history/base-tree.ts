import { posix } from "node:path";
import { decodeText } from "../io/text.js";
import { InputError } from "../model/input-error.js";
import type { Settings } from "../model/settings.js";
import { git, gitOutput, readBlobs } from "./git.js";
import { readSettings, SETTINGS_FILE } from "./project.js";
import { hashOf, isInside, isListed, type Tree, type WorkingTree } from "./tree.js";

const SUBMODULE = "160000";

/** The commit that is compared with, and the ref, which may have moved on from it. */
interface Position {
  readonly commit: string;
  readonly tip: string;
}

/** The project as it is in a git commit. Only the files that differ from the working tree are read from git. */
export class BaseTree implements Tree {
  readonly #blobs = new Map<string, Buffer>();

  private constructor(
    /** As the user named it. */
    readonly ref: string,
    readonly position: Position,
    readonly working: WorkingTree,
    /** Each path that differs, with its object id in the commit if it is there. */
    readonly changes: ReadonlyMap<string, string | undefined>,
    /** Changed submodules, whose older files git cannot give. */
    private readonly submodules: readonly string[],
  ) {}

  /** Opens the commit where the work left `ref`, so that what `ref` gained since does not count as removed here. */
  static async open(working: WorkingTree, settings: Settings, ref: string, meanwhile: () => void): Promise<BaseTree> {
    const { root } = working;
    const folders = [...settings.schemas, settings.fixtures, settings.contracts, SETTINGS_FILE].map(
      (folder) => folder || ".",
    );
    const untracked = git(root, ["ls-files", "-z", "--others", "--exclude=node_modules", "--", ...folders]);
    const position = await branchPoint(root, ref);
    const diffing = gitOutput(root, [
      "diff",
      "--raw",
      "-z",
      "--no-abbrev",
      "--no-renames",
      "--relative",
      position.commit,
      "--",
    ]);
    const [listing] = await Promise.all([diffing, Promise.resolve().then(meanwhile)]);
    const changes = new Map<string, string | undefined>(
      (await untracked).output
        .split("\0")
        .filter(Boolean)
        .map((path) => [path, undefined]),
    );
    const nested = [...changes.keys()].filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
    for (const [, was, is, id = "", path = ""] of listing.matchAll(/:(\d+) (\d+) (\w+) \w+ \w+\0([^\0]*)\0/g)) {
      if (was === SUBMODULE || is === SUBMODULE) nested.push(path);
      else changes.set(path, /^0+$/.test(id) ? undefined : id);
    }
    const base = new BaseTree(ref, position, working, changes, nested);
    const { contracts } = base.settingsOr(settings);
    // The ledger stays the same ledger when the settings give it another folder.
    if (contracts !== settings.contracts) {
      const moved = await gitOutput(root, ["ls-tree", "-r", "-z", position.commit, "--", contracts || "."]);
      for (const [, id, path = ""] of moved.matchAll(/\d+ blob (\w+)\t([^\0]*)\0/g))
        changes.set(posix.join(settings.contracts, posix.relative(contracts, path)), id);
    }
    return base;
  }

  /** The settings in the commit, which say where its files are; `current` if they are the same or cannot be read. */
  settingsOr(current: Settings): Settings {
    try {
      return this.differs(SETTINGS_FILE) ? readSettings(this) : current;
    } catch (error) {
      if (error instanceof InputError) return current;
      throw error;
    }
  }

  differs(path: string): boolean {
    const target = this.#target(path);
    return (
      this.changes.has(path) || this.changes.has(target) || this.submodules.some((folder) => isInside(folder, target))
    );
  }

  list(folder: string): readonly string[] {
    const isVisible = (path: string): boolean =>
      isInside(folder, path) && path.slice(folder.length).split("/").every(isListed);
    const committed = [...this.changes]
      .filter(([path, id]) => id !== undefined && isVisible(path))
      .map(([path]) => path);
    const kept = this.working
      .list(folder)
      .filter((path) => !this.differs(path) || this.changes.get(this.#target(path)) !== undefined);
    return [...new Set([...kept, ...committed])].sort();
  }

  read(path: string): string | undefined {
    if (!this.differs(path)) return this.working.read(path);
    const bytes = this.#bytes(path);
    return bytes && decodeText(bytes, `${this.ref}:${path}`);
  }

  hash(path: string): string | undefined {
    if (!this.differs(path)) return this.working.hash(path);
    const bytes = this.#bytes(path);
    return bytes && hashOf(bytes);
  }

  #target(path: string): string {
    return (this.working.hasLinks ? this.working.target(path) : undefined) ?? path;
  }

  #bytes(path: string): Buffer | undefined {
    const id = this.changes.get(this.#target(path));
    if (id !== undefined && !this.#blobs.has(id)) {
      // Starting git costs more than reading, so every changed schema and ledger file comes along.
      const likely = [...this.changes].flatMap(([other, its]) =>
        its && !this.#blobs.has(its) && /\.(proto|json|avsc|ts)$/.test(other) ? its : [],
      );
      for (const [each, bytes] of readBlobs(this.working.root, [id, ...likely])) this.#blobs.set(each, bytes);
    }
    return this.#blobs.get(id ?? "");
  }
}

async function branchPoint(root: string, ref: string): Promise<Position> {
  if (ref.startsWith("-")) throw new InputError(`"${ref}" is not a git ref.`);
  // A CI checkout often has the branch only as a remote one.
  for (const name of [ref, `origin/${ref}`]) {
    const [merging, plain] = await Promise.all([
      git(root, ["merge-base", name, "HEAD", "MERGE_HEAD"]),
      git(root, ["merge-base", name, "HEAD"]),
    ]);
    if (merging.ok || plain.ok) return { commit: (merging.ok ? merging : plain).output.trim(), tip: name };
    // A shallow clone may hold both ends and nothing between them.
    const tip = await git(root, ["rev-parse", "--verify", "--quiet", `${name}^{commit}`]);
    if (tip.ok) return { commit: tip.output.trim(), tip: name };
  }
  const shallow = await git(root, ["rev-parse", "--is-shallow-repository"]);
  if (!shallow.ok) throw new InputError(`--against ${ref} needs a git repository: ${shallow.complaint}`);
  const branch = ref.replace(/^origin\//, "");
  const fetch =
    /^[\w./-]+$/.test(branch) && !/^[\da-f]{7,}$/.test(branch)
      ? `git fetch origin ${branch}:refs/remotes/origin/${branch}`
      : undefined;
  if (shallow.output.trim() !== "true")
    throw new InputError(`git does not know "${ref}".`, {
      fix: `Check its spelling, or run \`${fetch ?? "git fetch origin"}\`.`,
    });
  throw new InputError(`"${ref}" is not in this shallow clone.`, {
    fix: `Run \`${fetch ?? "git fetch --unshallow origin"}\` first. With actions/checkout, set \`fetch-depth: 0\`.`,
  });
}
