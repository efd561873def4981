import * as v from "valibot";
import { formatNames } from "../formats/index.js";
import { MAX_JSON_DEPTH, nestsDeeperThan } from "../io/json-file.js";
import { commonKeys, FORMAT_VERSION, parseStored, someText, versionNumber } from "../io/stored-file.js";
import { digest } from "../model/hash.js";
import { InputError } from "../model/input-error.js";
import { canonicalJson, formatJson, type Json } from "../model/json.js";

const versionFile = v.strictObject({
  ...commonKeys,
  event: someText,
  version: versionNumber,
  minReader: versionNumber,
  /** A break starts anew, behind an upcaster; a correction relabels what came before. */
  kind: v.optional(v.picklist(["breaking", "correction"])),
  reason: v.optional(someText),
  /** The findings against older versions that this one was released in spite of. */
  accepted: v.optional(
    v.array(v.strictObject({ id: someText, rule: someText, path: v.optional(v.string()), message: v.string() })),
  ),
  format: v.picklist(formatNames),
  schema: v.custom<Json>((value) => value !== undefined),
  checksum: someText,
});

/** The content of `v<N>.json`. */
export type VersionEntry = Omit<v.InferOutput<typeof versionFile>, "$schema" | "formatVersion" | "checksum">;

// Of the content and not the text, so that line ends and formatters do not count as edits.
function checksumOf(entry: VersionEntry): string {
  return digest(canonicalJson(entry));
}

export function formatVersionFile({
  event,
  version,
  minReader,
  kind,
  reason,
  accepted,
  format,
  schema,
}: VersionEntry): string {
  // The file is one level more, and has to be read again.
  if (nestsDeeperThan(schema, MAX_JSON_DEPTH - 1))
    throw new InputError(
      `the schema of ${event} nests deeper than the ledger's limit of ${MAX_JSON_DEPTH - 1} levels.`,
      {
        fix: "Move its inner parts to definitions, and refer to them.",
      },
    );
  const entry = {
    event,
    version,
    minReader,
    kind,
    reason,
    accepted: accepted?.length ? accepted : undefined,
    format,
    schema,
  };
  return `${formatJson({ formatVersion: FORMAT_VERSION, ...entry, checksum: checksumOf(entry) })}\n`;
}

/** One that is `vouched` for has the bytes with which it last passed, so its checksum holds. */
export function parseVersionFile(
  file: string,
  text: string,
  vouched = false,
): { entry: VersionEntry; intact: boolean } {
  const { $schema, formatVersion, checksum, ...entry } = parseStored(versionFile, file, text, {
    sealed: true,
    conflictFix: "Resolve the schemas, then run `outbox-schema release --against main`, or your base branch.",
  });
  return { entry, intact: vouched || checksum === checksumOf(entry) };
}

/** `v<N>.withdrawn.json` and `retired.json`. */
const markerFile = v.strictObject({ ...commonKeys, reason: someText });

export function formatMarkerFile(reason: string): string {
  return `${formatJson({ formatVersion: FORMAT_VERSION, reason })}\n`;
}

export function parseMarkerFile(file: string, text: string): string {
  return parseStored(markerFile, file, text).reason;
}
