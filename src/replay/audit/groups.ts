import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError, messageOf } from "../../model/input-error.js";
import { hashText } from "./fingerprint.js";

const BUCKETS = 512;
const BLOCK_BYTES = 16 * 1024;

interface Bucket {
  readonly buffer: Buffer;
  used: number;
  /** Where its full blocks are in the file: a position and a length, in turn. */
  readonly blocks: number[];
}

/** Groups any number of lines by key. They wait in a temporary file, and one bucket of keys is in memory at a time. */
export class Groups {
  readonly #buckets = new Map<number, Bucket>();
  #file: number | undefined;
  #size = 0;

  /** Neither may hold a tab or a line break. */
  add(key: string, line: string): void {
    const index = hashText(key, 0) & (BUCKETS - 1);
    let bucket = this.#buckets.get(index);
    if (bucket === undefined) {
      bucket = { buffer: Buffer.allocUnsafe(BLOCK_BYTES), used: 0, blocks: [] };
      this.#buckets.set(index, bucket);
    }
    const text = `${key}\t${line}\n`;
    const mostBytes = text.length * 3;
    if (bucket.used + mostBytes > BLOCK_BYTES) {
      this.#store(bucket, bucket.buffer.subarray(0, bucket.used));
      bucket.used = 0;
    }
    if (mostBytes > BLOCK_BYTES) this.#store(bucket, Buffer.from(text));
    else bucket.used += bucket.buffer.write(text, bucket.used);
  }

  /** The lines of each key that has more than one, in the order in which they were added. */
  *repeated(): Generator<string[]> {
    for (const bucket of this.#buckets.values()) {
      const groups = new Map<string, string | string[]>();
      for (const block of this.#blocksOf(bucket)) {
        const text = block.toString();
        for (let start = 0; start < text.length; ) {
          const tab = text.indexOf("\t", start);
          const key = text.slice(start, tab);
          start = text.indexOf("\n", tab) + 1;
          const line = text.slice(tab + 1, start - 1);
          const earlier = groups.get(key);
          if (Array.isArray(earlier)) earlier.push(line);
          else groups.set(key, earlier === undefined ? line : [earlier, line]);
        }
      }
      for (const lines of groups.values()) if (Array.isArray(lines)) yield lines;
    }
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
  }

  *#blocksOf({ blocks, buffer, used }: Bucket): Generator<Buffer> {
    for (let at = 0; at < blocks.length; at += 2) {
      const block = Buffer.allocUnsafe(blocks[at + 1] as number);
      readSync(this.#file as number, block, 0, block.length, blocks[at] as number);
      yield block;
    }
    yield buffer.subarray(0, used);
  }

  #store(bucket: Bucket, block: Buffer): void {
    try {
      if (this.#file === undefined) {
        const path = join(tmpdir(), `outbox-schema-${randomUUID()}`);
        this.#file = openSync(path, "wx+", 0o600);
        // It holds ids, so it has no name by which it could outlive the process.
        rmSync(path);
      }
      writeFileSync(this.#file, block);
    } catch (cause) {
      const fix = "Set TMPDIR to a folder with room for 400 bytes a row.";
      throw new InputError(`cannot write a temporary file: ${messageOf(cause)}.`, { fix, cause });
    }
    bucket.blocks.push(this.#size, block.length);
    this.#size += block.length;
  }
}
