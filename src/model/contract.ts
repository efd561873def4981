// biome-ignore lint/style/noRestrictedImports: only a type, so that a format is named in one place.
import type { FormatName } from "../formats/index.js";
import type { Json } from "./json.js";
import type { Locate } from "./location.js";
import type { Shape } from "./shape.js";

export type { FormatName };

/** One version of one event. Each format extends it with its own compiled form. */
export interface Contract {
  readonly format: FormatName;
  /** The event's type on the wire. */
  readonly event: string;
  /** The schema with all that it refers to, docs included and positions left out: what the ledger stores. */
  readonly document: Json;
  readonly shape: Shape;
  /** Whether a limit left something out of those parts of `shape` that have been looked at. */
  readonly isShapePartial?: () => boolean;
  /** The event annotation, as written and unchecked, with camelCase keys. */
  readonly annotations?: Json;
  readonly doc?: string;
  readonly deprecated?: boolean;
  readonly locate?: Locate;
}

/** Converts a decoded value of the version before a break into one of the version that broke. */
export interface Upcaster {
  readonly file: string;
  /** A self-contained JavaScript expression whose value is `(old, tools) => next`; `tools` is `runtime/upcast.ts`. */
  readonly javascript: string;
}

export interface Version {
  readonly version: number;
  /** The oldest version that can read this one's rows. */
  readonly minReader: number;
  readonly contract: Contract;
  /** Marks a breaking version. It takes a value of the newest version before this one that was not withdrawn. */
  readonly upcaster?: Upcaster;
  /** Its rows still read, but nothing writes it any more. */
  readonly withdrawn?: boolean;
  /** On a withdrawn breaking version, in place of `upcaster`: converts its value into one of the version `to`, which was restored or lands it again. */
  readonly rollback?: { readonly to: number; readonly upcaster: Upcaster };
  readonly reason?: string;
  /** The paths whose meaning it relabels in earlier versions. */
  readonly corrects?: readonly string[];
}

/** Gives rows that name no version one, when a CEL predicate over `payload`, `occurredAt` and the row's ids holds. */
export interface VersionAssignment {
  readonly when: string;
  readonly version: number;
}

/** All that is needed to read any row of an event as today's type. */
export interface EventHistory {
  readonly event: string;
  /**
   * Oldest first and never empty. The last is today's: the working schema, whether it was released or not. After a
   * revert, a withdrawn version with a higher number stands before it.
   */
  readonly versions: readonly Version[];
  /** Whether the last version is in the ledger. */
  readonly released: boolean;
  readonly assignVersions: readonly VersionAssignment[];
  /** Another project produces it. */
  readonly pulled?: boolean;
  /**
   * Set if the versions were numbered from a registry's subjects, so that a row's `schemaVersion` is not one of them.
   * By version, the `minReader` of the rows that it may have written.
   */
  readonly foreignNumbers?: Readonly<Record<string, number>>;
}

export function currentVersion({ event, versions }: EventHistory): Version {
  const last = versions.at(-1);
  if (!last) throw new Error(`${event} has no versions`);
  return last;
}
