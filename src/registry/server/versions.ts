import { errorCodes, type SchemaBody, type SchemaEntry } from "../protocol.js";
import type { KeyedVersion, Records, SchemaContent, VersionRow } from "../store/records.js";
import { RegistryError } from "./errors.js";

export type VersionChoice = number | "latest";

/** Oldest first. Throws 404 if there is none. */
export async function versionsOf(records: Records, subject: string, withDeleted: boolean): Promise<KeyedVersion[]> {
  const versions = (await records.versions(subject)).filter(({ deleted }) => withDeleted || !deleted);
  if (versions.length === 0) throw new RegistryError(errorCodes.subjectNotFound, `Subject '${subject}' not found.`);
  return versions;
}

export function chosen<Row extends VersionRow>(versions: readonly Row[], choice: VersionChoice): Row {
  const found = choice === "latest" ? versions.at(-1) : versions.find(({ version }) => version === choice);
  if (!found) throw new RegistryError(errorCodes.versionNotFound, `Version ${choice} not found.`);
  return found;
}

export function schemaNotFound(): never {
  throw new RegistryError(errorCodes.schemaNotFound, "Schema not found.");
}

export async function schemaWith(records: Records, id: number | undefined): Promise<SchemaContent> {
  return (id === undefined ? undefined : await records.schema(id)) ?? schemaNotFound();
}

/** With `serialized`, Protobuf is a descriptor in base64. */
export function bodyOf(content: SchemaContent, serialized: boolean): SchemaBody & { readonly guid: string } {
  return { guid: content.guid, ...content.body, schema: (serialized && content.serialized) || content.body.schema };
}

export async function entryOf(records: Records, row: VersionRow, serialized: boolean): Promise<SchemaEntry> {
  const { subject, version, id, deleted } = row;
  const body = bodyOf(await schemaWith(records, id), serialized);
  return { subject, version, id, ...body, deleted: deleted ? true : undefined };
}

const ROWS_PER_TURN = 50;

/** SQLite answers at once, so a long list would otherwise keep all other requests waiting. */
export async function afterRows(count: number): Promise<void> {
  if (count % ROWS_PER_TURN === 0) await new Promise(setImmediate);
}
