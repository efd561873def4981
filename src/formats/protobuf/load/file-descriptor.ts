import { randomBytes } from "node:crypto";
import {
  create,
  createFileRegistry,
  type DescExtension,
  type DescField,
  type FileRegistry,
  fromBinary,
  toJson,
} from "@bufbuild/protobuf";
import {
  type FileDescriptorProto,
  type FileDescriptorProtoJson,
  FileDescriptorProtoSchema,
  FileDescriptorSetSchema,
} from "@bufbuild/protobuf/wkt";
import type { Definition, SchemaFiles } from "../../format.js";
import { memoryFiles } from "../../memory-files.js";
import { runBuf } from "./buf.js";
import { definitionsIn } from "./definitions.js";
import { intoNamespace, outermostNames, outOfNamespace } from "./namespace.js";
import { type Source, Sources, withImports } from "./sources.js";
import { readWorkspace } from "./workspace.js";

export interface FileDescriptor {
  /** Without source positions. */
  readonly file: FileDescriptorProto;
  /** The file and all that it imports, which `printFile` needs for custom options. */
  readonly registry: FileRegistry;
  /** What the loader gives for the file. */
  definitions(): Definition[];
}

/** Compiles one file. It is named `root`, and each other file as it was imported. Throws `InputError`. */
export async function compileFile(files: SchemaFiles, root: string): Promise<FileDescriptor> {
  const source = new Sources(files, await readWorkspace(files)).root(root);
  return (await Image.of([source])).describe(source, root);
}

/**
 * What `compileFile` gives for each of the `texts` as the file `root` beside the `imports`, from one run of the
 * compiler; or undefined for one that has to be compiled alone. Throws `InputError` if any does not compile.
 */
export async function compileTogether(
  texts: readonly string[],
  imports: Readonly<Record<string, string>>,
  root: string,
): Promise<(FileDescriptor | undefined)[]> {
  // No text can guess these, and so reach another.
  const secret = randomBytes(8).toString("hex");
  const named = texts.map((text, index) => [`n${secret}x${index}`, text] as const);
  const files = memoryFiles({ ...imports, ...Object.fromEntries(named) });
  const sources = new Sources(files, { modules: [], configFiles: [] });
  const roots = named.map(([namespace]) => {
    const source = sources.root(namespace);
    const imported = new Set(["google", ...withImports(source.imports).flatMap(packageStart)]);
    // Two files may not give one number to two options.
    if (/\bextend\b/.test(source.text) || packageStart(source).some((name) => imported.has(name))) return undefined;
    source.text = intoNamespace(source.text, namespace, imported);
    return source;
  });
  const moved = roots.filter((source) => source !== undefined);
  const image = moved.length > 0 ? await Image.of(moved) : undefined;
  return roots.map((source) => (source && image?.restore(source) ? image.describe(source, root) : undefined));
}

function packageStart({ text }: Source): string[] {
  return /\bpackage\s+(\w+)[\w.]*\s*;/.exec(text)?.slice(1) ?? [];
}

/** It comes with any custom option, and is larger than most schemas. */
const DESCRIPTOR = "google/protobuf/descriptor.proto";

function holdsDescriptors(registry: FileRegistry): boolean {
  const fields = [...registry].flatMap<DescField | DescExtension>((type) => {
    if (type.file.proto.name === DESCRIPTOR) return [];
    return type.kind === "message" ? type.fields : type.kind === "extension" ? type : [];
  });
  return fields.some((field) => (field.message ?? field.enum)?.file.proto.name === DESCRIPTOR);
}

/** A copy that shares its parts. The prototype holds the defaults. */
export function withChanges(file: FileDescriptorProto, changes: Partial<FileDescriptorProto>): FileDescriptorProto {
  return Object.assign(Object.create(Object.getPrototypeOf(file)), file, changes);
}

/** What one run of the compiler gave, by the names that it knew. */
class Image {
  readonly #json = new Map<FileDescriptorProto, FileDescriptorProtoJson>();

  private constructor(private readonly files: ReadonlyMap<string, FileDescriptorProto>) {}

  static async of(roots: readonly Source[]): Promise<Image> {
    const { file } = fromBinary(FileDescriptorSetSchema, await runBuf(withImports(roots), "binpb"));
    return new Image(new Map(file.map((each) => [each.name, each])));
  }

  /** Takes a file out of the namespace that its path names. False if its names may have resolved otherwise there. */
  restore({ name, path }: Source): boolean {
    const imports = [...this.#withImports(name)];
    const file = imports.pop();
    if (!file || outermostNames(file)[0] !== path) return false;
    outOfNamespace(file, path);
    const taken = new Set(["google", ...imports.flatMap(outermostNames)]);
    return !outermostNames(file).some((own) => taken.has(own));
  }

  describe(source: Source, root: string): FileDescriptor {
    const names = new Map([...withImports([source]).flatMap(({ written }) => [...written]), [source.name, root]]);
    const restore = (name: string): string => names.get(name) ?? name;
    const compiled = [...this.#withImports(source.name)];
    const named = compiled.map((each) =>
      withChanges(each, {
        name: restore(each.name),
        dependency: each.dependency.map(restore),
        optionDependency: each.optionDependency.map(restore),
        sourceCodeInfo: undefined,
      }),
    );
    const registry = createFileRegistry(create(FileDescriptorSetSchema, { file: named }));
    return {
      file: named.at(-1) as FileDescriptorProto,
      registry,
      definitions: () => {
        const needed = compiled.filter(({ name }) => name !== DESCRIPTOR || holdsDescriptors(registry));
        return definitionsIn(source, { file: needed.map((each) => this.#asJson(each, registry)) });
      },
    };
  }

  /** Each file after those that it imports. */
  #withImports(name: string, found = new Set<FileDescriptorProto>()): Set<FileDescriptorProto> {
    const file = this.files.get(name);
    if (!file || found.has(file)) return found;
    for (const imported of [...file.dependency, ...file.optionDependency]) this.#withImports(imported, found);
    return found.add(file);
  }

  #asJson(file: FileDescriptorProto, registry: FileRegistry): FileDescriptorProtoJson {
    // Source positions have the same form in both, and are most of the file.
    const json = this.#json.get(file) ?? {
      ...(toJson(FileDescriptorProtoSchema, withChanges(file, { sourceCodeInfo: undefined }), { registry }) as object),
      sourceCodeInfo: file.sourceCodeInfo,
    };
    this.#json.set(file, json);
    return json;
  }
}
