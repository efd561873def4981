import { createFileRegistry, type FileRegistry, fromBinary } from "@bufbuild/protobuf";
import { type FileDescriptorProto, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import type { SchemaFiles } from "../../format.js";
import { runBuf } from "./buf.js";
import { Sources, withImports } from "./sources.js";
import { readWorkspace } from "./workspace.js";

export interface FileDescriptor {
  /** Without source positions. */
  readonly file: FileDescriptorProto;
  /** The file and all that it imports, which `printFile` needs for custom options. */
  readonly registry: FileRegistry;
}

/** Compiles one file. It is named `root`, and each other file as it was imported. Throws `InputError`. */
export async function compileFile(files: SchemaFiles, root: string): Promise<FileDescriptor> {
  const source = new Sources(files, await readWorkspace(files)).root(root);
  const sources = withImports([source]);
  const names = new Map([...sources.flatMap(({ written }) => [...written]), [source.name, root]]);
  const restore = (name: string): string => names.get(name) ?? name;
  const set = fromBinary(FileDescriptorSetSchema, await runBuf(sources, "binpb"));
  const file = set.file.find(({ name }) => name === source.name) as FileDescriptorProto;
  for (const each of set.file) {
    each.name = restore(each.name);
    each.dependency = each.dependency.map(restore);
    each.optionDependency = each.optionDependency.map(restore);
    each.sourceCodeInfo = undefined;
  }
  return { file, registry: createFileRegistry(set) };
}
