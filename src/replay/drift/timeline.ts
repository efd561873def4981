import { type Finding, finding } from "../../model/finding.js";
import { compareText, counted } from "../../model/words.js";
import { driftRules } from "../rules.js";
import {
  countBelow,
  emptyHistogram,
  type Histogram,
  histogramQuantiles,
  mergeInto,
  quantileAt,
  rowsIn,
} from "./histogram.js";
import {
  describeQuantiles,
  describeShift,
  LEAST_MOVE,
  MIN_ROWS,
  type Quantiles,
  type Shift,
  shiftBetween,
} from "./shift.js";

/** One numeric field in one currency, day by day. Plain data. */
export interface Timeline {
  readonly event: string;
  readonly path: string;
  readonly currency: string;
  readonly unit?: string;
  /** Its values may be shown. */
  readonly clear: boolean;
  /** By UTC date. */
  readonly days: Record<string, Histogram>;
}

export function mergeTimelines(into: Map<string, Timeline>, more: readonly Timeline[]): void {
  for (const timeline of more) {
    const key = `${timeline.event}\n${timeline.path}\n${timeline.currency}`;
    const days = into.get(key)?.days;
    if (!days) into.set(key, timeline);
    else
      for (const day of Object.keys(timeline.days)) {
        const histogram = timeline.days[day] as Histogram;
        const known = days[day];
        days[day] = known ? mergeInto(known, histogram) : histogram;
      }
  }
}

type Day = readonly [date: string, histogram: Histogram];

/** The fewest whole days that hold enough rows to compare. */
interface Period {
  readonly start: number;
  readonly end: number;
  readonly quantiles: Quantiles;
}

interface Change {
  readonly day: number;
  /** The first day on which nearly all rows have the new scale. */
  readonly settled: number;
  readonly shift: Shift;
  readonly before: Quantiles;
  readonly after: Quantiles;
}

/** A rollout mixes both scales for a while, so a period is compared with this many before it. */
const LOOK_BACK = 14;

/** How much wider, in log10, the span from p10 to p90 is where both scales occur. Growth leaves it as it was. */
const MIXED_WIDENING = 0.8;

function spreadOf({ quantiles: [low = 0, , high = 0] }: Period): number {
  return high - low;
}

function pooled(days: readonly Day[]): Histogram {
  return days.reduce((sum, [, histogram]) => mergeInto(sum, histogram), emptyHistogram());
}

function periodsOf(days: readonly Day[]): Period[] {
  const periods: Period[] = [];
  const add = (start: number, end: number): number =>
    periods.push({ start, end, quantiles: histogramQuantiles(pooled(days.slice(start, end))) });
  let rows = 0;
  for (const [index, [, histogram]] of days.entries()) {
    rows += rowsIn(histogram);
    if (rows < MIN_ROWS) continue;
    add(periods.at(-1)?.end ?? 0, index + 1);
    rows = 0;
  }
  // The days left over borrow from the period before, so that a change in the last days is seen.
  if (rows > 0 && periods.length > 0) {
    let start = days.length;
    for (rows = 0; rows < MIN_ROWS; ) rows += rowsIn((days[--start] as Day)[1]);
    add(start, days.length);
  }
  return periods;
}

/** The day from which rows of the new scale are most clearly more common than chance had them before. */
function firstDayOfNewScale(days: readonly Day[], before: Period, after: Period): number {
  const [old = 0, next = 0] = [before.quantiles[1], after.quantiles[1]];
  const strays = (histogram: Histogram): number => {
    const below = countBelow(histogram, (old + next) / 2);
    return next < old ? below : countBelow(histogram) - below;
  };
  const reference = pooled(days.slice(before.start, before.end));
  const usual = strays(reference) / countBelow(reference);
  const threshold = usual + Math.min(0.25, 0.01 + 2 / Math.sqrt(countBelow(reference)));
  let [best, bestExcess, excess] = [after.start, Number.NEGATIVE_INFINITY, 0];
  for (let index = after.end - 1; index > before.start; index--) {
    const [, histogram] = days[index] as Day;
    excess += strays(histogram) - threshold * countBelow(histogram);
    if (excess > bestExcess) [best, bestExcess] = [index, excess];
  }
  return best;
}

function changesIn(days: readonly Day[], isMoney: boolean): Change[] {
  const changes: Change[] = [];
  let earlier: Period[] = [];
  /** From before both scales began to occur, and kept for as long as they do. */
  let anchor: Period | undefined;
  for (const period of periodsOf(days)) {
    const reference = anchor ?? earlier[0];
    const isMixed = (one: Period): boolean => spreadOf(one) - spreadOf(reference ?? one) >= MIXED_WIDENING;
    anchor = earlier.some(isMixed) ? reference : undefined;
    // The oldest period that fits is the least likely to hold rows of both scales.
    for (const before of anchor ? [anchor, ...earlier] : earlier) {
      const shift = before.end <= period.start && shiftBetween(before.quantiles, period.quantiles, isMoney);
      if (!shift) continue;
      const day = firstDayOfNewScale(days, before, period);
      // Backwards in time, the old scale is the new one.
      const mirrored = ({ start, end, quantiles }: Period): Period => ({
        start: days.length - end,
        end: days.length - start,
        quantiles,
      });
      const settled = days.length - firstDayOfNewScale(days.toReversed(), mirrored(period), mirrored(before));
      changes.push({ day, settled, shift, before: before.quantiles, after: period.quantiles });
      [earlier, anchor] = [[], undefined];
      break;
    }
    earlier = [...earlier.slice(1 - LOOK_BACK), period];
  }
  return changes;
}

/** The median of any days lies between their own, so most fields are cleared at a glance. */
function isSteady(days: readonly Histogram[]): boolean {
  const medians = Float64Array.from(days.map((histogram) => quantileAt(histogram, 0.5))).sort();
  return (medians.at(-1) ?? 0) - (medians[0] ?? 0) < LEAST_MOVE;
}

/** Each day on which the field's scale changed. The rows counted are those up to the next change. */
export function scaleChanges({ event, path, currency, unit, clear, days: byDate }: Timeline): Finding[] {
  if (isSteady(Object.values(byDate))) return [];
  const days = Object.entries(byDate).sort(([a], [b]) => compareText(a, b));
  const changes = changesIn(days, currency !== "" || (unit?.startsWith("money.") ?? false));
  return changes.map(({ day, settled, shift, before, after }, index) => {
    const affected = days.slice(day, Math.max(day + 1, changes[index + 1]?.day ?? days.length));
    const [first, last] = [affected[0]?.[0], affected.at(-1)?.[0]];
    const values = currency === "" ? "values" : `${currency} values`;
    const count = rowsIn(pooled(affected));
    const detail = clear ? `: ${describeQuantiles(before, after)}` : "";
    const until = settled > day + 1 ? `from then until about ${days[settled]?.[0]}` : "on that day";
    const mixed = settled > day ? `\nBoth scales occur ${until}.` : "";
    return finding(driftRules.scaleChanged, {
      event,
      path,
      change: `${currency} ${shift.direction} ${first}`,
      severity: unit === undefined ? "warning" : "error",
      message: `On ${first} (UTC), ${values} became ${describeShift(shift)}${detail}.${mixed}\n${counted(count, "row")} affected.`,
      count,
      rows: { first, last, examples: [] },
    });
  });
}
