import { grouped } from "../../model/words.js";

/** Fewer rows than this on either side say too little about a distribution. */
export const MIN_ROWS = 30;
/** How far, in log10, a quantile's move may be from a conversion factor. */
const TOLERANCE = 0.35;
const CLOCK_FACTORS = [60, 3_600, 86_400];
/** Of the median. */
export const LEAST_MOVE = Math.log10(60) - TOLERANCE;

export const RANKS = [0.1, 0.5, 0.9] as const;

/** The log10 of p10, p50 and p90 of a field's magnitudes. Zeros have no scale and are left out. */
export type Quantiles = readonly number[];

export interface Shift {
  readonly direction: "up" | "down";
  readonly factor: number;
}

export function quantilesOf(logs: readonly number[]): Quantiles {
  const sorted = Float64Array.from(logs).sort();
  return RANKS.map((rank) => sorted[Math.floor(rank * sorted.length)] ?? Number.NaN);
}

/** The conversion factor by which all three quantiles moved, if there is one. */
export function shiftBetween(before: Quantiles, after: Quantiles, isMoney: boolean): Shift | undefined {
  // Nearly every comparison ends here.
  if (!(Math.abs((after[1] as number) - (before[1] as number)) >= LEAST_MOVE)) return undefined;
  const moves = after.map((quantile, index) => quantile - (before[index] ?? Number.NaN));
  const middle = (Math.min(...moves) + Math.max(...moves)) / 2;
  const distance = (factor: number): number =>
    Math.max(...moves.map((move) => Math.abs(move * Math.sign(middle) - Math.log10(factor))));
  const decimal = 10 ** Math.max(2, Math.round(Math.abs(middle)));
  const fitting = [decimal, ...CLOCK_FACTORS].filter((factor) => distance(factor) <= TOLERANCE);
  // 60 and 100 both fit most moves, and money is not converted by 60.
  const [nearest] = fitting.sort((a, b) => distance(a) - distance(b));
  return nearest === undefined
    ? undefined
    : { direction: middle > 0 ? "up" : "down", factor: isMoney ? decimal : nearest };
}

export function describeShift({ direction, factor }: Shift): string {
  return `about ${grouped(factor)} times ${direction === "up" ? "larger" : "smaller"}`;
}

export function describeQuantiles(before: Quantiles, after: Quantiles): string {
  const list = (quantiles: Quantiles): string =>
    quantiles.map((log) => grouped(Number((10 ** log).toPrecision(2)))).join(" / ");
  return `p10 / p50 / p90 went from about ${list(before)} to ${list(after)}`;
}
