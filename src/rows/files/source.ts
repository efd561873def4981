import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../model/input-error.js";
import { Batch } from "../batch.js";
import type { Part, RowBatch, Source, SourceOptions } from "../part.js";
import * as bytes from "./bytes.js";
import { displayPath, rowFilesIn } from "./folder.js";
import { countLines, type Dialect, type FileFormat, MAX_RECORD_BYTES } from "./format.js";
import { type FormatName, formatOf, loadFormat } from "./formats.js";
import { LazyOrigin, lineCounts, linesBefore } from "./origin.js";

const RANGE_BYTES = 8 * 2 ** 20;
const HELD_BYTES = 2 ** 20;
// Small enough that a batch's text and rows die young.
const BATCH_BYTES = 48 * 1024;

interface Named extends Part {
  readonly file: string;
}
interface Recognised extends Named {
  readonly format: FormatName;
  readonly dialect: Dialect;
}
interface StreamPart extends Named {
  readonly streamed: true;
  /** Absent for standard input. */
  readonly path?: string;
}
/** The records that begin within a range of bytes. */
interface RangePart extends Recognised {
  readonly path: string;
  readonly start: number;
  readonly fileSize: number;
  readonly modified: number;
}
interface HeldPart extends Recognised {
  readonly held: Uint8Array;
  readonly line: number;
  readonly last: boolean;
}
type FilePart = StreamPart | RangePart | HeldPart;

export const source: Source<FilePart> = {
  async plan(name, options): Promise<FilePart[]> {
    if (name === "-")
      return [{ id: "-", kind: "file", file: "stdin", size: 0, streamed: true, mainThread: true, options }];
    const cwd = options.cwd ?? process.cwd();
    const path = resolve(cwd, name);
    const shown = displayPath(path, cwd);
    const file = shown.startsWith("../") ? name : shown;
    if (!statOf(path, file).isDirectory()) return planFile(path, file, options);
    const files = rowFilesIn(path, cwd);
    if (files.length === 0) throw new InputError("the folder holds no *.jsonl, *.json or *.csv file.", { file: name });
    const parts: FilePart[] = [];
    for (const inner of files) parts.push(...(await planFile(resolve(cwd, inner), inner, options)));
    return parts;
  },
  subdivide: (part) => holdParts(part as StreamPart),
  async *read(part): AsyncGenerator<RowBatch> {
    if ("start" in part) yield* readRange(part);
    else for await (const held of "held" in part ? [part] : holdParts(part)) yield* readHeld(held);
  },
};

function statOf(path: string, file: string): Stats {
  try {
    return statSync(path);
  } catch (cause) {
    throw bytes.readError(file, cause);
  }
}

async function planFile(path: string, file: string, options: SourceOptions): Promise<FilePart[]> {
  const stats = statOf(path, file);
  const whole: StreamPart = { id: file, kind: "file", file, path, size: stats.size, streamed: true, options };
  if (!stats.isFile()) return [{ ...whole, mainThread: true }];
  const head = Buffer.concat([...pieces(path, file, 0, Math.min(stats.size, bytes.HEAD_BYTES))]);
  if (bytes.isGzip(head) || bytes.wideEncoding(head) || bytes.endsLinesInCr(head)) return [whole];
  const { format, name, dialect } = await recognise(head, file, options);
  if (!format.seekable && stats.size > HELD_BYTES) return [whole];
  const common = { kind: "file", file, path, options, format: name, dialect, modified: stats.mtimeMs } as const;
  return Array.from({ length: Math.max(1, Math.ceil(stats.size / RANGE_BYTES)) }, (_, index) => {
    const start = index * RANGE_BYTES;
    const size = Math.min(RANGE_BYTES, stats.size - start);
    return { ...common, id: `${file}@${start}+${size}`, start, size, fileSize: stats.size };
  });
}

async function recognise(
  head: Buffer,
  file: string,
  options: SourceOptions,
): Promise<{ name: FormatName; format: FileFormat; dialect: Dialect }> {
  const mark = bytes.markLength(head);
  const name = formatOf(head.subarray(mark), file, options);
  const format = await loadFormat(name);
  const dialect = format.dialect(head.subarray(mark), file, options);
  return { name, format, dialect: { ...dialect, skip: dialect.skip + mark } };
}

