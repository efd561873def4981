import type { Rule } from "../model/finding.js";
import type { FieldPair } from "./align.js";
import type { Leaf, Meaning } from "./meaning.js";

/** One thing that differs: what the older version said, and what the newer says. */
export interface Difference {
  readonly rule: Rule;
  readonly was: string;
  /** Absent when the newer version no longer says. */
  readonly is?: string;
  /** What goes into the finding's id, if not `was` and `is`. */
  readonly change?: string;
  /** Where an inferred unit was read from. */
  readonly aside?: string;
  readonly particulars?: readonly string[];
  readonly value?: unknown;
}

export interface Compared {
  readonly pair: FieldPair;
  readonly leaves: readonly [Leaf, Leaf];
  readonly before: Meaning;
  readonly after: Meaning;
}
