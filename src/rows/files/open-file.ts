import { closeSync, openSync, readSync } from "node:fs";
import { readError, tooLarge } from "./bytes.js";
import { countLines, MAX_RECORD_BYTES } from "./format.js";

/** Small enough that a batch's text and rows die young. */
export const BATCH_BYTES = 96 * 1024;
const LOOK_BYTES = 4096;

export type NextRecord = (bytes: Buffer, from: number) => number;

/** Reading is synchronous: a worker has nothing else to do, and the page cache answers faster than a thread pool. */
export class OpenFile {
  readonly #descriptor: number;

  constructor(
    path: string,
    private readonly name: string,
    private readonly size: number,
  ) {
    try {
      this.#descriptor = openSync(path, "r");
    } catch (cause) {
      throw readError(name, cause);
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  /** Fills the buffer, or as much of it as the file has left. */
  read(start: number, buffer: Buffer): Buffer {
    const into = buffer.subarray(0, this.size - start);
    try {
      for (let filled = 0; filled < into.length; ) {
        const read = readSync(this.#descriptor, into, filled, into.length - filled, start + filled);
        if (read === 0) throw new Error("it became shorter while it was being read");
        filled += read;
      }
    } catch (cause) {
      throw readError(this.name, cause);
    }
    return into;
  }

  /** Where the first record at or after `offset` begins. Neighbouring parts agree on it. */
  recordFrom(offset: number, nextRecord: NextRecord): number {
    const start = offset - LOOK_BYTES;
    for (let length = 2 * LOOK_BYTES; offset < this.size; length *= 2) {
      const found = nextRecord(this.read(start, Buffer.allocUnsafe(length)), LOOK_BYTES);
      if (found >= 0) return start + found;
      if (start + length >= this.size) break;
      if (length > MAX_RECORD_BYTES) throw tooLarge(this.name);
    }
    return this.size;
  }

  linesBetween(start: number, end: number): number {
    const buffer = Buffer.allocUnsafe(Math.min(BATCH_BYTES, end - start));
    let lines = 0;
    for (let at = start; at < end; at += buffer.length)
      lines += countLines(this.read(at, buffer.subarray(0, end - at)));
    return lines;
  }

  /** Runs of whole records, and whether each ends the file. A run is overwritten by the next. */
  *records(start: number, end: number, nextRecord: NextRecord): Generator<[bytes: Buffer, last: boolean]> {
    let buffer = Buffer.allocUnsafe(Math.min(BATCH_BYTES, end - start));
    for (let at = start; ; ) {
      const run = this.read(at, buffer.subarray(0, end - at));
      if (at + run.length === end) return yield [run, end === this.size];
      let length = -1;
      for (let back = LOOK_BYTES; length < 0 && back < run.length * 4; back *= 4)
        length = nextRecord(run, Math.max(1, run.length - back));
      if (length > 0) {
        at += length;
        yield [run.subarray(0, length), false];
      } else if (run.length > MAX_RECORD_BYTES) throw tooLarge(this.name);
      else buffer = Buffer.allocUnsafe(buffer.length * 2);
    }
  }
}
