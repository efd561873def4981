import { isEpoch } from "../model/units.js";
import { readPart } from "../rows/index.js";
import type { Currency } from "./currency.js";
import { Recorder } from "./drift/recorder.js";
import type { Meter } from "./judge.js";
import { fractionReader, isMeasured, isUnpublishable } from "./quantities.js";
import { Counts, Replayer, type ReplaySetup } from "./replayer.js";
import type { Job } from "./stream/job.js";
import type { TallyData } from "./tally.js";

/** Replays parts, and records the magnitudes of each day on the same pass. */
export function tallyJob(setup: ReplaySetup): Job<TallyData> {
  const recorder = new Recorder();
  let undated = false;

  const meter: Meter = (site, judge) => {
    const { event, privacy } = judge;
    const { unit } = site.meaning;
    // Each point in time is checked by itself.
    if (!isMeasured(site, privacy) || isUnpublishable(site, privacy) || isEpoch(unit)) return undefined;
    const byCurrency: number[] = [];
    const open = ({ code, index }: Currency): number => {
      byCurrency[index] = recorder.open({ event, path: site.path, currency: code, unit, clear: privacy.shows(site) });
      return byCurrency[index];
    };
    const add = (amount: number, currency: Currency): void => {
      const { date } = judge;
      if (date === undefined) undated = true;
      else recorder.add(byCurrency[currency.index] ?? open(currency), amount, date, judge.judged);
    };
    const fractionIn = fractionReader(site);
    return fractionIn ? (whole, currency, _, record) => add(whole + fractionIn(record), currency) : add;
  };

  const replayer = new Replayer(setup, { meter, needsInvariants: true });
  return async (part) => {
    const counts = new Counts();
    for await (const batch of readPart(part, replayer.skimInto(counts))) await replayer.replay(batch, counts);
    return {
      rows: counts.rows,
      known: counts.known,
      causes: counts.causes.list(),
      timelines: recorder.take(),
      undated,
    };
  };
}
