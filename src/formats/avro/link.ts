import { JsonFile } from "../../io/json-file.js";
import { InputError } from "../../model/input-error.js";
import { didYouMean } from "../../model/suggest.js";
import { avroBranchName, avroShortName } from "../../runtime/avro-types.js";
import type { SchemaFiles } from "../format.js";
import { ParsedFile, primitives, type Reference } from "./parse.js";
import { isNamed, type NamedType } from "./schema.js";

const COMPLEX_TYPES = ["record", "enum", "array", "map", "fixed"];

/** The types that a file declares at its top: its root, or the members of a list. */
export function topLevel({ root, source }: ParsedFile): NamedType[] {
  const types = root?.kind === "union" ? root.branches : [root];
  return types.filter((type): type is NamedType => type?.source === source && isNamed(type) && type.path.length <= 1);
}

const STRING_OR_COMMENT = /"[^"\\]*(?:\\.[^"\\]*)*"?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;

/** Java's parser takes comments, so many schemas start with a licence. Unlike `stripComments`, this moves no position. */
function withoutComments(text: string): string {
  if (!/\/[/*]/.test(text)) return text;
  return text.replace(STRING_OR_COMMENT, (token) => (token.startsWith('"') ? token : token.replace(/./g, " ")));
}

interface Declaration {
  readonly type: NamedType;
  readonly file: ParsedFile;
}

/** Gives each reference its type. Avro has no imports, so a name that its own file lacks is sought in all others. */
export class Linker {
  readonly #files: SchemaFiles;
  readonly #parsed = new Map<string, ParsedFile>();
  readonly #linked = new Set<ParsedFile>();
  readonly #unreadable: InputError[] = [];
  #index: Map<string, Declaration[]> | undefined;
  /** Types that were taken from inside another file, each with the other files' copies, which must agree with it. */
  readonly copies = new Map<NamedType, NamedType[]>();

  constructor(files: SchemaFiles) {
    this.#files = files;
  }

  parse(path: string): ParsedFile {
    const known = this.#parsed.get(path);
    if (known) return known;
    const text = this.#files.read(path);
    if (text === undefined) throw new InputError("the file does not exist.", { file: path });
    const parsed = new ParsedFile(new JsonFile(path, withoutComments(text)));
    this.#parsed.set(path, parsed);
    return parsed;
  }

  link(first: ParsedFile): void {
    const queue = [first];
    for (const file of queue) {
      if (this.#linked.has(file)) continue;
      this.#linked.add(file);
      for (const reference of file.references) {
        const found = this.#find(reference, file);
        reference.place(found.type);
        queue.push(found.file);
      }
      checkUnions(file);
    }
  }

  #find(reference: Reference, file: ParsedFile): Declaration {
    for (const name of reference.names) {
      const type = file.declared.get(name);
      if (type) return { type, file };
      const all = this.#declarations().get(name) ?? [];
      const tops = all.filter((declaration) => declaration.type.path.length <= 1);
      const [first, ...others] = tops.length > 0 ? tops : all;
      if (!first) continue;
      if (others.length > 0)
        this.copies.set(
          first.type,
          others.map((other) => other.type),
        );
      return first;
    }
    throw this.#unreadable[0] ?? this.#unknown(reference, file);
  }

  #unknown({ names: [name = ""], path }: Reference, file: ParsedFile): InputError {
    const short = avroShortName(name);
    if (COMPLEX_TYPES.includes(short))
      return file.source.error(path, `"${short}" needs an object of its own: "type": { "type": "${short}", … }.`);
    const known = [...file.declared.keys(), ...this.#declarations().keys()];
    const elsewhere = known.find((other) => avroShortName(other) === short);
    const hint = elsewhere
      ? ` Did you mean "${elsewhere}"?`
      : didYouMean(short, [...primitives, ...COMPLEX_TYPES, ...known.map(avroShortName)]);
    return file.source.error(path, `the type "${name}" is not declared in any .avsc file.${hint}`);
  }

  #declarations(): Map<string, Declaration[]> {
    if (this.#index) return this.#index;
    this.#index = new Map();
    for (const path of this.#files.paths.filter((path) => /\.avsc$/i.test(path)).sort()) {
      try {
        const file = this.parse(path);
        for (const [name, type] of file.declared) {
          const all = this.#index.get(name) ?? [];
          all.push({ type, file });
          this.#index.set(name, all);
        }
      } catch (error) {
        // A broken file matters only if the name is in no other.
        if (!(error instanceof InputError)) throw error;
        this.#unreadable.push(error);
      }
    }
    return this.#index;
  }

  /** The file that declares a type. */
  fileOf(type: NamedType): ParsedFile {
    return this.parse(type.source.file);
  }
}

function checkUnions({ unions, source }: ParsedFile): void {
  for (const { branches, path } of unions) {
    const names = new Set<string>();
    branches.map(avroBranchName).forEach((name, index) => {
      if (names.has(name)) throw source.error([...path, index], `the union holds "${name}" twice.`);
      names.add(name);
    });
  }
}
