import { isAscii, isUtf8 } from "node:buffer";
import Papa from "papaparse";
import { InputError } from "../../model/input-error.js";
import type { RowOrigin } from "../../model/row.js";
import type { Envelope } from "../../runtime/envelope.js";
import { Columns } from "../../runtime/envelope-columns.js";
import { COLUMN_NAMES, LAYOUTS } from "../../runtime/envelope-layouts.js";
import { plainName } from "../../runtime/envelope-values.js";
import { DecodeError } from "../../runtime/errors.js";
import { parseExactJson } from "../../runtime/exact-json.js";
import { loadChunk } from "../../runtime/json-bytes.js";
import { plainFieldsOf } from "../event-fields.js";
import type { SourceOptions } from "../part.js";
import { MAX_CELLS } from "./cell.js";
import { CellRow, type Reading } from "./cell-row.js";
import { type Escapes, escapesInCells, escapesInTable, NULL_CELL, statedEscapes, undoCopy } from "./copy-text.js";
import { pastCsvRecord, scanCsvLine } from "./csv-scanner.js";
import {
  type ChunkReader,
  countLines,
  type Dialect,
  errorAt,
  type FileFormat,
  NOT_UTF8,
  SCANNED_BYTES,
  truncated,
} from "./format.js";

interface CsvDialect extends Dialect {
  readonly delimiter: string;
  readonly header: readonly string[];
  /** The header has spaces after its delimiters, so the cells do too. */
  readonly padded?: boolean;
  /** Where neither its name nor its start tells, each row has to. */
  readonly escapes?: Escapes;
  /** It is named as CSV, which settles a row that reads either way. */
  readonly isNamedCsv?: boolean;
}

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_LINES = 20;
const newline = "\n";
/** Kept for good, since the engine compiles each new one anew. */
const parsers = new Map(DELIMITERS.map((delimiter) => [delimiter, new Papa.Parser({ delimiter, newline })]));

/** CSV with a header, as `\copy` and spreadsheets write it; and COPY's text format with one. */
export const format: FileFormat<CsvDialect> = {
  seekable: false,
  dialect: findHeader,
  nextRecord(bytes, from, { escapes }): number {
    if (escapes === "copy") return bytes.subarray(0, -1).indexOf(10, Math.max(0, from - 1)) + 1 || -1;
    const skipped = Math.max(0, Math.min(from, bytes.length) - 1) & ~3;
    let quoted = hasOddQuotes(bytes, skipped);
    for (let at = skipped; at < bytes.length - 1; at++) {
      if (bytes[at] === 0x22) quoted = !quoted;
      else if (bytes[at] === 10 && !quoted && at + 1 >= from) return at + 1;
    }
    return -1;
  },
  reader(dialect, options, skim): ChunkReader {
    const columns = new Columns(dialect.header, options);
    const parse = parsingReader(dialect, columns, options);
    if (!skim || dialect.padded || columns.mayBeFlat || columns.names.length > MAX_CELLS) return parse;
    const row = new CellRow(columns, skim);
    const delimiter = dialect.delimiter.charCodeAt(0);
    const sign = dialect.escapes === "json" ? NULL_CELL : "\\";
    const isScannable = (bytes: Buffer): boolean =>
      bytes.length > SCANNED_BYTES && !bytes.includes(sign) && isUtf8(bytes);
    return (chunk, batch) =>
      isScannable(chunk.bytes) && loadChunk(chunk.bytes)
        ? skimLines(row, delimiter, { chunk, batch, line: 0 }, parse)
        : parse(chunk, batch);
  },
};

/** Offers each line of the loaded chunk as a `row`, and parses the runs of lines that are not taken. */
function skimLines(row: CellRow, delimiter: number, reading: Reading, parse: ChunkReader): number {
  const { chunk, batch } = reading;
  const { length } = chunk.bytes;
  let left = 0;
  let leftLine = 0;
  const parseTo = (end: number): number => {
    const originAt = (line: number): RowOrigin => chunk.originAt(leftLine + line);
    return parse({ bytes: chunk.bytes.subarray(left, end), last: chunk.last && end === length, originAt }, batch);
  };
  for (let start = 0; ; ) {
    const plain = scanCsvLine(start, row.columns.names.length, row.payload, delimiter);
    const next = plain < 0 ? pastCsvRecord(start, length, delimiter) : plain;
    if (next < 0) return leftLine + (left < length ? parseTo(length) : 0);
    const isTaken = plain >= 0 && row.offer(reading);
    reading.line += plain < 0 ? countLines(chunk.bytes, start, next) : 1;
    if (isTaken) {
      if (left < start) parseTo(start);
      left = next;
      leftLine = reading.line;
    }
    start = next;
  }
}

