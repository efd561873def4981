import { isUtf8 } from "node:buffer";
import type { RowOrigin } from "../../model/row.js";
import { EnvelopeReader } from "../../runtime/envelope.js";
import { parseExactJson } from "../../runtime/exact-json.js";
import { loadChunk } from "../../runtime/json-bytes.js";
import type { Batch } from "../batch.js";
import type { Skim } from "../part.js";
import type { Reading } from "./cell-row.js";
import { couldBeCopy, type Escapes, escapesIn, statedEscapes, undoCopy } from "./copy-text.js";
import {
  type Chunk,
  type ChunkReader,
  countLines,
  type Dialect,
  errorAt,
  type FileFormat,
  NOT_UTF8,
  SCANNED_BYTES,
  truncated,
} from "./format.js";
import { readJsonRecord } from "./json-record.js";
import { ScannedLines } from "./scanned-lines.js";

interface JsonDialect extends Dialect {
  readonly escapes?: Escapes;
}

const BACKSLASH = 0x5c;

/** JSON never has `}` and `{` side by side, so this is between two records even where records span lines. */
const BETWEEN_RECORDS = /\}\s*\n(?=\{)/g;

/** JSON objects, one after another: one a line, or each over several lines, as rpk and `json` columns print them. */
export const format: FileFormat<JsonDialect> = {
  seekable: true,
  dialect(head, file, { dump }): JsonDialect {
    return { skip: 0, escapes: statedEscapes(file, dump) ?? escapesIn(head.toString("latin1")) };
  },
  nextRecord(bytes, from): number {
    for (let at = bytes.indexOf("\n{", from - 1); at >= 0; at = bytes.indexOf("\n{", at + 1)) {
      let before = at;
      while (at - before < 512 && (bytes[before] ?? 0xff) <= 0x20) before--;
      if (bytes[before] === 0x7d) return at + 1;
    }
    return -1;
  },
  reader(dialect, options, skim): ChunkReader {
    const reader = new JsonLinesReader(new EnvelopeReader(options), dialect.escapes, skim);
    return (chunk, batch) => reader.read(chunk, batch);
  },
};

interface Content {
  /** A character for each byte. */
  readonly latin1: () => string;
  /** The bytes are not UTF-8. */
  readonly raw: boolean;
  readonly escapes: Escapes | undefined;
}

class JsonLinesReader {
  readonly #scanned: ScannedLines;

  constructor(
    private readonly envelopes: EnvelopeReader,
    private readonly escapes: Escapes | undefined,
    skim: Skim | undefined,
  ) {
    this.#scanned = new ScannedLines(envelopes, skim);
  }

  read(chunk: Chunk, batch: Batch): number {
    // kcat prints the bytes of a binary value as they are.
    const raw = !isUtf8(chunk.bytes);
    let text: string | undefined;
    const latin1 = (): string => (text ??= chunk.bytes.toString("latin1"));
    const escapes = this.escapes ?? (chunk.bytes.includes(BACKSLASH) ? escapesIn(latin1()) : "json");
    const scans = !raw && escapes === "json" && chunk.bytes.length > SCANNED_BYTES && loadChunk(chunk.bytes);
    return this.#readLines({ latin1, raw, escapes }, { chunk, batch, line: 0 }, scans ? this.#scanned : undefined);
  }

  #readLines({ latin1, raw, escapes }: Content, reading: Reading, scanned: ScannedLines | undefined): number {
    const { chunk, batch } = reading;
    let recordsEnd = -1;
    for (let start = 0; start < chunk.bytes.length; ) {
      if (scanned) start = scanned.readFrom(start, reading);
      if (start === chunk.bytes.length) break;
      const text = latin1();
      const { line } = reading;
      let end = text.indexOf("\n", start) + 1 || text.length;
      const slice = (to: number): RecordText => textOf(chunk.bytes.subarray(start, to), raw);
      let record = slice(end);
      if (record.text !== "") {
        if (escapes === undefined && couldBeCopy(record.text)) throw ambiguous(chunk, line);
        let parsed = parse(record, escapes);
        if (parsed === undefined && record.text.startsWith("{")) {
          BETWEEN_RECORDS.lastIndex = start;
          if (recordsEnd <= start) recordsEnd = BETWEEN_RECORDS.test(text) ? BETWEEN_RECORDS.lastIndex : text.length;
          record = slice(recordsEnd);
          parsed = parse(record, escapes);
          end = parsed ? recordsEnd : endOfBrokenRecord(text, end);
        }
        if (parsed) {
          if (this.#add(parsed, chunk.originAt(line), batch)) scanned?.learn(parsed.value, start);
        } else if (chunk.last && end === text.length && isUnfinished(text.slice(start)))
          throw truncated(chunk.originAt(line));
        else batch.unreadable.push({ origin: chunk.originAt(line), reason: faultOf(record.text) });
      }
      reading.line += countLines(text, start, end);
      start = end;
    }
    return reading.line;
  }

  #add({ value, latin1 }: Parsed, origin: RowOrigin, batch: Batch): boolean {
    try {
      batch.add(readJsonRecord(value, this.envelopes, latin1), origin);
      return true;
    } catch (error) {
      batch.refuse(error, origin);
      return false;
    }
  }
}

interface Parsed {
  readonly value: unknown;
  readonly latin1: boolean;
}

interface RecordText {
  readonly text: string;
  /** Each character stands for a byte. */
  readonly latin1: boolean;
}

/** With `raw`, this record or another in its chunk is not UTF-8. */
function textOf(bytes: Buffer, raw: boolean): RecordText {
  const latin1 = raw && !isUtf8(bytes);
  return { text: bytes.toString(latin1 ? "latin1" : "utf8").trim(), latin1 };
}

function parse({ text, latin1 }: RecordText, escapes: Escapes | undefined): Parsed | undefined {
  try {
    return { value: parseExactJson(escapes === "copy" ? (undoCopy(text) ?? "") : text), latin1 };
  } catch {
    return undefined;
  }
}

/** A broken record over several lines counts once. */
function endOfBrokenRecord(text: string, secondLine: number): number {
  let end = secondLine;
  while (/[ \t}]/.test(text[end] ?? "")) end = text.indexOf("\n", end) + 1 || text.length;
  return end;
}

function isUnfinished(record: string): boolean {
  const outline = record.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, "");
  return record.startsWith("{") && (outline.includes('"') || outline.split("{").length > outline.split("}").length);
}

function faultOf(record: string): string {
  if (/^(?:<{7}|={7}|>{7})/.test(record)) return "the file holds an unresolved merge conflict";
  return record.includes("\0") ? NOT_UTF8 : "the row is not valid JSON";
}

function ambiguous(chunk: Chunk, line: number): Error {
  return errorAt(
    chunk.originAt(line),
    "the row's doubled backslashes could be JSON's own, or have been doubled by PostgreSQL's COPY.",
    "Pass --dump copy if \\copy wrote the file and --dump json if not, or name it *.copy.jsonl or *.plain.jsonl.",
  );
}
