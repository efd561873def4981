/** At this size, p10 and p90 are within about two points of their true rank. */
export const SAMPLE_SIZE = 200;

/**
 * A quantile sketch: the histogram bins of the rows with the least hashes, as `[hash, bin]` in order of hash. That is
 * a uniform sample, and merging is a set union, so a row that is seen twice counts once.
 */
export type RowSample = [hash: number, bin: number][];

export function offer(sample: RowSample, hash: number, bin: number): void {
  if (hash > (sample[SAMPLE_SIZE - 1]?.[0] ?? hash)) return;
  const after = sample.findLastIndex(([other]) => other <= hash);
  const same = sample[after];
  if (same?.[0] === hash) same[1] = Math.min(same[1], bin);
  else sample.splice(after + 1, 0, [hash, bin]);
  sample.length = Math.min(sample.length, SAMPLE_SIZE);
}
