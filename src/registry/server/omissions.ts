import { InputError } from "../../model/input-error.js";
import { isJsonObject } from "../../model/json.js";
import type { SchemaBody } from "../protocol.js";
import { MAX_REFERENCES } from "../protocol-schema.js";
import type { Records, VersionRow } from "../store/records.js";
import { isName, type SchemaRequest, schemaIn } from "./requests.js";

const EXTRAS = ["metadata", "ruleSet"] as const;
const VERSION_PROPERTY = "confluent:version";

/** A request, and those of its keys that it leaves to the subject. An empty object is not left: it clears. */
export interface OpenRequest extends SchemaRequest {
  readonly open: readonly (typeof EXTRAS)[number][];
}

async function latestOf(records: Records, subject: string): Promise<VersionRow | undefined> {
  return (await records.versions(subject)).findLast(({ deleted }) => !deleted);
}

async function bodyOf(records: Records, row: VersionRow | undefined): Promise<SchemaBody | undefined> {
  return row && (await records.schema(row.id))?.body;
}

/** As with Confluent, a reference's version -1 is the latest, and a request with no schema keeps the subject's. */
export async function requestFor(records: Records, subject: string, value: unknown): Promise<OpenRequest> {
  if (!isJsonObject(value)) return { ...schemaIn(value), open: [] };
  const sent: Record<string, unknown> = { ...value };
  const open = EXTRAS.filter((key) => (sent[key] ?? undefined) === undefined);
  if (!sent.schema && open.length < EXTRAS.length) {
    const { schema, schemaType, references } = (await bodyOf(records, await latestOf(records, subject))) ?? {};
    Object.assign(sent, { schema, schemaType, references });
  }
  const references = Array.isArray(sent.references) ? sent.references.slice(0, MAX_REFERENCES) : [];
  for (const reference of references) {
    if (reference?.version !== -1 || !isName(reference.subject)) continue;
    reference.version = (await latestOf(records, reference.subject))?.version;
    if (!reference.version) throw new InputError(`it refers to "${reference.subject}", which has no version.`);
  }
  return { ...schemaIn(sent), open };
}

/**
 * The metadata and rules that a request leaves open are the subject's, as with Confluent, so that a producer which
 * knows nothing of them finds its version, and does not drop them. `holds` tells whether the subject has a schema.
 */
export async function inheriting(
  records: Records,
  { body, open }: OpenRequest,
  versions: readonly VersionRow[],
  holds: (body: SchemaBody) => Promise<boolean>,
): Promise<SchemaBody> {
  const taking = (older: SchemaBody | undefined): SchemaBody => ({
    ...body,
    ...Object.fromEntries(open.map((key) => [key, older?.[key]])),
  });
  const live = versions.filter(({ deleted }) => !deleted);
  const next = taking(await bodyOf(records, live.at(-1)));
  if (open.every((key) => next[key] === undefined) || (await holds(body))) return body;
  const tried = new Set<string>();
  for (const row of live.toReversed()) {
    const guess = taking(await bodyOf(records, row));
    const isNew = tried.size < tried.add(JSON.stringify([guess.metadata, guess.ruleSet])).size;
    if (isNew && (await holds(guess))) return guess;
  }
  const properties = next.metadata?.properties;
  if (!open.includes("metadata") || !isJsonObject(properties) || !(VERSION_PROPERTY in properties)) return next;
  const numbered = { ...properties, [VERSION_PROPERTY]: String((versions.at(-1)?.version ?? 0) + 1) };
  return { ...next, metadata: { ...next.metadata, properties: numbered } };
}
