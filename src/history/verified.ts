import { FORMAT_VERSION } from "../io/stored-file.js";
import type { Finding } from "../model/finding.js";
import { digest } from "../model/hash.js";
import { formatJson } from "../model/json.js";
import type { SchemaRecord } from "./schemas.js";

/** A fixture file's hash, the event's rows in it, and all its rows. */
export type FixtureRecord = readonly [hash: string, rows: number, total: number];

/** `verified.json`: what an event was made of when it last passed. While all of it is the same, it passes again. */
export interface Verified {
  readonly schema: SchemaRecord;
  /** One hash of its ledger, settings, consumers and waivers. */
  readonly inputs: string;
  readonly fixtures: Readonly<Record<string, FixtureRecord>>;
  /** The version file that holds this very schema, docs included, so that it need not be compiled. */
  readonly identicalTo?: readonly [file: string, hash: string | undefined];
  /** The warnings and notes that it passed with. */
  readonly findings: readonly Finding[];
}

// Git can merge two branches' records line by line, into one that vouches for a mix that was never checked.
function checksumOf({ schema, inputs, fixtures, identicalTo }: Verified): string {
  return digest(JSON.stringify([schema, inputs, fixtures, identicalTo]));
}

export function formatVerified(verified: Verified): string {
  return `${formatJson({ formatVersion: FORMAT_VERSION, ...verified, checksum: checksumOf(verified) })}\n`;
}

/** Undefined for any file that cannot be used, such as one with a merge conflict: that only costs time. */
export function parseVerified(text: string | undefined): Verified | undefined {
  try {
    const verified = JSON.parse(text ?? "") as Verified & { formatVersion: unknown; checksum: unknown };
    const { formatVersion, checksum, schema, fixtures, findings } = verified;
    const lists = [
      schema.uses,
      schema.files[schema.file],
      findings,
      ...Object.values(schema.files),
      ...Object.values(fixtures),
    ];
    return formatVersion === FORMAT_VERSION &&
      checksum === checksumOf(verified) &&
      lists.every(Array.isArray) &&
      findings.every(({ message }) => typeof message === "string")
      ? verified
      : undefined;
  } catch {
    return undefined;
  }
}