function parsingReader(dialect: CsvDialect, columns: Columns, options: SourceOptions): ChunkReader {
  const { delimiter, header, padded } = dialect;
  const payloadAt = columns.at.payload;
  const read = cellReader(columns, options);
  const parser = parsers.get(delimiter) as Papa.Parser;
  return ({ bytes, last, originAt }, batch) => {
    // A character for each byte is quicker to make and to search, and few cells then need decoding.
    const written = bytes.toString("latin1");
    const text = written.includes("\r") ? written.replaceAll("\r\n", newline) : written;
    const ascii = isAscii(bytes);
    const hasBackslash = text.includes("\\");
    const damaged = !isUtf8(bytes);
    const lines = countLines(text);
    const parsed: Papa.ParseResult<string[]> = parser.parse(text, 0, false);
    const spansLines = parsed.data.length !== lines + 1;
    let line = 0;
    for (const [index, data] of parsed.data.entries()) {
      const cells = ascii ? data : data.map(decoded);
      const errors = parsed.errors.filter(({ row }) => row === index);
      const origin = originAt(line);
      line += 1 + (spansLines ? cells.reduce((sum, cell) => sum + countLines(cell), 0) : 0);
      const atEnd = last && !text.endsWith(newline) && line > lines;
      if (errors.some(({ code }) => code === "MissingQuotes"))
        throw last && errors.length === 1 ? truncated(origin) : errorAt(origin, "a quote is not closed.");
      if (cells.every((cell) => cell.trim() === "")) continue;
      if (atEnd && (cells.length < header.length || (cells.length === payloadAt + 1 && cells[payloadAt] === "")))
        throw truncated(origin);
      try {
        if (errors.length > 0) throw new DecodeError("malformed", "", "a quote inside a quoted cell is not doubled");
        if (damaged && !isUtf8(Buffer.from(data.join(), "latin1"))) throw new DecodeError("malformed", "", NOT_UTF8);
        if (cells.length < header.length || cells.slice(header.length).some(Boolean))
          throw new DecodeError("malformed", "", `the row has ${cells.length} cells and the header ${header.length}`);
        if (cells[0] === header[0] && cells[1] === header[1]) continue;
        const bare = padded ? cells.map((cell) => cell.trim()) : cells;
        batch.add(read(hasBackslash ? unescaped(bare, dialect, origin) : bare), origin);
      } catch (error) {
        batch.refuse(error, origin);
      }
    }
    return lines;
  };
}

function unescaped(cells: readonly string[], { escapes, isNamedCsv }: CsvDialect, origin: RowOrigin): string[] {
  const values = cells.map((cell) => (cell === NULL_CELL ? "" : cell));
  if (!values.some((cell) => cell.includes("\\"))) return values;
  const known = escapes ?? escapesInCells(cells) ?? (isNamedCsv ? "json" : undefined);
  if (!known)
    throw errorAt(
      origin,
      "the row's backslashes could be its own, or COPY's text format's.",
      "Pass --dump copy if \\copy wrote it without `csv`, or else --dump csv.",
    );
  return values.map((cell) => {
    const text = known === "copy" ? undoCopy(cell) : cell;
    if (text === undefined) throw new DecodeError("malformed", "", "a cell has an escape that COPY does not write");
    return text;
  });
}

function decoded(latin1: string): string {
  return /[\x80-\xff]/.test(latin1) ? Buffer.from(latin1, "latin1").toString() : latin1;
}

/** The top bit of each byte of the result tells if that byte of the words was no quote an odd number of times. */
function otherThanQuotes(words: DataView, length: number): number {
  let odd = 0;
  for (let at = 0; at < length; at += 4) {
    const differences = words.getInt32(at) ^ 0x22222222;
    odd ^= ((differences & 0x7f7f7f7f) + 0x7f7f7f7f) | differences;
  }
  return odd;
}

