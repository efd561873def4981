import { availableParallelism } from "node:os";
import type { FileDescriptorProtoJson, FileDescriptorSetJson } from "@bufbuild/protobuf/wkt";
import { eventAnnotations } from "../../../model/annotations.js";
import { addTo } from "../../../model/groups.js";
import { InputError } from "../../../model/input-error.js";
import { once } from "../../../model/once.js";
import { compareText, grouped } from "../../../model/words.js";
import type { Definition, SchemaFiles } from "../../format.js";
import { ProtobufContract } from "../contract.js";
import {
  type AnyType,
  byNumber,
  type Declared,
  type FieldDeclaration,
  isMessageType,
  type MessageType,
  type ProtobufDocument,
  reachedTypes,
  shortName,
} from "../document.js";
import { runBuf } from "./buf.js";
import { CompiledFile } from "./image.js";
import { type Source, Sources, withImports } from "./sources.js";
import { isExcluded, readWorkspace } from "./workspace.js";

/** Roots are compiled this many at a time, which bounds the compiler's memory and output. */
const BATCH_SIZE = 500;
const MAX_COMPILERS = 4;
/** Each message lists all that it reaches, which is quadratic where they form a chain or a web. */
const MAX_USES_IN_A_FILE = 2_000_000;
const DESCRIPTORS = "google/protobuf/descriptor.proto";

/** A project's copies of these are there to be imported, and hold no events. */
const DEPENDENCY =
  /(^|\/)(google\/(protobuf|type|api|rpc)\/.+|outbox\/v1\/annotations|confluent\/(meta|type\/.+)|validate\/validate)\.proto$/;

export async function loadDefinitions(files: SchemaFiles, paths: readonly string[]): Promise<Definition[]> {
  const workspace = await readWorkspace(files);
  const sources = new Sources(files, workspace);
  const roots = [...new Set(paths)]
    .filter((path) => !isExcluded(workspace, path) && !DEPENDENCY.test(path))
    .map((path) => sources.root(path));
  const batches = await compileInBatches(roots);

  const notEvents = new Map(batches.flatMap((batch) => batch.supportingTypes()));
  const byId = new Map<string, Definition>();
  for (const batch of batches) {
    for (const definition of batch.definitions(notEvents, workspace.configFiles)) {
      const twin = byId.get(definition.id);
      if (twin) throw new InputError(`${twin.id} is also declared in ${twin.file}.`, definition.contract().locate?.());
      byId.set(definition.id, definition);
    }
  }
  return [...byId.values()];
}

/** The definitions of one file, from an image that holds only it and what it imports. */
export function definitionsIn(root: Source, image: FileDescriptorSetJson): Definition[] {
  const batch = new Batch([root], withImports([root]), image);
  return [...batch.definitions(new Map(batch.supportingTypes()), [])];
}

async function compileInBatches(roots: readonly Source[]): Promise<Batch[]> {
  const batches: Batch[] = [];
  let next = 0;
  const work = async (): Promise<void> => {
    while (next * BATCH_SIZE < roots.length) {
      const index = next++;
      const share = roots.slice(index * BATCH_SIZE, next * BATCH_SIZE);
      const sources = withImports(share);
      batches[index] = new Batch(share, sources, JSON.parse((await runBuf(sources, "json")).toString()));
    }
  };
  // Every compiler ends, and removes its folder, before an error is reported.
  const results = await Promise.allSettled(
    Array.from({ length: Math.min(MAX_COMPILERS, availableParallelism()) }, work),
  );
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return batches;
}

/** Some roots, compiled together with all that they import. */
class Batch {
  readonly #roots: readonly Source[];
  /** By the name that the compiler knew. */
  readonly #files = new Map<string, CompiledFile>();
  readonly #types = new Map<string, AnyType>();
  readonly #homes = new Map<Declared, CompiledFile>();
  /** Every annotation imports this large file and few events hold its types, so it is read on first use. */
  #descriptors: FileDescriptorProtoJson | undefined;

  constructor(roots: readonly Source[], sources: readonly Source[], image: FileDescriptorSetJson) {
    this.#roots = roots;
    const byName = new Map(sources.map((source) => [source.name, source]));
    for (const proto of image.file ?? []) {
      if (proto.name === DESCRIPTORS) this.#descriptors = proto;
      else this.#add(proto, byName.get(proto.name ?? ""));
    }
  }

