import type { Row } from "../model/row.js";
import { isEpoch } from "../model/units.js";
import { readPart } from "../rows/index.js";
import type { Currency } from "./currency.js";
import { binOf, emptyHistogram, type Histogram, record, trimmed } from "./drift/histogram.js";
import type { Timeline } from "./drift/timeline.js";
import type { Meter } from "./judge.js";
import { isMeasured, isUnpublishable } from "./quantities.js";
import { remembered } from "./remembered.js";
import { Counts, Replayer, type ReplaySetup } from "./replayer.js";
import type { Job } from "./stream/job.js";
import type { TallyData } from "./tally.js";

const ZERO = "0".charCodeAt(0);

/** The date of an ISO time as a number such as 20260301, which is much faster to compare than text. */
function dayOf(time: string): number {
  let day = 0;
  for (let at = 0; at < 10; at++) if (at !== 4 && at !== 7) day = day * 10 + time.charCodeAt(at) - ZERO;
  return day;
}

const dateOf = remembered((day: number) =>
  String(day)
    .padStart(8, "0")
    .replace(/(\d\d)(\d\d)$/, "-$1-$2"),
);

/** A timeline while it is being filled. Rows mostly come in order of time, so it remembers the day in use. */
interface Recording {
  readonly about: Omit<Timeline, "days">;
  days: Map<number, Histogram>;
  day: number;
  histogram?: Histogram | undefined;
  /** The last row that was counted: a list gives many values of one. */
  row: number;
}

/** Replays parts, and records the magnitudes of each day on the same pass. */
export function tallyJob(setup: ReplaySetup): Job<TallyData> {
  const recordings: Recording[] = [];
  let timed: Row | undefined;
  let rowNumber = 0;
  let day = 0;

  const meter: Meter = (site, judge) => {
    const { event, privacy } = judge;
    const { unit } = site.meaning;
    // Each point in time is checked by itself.
    if (!isMeasured(site, privacy) || isUnpublishable(site, privacy) || isEpoch(unit)) return undefined;
    const byCurrency: Recording[] = [];
    const startRecording = ({ code, index }: Currency): Recording => {
      const about = { event, path: site.path, currency: code, unit, clear: privacy.shows(site) };
      const recording = { about, days: new Map(), day: 0, histogram: undefined, row: 0 };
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
        day = dayOf(row.occurredAt);
      }
      const recording = byCurrency[currency.index] ?? startRecording(currency);
      if (recording.day !== day || !recording.histogram) {
        recording.day = day;
        recording.histogram = recording.days.get(day) ?? emptyHistogram(recording.histogram);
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
      days.size > 0
        ? { ...about, days: Object.fromEntries([...days].map(([one, histogram]) => [dateOf(one), trimmed(histogram)])) }
        : [],
    );
    for (const recording of recordings) Object.assign(recording, { days: new Map(), histogram: undefined });
    return { rows: counts.rows, known: counts.known, causes: counts.causes.list(), timelines };
  };
}
