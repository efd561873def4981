import type { Definition } from "../../../formats/format.js";
import { formatFacts, schemaFormat } from "../../../formats/index.js";
import type { FileDescriptor } from "../../../formats/protobuf/load/file-descriptor.js";
import { JsonFile } from "../../../io/json-file.js";
import { cleanText } from "../../../io/text.js";
import type { FormatName } from "../../../model/contract.js";
import { digest } from "../../../model/hash.js";
import { canonicalJson, formatJson, type Json } from "../../../model/json.js";
import {
  definitionsOf,
  type ResolvedSchema,
  type SchemaDefinitions,
  sortedOut,
  withoutSpaces,
} from "../../protocol-schema.js";

/** The name under which a schema is loaded while no subject is known. */
export const UNNAMED = "schema";

/** A type that payloads may have, as the database keeps it, so that no check compiles an old version again. */
export interface StoredContract {
  readonly format: FormatName;
  readonly id: string;
  readonly event: string;
  /** Others, such as a service's request, are compared while they exist, and may go. */
  readonly isEvent: boolean;
  readonly document: Json;
}

export interface PreparedSchema {
  /** What is served. */
  readonly text: string;
  readonly serialized?: string;
  /** Hashes of the schema without its layout, and without its docs either. */
  readonly content: string;
  readonly wire: string;
  /** Protobuf without comments, as generated code has it. It stands for any file that compiles to the same. */
  readonly bare: boolean;
  /** `StoredContract[]` as JSON. */
  readonly contracts: string;
}

/** The events and, since a Protobuf payload may name any message, those that no event reaches. */
export function payloadTypes(format: FormatName, { events, all }: SchemaDefinitions): Definition[] {
  const reached = new Set(events.flatMap(({ id, uses }) => [id, ...uses]));
  const types = [...events];
  for (const definition of format === "protobuf" ? all : []) {
    if (reached.has(definition.id)) continue;
    types.push(definition);
    for (const id of definition.uses) reached.add(id);
  }
  return types;
}

function stored(format: FormatName, definitions: SchemaDefinitions): StoredContract[] {
  return payloadTypes(format, definitions).map((definition) => ({
    format,
    id: definition.id,
    event: definition.event,
    isEvent: definitions.events.includes(definition),
    document: definition.contract().document,
  }));
}

/** Throws `InputError` if the schema does not load. */
export async function prepare(schema: ResolvedSchema): Promise<PreparedSchema> {
  if (schema.format === "protobuf") {
    const { asText, compile } = await import("./descriptors.js");
    const written = await asText(schema);
    return prepareProtobuf(written, await compile(written));
  }
  const text = cleanText(schema.text);
  const definitions = await definitionsOf(schema, UNNAMED);
  const format = await schemaFormat(schema.format);
  const { isJson } = formatFacts[schema.format];
  return {
    text: isJson ? withoutSpaces(text) : text,
    content: digest(isJson ? canonicalJson(new JsonFile(UNNAMED, text).value) : text),
    wire: digest(definitions.events.map((event) => format.fingerprint(event.contract())).join()),
    bare: false,
    contracts: formatJson(stored(schema.format, definitions)),
  };
}

/**
 * What `prepare` gives for `.proto` texts with the same references, from one run of the compiler; or undefined for one
 * that has to be prepared alone. Throws `InputError` if any does not load.
 */
export async function prepareTogether(schemas: readonly ResolvedSchema[]): Promise<(PreparedSchema | undefined)[]> {
  const { compileAll } = await import("./descriptors.js");
  const compiled = await compileAll(schemas);
  return Promise.all(compiled.map((one, index) => one && prepareProtobuf(schemas[index] as ResolvedSchema, one)));
}

async function prepareProtobuf(schema: ResolvedSchema, compiled: FileDescriptor): Promise<PreparedSchema> {
  const { serialized, wire } = (await import("./descriptors.js")).wireForms(schema, compiled);
  const contracts = stored("protobuf", sortedOut("protobuf", compiled.definitions()));
  return {
    text: schema.text,
    serialized,
    // Comments count, since one may be all that names a unit.
    content: digest(wire + canonicalJson(contracts)),
    wire,
    bare: !/\/[/*]/.test(schema.text.replace(/"[^"\n]*"/g, "")),
    contracts: formatJson(contracts),
  };
}
