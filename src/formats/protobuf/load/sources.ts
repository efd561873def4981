import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { packageFile } from "../../../io/package.js";
import { InputError } from "../../../model/input-error.js";
import type { SourceLocation } from "../../../model/location.js";
import { isInside } from "../../../model/paths.js";
import { didYouMean, nearest } from "../../../model/suggest.js";
import type { SchemaFiles } from "../../format.js";
import { lineAt, replaceImports, withoutOptions, withShortLines } from "./text.js";
import { foldersAbove, joinPath, type Workspace } from "./workspace.js";

/** A file as the compiler gets it: under a made-up name, so that no import can lead anywhere but to another source. */
export interface Source {
  readonly name: string;
  /** In the project; of a supplied file, the path that imports it. */
  readonly path: string;
  readonly supplied: boolean;
  text: string;
  /** The line in the file of each line of `text`, where they differ. */
  lines?: readonly number[];
  readonly imports: Source[];
  /** Each import as it was written, by the name that replaced it. */
  readonly written: Map<string, string>;
}

/** Dependencies that declare only options, none of which changes how a payload is read; each with its package. */
const OPTION_ONLY: readonly (readonly [RegExp, string])[] = [
  [
    /^google\/api\/(annotations|client|field_behavior|field_info|http|resource|routing|visibility)\.proto$/,
    "google.api",
  ],
  [/^buf\/validate\/validate\.proto$/, "buf.validate"],
  [/^validate\/validate\.proto$/, "validate"],
  [/^protoc-gen-openapiv2\/options\/annotations\.proto$/, "grpc.gateway.protoc_gen_openapiv2.options"],
  [/^scalapb\/scalapb\.proto$/, "scalapb"],
];

const ASSETS = "assets/proto";

function suppliedPaths(): string[] {
  const paths = readdirSync(packageFile(ASSETS), { recursive: true, encoding: "utf8" });
  return paths.map((path) => path.replaceAll("\\", "/")).filter((path) => path.endsWith(".proto"));
}

/** Finds the files that roots import. Each is read once. */
export class Sources {
  readonly #files: SchemaFiles;
  readonly #importRoots: readonly string[];
  readonly #byPath = new Map<string, Source | undefined>();
  readonly #supplied = new Map<string, Source>();
  readonly #unlinked: Source[] = [];
  #count = 0;

  constructor(files: SchemaFiles, { modules }: Workspace) {
    this.#files = files;
    this.#importRoots = [...new Set([...modules.map((module) => module.path), ...files.folders])];
  }

  /** The file at `path`, linked to all that it imports. */
  root(path: string): Source {
    const root = this.#projectFile(path);
    if (!root) throw new InputError("the file does not exist.", { file: path });
    for (let next = this.#unlinked.pop(); next; next = this.#unlinked.pop()) this.#link(next);
    return root;
  }

  #add(path: string, text: string, supplied: boolean): Source {
    const source = { name: `source-${this.#count++}.proto`, path, supplied, text, imports: [], written: new Map() };
    this.#unlinked.push(source);
    return source;
  }

  #projectFile(path: string): Source | undefined {
    if (!this.#byPath.has(path)) {
      const text = this.#files.read(path);
      this.#byPath.set(path, text === undefined ? undefined : this.#add(path, text, false));
    }
    return this.#byPath.get(path);
  }

  #suppliedFile(path: string, text: () => string): Source {
    const source = this.#supplied.get(path) ?? this.#add(path, text(), true);
    this.#supplied.set(path, source);
    return source;
  }

  #link(source: Source): void {
    const { path: file, text } = source;
    const conflict = text.search(/^<{7} /m);
    if (conflict >= 0)
      throw new InputError("the file holds an unresolved merge conflict.", { file, line: lineAt(text, conflict) });
    const absentPackages: string[] = [];
    source.text = replaceImports(text, (path, offset) => {
      if (/^\/|^\w:|\\|(^|\/)\.\.(\/|$)/.test(path)) {
        throw new InputError(`the import "${path}" is not a plain relative path.`, {
          file,
          line: lineAt(text, offset),
          fix: 'Name the file from the top of the schema folder, with forward slashes and no "..".',
        });
      }
      // The compiler has the well-known types.
      if (path.startsWith("google/protobuf/")) return path;
      let target = this.#resolve(path, file);
      if (!target) {
        const optionPackage = OPTION_ONLY.find(([pattern]) => pattern.test(path))?.[1];
        if (!optionPackage) throw this.#notFound(path, file, lineAt(text, offset));
        absentPackages.push(optionPackage);
        target = this.#suppliedFile(`${path} (left out)`, () => 'syntax = "proto3";');
      }
      source.imports.push(target);
      source.written.set(target.name, path);
      return target.name;
    });
    if (absentPackages.length > 0) source.text = withoutOptions(source.text, absentPackages);
    Object.assign(source, withShortLines(source.text));
  }

  #resolve(path: string, importer: string): Source | undefined {
    const own = this.#importRoots.filter((folder) => isInside(folder, importer));
    for (const folder of new Set([...own, ...this.#importRoots, ...foldersAbove(importer)])) {
      const found = this.#projectFile(joinPath(folder, path));
      if (found) return found;
    }
    if (!this.#supplied.has(path) && !suppliedPaths().includes(path)) return undefined;
    return this.#suppliedFile(path, () => readFileSync(packageFile(`${ASSETS}/${path}`), "utf8"));
  }

  #notFound(path: string, file: string, line: number): InputError {
    const importable = this.#importRoots.flatMap((folder) =>
      this.#files.paths
        .filter((each) => isInside(folder, each))
        .map((each) => each.slice(folder ? folder.length + 1 : 0)),
    );
    // Paths that share only their folder and ending are no slips for each other.
    const stem = (whole: string): string => posix.basename(whole, ".proto");
    const alike = [...importable.filter((each) => each.endsWith(".proto")), ...suppliedPaths()].filter((each) =>
      nearest(stem(path), [stem(each)]),
    );
    const suggestion = didYouMean(path, alike);
    return new InputError(`the import "${path}" is not in the project.${suggestion}`, {
      file,
      line,
      fix: "Nothing is downloaded, or read from outside the project's folder. If the file belongs to a dependency, copy it to that path under the project's root or a module of buf.yaml, for example with `buf export`. In a schema folder, its messages would become events.",
    });
  }
}

/** Where a position that the compiler gives is in the user's file. */
export function placeIn({ path, lines }: Source, line: number, column: number): SourceLocation {
  return lines ? { file: path, line: lines[line - 1] ?? line } : { file: path, line, column };
}

/** The roots and all that they import. */
export function withImports(roots: readonly Source[]): Source[] {
  const all = new Set(roots);
  for (const source of all) for (const imported of source.imports) all.add(imported);
  return [...all];
}
