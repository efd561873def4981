import type { Definition, SchemaFiles } from "../formats/format.js";
import { formatFacts, loaderSettings, schemaFormat } from "../formats/index.js";
import { memoryFiles } from "../formats/memory-files.js";
import { eventDefinitions } from "../history/event-definitions.js";
import type { FormatName } from "../model/contract.js";
import { digest } from "../model/hash.js";
import { InputError } from "../model/input-error.js";
import { formatOfBody, type SchemaBody, type SchemaReference } from "./protocol.js";

export const MAX_REFERENCES = 500;

/** Confluent's serializers register an import under its path, so this is also the subject that they and we share. */
export const ANNOTATIONS = "outbox/v1/annotations.proto";

/** A registered schema with the texts of all that it refers to. Protobuf is `.proto` text. */
export interface ResolvedSchema {
  readonly format: FormatName;
  readonly text: string;
  readonly references: readonly { readonly name: string; readonly text: string }[];
}

/** Confluent's clients send a descriptor in base64, where others send `.proto` text. */
export function isDescriptor({ text }: ResolvedSchema): boolean {
  return /^[A-Za-z\d+/]+={0,2}$/.test(text.trim());
}

/** JSON as a registry stores it. Numbers and the order of keys stay exactly as they were written. */
export function withoutSpaces(json: string): string {
  let quoted = false;
  return json.replace(/\\.|"|[ \t\r\n]+/g, (token) => {
    if (token === '"') quoted = !quoted;
    return quoted || token === '"' ? token : "";
  });
}

/** Follows references, however indirect. Where one name has two versions, the nearer one counts. */
export async function resolveSchema(
  body: SchemaBody,
  fetch: (reference: SchemaReference) => Promise<SchemaBody>,
): Promise<ResolvedSchema> {
  const texts = new Map<string, string>();
  const queue = [body];
  for (const { references } of queue) {
    for (const reference of references ?? []) {
      if (texts.has(reference.name)) continue;
      if (texts.size === MAX_REFERENCES) throw new InputError(`the schema has more than ${MAX_REFERENCES} references.`);
      const target = await fetch(reference);
      texts.set(reference.name, target.schema);
      queue.push(target);
    }
  }
  const references = [...texts].map(([name, text]) => ({ name, text }));
  return { format: formatOfBody(body), text: body.schema, references };
}

const PLAIN_PATH = /^(?!\.)[\w.-]+(\/(?!\.)[\w.-]+)*$/;
const JSON_REFERENCE = /("\$ref"\s*:\s*)("(?:[^"\\\n]|\\["\\/]|\\u[\da-f]{4})*")/gi;

function pathOf(format: FormatName, name: string): string {
  if (format === "protobuf" || (format === "json-schema" && PLAIN_PATH.test(name))) return name;
  return `references/${digest(name).slice(0, 8)}/${name.replace(/.*\//s, "").replace(/[^\w.-]/g, "_")}${formatFacts[format].extension}`;
}

const META_OPTION = /\(\.?(confluent\.\w+_meta)\)/;

/** Confluent knows its own options without their import, and Kafka Connect and Flink leave it out. */
function withMeta(proto: string): string {
  if (!META_OPTION.test(proto) || proto.includes("confluent/meta.proto")) return proto;
  // The dot keeps a package such as `io.confluent.generated` from hiding them.
  return `${proto.replace(new RegExp(META_OPTION, "g"), "(.$1)")}\n\nimport "confluent/meta.proto";`;
}

/** Confluent's Python and Node clients have their decimal under this path, and send no reference for it. */
const CLIENTS_DECIMAL = "confluent/types/decimal.proto";

function supplyClientsDecimal(texts: Map<string, string>): void {
  if (!texts.has(CLIENTS_DECIMAL) && [...texts.values()].some((text) => text.includes(CLIENTS_DECIMAL)))
    texts.set(CLIENTS_DECIMAL, 'syntax = "proto3";\nimport public "confluent/type/decimal.proto";');
}

/** The schema as files for a loader. `name` names the root file, and so an unannotated JSON Schema's event. */
export function schemaFiles(
  { format, text, references }: ResolvedSchema,
  name = "schema",
): { readonly root: string; readonly files: SchemaFiles } {
  const paths = new Map(references.map((reference) => [reference.name, pathOf(format, reference.name)]));
  // A registry finds a `$ref` by its name alone, even a URL that the target's `$id` does not repeat.
  const redirect = (whole: string, key: string, quoted: string): string => {
    const [, address = "", fragment = ""] = /^([^#]*)(.*)$/s.exec(quoted.slice(1, -1).replaceAll("\\/", "/")) ?? [];
    const path = paths.get(address);
    return path === undefined || path === address ? whole : `${key}"/${path}${fragment}"`;
  };
  const linked = (source: string): string => {
    if (format === "protobuf") return withMeta(source);
    return format === "json-schema" ? source.replace(JSON_REFERENCE, redirect) : source;
  };
  const texts = new Map(references.map((reference) => [pathOf(format, reference.name), linked(reference.text)]));
  let root = `${name.replace(/[^\w-]/g, "_")}${formatFacts[format].extension}`;
  while (texts.has(root)) root = root.replace(".", ".root.");
  texts.set(root, linked(text));
  if (format === "protobuf") supplyClientsDecimal(texts);
  // No reference can pose as the loader's settings.
  const kept = [...texts].filter(([path]) => !loaderSettings.includes(path.replace(/.*\//s, "")));
  return { root, files: memoryFiles(Object.fromEntries(kept)) };
}

export interface SchemaDefinitions {
  /** Empty for a file that only others use, such as one of Protobuf enums. */
  readonly events: readonly Definition[];
  readonly all: readonly Definition[];
}

/** Throws `InputError` if the schema does not load. */
export async function definitionsOf(schema: ResolvedSchema, name?: string): Promise<SchemaDefinitions> {
  const { format } = schema;
  const { root, files } = schemaFiles(schema, name);
  return sortedOut(format, await (await schemaFormat(format)).load(files, [root]), root);
}

/** Tells the events among what a loader found. */
export function sortedOut(format: FormatName, loaded: readonly Definition[], root?: string): SchemaDefinitions {
  const all = loaded.map((definition) => Object.assign(definition, { format }));
  // Only in Protobuf does a payload say which of a file's types it is. Elsewhere it is always the file's root.
  if (format === "protobuf") return { all, events: eventDefinitions(all).events };
  const whole = all.find((definition) => definition.whole);
  const tops = all.filter((definition) => !definition.auxiliary && definition.file === root);
  return { all, events: whole ? [whole] : tops.length > 0 ? tops : all.slice(0, 1) };
}
