// V8 has to find a new string in its table of names before it can use it as a key, which takes twice as long as storing
// the value. The keys of maps recur, so the last ones are kept under their bytes.

const SLOT_BITS = 10;
const LONGEST = 64;

/** The size, and then the words, of which the last may overlap the one before. */
const SLOT_WORDS = 1 + LONGEST / 4;

export interface KeyCache {
  readonly spellings: Int32Array;
  readonly keys: string[];
}

export function keyCache(): KeyCache {
  return { spellings: new Int32Array(SLOT_WORDS << SLOT_BITS), keys: new Array(1 << SLOT_BITS).fill("") };
}

/** What `read` gives, or once gave, for the bytes of `view` from `start` to `end`. */
export function cachedKey(
  { spellings, keys }: KeyCache,
  view: DataView,
  start: number,
  end: number,
  read: (start: number, end: number) => string,
): string {
  const size = end - start;
  if (size < 4 || size > LONGEST) return read(start, end);
  const last = view.getInt32(end - 4, true);
  const outer = Math.imul(view.getInt32(start, true) ^ size, 0x85ebca6b) ^ last;
  const middle = view.getInt32(start + ((size - 4) >> 1), true);
  const slot = Math.imul(Math.imul(outer, 0xc2b2ae35) ^ middle, 0x9e3779b1) >>> (32 - SLOT_BITS);
  const first = slot * SLOT_WORDS;
  let differences = ((spellings[first] as number) ^ size) | ((spellings[first + 1] as number) ^ last);
  for (let at = start, word = first + 2; at < end - 4; at += 4)
    differences |= (spellings[word++] as number) ^ view.getInt32(at, true);
  if (differences === 0) return keys[slot] as string;
  const key = read(start, end);
  keys[slot] = key;
  spellings[first] = size;
  spellings[first + 1] = last;
  for (let at = start, word = first + 2; at < end - 4; at += 4) spellings[word++] = view.getInt32(at, true);
  return key;
}
