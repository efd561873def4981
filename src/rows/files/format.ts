import { InputError } from "../../model/input-error.js";
import type { RowOrigin } from "../../model/row.js";
import type { Batch } from "../batch.js";
import type { Skim, SourceOptions } from "../part.js";

/** A record may be this large. */
export const MAX_RECORD_BYTES = 64 * 2 ** 20;

/** Less of a file than this is parsed sooner than a scanner is made for it. */
export const SCANNED_BYTES = 32 * 1024;

/** Whole records of a file. */
export interface Chunk {
  readonly bytes: Buffer;
  /** The file ends with it. */
  readonly last: boolean;
  /** Counts the chunk's lines from 0. */
  originAt(line: number): RowOrigin;
}

/** Adds a chunk's rows to the batch, and gives the number of line ends in the chunk. */
export type ChunkReader = (chunk: Chunk, batch: Batch) => number;

/** What the start of a file says about the rest. It is plain data. */
export interface Dialect {
  /** The bytes before the first record. */
  readonly skip: number;
}

/** One format of files. */
export interface FileFormat<D extends Dialect = Dialect> {
  /** `head` is the file's start, past any byte order mark. Throws `InputError`. */
  dialect(head: Buffer, file: string, options: SourceOptions): D;
  /** Whether `nextRecord` works on bytes that begin anywhere, and not only at a record. */
  readonly seekable: boolean;
  /** The first place at or after `from` where a record begins, or -1 if these bytes do not show one. */
  nextRecord(bytes: Buffer, from: number, dialect: D): number;
  reader(dialect: D, options: SourceOptions, skim?: Skim): ChunkReader;
}

export function countLines(text: Buffer | string, start = 0, end = text.length): number {
  const next = (from: number): number => (typeof text === "string" ? text.indexOf("\n", from) : text.indexOf(10, from));
  let count = 0;
  for (let at = next(start); at >= 0 && at < end; at = next(at + 1)) count++;
  return count;
}

export function errorAt({ source, line }: RowOrigin, reason: string, fix?: string): InputError {
  return new InputError(reason, { file: source, line, fix });
}

export function truncated(origin: RowOrigin): InputError {
  return errorAt(origin, "the file ends in the middle of a row.", "It was cut short: export or copy it again.");
}

export const NOT_UTF8 = "the text is not valid UTF-8";
