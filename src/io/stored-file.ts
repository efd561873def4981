import * as v from "valibot";
import { isJsonObject } from "../model/json.js";
import { didYouMean } from "../model/suggest.js";
import { JsonFile, type JsonPath } from "./json-file.js";

/** The version of every format that this release stores: ledger, waivers, consumers, deployments. */
export const FORMAT_VERSION = 1;

/** Keys that any of our JSON files may have. */
export const commonKeys = { $schema: v.optional(v.string()), formatVersion: v.optional(v.literal(FORMAT_VERSION)) };

export const versionNumber = v.pipe(v.number(), v.integer(), v.minValue(1));
export const someText = v.pipe(v.string(), v.minLength(1));

/** `schema`, with the text that an editor shows for it. */
export function about<S extends v.GenericSchema>(description: string, schema: S): S {
  return v.pipe(schema, v.description(description)) as unknown as S;
}

/**
 * Parses one of our own JSON files. Throws `InputError` with the line and cause of the first fault. One that is `sealed`
 * by a checksum is spared the search for a lost key.
 */
export function parseStored<S extends v.GenericSchema>(
  schema: S,
  file: string,
  text: string,
  { sealed = false, conflictFix }: { sealed?: boolean; conflictFix?: string } = {},
): v.InferOutput<S> {
  const json = new JsonFile(file, text, conflictFix);
  if (!sealed) json.requireDistinctKeys();
  if (!isJsonObject(json.value)) throw json.error([], "expected a JSON object.");
  const { formatVersion } = json.value;
  if (typeof formatVersion === "number" && formatVersion > FORMAT_VERSION) {
    throw json.error(
      ["formatVersion"],
      `a newer outbox-schema wrote this file (format ${formatVersion}).`,
      "Upgrade outbox-schema.",
    );
  }
  const result = v.safeParse(schema, json.value);
  if (result.success) return result.output;
  // A misspelt key also leaves a required one missing; the misspelling is the cause.
  const issue = result.issues.find(({ expected }) => expected === "never") ?? result.issues[0];
  const path = (issue.path ?? []).map(({ key }) => key) as JsonPath;
  throw json.error(path, explain(issue, path, schema));
}

function explain(
  { expected, received, message }: v.BaseIssue<unknown>,
  path: JsonPath,
  schema: v.GenericSchema,
): string {
  const name = `"${path.join(".")}"`;
  if (expected === "never")
    return `unknown key ${name}.${didYouMean(String(path.at(-1)), keysAt(schema, path.slice(0, -1)))}`;
  if (received === "undefined") return `${name} is missing.`;
  return `${name} is wrong. ${message.replace(/^Invalid \w+: /, "")}.`;
}

interface Nesting {
  readonly wrapped?: Nesting;
  readonly entries?: Readonly<Record<string, Nesting>>;
  readonly value?: Nesting;
  readonly item?: Nesting;
}

function keysAt(schema: object, [step, ...rest]: JsonPath): string[] {
  const { entries, value, item } = (schema as Nesting).wrapped ?? (schema as Nesting);
  return step === undefined ? Object.keys(entries ?? {}) : keysAt(entries?.[step] ?? value ?? item ?? {}, rest);
}
