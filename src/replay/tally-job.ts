import { isEpoch } from "../model/units.js";
import { readPart } from "../rows/index.js";
import type { Currency } from "./currency.js";
import { binOf, emptyHistogram, type Histogram, record, trimmed } from "./drift/histogram.js";
import type { Timeline } from "./drift/timeline.js";
import type { Meter } from "./judge.js";
import { isMeasured, isUnpublishable } from "./quantities.js";
import { Counts, Replayer, type ReplaySetup } from "./replayer.js";
import type { Job } from "./stream/job.js";
import type { TallyData } from "./tally.js";

/** A timeline while it is being filled. Rows mostly come in order of time, so it remembers the day in use. */
interface Recording {
  readonly about: Omit<Timeline, "days">;
  readonly days: Map<string, Histogram>;
  date: string;
  histogram: Histogram;
  /** The last row that was counted: a list gives many values of one. */
  row: number;
}

function turnTo(recording: Recording, date: string): void {
  const known = recording.days.get(date);
  recording.date = date;
  recording.histogram = known ?? emptyHistogram(recording.histogram);
  if (!known) recording.days.set(date, recording.histogram);
}

/** Leaves the recording empty. */
function takeTimeline(recording: Recording): Timeline {
  // Without a prototype it is a table from the start, and the engine makes no class for each new date.
  const days: Timeline["days"] = Object.create(null);
  recording.days.forEach((histogram, date) => {
    days[date] = trimmed(histogram);
  });
  recording.days.clear();
  recording.date = "";
  return { ...recording.about, days };
}

/** Replays parts, and records the magnitudes of each day on the same pass. */
export function tallyJob(setup: ReplaySetup): Job<TallyData> {
  const recordings: Recording[] = [];

  const meter: Meter = (site, judge) => {
    const { event, privacy } = judge;
    const { unit } = site.meaning;
    // Each point in time is checked by itself.
    if (!isMeasured(site, privacy) || isUnpublishable(site, privacy) || isEpoch(unit)) return undefined;
    const byCurrency: Recording[] = [];
    const startRecording = ({ code, index }: Currency): Recording => {
      const about = { event, path: site.path, currency: code, unit, clear: privacy.shows(site) };
      const recording = { about, days: new Map(), date: "", histogram: emptyHistogram(), row: 0 };
      byCurrency[index] = recording;
      recordings.push(recording);
      return recording;
    };
    return (amount, currency) => {
      const { date, judged } = judge;
      if (date === undefined || amount === 0 || !Number.isFinite(amount)) return;
      const recording = byCurrency[currency.index] ?? startRecording(currency);
      if (recording.date !== date) turnTo(recording, date);
      record(recording.histogram, binOf(Math.abs(amount)), 1, recording.row === judged ? 0 : 1);
      recording.row = judged;
    };
  };

  const replayer = new Replayer(setup, { meter });
  return async (part) => {
    const counts = new Counts();
    for await (const batch of readPart(part, replayer.skimInto(counts))) await replayer.replay(batch, counts);
    const timelines = recordings.filter(({ days }) => days.size > 0).map(takeTimeline);
    return { rows: counts.rows, known: counts.known, causes: counts.causes.list(), timelines };
  };
}
