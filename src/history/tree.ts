import { closeSync, type Dirent, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { decodeText } from "../io/text.js";
import { digest } from "../model/hash.js";
import { InputError, messageOf } from "../model/input-error.js";
import { isInside } from "../model/paths.js";

/** A project's files at one moment: on disk, or in a git commit. Paths are relative, with forward slashes. */
export interface Tree {
  /** Every file below `folder`, sorted, less hidden ones and `node_modules`. */
  list(folder: string): readonly string[];
  read(path: string): string | undefined;
  /** The same whatever the line ends are. */
  hash(path: string): string | undefined;
}

export function isListed(name: string): boolean {
  return !name.startsWith(".") && name !== "node_modules";
}

const CARRIAGE_RETURN = 13;

export function withLineFeeds(bytes: Buffer): Buffer {
  if (!bytes.includes(CARRIAGE_RETURN)) return bytes;
  return Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
}

export function hashOf(bytes: Buffer): string {
  return digest(withLineFeeds(bytes));
}

function linkError(file: string): InputError {
  return new InputError("this link leads outside the project, or nowhere.", {
    file,
    fix: "Copy its target into the project.",
  });
}

function isAbsent(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR", "EISDIR", "ENAMETOOLONG"].includes((error as NodeJS.ErrnoException).code ?? "");
}

// A large project has thousands of small files; one buffer for all spares each a `stat` and an allocation.
let scratch = Buffer.allocUnsafeSlow(256 * 1024);

/** Some file systems give a file in pieces, but none smaller than this, so a shorter read has met its end. */
const SMALLEST_PIECE = 4000;

/** Reads a file into `scratch` from `start` on, and gives where it ends. */
function readInto(file: string, start: number): number {
  const descriptor = openSync(file, "r");
  try {
    for (let end = start; ; ) {
      if (scratch.length - end < SMALLEST_PIECE) scratch = Buffer.concat([scratch], scratch.length * 2);
      const count = readSync(descriptor, scratch, end, scratch.length - end, null);
      end += count;
      if (count < SMALLEST_PIECE) return end;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** The files on disk. It remembers listings and hashes, so make a new one to see later changes. */
export class WorkingTree implements Tree {
  readonly root: string;
  /** Set once a listing met a symbolic link. */
  hasLinks = false;
  readonly #listings = new Map<string, string[]>();
  /** Listed files, which are known to lie inside the project. */
  readonly #listed = new Set<string>();
  readonly #hashes = new Map<string, string | undefined>();

  constructor(root: string) {
    this.root = realpathSync.native(root);
  }

  list(folder: string): readonly string[] {
    const known = this.#listings.get(folder);
    if (known) return known;
    const files = this.#walk(folder, [], []).sort();
    const target = this.target(folder);
    if (files.length > 0 && target === undefined) throw linkError(folder);
    this.hasLinks ||= files.length > 0 && target !== folder;
    for (const file of files) this.#listed.add(file);
    this.#listings.set(folder, files);
    return files;
  }

  read(path: string): string | undefined {
    const bytes = this.#listed.has(path) || this.target(path) !== undefined ? this.#bytes(path) : undefined;
    return bytes && decodeText(bytes, path);
  }

  hash(path: string): string | undefined {
    if (!this.#hashes.has(path)) {
      const bytes = this.#bytes(path);
      this.#hashes.set(path, bytes && hashOf(bytes));
    }
    return this.#hashes.get(path);
  }

  /** `hashOf` the files' bytes, one after another. */
  hashAll(paths: readonly string[]): string {
    return hashOf(this.concatenated(paths));
  }

  /** Valid until the next read. */
  concatenated(paths: readonly string[]): Buffer {
    let end = 0;
    for (const path of paths) end = this.#attempt(path, (file) => readInto(file, end)) ?? end;
    return scratch.subarray(0, end);
  }

  /** Where `path` leads through any links; undefined if that is nowhere, or outside the project. */
  target(path: string): string | undefined {
    const real = this.#attempt(path, (file) => realpathSync.native(file));
    const inner = real === undefined ? ".." : relative(this.root, real);
    return inner.split(sep)[0] === ".." || isAbsolute(inner) ? undefined : inner.replaceAll(sep, "/");
  }

  #walk(folder: string, files: string[], links: readonly string[]): string[] {
    for (const entry of this.#attempt(folder, (path): Dirent[] => readdirSync(path, { withFileTypes: true })) ?? []) {
      if (!isListed(entry.name)) continue;
      const path = folder === "" ? entry.name : `${folder}/${entry.name}`;
      if (entry.isSymbolicLink()) this.#follow(path, files, links);
      else if (entry.isDirectory()) this.#walk(path, files, links);
      else if (entry.isFile()) files.push(path);
    }
    return files;
  }

  #follow(path: string, files: string[], links: readonly string[]): void {
    this.hasLinks = true;
    const target = this.target(path);
    if (target === undefined) throw linkError(path);
    if (statSync(join(this.root, path)).isFile()) files.push(path);
    else if (!links.includes(target) && !isInside(target, posix.dirname(path)))
      this.#walk(path, files, [...links, target]);
  }

  /** Valid until the next read. */
  #bytes(path: string): Buffer | undefined {
    const end = this.#attempt(path, (file) => readInto(file, 0));
    return end === undefined ? undefined : scratch.subarray(0, end);
  }

  #attempt<T>(path: string, access: (absolute: string) => T): T | undefined {
    try {
      return access(`${this.root}${sep}${path}`);
    } catch (cause) {
      if (isAbsent(cause)) return undefined;
      throw new InputError(`cannot be read: ${messageOf(cause)}`, { file: path, cause });
    }
  }
}
