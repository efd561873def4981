import type { Finding } from "../model/finding.js";
import type { Meaning } from "./meaning.js";

/** What messages call the two versions: "v1", "this change". */
export interface Labels {
  readonly older: string;
  readonly newer: string;
}

/** A semantic finding, with what is needed to show its effect on stored rows. */
export interface MeaningChange {
  readonly finding: Finding;
  readonly olderPath?: string;
  readonly before?: Meaning;
  readonly after?: Meaning;
  /** Only the rows that hold this enum value are affected. */
  readonly value?: unknown;
}