  #add(proto: FileDescriptorProtoJson, source?: Source): void {
    const file = new CompiledFile(proto, source);
    this.#files.set(proto.name ?? "", file);
    for (const type of file.types) {
      this.#types.set(`.${type.name}`, type);
      for (const declared of [type, ...(isMessageType(type) ? type.fields : type.values)])
        this.#homes.set(declared, file);
    }
    for (const { field } of file.extensions) this.#homes.set(field, file);
  }

  #typeOf(reference: string): AnyType | undefined {
    if (this.#descriptors && reference.startsWith(".") && !this.#types.has(reference)) {
      this.#add(this.#descriptors);
      this.#descriptors = undefined;
    }
    return this.#types.get(reference);
  }

  /** The types that are there for a service or as an option, each with the file of that. */
  supportingTypes(): [type: string, file: string][] {
    return [...this.#files.values()].flatMap(({ serviceTypes, extensions, path }) =>
      [...serviceTypes, ...extensions.map(({ field }) => field.type)].map((type): [string, string] => [type, path]),
    );
  }

  *definitions(notEvents: ReadonlyMap<string, string>, configFiles: readonly string[]): Generator<Definition> {
    for (const root of this.#roots) {
      const file = this.#files.get(root.name);
      if (!file) continue;
      const sources = once(() => withImports([root]));
      const paths = once(() => [...sources().flatMap(({ supplied, path }) => (supplied ? [] : path)), ...configFiles]);
      const view = once(() => this.#view(sources()));
      let allUses = 0;
      const reach = (type: MessageType): AnyType[] => {
        const types = reachedTypes(view().typeOf(`.${type.name}`) as MessageType, view().typeOf);
        allUses += types.length;
        if (allUses <= MAX_USES_IN_A_FILE) return types;
        const reason = `its messages use other types over ${grouped(MAX_USES_IN_A_FILE)} times, directly or not, which is the limit.`;
        throw new InputError(reason, { file: root.path, ...file.locate(type) });
      };
      const holders = new Set(file.types.map(({ name }) => name.slice(0, Math.max(0, name.lastIndexOf(".")))));
      for (const type of file.types.filter(isMessageType)) {
        const event = eventAnnotations(type).type ?? shortName(type.name);
        const reached = once(() => reach(type));
        const uses = once(() =>
          reached()
            .slice(1)
            .filter(isMessageType)
            .map(({ name }) => name),
        );
        const nested = type.name.includes(".", file.package ? file.package.length + 1 : 0);
        const namespace = type.fields.length === 0 && holders.has(type.name);
        const supports = nested || namespace ? undefined : notEvents.get(`.${type.name}`);
        yield {
          id: type.name,
          event,
          file: root.path,
          annotated: type.annotations !== undefined,
          auxiliary: nested || namespace || supports !== undefined,
          supports,
          get uses(): readonly string[] {
            return uses();
          },
          get files(): readonly string[] {
            return paths();
          },
          contract: once(
            () =>
              new ProtobufContract(event, documentOf(reached(), file.package), (declared) => {
                const original = view().originals.get(declared) ?? declared;
                return this.#homes.get(original)?.locate(original);
              }),
          ),
        };
      }
    }
  }

  /** The types as one file sees them: with the extensions that it and its imports declare, and no others. */
  #view(sources: readonly Source[]): View {
    const added = new Map<string, FieldDeclaration[]>();
    for (const { extendee, field } of sources.flatMap(({ name }) => this.#files.get(name)?.extensions ?? [])) {
      if (!extendee.startsWith(".google.protobuf.")) addTo(added, extendee, field);
    }
    const extended = new Map<string, AnyType>();
    const originals = new Map<Declared, Declared>();
    for (const [reference, extensions] of added) {
      const type = this.#types.get(reference) as MessageType;
      const names = new Set(type.fields.map(({ name }) => name));
      const fields = extensions.sort(byNumber).map((field) => {
        const name = names.has(field.name) ? `${field.name}_${field.number}` : field.name;
        const named = { ...field, name };
        names.add(name);
        originals.set(named, field);
        return named;
      });
      const whole = { ...type, fields: [...type.fields, ...fields] };
      extended.set(reference, whole);
      originals.set(whole, type);
    }
    return { originals, typeOf: (reference) => extended.get(reference) ?? this.#typeOf(reference) };
  }
}

interface View {
  readonly typeOf: (reference: string) => AnyType | undefined;
  /** The declaration that each extended message, and each of its extensions, is a copy of. */
  readonly originals: ReadonlyMap<Declared, Declared>;
}

function documentOf([root, ...others]: readonly AnyType[], packageName: string | undefined): ProtobufDocument {
  others.sort((a, b) => compareText(a.name, b.name));
  const enums = others.filter((type) => "values" in type);
  return {
    ...(packageName ? { package: packageName } : {}),
    messages: [root as MessageType, ...others.filter(isMessageType)],
    ...(enums.length > 0 ? { enums } : {}),
  };
}
