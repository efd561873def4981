import type { Finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import { errorCodes, MAX_NUMBER, type SchemaBody } from "../protocol.js";
import type { KeyedVersion, Records, VersionRow } from "../store/records.js";
import { accepted, type Intent, requirePassage, requireRole } from "./caller.js";
import { type Candidate, resolveStored, spellingOf, targetsOf } from "./candidates.js";
import { RegistryError } from "./errors.js";
import { importable, importVersion } from "./importing.js";
import { inheriting, type OpenRequest } from "./omissions.js";
import { findingsAgainst, type Terms, termsOf } from "./precedents.js";
import type { Registry } from "./registry.js";
import { modeOf, requireWritable } from "./settings.js";
import { chosen, type VersionChoice } from "./versions.js";

/** The findings' own fixes name commands, which a plain Kafka client does not have. */
const WAY_OUT =
  "Without outbox-schema's CLI, register a break under a new subject, or have an administrator add ?override=REASON.";

/** Either one of the versions is this very schema, or it is a new one. */
type Match = { readonly same: KeyedVersion } | { readonly same?: undefined; readonly candidate: Candidate };

/** A version whose docs differ is the same if they change no meaning, and either is sought or has none to add. */
async function match(
  registry: Registry,
  subject: string,
  body: SchemaBody,
  versions: readonly KeyedVersion[],
  seeking = false,
): Promise<Match> {
  const records = registry.store.read;
  const targets = await targetsOf(records, body);
  const spelling = spellingOf(body, targets);
  const verbatim = versions.findLast((version) => version.spelling === spelling);
  if (verbatim) return { same: verbatim };
  const candidate = await registry.candidates.of(body, targets, await resolveStored(records, body));
  const same = versions.findLast(({ identity }) => identity === candidate.identity);
  if (same) return { same };
  const alike = versions.findLast(({ likeness }) => likeness === candidate.likeness);
  if (!alike || !(seeking || candidate.bare || (await isWrittenOut(records, candidate, alike)))) return { candidate };
  const findings = await findingsAgainst(registry, await termsOf(records, subject), candidate, [alike]);
  return findings.length === 0 ? { same: alike } : { candidate };
}

/** Avro's generated classes send a schema with all that it refers to written into it. */
async function isWrittenOut(records: Records, { body, contracts }: Candidate, held: VersionRow): Promise<boolean> {
  if (body.references || !(await records.schema(held.id))?.body.references) return false;
  return (await records.contracts(held.subject)).get(held.id) === contracts;
}

function live(versions: readonly KeyedVersion[]): KeyedVersion[] {
  return versions.filter(({ deleted }) => !deleted);
}

function completed(
  registry: Registry,
  subject: string,
  request: OpenRequest,
  versions: readonly KeyedVersion[],
  seeking = false,
): Promise<SchemaBody> {
  const holds = async (body: SchemaBody): Promise<boolean> =>
    (await match(registry, subject, body, live(versions), seeking)).same !== undefined;
  return inheriting(registry.store.read, request, versions, holds);
}

interface State {
  readonly versions: readonly KeyedVersion[];
  readonly targets: readonly KeyedVersion[];
  readonly terms: Terms;
}

async function observe(records: Records, subject: string, body: SchemaBody): Promise<State> {
  const [versions, targets, terms] = await Promise.all([
    records.versions(subject),
    targetsOf(records, body),
    termsOf(records, subject),
  ]);
  return { versions, targets, terms };
}

/** A deleted version may come back unchecked, as a live one may be sent again: the gate never stopped counting it. */
async function judged(registry: Registry, state: State, candidate: Candidate): Promise<Finding[]> {
  const gone = state.targets.find(({ deleted }) => deleted);
  if (gone) throw new InputError(`it refers to version ${gone.version} of "${gone.subject}", which is deleted.`);
  if (state.versions.some(({ identity }) => identity === candidate.identity)) return [];
  return findingsAgainst(registry, state.terms, candidate, state.versions);
}

/** Gives the version that holds the schema, new or not. Throws `InputError` if the schema does not load. */
export async function register(
  registry: Registry,
  intent: Intent,
  subject: string,
  request: OpenRequest,
): Promise<VersionRow> {
  const { wanted } = request;
  if (wanted.id !== undefined && (await modeOf(registry.store.read, subject)) === "IMPORT")
    return registerImported(registry, intent, subject, request.body, { ...wanted, id: wanted.id });
  return registry.change<State, VersionRow>(`subject ${subject}`, {
    observe: (records) => observe(records, subject, request.body),
    async decide(state) {
      const body = await completed(registry, subject, request, state.versions);
      const found = await match(registry, subject, body, live(state.versions));
      if (found.same && (wanted.id ?? found.same.id) === found.same.id) return { result: found.same };
      requireWritable(state.terms.mode, subject);
      const version = (state.versions.at(-1)?.version ?? 0) + 1;
      if (state.terms.mode === "IMPORT")
        throw new RegistryError(errorCodes.notPermitted, `Subject '${subject}' is in IMPORT mode, which needs an id.`);
      if (found.same || wanted.id !== undefined || (wanted.version ?? version) !== version)
        throw new RegistryError(errorCodes.notPermitted, "Only IMPORT mode takes an id or a version.");
      const { candidate } = found;
      const findings = await judged(registry, state, candidate);
      requirePassage(intent, `subject "${subject}"`, findings, WAY_OUT);
      return {
        async commit(transaction) {
          const id =
            state.versions.find(({ identity }) => identity === candidate.identity)?.id ??
            (await transaction.idFor(candidate.identity));
          if (Math.max(id, version) > MAX_NUMBER)
            throw new RegistryError(errorCodes.notPermitted, `No id or version is left below ${MAX_NUMBER}.`);
          const row = { subject, version, id, deleted: 0 } as const;
          await transaction.putSchema(id, candidate);
          await transaction.addVersion(row);
          if (findings.length > 0) {
            const { actor, override: reason } = intent;
            const details = { version, id, accepted: accepted(findings) };
            await transaction.audit({ actor, action: "override", target: subject, reason, details });
          }
          return row;
        },
      };
    },
  });
}

function registerImported(
  registry: Registry,
  intent: Intent,
  subject: string,
  body: SchemaBody,
  { id, version, guid }: OpenRequest["wanted"] & { readonly id: number },
): Promise<VersionRow> {
  requireRole(intent, "admin", "Importing");
  return registry.change<State, VersionRow>(`subject ${subject}`, {
    observe: (records) => observe(records, subject, body),
    async decide({ versions, targets }) {
      const schema = await importable(registry, body, targets, await resolveStored(registry.store.read, body));
      const held = live(versions).find((known) => known.id === id)?.version;
      const row = { subject, id, version: version ?? held ?? (versions.at(-1)?.version ?? 0) + 1, deleted: 0 } as const;
      return {
        async commit(transaction) {
          if (await importVersion(transaction, row, { ...schema, guid: guid ?? schema.guid })) {
            const details = { version: row.version, id };
            await transaction.audit({ actor: intent.actor, action: "import", target: subject, details });
          }
          return row;
        },
      };
    },
  });
}

/** What a registration would be refused for; with a number, what stands against that version alone. */
export async function compatibility(
  registry: Registry,
  subject: string,
  request: OpenRequest,
  against: VersionChoice,
): Promise<Finding[]> {
  const state = await observe(registry.store.read, subject, request.body);
  const body = await completed(registry, subject, request, state.versions);
  const only = against === "latest" ? undefined : [chosen(live(state.versions), against)];
  const found = await match(registry, subject, body, only ?? live(state.versions));
  return found.same ? [] : judged(registry, { ...state, versions: only ?? state.versions }, found.candidate);
}

const MAX_GUESSED_REFERENCES = 5;

/** The version that is this schema, or differs from it only in docs that change no meaning. */
export async function lookUp(
  registry: Registry,
  subject: string,
  request: OpenRequest,
  versions: readonly KeyedVersion[],
): Promise<KeyedVersion | undefined> {
  const records = registry.store.read;
  const { body } = request;
  const attempt = async (sent: SchemaBody): Promise<KeyedVersion | undefined> => {
    const whole = await completed(registry, subject, { ...request, body: sent }, versions, true);
    return (await match(registry, subject, whole, versions, true)).same;
  };
  try {
    return await attempt(body);
  } catch (error) {
    if (!(error instanceof InputError) || body.references) throw error;
    // The kafkajs client leaves out the references, so those of the subject's newest versions are tried.
    const lists = new Map<string, SchemaBody["references"]>();
    for (const { id } of versions.toReversed()) {
      const references = (await records.schema(id))?.body.references;
      if (references && lists.size < MAX_GUESSED_REFERENCES) lists.set(JSON.stringify(references), references);
    }
    if (lists.size === 0) throw error;
    for (const references of lists.values()) {
      const found = await attempt({ ...body, references }).catch((again: unknown) => {
        if (!(again instanceof InputError)) throw again;
      });
      if (found) return found;
    }
    return undefined;
  }
}
