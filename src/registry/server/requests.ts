import type { FastifyRequest } from "fastify";
import * as v from "valibot";
import { canonicalJson, isJsonObject } from "../../model/json.js";
import { errorCodes, MAX_NUMBER, type SchemaBody, schemaTypes } from "../protocol.js";
import type { Role } from "../protocol-outbox.js";
import { MAX_REFERENCES } from "../protocol-schema.js";
import type { Intent } from "./caller.js";
import { RegistryError } from "./errors.js";
import type { VersionChoice } from "./versions.js";

declare module "fastify" {
  interface FastifyRequest {
    intent: Intent;
  }
  interface FastifyContextConfig {
    /** The least role that may call a route; by default, `read` for GET and `write` for the rest. */
    role?: Role | "anyone";
  }
}

/** The options of a route that takes a body, and may change nothing. */
export const question = { config: { role: "read" } } as const;

export const number = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_NUMBER));
export const name = v.pipe(
  v.string(),
  v.regex(/^[^\p{Cc}\p{Cs}]{1,255}$/u, "Expected 1 to 255 characters, and no control character"),
);

export function isName(value: unknown): value is string {
  return v.is(name, value);
}

/** Throws a 422 that names the first fault. */
export function parsed<S extends v.GenericSchema>(
  schema: S,
  value: unknown,
  what: string,
  code: number = errorCodes.invalidSchema,
): v.InferOutput<S> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const reason = issue.received === "undefined" ? "it is missing" : issue.message.replace(/^Invalid \w+: /, "");
  const path = v.getDotPath(issue);
  throw new RegistryError(code, `Invalid ${what}${path ? ` at "${path}"` : ""}: ${reason}.`.slice(0, 500));
}

/** Clients send null, and empty objects and lists, for what they do not have. */
const extra = v.pipe(
  v.nullish(v.custom<Record<string, unknown>>(isJsonObject, "Expected an object")),
  v.transform((value): Record<string, unknown> | undefined => {
    const entries = Object.entries(value ?? {}).filter(([, item]) => !/^(null|\[\]|\{\})$/.test(canonicalJson(item)));
    return entries.length > 0 ? JSON.parse(canonicalJson(Object.fromEntries(entries))) : undefined;
  }),
);
const unsetBelowOne = v.nullish(v.pipe(v.number(), v.integer(), v.maxValue(MAX_NUMBER)));

const schemaRequest = v.object({
  schema: v.pipe(
    v.string(),
    v.check((text) => text.trim() !== "" && !text.includes("\0"), "Expected a schema's text"),
  ),
  schemaType: v.nullish(v.picklist(schemaTypes), "AVRO"),
  references: v.nullish(
    v.pipe(
      v.array(
        v.object({ name: v.pipe(v.string(), v.minLength(1), v.maxLength(2000)), subject: name, version: number }),
      ),
      v.maxLength(MAX_REFERENCES),
    ),
  ),
  metadata: v.optional(extra),
  ruleSet: v.optional(extra),
  id: unsetBelowOne,
  version: unsetBelowOne,
  guid: v.nullish(v.pipe(v.string(), v.regex(/^([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})?$/i, "Expected a UUID"))),
});

export interface SchemaRequest {
  readonly body: SchemaBody;
  /** Only an import chooses these. */
  readonly wanted: { readonly id?: number; readonly version?: number; readonly guid?: string };
}

export function schemaIn(value: unknown): SchemaRequest {
  const { id, version, guid, references, ...rest } = parsed(schemaRequest, value, "schema");
  const positive = (given: number | null | undefined): number | undefined => (given && given > 0 ? given : undefined);
  return {
    body: { ...rest, references: references?.length ? references : undefined },
    wanted: { id: positive(id), version: positive(version), guid: guid?.toLowerCase() || undefined },
  };
}

export function parameter(request: FastifyRequest, key: string): string | undefined {
  return (request.params as Record<string, string | undefined>)[key];
}

export function nameIn(request: FastifyRequest, key = "subject"): string {
  return parsed(name, parameter(request, key), key, errorCodes.invalidSubject);
}

export function wholeNumber(text: string | undefined): number | undefined {
  return text !== undefined && /^\d{1,10}$/.test(text) && Number(text) <= MAX_NUMBER ? Number(text) : undefined;
}

export function versionIn(request: FastifyRequest): VersionChoice {
  const text = parameter(request, "version") ?? "latest";
  const version = /^(latest|-1)$/i.test(text) ? "latest" : wholeNumber(text);
  if (!version) throw new RegistryError(errorCodes.invalidVersion, 'A version is a positive integer or "latest".');
  return version;
}

export function queryValues(request: FastifyRequest, key: string): string[] {
  return [(request.query as Record<string, string | string[] | undefined>)[key] ?? []].flat();
}

export function queryValue(request: FastifyRequest, key: string): string | undefined {
  return queryValues(request, key)[0];
}

export function flag(request: FastifyRequest, key: string): boolean {
  return queryValue(request, key)?.toLowerCase() === "true";
}

export function wantsSerialized(request: FastifyRequest): boolean {
  const format = queryValue(request, "format");
  if (format !== undefined) return format === "serialized";
  // Confluent's Node client reads only descriptors, yet drops `format` when it fetches a reference's references.
  const isNodeClient = String(request.headers["confluent-client-version"]).startsWith("javascript/");
  return isNodeClient && wholeNumber(parameter(request, "version")) !== undefined && flag(request, "deleted");
}

/** Confluent's Python client spells it with an underscore. */
export function wantsDeletedOnly(request: FastifyRequest): boolean {
  return flag(request, "deletedOnly") || flag(request, "deleted_only");
}

/** Applies `deleted` and `deletedOnly`. */
export function visible<Row extends { readonly deleted: number }>(
  request: FastifyRequest,
  rows: readonly Row[],
): Row[] {
  const [only, also] = [wantsDeletedOnly(request), flag(request, "deleted")];
  return rows.filter(({ deleted }) => (only ? deleted : also || !deleted));
}

/** Applies `subjectPrefix`, which the Python client calls `subject`. `:*:` is "in any context", and `:.:` the default one. */
export function prefixed<Row extends { readonly subject: string }>(
  request: FastifyRequest,
  rows: readonly Row[],
): Row[] {
  const prefix = (queryValue(request, "subjectPrefix") ?? queryValue(request, "subject"))?.replace(/^:[*.]:/, "") ?? "";
  return rows.filter(({ subject }) => subject.startsWith(prefix));
}

/** Applies `offset` and `limit`. */
export function paged<Item>(request: FastifyRequest, items: readonly Item[]): Item[] {
  const offset = wholeNumber(queryValue(request, "offset")) ?? 0;
  return items.slice(offset, offset + (wholeNumber(queryValue(request, "limit")) || items.length));
}
