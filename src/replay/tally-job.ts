import type { Row } from "../model/row.js";
import { isEpoch } from "../model/units.js";
import { readPart } from "../rows/index.js";
import type { Currency } from "./currency.js";
import { binOf, emptyHistogram, type Histogram, record } from "./drift/histogram.js";
import type { Timeline } from "./drift/timeline.js";
import type { Meter } from "./judge.js";
import { isMeasured, isUnpublishable } from "./quantities.js";
import { Counts, Replayer, type ReplaySetup } from "./replayer.js";
import type { Job } from "./stream/job.js";
import type { TallyData } from "./tally.js";

const DATE_LENGTH = "2026-03-01".length;

/** A timeline while it is being filled. Rows mostly come in order of time, so it remembers the day in use. */
interface Recording {
  readonly about: Omit<Timeline, "days">;
  days: Map<string, Histogram>;
  day?: string | undefined;
  histogram?: Histogram | undefined;
  /** The last row that was counted: a list gives many values of one. */
  row: number;
}

/** Replays parts, and records the magnitudes of each day on the same pass. */
export function tallyJob(setup: ReplaySetup): Job<TallyData> {
  const recordings: Recording[] = [];
  let timed: Row | undefined;
  let rowNumber = 0;
  let day = "none";

  const meter: Meter = (site, judge) => {
    const { event, privacy } = judge;
    const { unit } = site.meaning;
    // Each point in time is checked by itself.
    if (!isMeasured(site, privacy) || isUnpublishable(site, privacy) || isEpoch(unit)) return undefined;
    const byCurrency: Recording[] = [];
    const startRecording = ({ code, index }: Currency): Recording => {
      const about = { event, path: site.path, currency: code, unit, clear: privacy.shows(site) };
      const recording = { about, days: new Map(), day: undefined, histogram: undefined, row: 0 };
      byCurrency[index] = recording;
      recordings.push(recording);
      return recording;
    };
    return (amount, currency) => {
      const { row } = judge;
      if (row?.occurredAt === undefined || amount === 0 || !Number.isFinite(amount)) return;
      if (row !== timed) {
        timed = row;
        rowNumber++;
        if (!row.occurredAt.startsWith(day)) day = row.occurredAt.slice(0, DATE_LENGTH);
      }
      const recording = byCurrency[currency.index] ?? startRecording(currency);
      if (recording.day !== day || !recording.histogram) {
        recording.day = day;
        recording.histogram = recording.days.get(day) ?? emptyHistogram();
        recording.days.set(day, recording.histogram);
      }
      record(recording.histogram, binOf(Math.abs(amount)), 1, recording.row === rowNumber ? 0 : 1);
      recording.row = rowNumber;
    };
  };

  const replayer = new Replayer(setup, { meter });
  return async (part) => {
    const counts = new Counts();
    for await (const batch of readPart(part)) await replayer.replay(batch, counts);
    const timelines = recordings.flatMap(({ about, days }) =>
      days.size > 0 ? { ...about, days: Object.fromEntries(days) } : [],
    );
    for (const recording of recordings) Object.assign(recording, { days: new Map(), histogram: undefined });
    return { rows: counts.rows, known: counts.known, causes: counts.causes.list(), timelines };
  };
}
