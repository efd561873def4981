import { type FormatName, formatFacts, formatNames } from "../formats/index.js";
import type { Finding } from "../model/finding.js";

/** The Confluent Schema Registry's wire types, which the server and the client share. */
export const MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

/** The wire format has four bytes for an id. */
export const MAX_NUMBER = 2 ** 31 - 1;

export const schemaTypes = formatNames.map((name) => formatFacts[name].schemaType).sort();

/** Each body is held to `schemaTypes` where it is read. */
export function formatOfBody({ schemaType = "AVRO" }: SchemaBody): FormatName {
  return formatNames.find((name) => formatFacts[name].schemaType === schemaType) as FormatName;
}

export interface SubjectVersion {
  readonly subject: string;
  readonly version: number;
}

export interface SchemaReference extends SubjectVersion {
  /** The import path, the Avro full name or the `$ref` target. */
  readonly name: string;
}

export interface SchemaBody {
  readonly schema: string;
  /** Absent means Avro. */
  readonly schemaType?: string;
  readonly references?: readonly SchemaReference[];
  /** These two are stored and returned, and never interpreted. */
  readonly metadata?: Readonly<Record<string, unknown>>;
  readonly ruleSet?: Readonly<Record<string, unknown>>;
}

/** One version of a subject. */
export interface SchemaEntry extends SchemaBody, SubjectVersion {
  readonly id: number;
  readonly guid?: string;
  readonly deleted?: boolean;
}

export const levels = [
  "NONE",
  "BACKWARD",
  "BACKWARD_TRANSITIVE",
  "FORWARD",
  "FORWARD_TRANSITIVE",
  "FULL",
  "FULL_TRANSITIVE",
] as const;
export type Level = (typeof levels)[number];

export const modes = ["READWRITE", "READONLY", "IMPORT"] as const;
export type RegistryMode = (typeof modes)[number];

/** The first three digits are the HTTP status. */
export const errorCodes = {
  unauthenticated: 40101,
  forbidden: 40301,
  subjectNotFound: 40401,
  versionNotFound: 40402,
  schemaNotFound: 40403,
  subjectDeleted: 40404,
  subjectNotDeleted: 40405,
  versionDeleted: 40406,
  versionNotDeleted: 40407,
  noSubjectLevel: 40408,
  noSubjectMode: 40409,
  /** Confluent sends 40901 from 8.2 on, so a client goes by the status. */
  incompatible: 409,
  invalidSchema: 42201,
  invalidVersion: 42202,
  invalidLevel: 42203,
  invalidMode: 42204,
  notPermitted: 42205,
  stillReferenced: 42206,
  invalidSubject: 42208,
  tooLarge: 42209,
  storage: 50001,
} as const;

export interface ErrorBody {
  readonly error_code: number;
  readonly message: string;
  /** From an outbox-schema server: what the gate found. */
  readonly findings?: readonly Finding[];
}

/** The answer of `POST /compatibility/…`. */
export interface CompatibilityAnswer {
  readonly is_compatible: boolean;
  /** With `verbose=true`. */
  readonly messages?: readonly string[];
  /** With `verbose=true`, from an outbox-schema server. */
  readonly findings?: readonly Finding[];
}

/** A breaking version starts a subject of its own, since the old one would refuse it. */
export function subjectFor(base: string, minReader: number): string {
  return minReader > 1 ? `${base}-v${minReader}` : base;
}

/** The start of a subject's name that puts it in one of Confluent's contexts, each with ids of its own; else "". */
export function contextOf(subject: string): string {
  return /^:\.[^:]*:/.exec(subject)?.[0] ?? "";
}
