import { type Dirent, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { decodeText } from "../io/text.js";
import { digest } from "../model/hash.js";
import { InputError, messageOf } from "../model/input-error.js";

/** A project's files at one moment: on disk, or in a git commit. Paths are relative, with forward slashes. */
export interface Tree {
  /** Every file below `folder`, sorted, less hidden ones and `node_modules`. */
  list(folder: string): readonly string[];
  read(path: string): string | undefined;
  /** The same whatever the line ends are. */
  hash(path: string): string | undefined;
}

export function isInside(folder: string, path: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

export function isListed(name: string): boolean {
  return !name.startsWith(".") && name !== "node_modules";
}

export function hashOf(bytes: Buffer): string {
  return digest(
    bytes.includes("\r\n") ? Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1") : bytes,
  );
}

function isAbsent(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR", "EISDIR", "ENAMETOOLONG"].includes((error as NodeJS.ErrnoException).code ?? "");
}

/** The files on disk. It remembers listings and hashes, so make a new one to see later changes. */
export class WorkingTree implements Tree {
  readonly root: string;
  /** Set once a listing met a symbolic link. */
  hasLinks = false;
  readonly #listings = new Map<string, string[]>();
  readonly #hashes = new Map<string, string | undefined>();

  constructor(root: string) {
    this.root = realpathSync.native(root);
  }

  list(folder: string): readonly string[] {
    const files = this.#listings.get(folder) ?? this.#walk(folder, [], []).sort();
    this.#listings.set(folder, files);
    return files;
  }

  read(path: string): string | undefined {
    const bytes = this.target(path) === undefined ? undefined : this.#bytes(path);
    return bytes && decodeText(bytes, path);
  }

  hash(path: string): string | undefined {
    if (!this.#hashes.has(path)) {
      const bytes = this.#bytes(path);
      this.#hashes.set(path, bytes && hashOf(bytes));
    }
    return this.#hashes.get(path);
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
    if (target === undefined)
      throw new InputError("this link leads outside the project, or nowhere.", {
        file: path,
        fix: "Copy its target into the project.",
      });
    if (statSync(join(this.root, path)).isFile()) files.push(path);
    else if (!links.includes(target) && !isInside(target, posix.dirname(path)))
      this.#walk(path, files, [...links, target]);
  }

  #bytes(path: string): Buffer | undefined {
    return this.#attempt(path, (file) => readFileSync(file));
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
