import type { Row } from "../../model/row.js";
import { compareRows, type Place } from "../causes.js";

/** The best row may turn out impossible to redact, so there are spares. */
const CANDIDATES = 3;
/** Optional fields combine in more ways than a repository should hold. Each is also covered by itself. */
const MAX_PER_FAMILY = 64;
const BOUNDLESS_FAMILIES = ["shape ", "fault ", "version "];

export interface Candidate {
  readonly score: number;
  /** `timeOf` the row. */
  readonly time: number;
  /** Is replaced by a copy once its batch has been read. */
  row: Row;
}

/** The best rows of one event for each feature: the highest scores, then the earliest. */
export type Coverage = Map<string, readonly Candidate[]>;

/** A number that sorts as `compareRows` does, and is far quicker to compare. */
export function timeOf({ occurredAt }: Place): number {
  return occurredAt === undefined ? Number.POSITIVE_INFINITY : Date.parse(occurredAt);
}

function compare(a: Candidate, b: Candidate): number {
  return a.score === b.score ? compareRows(a.row, b.row) : b.score - a.score;
}

export function wouldKeep(coverage: Coverage, feature: string, score: number, time: number, row: Place): boolean {
  const worst = coverage.get(feature)?.[CANDIDATES - 1];
  if (worst === undefined || score !== worst.score) return worst === undefined || score > worst.score;
  return time < worst.time || (!(time > worst.time) && compareRows(row, worst.row) < 0);
}

/** `more` are the best of some other rows, in order. */
export function keep(coverage: Coverage, feature: string, more: readonly Candidate[]): void {
  const known = coverage.get(feature);
  coverage.set(feature, known ? [...known, ...more].sort(compare).slice(0, CANDIDATES) : more);
}

/** Drops the same features whichever parts were merged first. */
export function prune(coverage: Coverage): void {
  for (const family of BOUNDLESS_FAMILIES) {
    const features = [...coverage.keys()].filter((feature) => feature.startsWith(family));
    for (const feature of features.sort().slice(MAX_PER_FAMILY)) coverage.delete(feature);
  }
}
