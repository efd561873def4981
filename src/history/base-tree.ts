import { posix } from "node:path";
import { formatOfPath } from "../formats/index.js";
import { decodeText } from "../io/text.js";
import { InputError } from "../model/input-error.js";
import { isInside } from "../model/paths.js";
import { defaultSettings, type Settings } from "../model/settings.js";
import { branchPoint, type Position } from "./branch-point.js";
import { readBlobs } from "./git.js";
import { type Blob, type Changes, changesSince, filesBeforeMove, filesIn, untrackedIn } from "./git-changes.js";
import { contractsPath, readSettings, SETTINGS_FILE } from "./project.js";
import { hashOf, isListed, type Tree, type WorkingTree } from "./tree.js";

/** The project as it is in a git commit. Only the files that differ from the working tree are read from git. */
export class BaseTree implements Tree {
  readonly #blobs = new Map<string, Buffer>();
  readonly #adopted = new Set<string>();

  private constructor(
    /** As the user named it. */
    readonly ref: string,
    readonly position: Position,
    readonly working: WorkingTree,
    private readonly changes: Changes,
  ) {}

  /** Opens the commit where the work left `ref`. `meanwhile` runs while git finds what changed. */
  static async open(working: WorkingTree, settings: Settings, ref: string, meanwhile: () => void): Promise<BaseTree> {
    const { root } = working;
    const folders = [...settings.schemas, settings.fixtures, settings.contracts, SETTINGS_FILE].map(
      (folder) => folder || ".",
    );
    const position = await branchPoint(root, ref);
    const [changes] = await Promise.all([
      changesSince(root, position.commit, folders),
      Promise.resolve().then(meanwhile),
    ]);
    const base = new BaseTree(ref, position, working, changes);
    await base.#followMoves(settings);
    return base;
  }

  /** A ledger stays the same ledger when the settings give it another folder, or the whole project moves. */
  async #followMoves(settings: Settings): Promise<void> {
    const { working, position, changes } = this;
    const { contracts, schemas } = this.settingsOr(settings);
    if (contracts !== settings.contracts) {
      for (const [path, blob] of await filesIn(working.root, position.commit, contracts))
        changes.files.set(posix.join(settings.contracts, path), blob);
    }
    const ledger = contractsPath(settings, "events");
    const had = (folder: string): boolean =>
      working.list(folder).some((path) => !this.differs(path)) || this.list(folder).length > 0;
    if (had(ledger) || (working.list(ledger).length === 0 && schemas.some(had))) return;
    // Its folders may have had their default names, or the names in a settings file that moved with them.
    const underBoth = (folder: string, usual: string): string[] =>
      working.list(folder).flatMap((path) => [path, posix.join(usual, posix.relative(folder, path))]);
    const files = [
      ...underBoth(ledger, contractsPath(defaultSettings, "events")),
      ...settings.schemas.flatMap((folder) => underBoth(folder, defaultSettings.schemas[0] ?? "")),
      ...(working.read(SETTINGS_FILE) === undefined ? [] : [SETTINGS_FILE]),
    ];
    const moved = await filesBeforeMove(working.root, position.commit, files);
    for (const [path, blob] of moved) changes.files.set(path, changes.files.get(path) ?? blob);
    const former = this.settingsOr(settings).contracts;
    for (const [path, blob] of former === settings.contracts ? [] : moved)
      if (isInside(former, path)) changes.files.set(posix.join(settings.contracts, posix.relative(former, path)), blob);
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

  /** Throws if a submodule holds some of these folders, and lacks the commit that it was on. */
  requireReadable(folders: readonly string[]): void {
    const file = this.changes.unreadable.find((submodule) =>
      folders.map((folder) => this.#target(folder)).some((own) => isInside(own, submodule) || isInside(submodule, own)),
    );
    if (file === undefined) return;
    throw new InputError(`this submodule lacks the commit that ${this.ref} has it on.`, {
      file,
      fix: "Run `git fetch --unshallow` in it. With actions/checkout, set `fetch-depth: 0`.",
    });
  }

  /** Counts working files as part of the commit, which lacks them. They still differ. */
  adopt(paths: readonly string[]): void {
    for (const path of paths) this.#adopted.add(path);
  }

  get isUnchanged(): boolean {
    return this.changes.files.size + this.changes.nested.length === 0;
  }

  changedIn(folder: string): string[] {
    return [...this.changes.files.keys()].filter((path) => isInside(folder, path));
  }

  /** For an untracked file outside the project's folders, see `untracked`. */
  differs(path: string): boolean {
    const { files, nested } = this.changes;
    const target = this.#target(path);
    return (
      files.has(path) ||
      files.has(target) ||
      nested.some((folder) => isInside(folder, path) || isInside(folder, target))
    );
  }

  /** Those of the files that git knows nothing of, such as an import from `node_modules`. They may have changed. */
  async untracked(paths: readonly string[], folders: readonly string[]): Promise<Set<string>> {
    const listed = new Set(this.working.hasLinks ? [] : folders.flatMap((folder) => this.working.list(folder)));
    const targets = new Map(paths.filter((path) => !listed.has(path)).map((path) => [path, this.working.target(path)]));
    // By folder, since a command line has no room for every file of a large project.
    const places = new Set([...targets.values()].flatMap((target) => target?.replace(/\/[^/]*$/, "") ?? []));
    const found = new Set(places.size > 0 ? await untrackedIn(this.working.root, [...places]) : []);
    return new Set([...targets].flatMap(([path, target = ""]) => (found.has(target) ? path : [])));
  }

  list(folder: string): readonly string[] {
    const { files } = this.changes;
    const committed = this.changedIn(folder).filter(
      (path) => files.get(path) && path.slice(folder.length).split("/").every(isListed),
    );
    const kept = this.working
      .list(folder)
      .filter((path) => !this.differs(path) || this.#blobOf(path) || this.#adopted.has(path));
    return [...new Set([...kept, ...committed])].sort();
  }

  read(path: string): string | undefined {
    if (this.#isOnDisk(path)) return this.working.read(path);
    const bytes = this.#bytes(path);
    return bytes && decodeText(bytes, `${this.ref}:${path}`);
  }

  hash(path: string): string | undefined {
    if (this.#isOnDisk(path)) return this.working.hash(path);
    const bytes = this.#bytes(path);
    return bytes && hashOf(bytes);
  }

  /** An ignored file is not listed, but the commit's schemas may import it, as they do a fetched dependency. */
  #isOnDisk(path: string): boolean {
    const { files, ignored } = this.changes;
    return !this.differs(path) || this.#adopted.has(path) || (ignored.has(path) && !files.get(path));
  }

  #target(path: string): string {
    return (this.working.hasLinks ? this.working.target(path) : undefined) ?? path;
  }

  #blobOf(path: string): Blob | undefined {
    const { files, nested } = this.changes;
    return (
      files.get(path) ?? (nested.some((folder) => isInside(folder, path)) ? undefined : files.get(this.#target(path)))
    );
  }

  #bytes(path: string): Buffer | undefined {
    const blob = this.#blobOf(path);
    if (blob && !this.#blobs.has(blob.id)) {
      // Starting git costs more than reading, so every changed schema and ledger file comes along.
      const likely = [...this.changes.files].flatMap(([other, its]) =>
        its?.repository === blob.repository &&
        !this.#blobs.has(its.id) &&
        (formatOfPath(other) || other.endsWith(".ts"))
          ? its.id
          : [],
      );
      for (const [id, bytes] of readBlobs(blob.repository, [blob.id, ...likely])) this.#blobs.set(id, bytes);
    }
    return blob && this.#blobs.get(blob.id);
  }
}
