import { input, inputScratch, readZigzag64 } from "./binary-reader.js";
import { HIGH_HALF, int64Word, LOW_HALF, wordHalves } from "./binary-words.js";

const scratch = inputScratch;
const view = new DataView(scratch.buffer);

/**
 * `readZigzag64`, four bytes at a time. Avro's amounts and times are all longs, and their lengths vary too much for a
 * loop's branches to be predicted.
 */
export function avroReadLong(b: Buffer, p: number): bigint {
  if (b !== scratch) return readZigzag64(b, p);
  const first = view.getInt32(p, true);
  const isShort = (~first & 0x80808080) !== 0;
  const word = isShort ? first : view.getInt32(p + 4, true);
  const ends = ~word & 0x80808080;
  // The bits of `word` up to the first byte that ends a varint.
  const mask = ends ^ ((ends - 1) | 0);
  const next = p + (isShort ? 4 : 8) - (Math.clz32(mask) >> 3);
  if (ends === 0 || next > input.end) return readZigzag64(b, p);
  input.next = next;
  const last = packSevens(word & mask);
  const low = isShort ? last : packSevens(first) | (last << 28);
  const high = isShort ? 0 : last >> 4;
  const sign = -(low & 1);
  wordHalves[LOW_HALF] = ((low >>> 1) | (high << 31)) ^ sign;
  wordHalves[HIGH_HALF] = (high >>> 1) ^ sign;
  return int64Word[0] as bigint;
}

/** The lower seven bits of each byte, side by side. */
function packSevens(word: number): number {
  return (word & 0x7f) | ((word >> 1) & 0x3f80) | ((word >> 2) & 0x1fc000) | ((word >> 3) & 0xfe00000);
}
