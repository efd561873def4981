import pMap from "p-map";
import { InputError } from "../../model/input-error.js";
import { PARALLEL, type RegistryClient } from "../client/confluent.js";
import type { SchemaBody, SubjectVersion } from "../protocol.js";
import { resolveSchema } from "../protocol-schema.js";
import type { NewSchema, VersionRow } from "../store/records.js";
import { commandLine } from "./caller.js";
import { RegistryError } from "./errors.js";
import { importable, importVersion } from "./importing.js";
import type { Registry } from "./registry.js";
import { name, parsed, schemaIn } from "./requests.js";

interface Foreign extends VersionRow {
  readonly body: SchemaBody;
  readonly guid?: string;
}

type Loaded = Foreign & { readonly schema: NewSchema & { readonly fault?: string } };

export interface CopyResult {
  readonly subjects: number;
  readonly added: number;
  /** Versions that the database had already. */
  readonly present: number;
  /** A line for each version that was kept although it does not load. */
  readonly faults: readonly string[];
}

function placeOf({ subject, version }: SubjectVersion): string {
  return `version ${version} of ${JSON.stringify(subject)}`;
}

async function foreignVersions(source: RegistryClient, subject: string): Promise<Foreign[]> {
  const live = new Set(await source.versions(subject));
  const versions: Foreign[] = [];
  for (const version of await source.versions(subject, { deleted: true })) {
    const entry = await source.entry(subject, version, { deleted: true });
    try {
      const { body, wanted } = schemaIn(entry);
      const row = { subject: parsed(name, subject, "subject"), version, id: entry.id };
      versions.push({ ...row, deleted: live.has(version) ? 0 : 1, body, guid: wanted.guid });
    } catch (cause) {
      if (!(cause instanceof RegistryError)) throw cause;
      throw new InputError(`${placeOf({ subject, version })} cannot be imported. ${cause.message}`, { cause });
    }
  }
  return versions;
}

/** Each after all that it refers to. */
async function loadAll(registry: Registry, versions: readonly Foreign[]): Promise<Loaded[]> {
  const done = new Map<string, Loaded>();
  const loaded = (place: SubjectVersion): Loaded => done.get(placeOf(place)) as Loaded;
  const load = async (foreign: Foreign): Promise<void> => {
    const { body } = foreign;
    const targets = (body.references ?? []).map(loaded);
    const resolved = await resolveSchema(body, async (reference) => loaded(reference).schema.body);
    const { guid, ...schema } = await importable(registry, body, targets, resolved);
    done.set(placeOf(foreign), { ...foreign, schema: { ...schema, guid: foreign.guid ?? guid } });
  };
  const lacking = ({ body }: Foreign): SubjectVersion | undefined =>
    body.references?.find((reference) => !done.has(placeOf(reference)));
  for (let left = versions; left[0]; left = left.filter((foreign) => !done.has(placeOf(foreign)))) {
    const ready = left.filter((foreign) => !lacking(foreign));
    const missing = ready.length === 0 && lacking(left[0]);
    if (missing)
      throw new InputError(`${placeOf(left[0])} refers to ${placeOf(missing)}, which the source cannot supply.`);
    await pMap(ready, load, { concurrency: registry.pool.size });
  }
  return versions.map(loaded);
}

/** Copies every version of another registry, soft-deleted ones too, under the same ids: all of them, or none. */
export async function copyRegistry(source: RegistryClient, registry: Registry): Promise<CopyResult> {
  const subjects = await source.subjects({ deleted: true });
  const foreign = await pMap(subjects, (subject) => foreignVersions(source, subject), PARALLEL);
  const versions = await loadAll(registry, foreign.flat());
  const added = await registry.store.write(async (transaction) => {
    let count = 0;
    for (const version of versions) if (await importVersion(transaction, version, version.schema)) count++;
    const details = { from: source.url, versions: count };
    if (count > 0) await transaction.audit({ actor: commandLine.actor, action: "import", target: "", details });
    return count;
  });
  const faults = versions.flatMap((version) =>
    version.schema.fault ? `${placeOf(version)} does not load: ${version.schema.fault}` : [],
  );
  return { subjects: subjects.length, added, present: versions.length - added, faults };
}
