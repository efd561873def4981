import pMap from "p-map";
import * as v from "valibot";
import { versionNumber } from "../../io/stored-file.js";
import { InputError } from "../../model/input-error.js";
import {
  type CompatibilityAnswer,
  contextOf,
  errorCodes,
  type SchemaBody,
  type SchemaEntry,
  type SubjectVersion,
  schemaTypes,
} from "../protocol.js";
import { findingsAnswer, Http, ignoring, RegistryError, route } from "./http.js";

/** How many requests to have under way at once. */
export const PARALLEL = { concurrency: 8 } as const;

const PAGE_ENTRIES = 500;

/** Some registries send `null` for what they lack. */
function absent<S extends v.GenericSchema>(schema: S): v.GenericSchema<unknown, v.InferOutput<S> | undefined> {
  return v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );
}

const id = v.pipe(v.number(), v.integer(), v.minValue(0));
const place = { subject: v.string(), version: versionNumber };
const body = {
  schema: v.string(),
  schemaType: absent(v.picklist(schemaTypes)),
  references: absent(v.array(v.object({ name: v.string(), ...place }))),
  metadata: absent(v.record(v.string(), v.unknown())),
  ruleSet: absent(v.record(v.string(), v.unknown())),
};
export const entryAnswer = v.object({ ...body, ...place, id, guid: absent(v.string()), deleted: absent(v.boolean()) });
const verdict = v.object({
  is_compatible: v.boolean(),
  messages: absent(v.array(v.string())),
  findings: absent(findingsAnswer),
});

interface Listing {
  /** Soft-deleted ones too. */
  readonly deleted?: boolean;
}

/** The Confluent REST API, less all that changes a registry's settings or deletes. */
export class RegistryClient extends Http {
  async subjects({ deleted }: Listing = {}): Promise<string[]> {
    const names = new Set<string>();
    // A round number of names may be a registry's cap on one answer. One that ignores `offset` adds no more.
    for (let offset = -1; names.size > offset && names.size % 1000 === 0; ) {
      offset = names.size;
      const query = { deleted, offset: offset > 0 && String(offset) };
      for (const name of await this.request("GET", "/subjects", { query, answer: v.array(v.string()) }))
        names.add(name);
    }
    return [...names].map((name) => this.#local(name));
  }

  /** Under a context's URL, Confluent gives names with the context before them, and takes them without it. */
  #local(subject: string): string {
    const own = /\/contexts\/:?\.?([^/:]*):?$/.exec(this.url)?.[1];
    return own !== undefined && contextOf(subject) === `:.${own}:` ? subject.slice(own.length + 3) : subject;
  }

  #localEntry(entry: SchemaEntry): SchemaEntry {
    const local = <T extends SubjectVersion>(place: T): T => ({ ...place, subject: this.#local(place.subject) });
    return { ...local(entry), references: entry.references?.map(local) };
  }

  async contexts(): Promise<string[]> {
    return (await this.request("GET", "/contexts", { answer: v.array(v.string()) }).catch(ignoring(404))) ?? [];
  }

  /** Oldest first; empty for a subject that does not exist. */
  async versions(subject: string, { deleted }: Listing = {}): Promise<number[]> {
    const call = { query: { deleted }, answer: v.array(versionNumber) };
    const versions = await this.request("GET", route`/subjects/${subject}/versions`, call).catch((error) => {
      // Any other 404, such as a proxy's for a name with a slash, would hide the subject's versions.
      if (!(error instanceof RegistryError && error.answer.error_code === errorCodes.subjectNotFound)) throw error;
    });
    return (versions ?? []).sort((a, b) => a - b);
  }

  async entry(subject: string, version: number, { deleted }: Listing = {}): Promise<SchemaEntry> {
    const call = { query: { deleted }, answer: entryAnswer };
    return this.#localEntry(await this.request("GET", route`/subjects/${subject}/versions/${version}`, call));
  }

  /** The live versions, oldest first. */
  async entries(subject: string): Promise<SchemaEntry[]> {
    return pMap(await this.versions(subject), (version) => this.entry(subject, version), PARALLEL);
  }

  /** Live versions of every subject, in few requests. Some may be missing, or all if the registry has no such call. */
  async someEntries(): Promise<SchemaEntry[]> {
    const entries = new Map<string, SchemaEntry>();
    for (let offset = 0; entries.size === offset; offset += PAGE_ENTRIES) {
      const call = { query: { offset: String(offset), limit: String(PAGE_ENTRIES) }, answer: v.array(entryAnswer) };
      const page = await this.request("GET", "/schemas", call).catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error;
      });
      for (const entry of page ?? []) entries.set(`${entry.version} ${entry.subject}`, this.#localEntry(entry));
    }
    return [...entries.values()];
  }

  schema(schemaId: number): Promise<SchemaBody | undefined> {
    return this.request("GET", route`/schemas/ids/${schemaId}`, { answer: v.object(body) }).catch(ignoring(404));
  }

  /** The version of the subject that is this schema, as the registry compares them. */
  lookup(subject: string, schema: SchemaBody): Promise<SchemaEntry | undefined> {
    return this.request("POST", route`/subjects/${subject}`, { body: schema, answer: entryAnswer }).catch(
      ignoring(404, 422),
    );
  }

  /** Gives the id. `query` is for our own server. */
  async register(subject: string, schema: SchemaBody, query?: Record<string, string | undefined>): Promise<number> {
    const call = { query, body: schema, answer: v.object({ id }) };
    return (await this.request("POST", route`/subjects/${subject}/versions`, call)).id;
  }

  /** Only `/versions` predicts a registration: `/versions/latest` compares one version, whatever the level. */
  compatibility(subject: string, schema: SchemaBody): Promise<CompatibilityAnswer | undefined> {
    const call = { query: { verbose: true }, body: schema, answer: verdict };
    return this.request("POST", route`/compatibility/subjects/${subject}/versions`, call).catch(ignoring(404, 405));
  }

  /** The level that holds for the subject, if the caller may know it. */
  async level(subject: string): Promise<string | undefined> {
    const call = { query: { defaultToGlobal: true }, answer: v.object({ compatibilityLevel: absent(v.string()) }) };
    const get = async (path: string): Promise<string | undefined> =>
      (await this.request("GET", path, call).catch(ignoring(401, 403, 404)))?.compatibilityLevel;
    return (await get(route`/config/${subject}`)) ?? (await get("/config"));
  }
}
