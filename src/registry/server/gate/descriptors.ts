import { createFileRegistry, createRegistry, fromBinary, type Registry, toBinary, toJson } from "@bufbuild/protobuf";
import { type FileDescriptorProto, FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { LRUCache } from "lru-cache";
import {
  compileFile,
  compileTogether,
  type FileDescriptor,
  withChanges,
} from "../../../formats/protobuf/load/file-descriptor.js";
import { printFile } from "../../../formats/protobuf/print/file.js";
import { digest } from "../../../model/hash.js";
import { InputError, messageOf } from "../../../model/input-error.js";
import { canonicalJson } from "../../../model/json.js";
import { ANNOTATIONS, isDescriptor, type ResolvedSchema, schemaFiles } from "../../protocol-schema.js";

/** Confluent's clients have these files, and take any other from a reference. */
const KNOWN_TO_CLIENTS = /^(google\/(protobuf|type)|confluent)\//;

export function compile(schema: ResolvedSchema): Promise<FileDescriptor> {
  const { files, root } = schemaFiles(schema);
  return compileFile(files, root);
}

/** Of schemas with the same references. Undefined for each that has to be compiled alone. */
export async function compileAll(schemas: readonly ResolvedSchema[]): Promise<(FileDescriptor | undefined)[]> {
  const [first] = schemas;
  if (!first) return [];
  const { root, files } = schemaFiles(first);
  const imports = files.paths.filter((path) => path !== root).map((path) => [path, files.read(path)]);
  const texts = schemas.map((schema) => schemaFiles(schema).files.read(root) ?? "");
  return compileTogether(texts, Object.fromEntries(imports), root);
}

function importing(file: FileDescriptorProto, keeps: (path: string) => boolean): FileDescriptorProto {
  const dependency = file.dependency.filter(keeps);
  const moved = (indexes: readonly number[]): number[] =>
    indexes.map((index) => dependency.indexOf(file.dependency[index] ?? "")).filter((index) => index >= 0);
  return withChanges(file, {
    dependency,
    publicDependency: moved(file.publicDependency),
    weakDependency: moved(file.weakDependency),
  });
}

/** The file's descriptor in base64, and a hash that every spelling of the file and its imports shares. */
export function wireForms(
  schema: ResolvedSchema,
  { file, registry }: FileDescriptor,
): { serialized: string; wire: string } {
  const referenced = new Set(schema.references.map(({ name }) => name));
  // What the server supplied beyond that only declares options, and a client would fail to find it.
  const served = importing(file, (path) => referenced.has(path) || KNOWN_TO_CLIENTS.test(path));
  // One client registers its own copy of the annotations, and another leaves them to the server.
  const counts = (path: string): boolean => referenced.has(path) && path !== ANNOTATIONS;
  const imports = [...registry.files].map(({ proto }) => proto).filter(({ name }) => counts(name));
  const texts = [file, ...imports].map((each) =>
    canonicalJson(toJson(FileDescriptorProtoSchema, importing(each, counts), { registry })),
  );
  return {
    serialized: Buffer.from(toBinary(FileDescriptorProtoSchema, served)).toString("base64"),
    wire: digest(texts.sort().join()),
  };
}

export async function asText(schema: ResolvedSchema): Promise<ResolvedSchema> {
  if (!isDescriptor(schema)) return schema;
  try {
    const file = fromBinary(FileDescriptorProtoSchema, Buffer.from(schema.text, "base64"));
    const registry = await optionsOf(file, schema);
    const text = printFile(file, { registry });
    if (!text.includes("(outbox.v1.") || importsOf(file).includes(ANNOTATIONS)) return { ...schema, text };
    file.dependency.push(ANNOTATIONS);
    return { ...schema, text: printFile(file, { registry }) };
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    throw new InputError(`it is neither .proto text nor a file descriptor: ${messageOf(cause)}.`, { cause });
  }
}

function importsOf(file: FileDescriptorProto): string[] {
  return [...file.dependency, ...file.optionDependency];
}

/** A client's schemas mostly import the same few files. */
const importsCompiled = new LRUCache<string, FileDescriptor>({
  maxSize: 2 ** 20,
  sizeCalculation: (_, key) => key.length + 100_000,
});

/** A descriptor's custom options, annotations among them, are opaque bytes until their declarations are known. */
async function optionsOf(file: FileDescriptorProto, schema: ResolvedSchema): Promise<Registry> {
  const imports = [...new Set([...importsOf(file), ANNOTATIONS])].map((path) => `import ${JSON.stringify(path)};`);
  const importer = { ...schema, text: `syntax = "proto3";\n${imports.join("\n")}` };
  const key = JSON.stringify(importer);
  const compiled = importsCompiled.get(key) ?? (await compile(importer));
  importsCompiled.set(key, compiled);
  const { registry } = compiled;
  if (file.extension.length === 0) return registry;
  return createRegistry(
    registry,
    createFileRegistry(file, (path) => registry.getFile(path)),
  );
}
