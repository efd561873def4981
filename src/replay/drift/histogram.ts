import { type Quantiles, RANKS } from "./shift.js";

/** A bin is 26% wide: fine enough to tell conversion factors apart, and too coarse to give a value away. */
export const BINS_PER_DECADE = 10;

/**
 * Counts of magnitudes on a logarithmic scale: `[rows, lowest bin, count, count, …]`. Whole counts add up the same in
 * any order, so merging is exact. A bare array, because years of history make some hundred thousand of these.
 */
export type Histogram = number[];

const ROWS = 0;
const LOWEST = 1;
const COUNTS = 2;

function exactBinOf(magnitude: number): number {
  return Math.round(Math.log10(magnitude) * BINS_PER_DECADE) | 0;
}

// A logarithm is slow, and the exponent and first six bits of a double nearly always tell its bin.
const double = new DataView(new ArrayBuffer(8));
const LOW_BITS = 14;
const [UNSEEN, TWO_BINS, FIRST_BIN] = [0, 1, -4000];
const binsByPrefix = new Int16Array(2 ** (31 - LOW_BITS));

function binAtPrefix(prefix: number): number {
  double.setInt32(0, prefix << LOW_BITS);
  double.setInt32(4, 0);
  return exactBinOf(double.getFloat64(0));
}

/** `magnitude` is finite and above zero. */
export function binOf(magnitude: number): number {
  double.setFloat64(0, magnitude);
  const prefix = double.getInt32(0) >> LOW_BITS;
  const known = binsByPrefix[prefix] as number;
  if (known > TWO_BINS) return known + FIRST_BIN;
  if (known === UNSEEN) {
    const bin = binAtPrefix(prefix);
    binsByPrefix[prefix] = bin === binAtPrefix(prefix + 1) ? bin - FIRST_BIN : TWO_BINS;
  }
  return exactBinOf(magnitude);
}

/** With the bins of `like`: most of the cost of a histogram is in growing it, and one day is much like the last. */
export function emptyHistogram(like: Histogram = [0, 0]): Histogram {
  // Each way to make one gives the same kind of array, so that the engine compiles its readers once.
  const histogram = like.slice().fill(0);
  histogram[LOWEST] = like[LOWEST] as number;
  return histogram;
}

/** A copy without the empty bins at either end. */
export function trimmed(histogram: Histogram): Histogram {
  let first = COUNTS;
  let end = histogram.length;
  while (histogram[first] === 0) first++;
  while (end > first && histogram[end - 1] === 0) end--;
  const copy = histogram.slice(first - COUNTS, end);
  copy[ROWS] = rowsIn(histogram);
  copy[LOWEST] = (histogram[LOWEST] as number) + first - COUNTS;
  return copy;
}

export function rowsIn(histogram: Histogram): number {
  return histogram[ROWS] as number;
}

export function record(histogram: Histogram, bin: number, count: number, rows: number): void {
  let index = COUNTS + bin - (histogram[LOWEST] as number);
  if (index < COUNTS || index >= histogram.length) index = widenTo(histogram, bin);
  (histogram[index] as number) += count;
  (histogram[ROWS] as number) += rows;
}

/** Gives the bin's index. */
function widenTo(histogram: Histogram, bin: number): number {
  if (histogram.length === COUNTS) histogram[LOWEST] = bin;
  for (; bin < (histogram[LOWEST] as number); (histogram[LOWEST] as number)--) histogram.splice(COUNTS, 0, 0);
  const index = COUNTS + bin - (histogram[LOWEST] as number);
  while (histogram.length <= index) histogram.push(0);
  return index;
}

export function mergeInto(target: Histogram, source: Histogram): Histogram {
  for (let index = COUNTS; index < source.length; index++)
    record(target, (source[LOWEST] as number) + index - COUNTS, source[index] as number, 0);
  (target[ROWS] as number) += rowsIn(source);
  return target;
}

/** How many values are below `10 ** log`. */
export function countBelow(histogram: Histogram, log = Number.POSITIVE_INFINITY): number {
  const end = Math.min(histogram.length, COUNTS + log * BINS_PER_DECADE - (histogram[LOWEST] as number));
  let count = 0;
  for (let index = COUNTS; index < end; index++) count += histogram[index] as number;
  return count;
}

/** The log10 of the value that has `rank` of the values below it. */
export function quantileAt(histogram: Histogram, rank: number): number {
  const below = Math.floor(rank * countBelow(histogram));
  let index = COUNTS - 1;
  for (let seen = 0; seen <= below && index < histogram.length - 1; ) seen += histogram[++index] as number;
  return ((histogram[LOWEST] as number) + index - COUNTS) / BINS_PER_DECADE;
}

export function histogramQuantiles(histogram: Histogram): Quantiles {
  return RANKS.map((rank) => quantileAt(histogram, rank));
}
