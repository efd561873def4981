/** At this size, p10 and p90 are within about two points of their true rank. */
const SAMPLE_SIZE = 200;

/**
 * A quantile sketch: the histogram bins of the rows with the least hashes, as `[hash, bin]` in order of hash. That is
 * a uniform sample, and merging is a set union, so a row that is seen twice counts once.
 */
export type RowSample = [hash: number, bin: number][];

export function hasRoomFor(sample: RowSample, hash: number): boolean {
  return sample.length < SAMPLE_SIZE || hash <= (sample[SAMPLE_SIZE - 1] as RowSample[number])[0];
}

export function offer(sample: RowSample, hash: number, bin: number): void {
  if (!hasRoomFor(sample, hash)) return;
  let place = 0;
  for (let end = sample.length; place < end; ) {
    const middle = (place + end) >> 1;
    if ((sample[middle] as RowSample[number])[0] < hash) place = middle + 1;
    else end = middle;
  }
  const same = sample[place];
  if (same?.[0] === hash) same[1] = Math.min(same[1], bin);
  else sample.splice(place, 0, [hash, bin]);
  if (sample.length > SAMPLE_SIZE) sample.length = SAMPLE_SIZE;
}
