import type { CodecEmitter } from "../emit/codec.js";
import type { FormatName } from "../model/contract.js";
import type { SchemaFormat } from "./format.js";

/** A format is loaded only when a schema uses it, and its emitter only when codecs are needed. */
export async function schemaFormat(name: FormatName): Promise<SchemaFormat> {
  return (await import(`./${name}/index.ts`)).format;
}

export async function codecEmitter(name: FormatName): Promise<CodecEmitter> {
  return (await import(`./${name}/codec/index.ts`)).emitter;
}

export const extensions: Record<FormatName, string> = { protobuf: ".proto", "json-schema": ".json", avro: ".avsc" };

export const formatNames = Object.keys(extensions) as FormatName[];

export function formatOfPath(path: string): FormatName | undefined {
  return formatNames.find((name) => path.toLowerCase().endsWith(extensions[name]));
}

/** Files beside the schemas, or at the project's root, that change how schemas load. */
export const loaderSettings: readonly string[] = ["buf.yaml", "buf.work.yaml"];
