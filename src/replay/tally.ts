import * as v from "valibot";
import { type Finding, finding, type Report, reportOf } from "../model/finding.js";
import { compareText } from "../model/words.js";
import { type Cause, Causes } from "./causes.js";
import { MIN_ROWS } from "./drift/shift.js";
import { mergeTimelines, scaleChanges, type Timeline } from "./drift/timeline.js";
import { driftRules, replayRules } from "./rules.js";

/** What some parts of a history came to, as plain data. */
export interface TallyData {
  readonly rows: number;
  /** Rows of a known type. */
  readonly known: number;
  readonly causes: readonly Cause[];
  readonly timelines: readonly Timeline[];
  /** Some quantity was in a row with no time, and so is in no timeline. */
  readonly undated?: boolean | undefined;
}

const text = v.optional(v.string());

export const tallySchema = v.object({
  rows: v.number(),
  known: v.number(),
  undated: v.optional(v.boolean()),
  causes: v.array(
    v.object({
      key: v.string(),
      rule: v.picklist(Object.values(replayRules).map(({ id }) => id)),
      event: text,
      path: text,
      change: v.string(),
      severity: v.optional(v.picklist(["error", "warning", "note"])),
      fix: text,
      count: v.number(),
      first: text,
      last: text,
      examples: v.pipe(
        v.array(
          v.object({
            occurredAt: text,
            eventId: text,
            origin: v.object({ source: v.string(), line: v.optional(v.number()), position: text }),
            message: v.string(),
          }),
        ),
        v.minLength(1),
      ),
    }),
  ),
  timelines: v.array(
    v.object({
      event: v.string(),
      path: v.string(),
      currency: v.string(),
      unit: text,
      clear: v.boolean(),
      days: v.record(v.string(), v.array(v.number())),
    }),
  ),
});

/** The sum of any parts, shards or earlier runs. It does not depend on their order. */
export class Tally {
  #rows = 0;
  #known = 0;
  #undated = false;
  readonly #causes = new Causes();
  readonly #timelines = new Map<string, Timeline>();

  add({ rows, known, causes, timelines, undated = false }: TallyData): void {
    this.#undated ||= undated;
    this.#rows += rows;
    this.#known += known;
    this.#causes.merge(causes);
    mergeTimelines(this.#timelines, timelines);
  }

  get data(): TallyData {
    const timelines = [...this.#timelines].sort(([a], [b]) => compareText(a, b)).map(([, timeline]) => timeline);
    return { rows: this.#rows, known: this.#known, causes: this.#causes.list(), timelines, undated: this.#undated };
  }

  /** A shard reports what is wrong with its own rows. Only the whole history shows the rest. */
  report(events: number, whole: boolean): Report {
    const findings = whole ? this.#wholeFindings() : this.#causes.findings();
    return reportOf(findings, { events, rows: this.#rows });
  }

  #wholeFindings(): Finding[] {
    if (this.#rows === 0) return [finding(replayRules.noRows, { message: "There was no row to replay." })];
    const weigh = (found: Finding): Finding =>
      this.#known === 0 && found.rule === replayRules.unknownEvent.id ? { ...found, severity: "error" } : found;
    return [...this.#causes.findings().map(weigh), ...this.data.timelines.flatMap(scaleChanges), ...this.#blindness()];
  }

  #blindness(): Finding[] {
    if (!this.#undated || this.#timelines.size > 0 || this.#known < 2 * MIN_ROWS) return [];
    const message =
      "The rows have no time, so no change of scale can be found among them, and `--since` leaves none out.";
    return [finding(driftRules.notCompared, { message, fix: "If a column holds it, pass --column occurredAt=NAME." })];
  }
}
