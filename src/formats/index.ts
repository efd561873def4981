import type { CodecEmitter } from "../emit/codec.js";
import type { Rule } from "../model/finding.js";
import { once } from "../model/once.js";
import type { SchemaFormat } from "./format.js";

/** What is known of a format without loading any of its code. */
export interface FormatFacts {
  /** What people call it. */
  readonly title: string;
  readonly extension: string;
  /** Its name in Confluent's protocol. */
  readonly schemaType: string;
  /** Its schemas are JSON, so a registry drops their layout. */
  readonly isJson: boolean;
  /** Its payloads have a binary form beside their JSON one. */
  readonly hasBinary: boolean;
  /** Files beside the schemas, or at the project's root, that change how schemas load. */
  readonly loaderSettings?: readonly string[];
}

interface Registration extends FormatFacts {
  schema(): Promise<{ readonly format: SchemaFormat }>;
  codec(): Promise<{ readonly emitter: CodecEmitter }>;
  /** The rules that only it reports. */
  rules?(): Promise<Readonly<Record<string, Rule>>>;
}

/** A format is loaded only when a schema uses it, and its emitter only when codecs are needed. */
function registered(format: Registration): Registration {
  return { ...format, schema: once(format.schema), codec: once(format.codec) };
}

/** By the name of each one's folder. */
const formats = {
  protobuf: registered({
    title: "Protobuf",
    extension: ".proto",
    schemaType: "PROTOBUF",
    isJson: false,
    hasBinary: true,
    loaderSettings: ["buf.yaml", "buf.work.yaml"],
    schema: () => import("./protobuf/index.js"),
    codec: () => import("./protobuf/codec/index.js"),
    rules: async () => (await import("./protobuf/rules.js")).protobufRules,
  }),
  "json-schema": registered({
    title: "JSON Schema",
    extension: ".json",
    schemaType: "JSON",
    isJson: true,
    hasBinary: false,
    schema: () => import("./json-schema/index.js"),
    codec: () => import("./json-schema/codec/index.js"),
    rules: async () => (await import("./json-schema/rules.js")).jsonSchemaRules,
  }),
  avro: registered({
    title: "Avro",
    extension: ".avsc",
    schemaType: "AVRO",
    isJson: true,
    hasBinary: true,
    schema: () => import("./avro/index.js"),
    codec: () => import("./avro/codec/index.js"),
    rules: async () => (await import("./avro/rules.js")).avroRules,
  }),
};

export type FormatName = keyof typeof formats;

export const formatNames = Object.keys(formats) as FormatName[];

export const formatFacts: Readonly<Record<FormatName, FormatFacts>> = formats;

export async function schemaFormat(name: FormatName): Promise<SchemaFormat> {
  return (await formats[name].schema()).format;
}

export async function codecEmitter(name: FormatName): Promise<CodecEmitter> {
  return (await formats[name].codec()).emitter;
}

export function formatRules(): Promise<Readonly<Record<string, Rule>>[]> {
  return Promise.all(formatNames.map((name) => formats[name].rules?.() ?? {}));
}

export function formatOfPath(path: string): FormatName | undefined {
  const lower = path.toLowerCase();
  return formatNames.find((name) => lower.endsWith(formats[name].extension));
}

/** For messages: `*.proto, *.json, …`. */
export const schemaPatterns = formatNames.map((name) => `*${formats[name].extension}`).join(", ");

export const loaderSettings: readonly string[] = formatNames.flatMap((name) => formats[name].loaderSettings ?? []);
