import type { Declaration, Deployment } from "../../history/deployments.js";
import type { StoredRelease } from "../../history/ledger.js";
import type { Consumer } from "../../model/consumer.js";
import type { Version } from "../../model/contract.js";
import { type Finding, finding } from "../../model/finding.js";
import type { Numbered } from "../consumers.js";
import { consumerRules as rules } from "../rules.js";

export interface EventVersions {
  readonly versions: readonly Pick<Version, "version" | "minReader" | "withdrawn">[];
  readonly consumersComplete: boolean;
  /** The newest version that a server has, where one was asked. Its gate has not seen a later one. */
  readonly published?: number;
  readonly retired?: boolean;
}

export function versionNumbers(releases: readonly StoredRelease[]): EventVersions["versions"] {
  return releases.map(({ version, minReader, withdrawn }) => ({
    version,
    minReader,
    withdrawn: withdrawn !== undefined,
  }));
}

/** What runs in one environment. */
export interface Place {
  /** What messages call it. */
  readonly environment: string;
  readonly producer: Deployment;
  /** These two by consumer. */
  readonly deployed: ReadonlyMap<string, Deployment>;
  readonly declared: ReadonlyMap<string, Declaration | undefined>;
  /** The checkout's file that records each consumer's deploy. */
  readonly records?: ReadonlyMap<string, string>;
}

/** What is released, who reads it, and what runs in one environment. It may come from files or from a registry. */
export interface Landscape extends Place {
  readonly events: ReadonlyMap<string, EventVersions>;
  /** The versions whose schemas are at hand. */
  readonly contracts?: ReadonlyMap<string, readonly Numbered[]>;
  readonly consumers: readonly Consumer[];
  /** Every other environment that has records, if this one has none. */
  readonly elsewhere: readonly Place[];
}

export function recordOf(deployment: Deployment | undefined, event: string): Deployment[string] | undefined {
  return deployment && Object.hasOwn(deployment, event) ? deployment[event] : undefined;
}

/** Nothing is known of the place, as under a misspelt name. */
export function isUnrecorded({ producer, deployed }: Place): boolean {
  return [producer, ...deployed.values()].every((deployment) => Object.keys(deployment).length === 0);
}

export function minReaderOf({ events }: Landscape, event: string, version: number): number {
  return events.get(event)?.versions.find((known) => known.version === version)?.minReader ?? version;
}

export function deployOrder(environment: string, steps: readonly string[]): Finding {
  const lines = steps.map((step, index) => `${index + 1}. ${step}`);
  return finding(rules.deployOrder, { message: [`The safe order of deploys to ${environment}:`, ...lines].join("\n") });
}

/** The schema of each of these versions of an event, where it is at hand. */
export function contractsAt(
  { contracts }: Landscape,
  event: string,
  ...versions: (number | undefined)[]
): (Numbered | undefined)[] {
  return versions.map((wanted) => contracts?.get(event)?.find(({ version }) => version === wanted));
}
