import { type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../model/input-error.js";
import { Batch } from "../batch.js";
import type { Part, RowBatch, Skim, Source, SourceOptions } from "../part.js";
import * as bytes from "./bytes.js";
import { displayPath, rowFilesIn } from "./folder.js";
import { countLines, type Dialect, type FileFormat } from "./format.js";
import { type FormatName, formatOf, loadFormat } from "./formats.js";
import { BATCH_BYTES, type NextRecord, OpenFile } from "./open-file.js";
import { LazyOrigin } from "./origin.js";

const RANGE_BYTES = 4 * 2 ** 20;
const HELD_BYTES = 2 ** 20;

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
  /** The line ends in each range of the file, or -1 until it is read. All threads share it. */
  readonly lineCounts: Int32Array;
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
  async *read(part, skim): AsyncGenerator<RowBatch> {
    if ("start" in part) yield* readRange(part, skim);
    else for await (const held of "held" in part ? [part] : holdParts(part)) yield* readHeld(held, skim);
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
  const head = headOf(new OpenFile(path, file, stats.size));
  if (bytes.isGzip(head) || bytes.wideEncoding(head) || bytes.endsLinesInCr(head)) return [whole];
  const { format, name, dialect } = await recognise(head, file, options);
  if (!format.seekable && stats.size > HELD_BYTES) return [whole];
  const ranges = Math.max(1, Math.ceil(stats.size / RANGE_BYTES));
  const lineCounts = new Int32Array(new SharedArrayBuffer(ranges * Int32Array.BYTES_PER_ELEMENT)).fill(-1);
  const common = { kind: "file", file, path, options, format: name, dialect, lineCounts } as const;
  return Array.from({ length: ranges }, (_, index) => {
    const start = index * RANGE_BYTES;
    const size = Math.min(RANGE_BYTES, stats.size - start);
    return { ...common, id: `${file}@${start}+${size}`, start, size, fileSize: stats.size };
  });
}

function headOf(open: OpenFile): Buffer {
  try {
    return open.read(0, Buffer.allocUnsafe(bytes.HEAD_BYTES));
  } finally {
    open.close();
  }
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

async function* readRange(part: RangePart, skim?: Skim): AsyncGenerator<RowBatch> {
  const { path, file, fileSize, dialect, lineCounts } = part;
  const format = await loadFormat(part.format);
  const next = (run: Buffer, from: number): number => format.nextRecord(run, from, dialect);
  const open = new OpenFile(path, file, fileSize);
  try {
    const start = part.start === 0 ? dialect.skip : open.recordFrom(part.start, next);
    const end = open.recordFrom(part.start + part.size, next);
    const index = part.start / RANGE_BYTES;
    const header = index === 0 ? open.linesBetween(0, start) : 0;
    let known: number | undefined;
    const count = (): number => {
      known ??= header + linesBefore(part, next);
      return known;
    };
    const before = lineCounts.subarray(0, index).includes(-1) ? count : count();
    lineCounts[index] = header + (yield* readBatches(part, format, open.records(start, end, next), before, skim));
  } finally {
    open.close();
  }
}

/** Reads only the earlier ranges that no thread has counted yet. */
function linesBefore({ path, file, fileSize, start, lineCounts }: RangePart, next: NextRecord): number {
  const earlier = lineCounts.subarray(0, start / RANGE_BYTES);
  for (let index = earlier.indexOf(-1); index >= 0; index = earlier.indexOf(-1, index)) {
    const open = new OpenFile(path, file, fileSize);
    try {
      const from = index === 0 ? 0 : open.recordFrom(index * RANGE_BYTES, next);
      earlier[index] = open.linesBetween(from, open.recordFrom((index + 1) * RANGE_BYTES, next));
    } finally {
      open.close();
    }
  }
  return earlier.reduce((sum, lines) => sum + lines, 0);
}

async function* readHeld(part: HeldPart, skim?: Skim): AsyncGenerator<RowBatch> {
  const format = await loadFormat(part.format);
  function* runs(): Generator<[Buffer, boolean]> {
    let rest = Buffer.from(part.held.buffer, part.held.byteOffset, part.held.length);
    while (rest.length > BATCH_BYTES) {
      const length = format.nextRecord(rest, BATCH_BYTES, part.dialect);
      if (length < 0) break;
      yield [rest.subarray(0, length), false];
      rest = rest.subarray(length);
    }
    yield [rest, part.last];
  }
  yield* readBatches(part, format, runs(), part.line - 1, skim);
}

/** Gives the number of line ends that it read. */
function* readBatches(
  { file, dialect, options }: Recognised,
  format: FileFormat,
  runs: Iterable<[bytes: Buffer, last: boolean]>,
  before: number | (() => number),
  skim: Skim | undefined,
): Generator<RowBatch, number> {
  const read = format.reader(dialect, options, skim);
  let lines = 0;
  const originAt =
    typeof before === "number"
      ? (line: number) => ({ source: file, line: before + lines + line + 1 })
      : (line: number) => new LazyOrigin(file, before, lines + line + 1);
  for (const [run, last] of runs) {
    const batch = new Batch(options);
    const count = read({ bytes: run, last, originAt }, batch);
    lines += count;
    // Most are empty where rows are skimmed, and each would pass through several generators.
    if (batch.rows.length + batch.unreadable.length > 0) yield batch;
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
  for await (const [run, last] of bytes.wholeRecords(records(), HELD_BYTES, next, () => bytes.tooLarge(file, line))) {
    const size = run.length;
    const first = line;
    line += countLines(run);
    const common = { kind: "file", file, options, format: name, dialect } as const;
    yield { ...common, id: `${id}@${offset}+${size}`, size, held: run, line: first, last };
    offset += size;
  }
}
