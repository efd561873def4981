import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pMap from "p-map";
import { cleaningUp } from "../../io/interrupts.js";
import { InputError } from "../../model/input-error.js";
import { PARALLEL, type RegistryClient } from "../client/confluent.js";
import { contextOf, type SchemaBody, type SchemaEntry, type SubjectVersion } from "../protocol.js";
import { resolveSchema } from "../protocol-schema.js";
import type { NewSchema, Records, VersionRow } from "../store/records.js";
import { type Store, withStore } from "../store/store.js";
import { commandLine } from "./caller.js";
import { spellingOf, unreadable } from "./candidates.js";
import { RegistryError } from "./errors.js";
import { GatePool } from "./gate/pool.js";
import { importable, importVersion } from "./importing.js";
import { Registry } from "./registry.js";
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

/** Enough to fill a run of the Protobuf compiler, and fewer than may wait for the pool. */
const LOADING = { concurrency: 500 } as const;

function placeOf({ subject, version }: SubjectVersion): string {
  return `version ${version} of ${JSON.stringify(subject)}`;
}

/** `listed` has live versions that need not be fetched, by their place. */
async function foreignVersions(
  source: RegistryClient,
  subject: string,
  listed: ReadonlyMap<string, SchemaEntry>,
): Promise<Foreign[]> {
  const all = await source.versions(subject, { deleted: true });
  const live = new Set(
    all.every((version) => listed.has(placeOf({ subject, version }))) ? all : await source.versions(subject),
  );
  const versions: Foreign[] = [];
  for (const version of all) {
    const entry =
      listed.get(placeOf({ subject, version })) ?? (await source.entry(subject, version, { deleted: true }));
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

/** A schema that an earlier run loaded need not be loaded again. */
async function storedAs(records: Records, id: number, spelling: string): Promise<NewSchema | undefined> {
  const keys = await records.keysOf(id);
  const content = keys?.spelling === spelling && (await records.isLoaded(id)) ? await records.schema(id) : undefined;
  return keys && content && { ...keys, ...content };
}

/** Each after all that it refers to. */
async function loadAll(registry: Registry, versions: readonly Foreign[]): Promise<Loaded[]> {
  const done = new Map<string, Loaded>();
  const loaded = (place: SubjectVersion): Loaded => done.get(placeOf(place)) as Loaded;
  const keep = (foreign: Foreign, schema: Loaded["schema"]): unknown =>
    done.set(placeOf(foreign), { ...foreign, schema: { ...schema, guid: foreign.guid ?? schema.guid } });
  const load = async (foreign: Foreign): Promise<void> => {
    const { body } = foreign;
    const targets = (body.references ?? []).map(loaded);
    const resolved = await resolveSchema(body, async (reference) => loaded(reference).schema.body);
    const stored = await storedAs(registry.store.read, foreign.id, spellingOf(body, targets));
    keep(foreign, stored ?? (await importable(registry, body, targets, resolved)));
  };
  const lacking = ({ body }: Foreign): SubjectVersion | undefined =>
    body.references?.find((reference) => !done.has(placeOf(reference)));
  for (let left = versions; left[0]; left = left.filter((foreign) => !done.has(placeOf(foreign)))) {
    const ready = left.filter((foreign) => !lacking(foreign));
    await pMap(ready, load, LOADING);
    if (ready.length > 0) continue;
    // Confluent has let a version go for good while soft-deleted ones referred to it.
    for (const foreign of left) {
      const fault = `it refers to ${placeOf(lacking(foreign) ?? foreign)}, which the source cannot supply.`;
      if (!foreign.deleted) throw new InputError(`${placeOf(foreign)} cannot be imported: ${fault}`);
      keep(foreign, { ...unreadable(foreign.body, []), fault });
    }
  }
  return versions.map(loaded);
}

async function requireOneContext(source: RegistryClient, subjects: readonly string[]): Promise<void> {
  const used = [...new Set(subjects.map((subject) => contextOf(subject) || ":.:"))];
  // To a registry that has no contexts, these are plain names.
  if (used.length < 2 || (await source.contexts()).length < 2) return;
  throw new InputError(`${source.url} has subjects in several contexts, each with ids of its own.`, {
    fix: `Import each into a database of its own: ${used.map((context) => `${source.url}/contexts/${context}`).join(", ")}`,
  });
}

/** Copies every version of another registry, soft-deleted ones too, under the same ids: all of them, or none. */
export function copyRegistry(source: RegistryClient, db: string, checkSeconds: number): Promise<CopyResult> {
  // A thread hears no interrupt, so its compiler works in a folder that this one can remove.
  const temporary = mkdtempSync(join(tmpdir(), "outbox-schema-"));
  const copy = (store: Store): Promise<CopyResult> => {
    const registry = new Registry(store, new GatePool(checkSeconds * 1000, { temporary }));
    return copyInto(source, registry).finally(() => registry.pool.close());
  };
  return cleaningUp(
    () => withStore(db, copy),
    () => rmSync(temporary, { recursive: true, force: true, maxRetries: 3 }),
  );
}

async function copyInto(source: RegistryClient, registry: Registry): Promise<CopyResult> {
  const subjects = await source.subjects({ deleted: true });
  await requireOneContext(source, subjects);
  const listed = new Map((await source.someEntries()).map((entry) => [placeOf(entry), entry]));
  const foreign = await pMap(subjects, (subject) => foreignVersions(source, subject, listed), PARALLEL);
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