/** Among the first `length` bytes. That is a multiple of four, so the quotes are odd where the other bytes are. */
function hasOddQuotes(bytes: Buffer, length: number): boolean {
  const odd = otherThanQuotes(new DataView(bytes.buffer, bytes.byteOffset), length);
  return (((odd >> 7) ^ (odd >> 15) ^ (odd >> 23) ^ (odd >> 31)) & 1) === 1;
}

/** The header is the first line that names a known column, so a title or `sep=;` may stand above it. */
function findHeader(head: Buffer, file: string, options: SourceOptions): CsvDialect {
  const known = new Set([
    ...Object.values(COLUMN_NAMES).flat(),
    ...LAYOUTS.flatMap(({ marks }) => marks),
    ...[...Object.values(options.columns ?? {}), ...Object.values(options.fields ?? {}).flat()].map(plainName),
  ]);
  let best: (CsvDialect & { score: number; line: number }) | undefined;
  for (let line = 1, start = 0; line <= MAX_TITLE_LINES && start < head.length && (best?.score ?? 0) < 2; line++) {
    const skip = head.indexOf(10, start) + 1 || head.length;
    const text = head.toString("utf8", start, skip).replace(/[\r\n]+$/, "");
    for (const delimiter of DELIMITERS) {
      const header = (Papa.parse<string[]>(text, { delimiter }).data[0] ?? []).map((name) => name.trim());
      while (header.at(-1) === "") header.pop();
      const score = header.filter((name) => name.length < 64 && known.has(plainName(name))).length;
      if (score > (best?.score ?? 0))
        best = { skip, delimiter, header, padded: text.includes(`${delimiter} `), score, line };
    }
    start = skip;
  }
  if (head.toString("latin1").trim() === "") return { skip: 0, delimiter: ",", header: [] };
  if (best === undefined) {
    const fix =
      "Export it with `csv header`, or name its columns with --column payload=NAME and --column eventType=NAME.";
    throw new InputError("this is neither JSON nor CSV with a header that names an outbox column.", {
      file,
      line: 1,
      fix,
    });
  }
  try {
    new Columns(best.header, options);
  } catch (cause) {
    throw new InputError(`${(cause as DecodeError).message}.`, { file, line: best.line, cause });
  }
  const { skip, delimiter, header, padded } = best;
  // Between commas or semicolons, COPY's text format would not even give the right number of cells.
  const isCsv = options.dump === "csv" || ",;".includes(delimiter);
  const escapes = isCsv
    ? "json"
    : (statedEscapes(file, options.dump) ?? escapesInTable(head.toString("latin1", skip), delimiter));
  return { skip, delimiter, header, padded, escapes, isNamedCsv: /\.csv(?:\.gz)?$/i.test(file) };
}

function cellReader(columns: Columns, options: SourceOptions): (cells: readonly string[]) => Envelope {
  return (cells) => {
    const values = cells.map((cell) => (cell === "" ? undefined : cell));
    const envelope = columns.read(values);
    if (!envelope.flat) return envelope;
    const texts = plainFieldsOf(options.textFields, envelope.eventType);
    const nullable = plainFieldsOf(options.nullFields, envelope.eventType);
    const typed = values.map((cell, index) => {
      const name = plainName(columns.names[index] ?? "");
      return cell === undefined && nullable.has(name) ? null : texts.has(name) ? cell : jsonIn(cell);
    });
    return { ...envelope, payload: columns.read(typed).payload };
  };
}

/** A flat row's cell, which says nothing of its type. */
function jsonIn(cell: string | undefined): unknown {
  if (cell === undefined) return undefined;
  if (/^(?:t|true|f|false)$/i.test(cell)) return /^t/i.test(cell);
  // PostgreSQL's text for a time, as its own JSON has it.
  const [, date, time, offset = "", minutes = ":00"] =
    /^(\d{4}-\d\d-\d\d) ([\d:.]+)([+-]\d\d)(:\d\d)?$/.exec(cell) ?? [];
  if (date) return `${date}T${time}${offset}${minutes}`;
  try {
    return parseExactJson(cell);
  } catch {
    return cell;
  }
}
