// Eight bytes seen as one 64-bit integer or as two 32-bit halves: the cheapest way to take a bigint apart.
export const int64Word = new BigInt64Array(1);
export const uint64Word = new BigUint64Array(int64Word.buffer);
export const wordHalves = new Int32Array(int64Word.buffer);

/** Which half is which depends on the processor's byte order. */
export const LOW_HALF = new Uint8Array(Uint16Array.of(1).buffer)[0] === 1 ? 0 : 1;
export const HIGH_HALF = 1 - LOW_HALF;
