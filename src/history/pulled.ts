import * as v from "valibot";
import { commonKeys, FORMAT_VERSION, parseStored, someText, versionNumber } from "../io/stored-file.js";
import { formatJson } from "../model/json.js";

/** Marks the ledger of an event that another project produces. */
export const PULLED_FILE = "pulled.json";

const pulledFile = v.strictObject({
  ...commonKeys,
  /** The producer's setting. */
  assignVersions: v.optional(v.array(v.strictObject({ when: someText, version: versionNumber }))),
  /** For a ledger that was built from subjects: their base, and `EventHistory.foreignNumbers`. */
  built: v.optional(v.strictObject({ subject: someText, minReaders: v.record(v.string(), versionNumber) })),
});

export type Pulled = Omit<v.InferOutput<typeof pulledFile>, keyof typeof commonKeys>;

export function parsePulled(file: string, text: string): Pulled {
  return parseStored(pulledFile, file, text);
}

export function formatPulled({ assignVersions, built }: Pulled): string {
  const assigned = assignVersions?.length ? assignVersions : undefined;
  return `${formatJson({ formatVersion: FORMAT_VERSION, assignVersions: assigned, built })}\n`;
}
