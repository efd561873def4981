import { LRUCache } from "lru-cache";
import { digest } from "../../model/hash.js";
import { InputError } from "../../model/input-error.js";
import { canonicalJson } from "../../model/json.js";
import type { SchemaBody, SchemaReference } from "../protocol.js";
import { type ResolvedSchema, resolveSchema } from "../protocol-schema.js";
import type { KeyedVersion, NewSchema, Records } from "../store/records.js";
import type { GatePool } from "./gate/pool.js";
import type { PreparedSchema } from "./gate/prepare.js";
import { preparer } from "./preparer.js";

const MAX_REFERENCED_CHARACTERS = 16 * 2 ** 20;
const CACHE_CHARACTERS = 16 * 2 ** 20;

/** A schema that was sent, loaded and ready to store. */
export interface Candidate extends NewSchema {
  readonly resolved: ResolvedSchema;
  readonly bare: boolean;
  readonly contracts: string;
}

/** What a reference points at. */
export type Target = Pick<KeyedVersion, "id">;

async function targetOf(records: Records, { subject, version }: SchemaReference): Promise<KeyedVersion> {
  const target = (await records.versions(subject)).find((known) => known.version === version);
  if (!target) throw new InputError(`it refers to version ${version} of "${subject}", which is not registered.`);
  return target;
}

/** The versions that the schema refers to directly. Throws `InputError` if one is missing. */
export async function targetsOf(records: Records, { references = [] }: SchemaBody): Promise<KeyedVersion[]> {
  const targets: KeyedVersion[] = [];
  for (const reference of references) targets.push(await targetOf(records, reference));
  return targets;
}

export function resolveStored(records: Records, body: SchemaBody): Promise<ResolvedSchema> {
  let characters = 0;
  return resolveSchema(body, async (reference) => {
    const found = await records.schema((await targetOf(records, reference)).id);
    if (!found) throw new InputError(`its reference "${reference.name}" has just been deleted.`);
    characters += found.body.schema.length;
    if (characters > MAX_REFERENCED_CHARACTERS) throw new InputError("its references hold more than 16 MiB.");
    return found.body;
  });
}

/** With the targets' ids, since a subject that was permanently deleted may come back with other content. */
function keyOf(body: SchemaBody, content: string, targets: readonly Target[]): string {
  return digest(canonicalJson([{ ...body, schema: content }, targets.map(({ id }) => id)]));
}

export function spellingOf(body: SchemaBody, targets: readonly Target[]): string {
  return keyOf(body, body.schema, targets);
}

function guidOf(identity: string): string {
  return identity.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** A schema that does not load, which only an import stores. */
export function unreadable(body: SchemaBody, targets: readonly Target[]): NewSchema {
  const spelling = spellingOf(body, targets);
  return { body, spelling, identity: spelling, likeness: spelling, guid: guidOf(spelling) };
}

/** Loads what clients send. Each instance of a producer sends the same, so the work is remembered and shared. */
export class Candidates {
  readonly #prepared: LRUCache<string, PreparedSchema, ResolvedSchema>;

  constructor(pool: GatePool) {
    const prepare = preparer(pool);
    this.#prepared = new LRUCache({
      maxSize: CACHE_CHARACTERS,
      sizeCalculation: ({ text, contracts }) => 2 * text.length + contracts.length + 500,
      ignoreFetchAbort: true,
      fetchMethod: (_key, _stale, { context }) => prepare(context),
    });
  }

  /** Throws `InputError` if the schema does not load. */
  async of(body: SchemaBody, targets: readonly Target[], sent: ResolvedSchema): Promise<Candidate> {
    const { text, serialized, content, wire, bare, contracts } = await this.#prepared.forceFetch(
      digest(JSON.stringify(sent)),
      { context: sent },
    );
    const identity = keyOf(body, content, targets);
    return {
      body: { ...body, schema: text },
      resolved: { ...sent, text },
      spelling: spellingOf(body, targets),
      identity,
      likeness: digest(canonicalJson([sent.format, wire, body.metadata, body.ruleSet])),
      guid: guidOf(identity),
      serialized,
      contracts,
      bare,
    };
  }
}
