// Values are written at one address that compiled code can hold, and then copied out. That costs less than the checks
// that a buffer which changes would need at every byte.

/** Memory that no payload reaches is never touched, so it costs nothing. */
const CAPACITY = 4 * 1024 * 1024;

/** What may be written from a position within `output.room` with no further check: a word, or a short text. */
const MARGIN = 256;

const usual = Buffer.from(new ArrayBuffer(CAPACITY + MARGIN));

/** The payload being encoded. V8 takes these for constants until one outgrows them, or a getter encodes another. */
export const output = { written: usual, words: new DataView(usual.buffer), room: CAPACITY, busy: false };

type Write<Value> = (p: number, value: Value, depth: number) => number;

/** Runs `write`, perhaps twice, and gives the bytes that it wrote. They stay valid after later calls. */
export function encodeBytes<Value>(write: Write<Value>, value: Value): Uint8Array {
  if (output.busy) return encodeApart(write, value, MARGIN);
  output.busy = true;
  try {
    const size = write(0, value, 0);
    return size <= CAPACITY ? copyOut(size) : encodeApart(write, value, size);
  } finally {
    output.busy = false;
  }
}

function encodeApart<Value>(write: Write<Value>, value: Value, room: number): Uint8Array {
  const outer = { ...output };
  const memory = new ArrayBuffer(room + MARGIN);
  Object.assign(output, { written: Buffer.from(memory), words: new DataView(memory), room });
  try {
    const size = write(0, value, 0);
    return size <= room ? new Uint8Array(memory, 0, size) : encodeApart(write, value, size);
  } finally {
    Object.assign(output, outer);
  }
}

const POOL_SIZE = 65536;

/** Small results are views of a shared buffer, as small Buffers are. No part of it is used twice. */
const pool = { memory: new ArrayBuffer(0), bytes: new Uint8Array(0), used: POOL_SIZE };

/** The start of the output, in steps of 32 bytes: making a view of it would cost more than copying a few too many. */
const starts = Array.from({ length: 65 }, (_, steps) => new Uint8Array(usual.buffer, 0, 32 * steps));

function copyOut(size: number): Uint8Array {
  const source = size <= 2048 ? (starts[(size + 31) >> 5] as Uint8Array) : new Uint8Array(usual.buffer, 0, size);
  if (size > POOL_SIZE / 4) return new Uint8Array(source);
  if (pool.used + size + 32 > POOL_SIZE) {
    pool.memory = new ArrayBuffer(POOL_SIZE);
    pool.bytes = new Uint8Array(pool.memory);
    pool.used = 0;
  }
  const start = pool.used;
  pool.bytes.set(source, start);
  pool.used = start + size;
  return new Uint8Array(pool.memory, start, size);
}
