import type { Report } from "../model/finding.js";

/** What `init` did. */
export interface Adoption {
  readonly report: Report;
  /** Sentences for the person: what was written, and what to do next. */
  readonly remarks: readonly string[];
}
