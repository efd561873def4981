import { createFileRegistry, fromBinary, type Registry, toBinary, toJson } from "@bufbuild/protobuf";
import { type FileDescriptorProto, FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { compileFile, type FileDescriptor } from "../../../formats/protobuf/load/file-descriptor.js";
import { printFile } from "../../../formats/protobuf/print/file.js";
import { digest } from "../../../model/hash.js";
import { InputError, messageOf } from "../../../model/input-error.js";
import { canonicalJson } from "../../../model/json.js";
import { type ResolvedSchema, schemaFiles } from "../../protocol-schema.js";

/** One client registers its own copy of these, and another leaves them to the server. */
const BUILT_IN = /^(google\/(protobuf|type)|confluent|outbox\/v1)\//;

function compile(schema: ResolvedSchema): Promise<FileDescriptor> {
  const { files, root } = schemaFiles(schema);
  return compileFile(files, root);
}

/** The file's descriptor in base64, and a hash that every spelling of the file and its imports shares. */
export async function compiled(schema: ResolvedSchema): Promise<{ serialized: string; wire: string }> {
  const { file, registry } = await compile(schema);
  const imports = [...registry.files]
    .map(({ proto }) => proto)
    .filter(({ name }) => name !== file.name && !BUILT_IN.test(name));
  const files = [file, ...imports].map((each) => canonicalJson(toJson(FileDescriptorProtoSchema, each, { registry })));
  return {
    serialized: Buffer.from(toBinary(FileDescriptorProtoSchema, file)).toString("base64"),
    wire: digest(files.sort().join()),
  };
}

/** Confluent's clients send a descriptor in base64, where others send `.proto` text. */
export async function asText(schema: ResolvedSchema): Promise<ResolvedSchema> {
  if (!/^[A-Za-z\d+/]+={0,2}$/.test(schema.text.trim())) return schema;
  try {
    const file = fromBinary(FileDescriptorProtoSchema, Buffer.from(schema.text, "base64"));
    return { ...schema, text: printFile(file, { registry: await optionsOf(file, schema) }) };
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    throw new InputError(`it is neither .proto text nor a file descriptor: ${messageOf(cause)}.`, { cause });
  }
}

/** A descriptor's custom options, annotations among them, are opaque bytes until their declarations are known. */
async function optionsOf(file: FileDescriptorProto, schema: ResolvedSchema): Promise<Registry | undefined> {
  const imports = [...file.dependency, ...file.optionDependency].map((path) => `import ${JSON.stringify(path)};`);
  if (imports.length === 0) return undefined;
  const { registry } = await compile({ ...schema, text: `syntax = "proto3";\n${imports.join("\n")}` });
  return file.extension.length > 0 ? createFileRegistry(file, (path) => registry.getFile(path)) : registry;
}
