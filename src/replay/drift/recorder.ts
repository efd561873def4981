import { binOf, emptyHistogram, type Histogram, record, trimmed } from "./histogram.js";
import type { Timeline } from "./timeline.js";

/** A timeline while it is being filled. Rows mostly come in order of time, so it remembers the day in use. */
interface Recording {
  readonly about: Omit<Timeline, "days">;
  readonly days: Map<string, Histogram>;
  date: string;
  histogram: Histogram;
  /** The last row that was counted: a list gives many values of one. */
  row: number;
}

const QUEUED = 2048;

/**
 * Counts magnitudes by series and day. They wait in a queue and are counted many at a time, since between two rows the
 * histograms would drop out of the processor's cache.
 */
export class Recorder {
  readonly #recordings: Recording[] = [];
  /** Three numbers a value: its amount, its series and its row. */
  readonly #queue = new Float64Array(3 * QUEUED);
  #queued = 0;
  /** Each date, and where in the queue it begins. */
  readonly #dates: string[] = [];
  readonly #turns: number[] = [];
  #date = "";

  /** Gives the number of a new series. */
  open(about: Recording["about"]): number {
    return this.#recordings.push({ about, days: new Map(), date: "", histogram: emptyHistogram(), row: 0 }) - 1;
  }

  add(series: number, amount: number, date: string, row: number): void {
    if (date !== this.#date) this.#turn(date);
    const queue = this.#queue;
    const at = this.#queued;
    queue[at] = amount;
    queue[at + 1] = series;
    queue[at + 2] = row;
    this.#queued = at + 3;
    if (at === 3 * (QUEUED - 1)) this.#count();
  }

  /** What was added since the last call. */
  take(): Timeline[] {
    this.#count();
    return this.#recordings.filter(({ days }) => days.size > 0).map(takeTimeline);
  }

  #turn(date: string): void {
    this.#date = date;
    this.#dates.push(date);
    this.#turns.push(this.#queued);
  }

  #count(): void {
    const queue = this.#queue;
    for (let turn = 0, at = 0; turn < this.#dates.length; turn++) {
      const date = this.#dates[turn] as string;
      for (const end = this.#turns[turn + 1] ?? this.#queued; at < end; at += 3) {
        const magnitude = Math.abs(queue[at] as number);
        if (magnitude === 0 || !Number.isFinite(magnitude)) continue;
        const recording = this.#recordings[(queue[at + 1] as number) | 0] as Recording;
        const row = queue[at + 2] as number;
        if (recording.date !== date) turnTo(recording, date);
        record(recording.histogram, binOf(magnitude), 1, recording.row === row ? 0 : 1);
        recording.row = row;
      }
    }
    this.#queued = this.#dates.length = this.#turns.length = 0;
    this.#date = "";
  }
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
