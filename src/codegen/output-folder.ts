import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, posix, relative, sep } from "node:path";
import { hashOf } from "../history/tree.js";
import { writeTogether } from "../io/write.js";
import { InputError, messageOf } from "../model/input-error.js";
import { BANNER, type ModuleFormat } from "./source-file.js";

const OWN_PATH = /^(?:(?:events|runtime)\/)?[\w-]+\.(?:js|d\.ts|json)$/;

export interface Changes {
  readonly write: ReadonlyMap<string, Buffer>;
  readonly remove: readonly string[];
}

/** The folder that `generate` writes to. It touches no file that lacks its banner. */
export class OutputFolder {
  readonly #place: string;

  constructor(
    readonly root: string,
    projectRoot: string,
  ) {
    this.#place = relative(projectRoot, root).replaceAll(sep, "/");
  }

  /** How messages name a file in it. */
  label(path: string): string {
    return posix.join(this.#place, path);
  }

  read(path: string): Buffer | undefined {
    try {
      // Asking first spares an exception for each of a new folder's files.
      const file = join(this.root, path);
      return statSync(file, { throwIfNoEntry: false }) && readFileSync(file);
    } catch (cause) {
      throw new InputError(`cannot be read: ${messageOf(cause)}`, { file: this.label(path), cause });
    }
  }

  /** What would bring the folder up to date. Throws, with nothing done, if a file that is wanted is someone else's. */
  changes(wanted: ReadonlyMap<string, Buffer>, obsolete: readonly string[]): Changes {
    const write = new Map<string, Buffer>();
    const exists = existsSync(this.root);
    for (const [path, bytes] of wanted) {
      const present = exists ? this.read(path) : undefined;
      if (present && (present.equals(bytes) || hashOf(present) === hashOf(bytes))) continue;
      if (present?.length && !isGenerated(path, present))
        throw new InputError("this file was not generated, so it will not be overwritten.", {
          file: this.label(path),
          fix: "Move it, or choose another folder with --out.",
        });
      write.set(path, bytes);
    }
    return { write, remove: obsolete.filter((path) => OWN_PATH.test(path) && isGenerated(path, this.read(path))) };
  }

  apply({ write, remove }: Changes): void {
    // Removal goes first: where case is ignored, a file that is renamed by case alone has one path.
    const files = [...remove.map((path) => [path, undefined] as const), ...write];
    writeTogether(files.map(([path, bytes]) => [join(this.root, path), bytes]));
  }

  /** A script here that is someone else's, if there is one. */
  foreignScript(): string | undefined {
    const names = existsSync(this.root) ? readdirSync(this.root) : [];
    return names.find((name) => /\.[jt]sx?$/.test(name) && !isGenerated(name, this.read(name)));
  }

  /** How Node would load a `.js` file here without a `package.json` of ours; undefined outside any package. */
  enclosingFormat(): ModuleFormat | undefined {
    for (let folder = this.root; ; folder = dirname(folder)) {
      const bytes = this.read(relative(this.root, join(folder, "package.json")));
      if (bytes && !isGenerated("package.json", bytes)) return packageType(bytes) === "module" ? "esm" : "commonjs";
      if (folder === dirname(folder)) return undefined;
    }
  }
}

function isGenerated(path: string, bytes: Buffer | undefined): boolean {
  if (!bytes?.subarray(0, 200).includes(BANNER)) return false;
  // A package manager adds to a package.json and keeps the banner.
  const untouched = (format: ModuleFormat): boolean =>
    bytes.toString().replace(/\s/g, "") === packageJson(format).replace(/\s/g, "");
  return path !== "package.json" || untouched("esm") || untouched("commonjs");
}

function packageType(bytes: Buffer): unknown {
  try {
    return (JSON.parse(new TextDecoder().decode(bytes)) as { type?: unknown }).type;
  } catch {
    return undefined;
  }
}

/** Tells Node and TypeScript how to load the folder's files. */
export function packageJson(format: ModuleFormat): string {
  return `${JSON.stringify({ description: BANNER, private: true, type: format === "esm" ? "module" : "commonjs" }, null, 2)}\n`;
}
