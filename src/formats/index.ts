import type { CodecEmitter } from "../emit/codec.js";
import type { FormatName } from "../model/contract.js";
import { once } from "../model/once.js";
import type { SchemaFormat } from "./format.js";

interface Registration {
  readonly extension: string;
  readonly schema: () => Promise<{ readonly format: SchemaFormat }>;
  readonly codec: () => Promise<{ readonly emitter: CodecEmitter }>;
}

// A format is loaded only when a schema uses it, and its emitter only when codecs are needed.
const formats: Record<FormatName, Registration> = {
  protobuf: {
    extension: ".proto",
    schema: once(() => import("./protobuf/index.js")),
    codec: once(() => import("./protobuf/codec/index.js")),
  },
  "json-schema": {
    extension: ".json",
    schema: once(() => import("./json-schema/index.js")),
    codec: once(() => import("./json-schema/codec/index.js")),
  },
  avro: {
    extension: ".avsc",
    schema: once(() => import("./avro/index.js")),
    codec: once(() => import("./avro/codec/index.js")),
  },
};

export async function schemaFormat(name: FormatName): Promise<SchemaFormat> {
  return (await formats[name].schema()).format;
}

export async function codecEmitter(name: FormatName): Promise<CodecEmitter> {
  return (await formats[name].codec()).emitter;
}

export const formatNames = Object.keys(formats) as FormatName[];

export const extensions = Object.fromEntries(formatNames.map((name) => [name, formats[name].extension])) as Record<
  FormatName,
  string
>;

export function formatOfPath(path: string): FormatName | undefined {
  return formatNames.find((name) => path.toLowerCase().endsWith(extensions[name]));
}

/** Files beside the schemas, or at the project's root, that change how schemas load. */
export const loaderSettings: readonly string[] = ["buf.yaml", "buf.work.yaml"];
