import type { VersionAssignment } from "./contract.js";
import type { Severity } from "./finding.js";
import type { ObjectModel } from "./structure.js";

export type Mode = "backward" | "forward" | "full";

export interface EventSettings {
  /** Forward checks stop at this version; backward checks never do. */
  readonly oldestReader?: number;
  /** Every consumer of the event has a file in `contracts/consumers`. */
  readonly consumersComplete?: boolean;
  readonly assignVersions?: readonly VersionAssignment[];
  /** The Kafka topic, for subject names. */
  readonly topic?: string;
}

/** `outbox-schema.json`, with its defaults filled in. Folders are relative to the project. */
export interface Settings {
  readonly schemas: readonly string[];
  readonly fixtures: string;
  readonly contracts: string;
  readonly generated: string;
  readonly objects: ObjectModel;
  readonly mode: Mode;
  readonly failOn: "error" | "warning";
  readonly rules: Readonly<Record<string, Severity>>;
  /** Git repositories that hold more consumer files. */
  readonly consumerSources: readonly { readonly git: string; readonly ref?: string; readonly path?: string }[];
  readonly events: Readonly<Record<string, EventSettings>>;
}

export interface Project {
  /** Absolute. */
  readonly root: string;
  readonly settings: Settings;
}

export const defaultSettings: Settings = {
  schemas: ["schemas"],
  fixtures: "fixtures",
  contracts: "contracts",
  generated: "generated",
  objects: "declared",
  mode: "full",
  failOn: "error",
  rules: {},
  consumerSources: [],
  events: {},
};

export function eventSettings({ events }: Settings, event: string): EventSettings {
  return (Object.hasOwn(events, event) ? events[event] : undefined) ?? {};
}
