import { posix } from "node:path";
import type { EventVersions } from "../check/deploy/landscape.js";
import type { Declaration, Deployment } from "../history/deployments.js";
import type { Consumer } from "../model/consumer.js";
import type { VersionAssignment } from "../model/contract.js";

/**
 * What an outbox-schema server offers beside the Confluent API. Names in paths are percent-encoded, and errors are
 * `ErrorBody`. Something that does not exist is a 404, but an unknown environment is an empty one.
 *
 *   GET    /outbox/v1                                 ServerInfo
 *   GET    /outbox/v1/events                          EventSummary[]
 *   GET    /outbox/v1/events/{event}                  PublishedEvent
 *   PUT    /outbox/v1/events/{event}                  EventPublication, giving EventSummary; takes `dryRun=true`
 *   POST   /outbox/v1/lookup/events                   names, giving a PublishedEvent or null for each
 *   POST   /outbox/v1/lookup/subjects                 names, giving the live SchemaEntry[] of each
 *   GET    /outbox/v1/consumers                       PublishedConsumer[]
 *   PUT    /outbox/v1/consumers/{name}                ConsumerDeclaration, giving PublishedConsumer
 *   DELETE /outbox/v1/consumers/{name}                takes an administrator
 *   GET    /outbox/v1/environments                    each Environment, by name
 *   GET    /outbox/v1/environments/{name}             Environment
 *   DELETE /outbox/v1/environments/{name}             takes an administrator
 *   POST   /outbox/v1/environments/{name}/deploys     DeployRecord, giving the Deployment as it then is
 *   GET    /outbox/v1/audit?after={seq}&limit={n}     AuditRecord[]; takes an administrator
 *
 * A lookup whose answer grows large ends early, after one name at least.
 */
export const OUTBOX_API = "/outbox/v1";

/**
 * The query parameter that goes around the gate; its value is the reason. A registration or an event that the gate
 * refuses with 409 is accepted when it is sent again with this, by an administrator (else 403), and is audited.
 * Later versions inherit what was accepted, and need no override for it.
 */
export const OVERRIDE = "override";

export const roles = ["read", "write", "admin"] as const;
export type Role = (typeof roles)[number];

export interface ServerInfo {
  readonly product: "outbox-schema";
  readonly apiVersion: 1;
  readonly version: string;
  /** What the caller may do. */
  readonly role: Role;
}

/** Tells our server from others by the body of `GET /outbox/v1`, which they answer with 404 or anything else. */
export function isServerInfo(body: unknown): body is ServerInfo {
  return (body as Partial<ServerInfo> | null | undefined)?.product === "outbox-schema";
}

/** Where one version of the ledger is registered. */
export interface Registration {
  readonly version: number;
  readonly subject: string;
  readonly id: number;
}

/**
 * Send it after the schemas are registered. It adds to what the server has: a file that is left out stays, and one
 * that differs from the server's is a 409. New versions pass the gate against the others since the last break.
 */
export interface EventPublication {
  /** The texts in the event's ledger folder, by file name; see `isLedgerFile`. The server never runs them. */
  readonly files: Readonly<Record<string, string>>;
  readonly registrations: readonly Registration[];
  readonly consumersComplete: boolean;
  /** The event is written again, so its `retired.json` goes. */
  readonly revived?: boolean;
  readonly assignVersions?: readonly VersionAssignment[];
}

/** The files that are published: versions, upcasters and markers. A client must write no other name that it is sent. */
export function isLedgerFile(name: string): boolean {
  return /^(v[1-9]\d{0,8}(\.withdrawn)?\.json|v[1-9]\d{0,8}-to-v[1-9]\d{0,8}\.ts|retired\.json)$/.test(name);
}

/** An event's published `files`, as `readLedger` and `historyOf` take them. */
export function ledgerTree(
  folder: string,
  files: EventPublication["files"],
): { readonly paths: string[]; read(path: string): string | undefined } {
  const texts = new Map(Object.entries(files).map(([name, text]) => [posix.join(folder, name), text]));
  return { paths: [...texts.keys()], read: (path) => texts.get(path) };
}

/** Its versions are oldest first. */
export interface EventSummary extends EventVersions {
  readonly event: string;
  readonly registrations: readonly Registration[];
  readonly retired: boolean;
}

export interface PublishedEvent extends EventSummary, EventPublication {}

/** The content of a consumer file. */
export interface ConsumerDeclaration extends Pick<Consumer, "owner" | "events"> {
  readonly rejectsUnknownFields?: boolean;
}

export type PublishedConsumer = Omit<Consumer, "file">;

export interface Environment {
  /** Of all producers: each event has one. */
  readonly producer: Deployment;
  readonly consumers: Readonly<Record<string, Deployment>>;
  /** By consumer. */
  readonly declared?: Readonly<Record<string, Declaration | undefined>>;
}

/** The server applies `afterDeploy` in one transaction, so `highest` never falls. */
export interface DeployRecord {
  /** Absent for a producer. */
  readonly consumer?: string;
  /** By event. */
  readonly versions: Readonly<Record<string, number>>;
  readonly declared?: Declaration;
}

export interface AuditRecord {
  readonly seq: number;
  /** ISO 8601. */
  readonly at: string;
  /** A token's name, `loopback`, or `command line`. */
  readonly actor: string;
  readonly action: string;
  /** A subject, event, consumer or token; empty for the registry as a whole. */
  readonly target: string;
  readonly reason?: string;
  readonly details?: Readonly<Record<string, unknown>>;
}