/** Reading is synchronous: a worker has nothing else to do, and the page cache answers faster than a thread pool. */
function* pieces(path: string, file: string, start: number, end: number): Generator<Buffer> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    for (let at = start; at < end; ) {
      const piece = Buffer.allocUnsafe(Math.min(bytes.HEAD_BYTES, end - at));
      const read = readSync(descriptor, piece, 0, piece.length, at);
      if (read === 0) throw new Error("it became shorter while it was being read");
      at += read;
      yield piece.subarray(0, read);
    }
  } catch (cause) {
    throw bytes.readError(file, cause);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function tooLarge(file: string, line?: number): InputError {
  const fix = "If no row is that large, a quote or a bracket was left open.";
  return new InputError(`a row is larger than the limit of ${MAX_RECORD_BYTES / 2 ** 20} MB.`, { file, line, fix });
}

/** Where the first record at or after `offset` begins. Neighbouring parts agree on it. */
function recordFrom({ path, file, fileSize, dialect }: RangePart, format: FileFormat, offset: number): number {
  if (offset === 0) return dialect.skip;
  const start = offset - 1024;
  for (let length = 16384; offset < fileSize; length *= 4) {
    const end = Math.min(fileSize, offset + length);
    const found = format.nextRecord(Buffer.concat([...pieces(path, file, start, end)]), offset - start, dialect);
    if (found >= 0) return start + found;
    if (end === fileSize) break;
    if (length > MAX_RECORD_BYTES) throw tooLarge(file);
  }
  return fileSize;
}

async function* readRange(part: RangePart): AsyncGenerator<RowBatch> {
  const { path, file, fileSize } = part;
  const format = await loadFormat(part.format);
  const start = recordFrom(part, format, part.start);
  const end = recordFrom(part, format, part.start + part.size);
  const known = lineCounts(`${path} ${fileSize} ${part.modified}`);
  const before = part.start === 0 ? linesBefore(path, start, known) : known.get(start);
  const content = pieces(path, file, start, end);
  const lines = yield* readBatches(part, content, end === fileSize, before ?? (() => linesBefore(path, start, known)));
  if (known.has(start)) known.set(end, (known.get(start) ?? 0) + lines);
}

function readHeld(part: HeldPart): AsyncGenerator<RowBatch, number> {
  const { buffer, byteOffset, length } = part.held;
  return readBatches(part, [Buffer.from(buffer, byteOffset, length)], part.last, part.line - 1);
}

/** Gives the number of line ends that it read. */
async function* readBatches(
  { file, format: name, dialect, options }: Recognised,
  content: Iterable<Buffer>,
  endsFile: boolean,
  before: number | (() => number),
): AsyncGenerator<RowBatch, number> {
  const format = await loadFormat(name);
  const read = format.reader(dialect, options);
  let lines = 0;
  const originAt =
    typeof before === "number"
      ? (line: number) => ({ source: file, line: before + lines + line + 1 })
      : (line: number) => new LazyOrigin(file, before, lines + line + 1);
  const next = (run: Buffer, from: number): number => format.nextRecord(run, from, dialect);
  for await (const [run, last] of bytes.wholeRecords(content, BATCH_BYTES, next, () =>
    tooLarge(file, originAt(0).line),
  )) {
    const batch = new Batch(options);
    const count = read({ bytes: run, last: last && endsFile, originAt }, batch);
    lines += count;
    yield batch;
  }
  return lines;
}

async function* holdParts({ id, file, path, options }: StreamPart): AsyncGenerator<HeldPart> {
  const [head, all] = await bytes.peek(bytes.plainBytes(path, file));
  const { name, format, dialect } = await recognise(head, file, options);
  async function* records(): AsyncGenerator<Buffer> {
    let skip = dialect.skip;
    for await (const piece of all) {
      yield piece.subarray(skip);
      skip = 0;
    }
  }
  let line = 1 + countLines(head, 0, dialect.skip);
  let offset = 0;
  const next = (run: Buffer, from: number): number => format.nextRecord(run, from, dialect);
  for await (const [run, last] of bytes.wholeRecords(records(), HELD_BYTES, next, () => tooLarge(file, line))) {
    const size = run.length;
    const first = line;
    line += countLines(run);
    const common = { kind: "file", file, options, format: name, dialect } as const;
    yield { ...common, id: `${id}@${offset}+${size}`, size, held: run, line: first, last };
    offset += size;
  }
}
