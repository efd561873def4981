import { posix } from "node:path";
import { formatFacts, schemaFormat } from "../../formats/index.js";
import { memoryFiles } from "../../formats/memory-files.js";
import { sameSchema } from "../../history/events.js";
import { fileNameOf } from "../../history/project.js";
import type { Contract } from "../../model/contract.js";
import { InputError } from "../../model/input-error.js";
import type { Settings } from "../../model/settings.js";
import type { SchemaEntry } from "../protocol.js";
import { resolveSchema } from "../protocol-schema.js";
import type { Registry } from "./connect.js";
import type { FileText } from "./ids.js";

/** An event's newest version and, if it came from a subject, how it is written there. */
export interface Working {
  readonly contract: Contract;
  readonly entry?: SchemaEntry;
}

// An import's name comes from the registry, and becomes a path.
const PLAIN_IMPORT = /^(\w[\w.-]*\/)*\w[\w.-]*\.proto$/;

/** The files for the schema folder. */
export async function workingSchemas(
  registry: Registry,
  { schemas }: Settings,
  events: readonly Working[],
): Promise<FileText[]> {
  const protos = events.filter(({ contract }) => contract.format === "protobuf");
  const others = events.filter((event) => !protos.includes(event));
  // Protobuf files share one namespace, which schemas that were registered one by one need not fit into.
  const written = await asRegistered(registry, protos);
  const files = [
    ...(written && (await holdsAll(written, protos)) ? written : await printed(protos, { enclosed: true })),
    ...(await printed(others)),
  ];
  return files.map(([path, text]) => [posix.join(schemas[0] ?? "", path), text]);
}

function fileOf({ event, format }: Contract): string {
  return fileNameOf(event) + formatFacts[format].extension;
}

function printed(events: readonly Working[], options?: { enclosed: boolean }): Promise<FileText[]> {
  return Promise.all(
    events.map(
      async ({ contract }) =>
        [fileOf(contract), await (await schemaFormat(contract.format)).print(contract, options)] as const,
    ),
  );
}

/** With their imports and options, as their authors wrote them; undefined if two files need one path. */
async function asRegistered({ reader }: Registry, events: readonly Working[]): Promise<FileText[] | undefined> {
  const files = await printed(events.filter(({ entry }) => !entry));
  const roots = new Map<string, string>();
  for (const { contract, entry } of events) {
    if (!entry) continue;
    const { references } = await resolveSchema(entry, (reference) => reader.referred(reference));
    if (!references.every(({ name }) => PLAIN_IMPORT.test(name))) return undefined;
    files.push(...references.map(({ name, text }) => [name, text] as const));
    if (!roots.has(entry.schema)) roots.set(entry.schema, fileOf(contract));
  }
  const imported = new Set(files.map(([, text]) => text));
  for (const [text, path] of roots) if (!imported.has(text)) files.push([path, text]);
  const byPath = new Map(files);
  return files.every(([path, text]) => byPath.get(path) === text) ? [...byPath] : undefined;
}

async function holdsAll(files: readonly FileText[], events: readonly Working[]): Promise<boolean> {
  if (events.length === 0) return true;
  try {
    const texts = memoryFiles(Object.fromEntries(files));
    const definitions = await (await schemaFormat("protobuf")).load(texts, texts.paths);
    const byEvent = new Map(definitions.reverse().map((definition) => [definition.event, definition]));
    for (const { contract } of events) {
      const definition = byEvent.get(contract.event);
      if (!definition || !(await sameSchema(contract, definition.contract()))) return false;
    }
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}
