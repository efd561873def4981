import { isUtf8 } from "node:buffer";
import { EnvelopeReader } from "../../runtime/envelope.js";
import { isObject } from "../../runtime/envelope-values.js";
import { parseExactJson } from "../../runtime/exact-json.js";
import type { Batch } from "../batch.js";
import { couldBeCopy, type Escapes, escapesIn, undoCopy } from "./copy-text.js";
import {
  type Chunk,
  type ChunkReader,
  countLines,
  type Dialect,
  errorAt,
  type FileFormat,
  NOT_UTF8,
  truncated,
} from "./format.js";
import { isKafkaDump, readJsonRecord } from "./json-record.js";
import { ByteText, LineScanner } from "./json-scanner.js";

interface JsonDialect extends Dialect {
  readonly escapes?: Escapes;
}

const MAX_SCANNERS = 8;
/** Compiling a scanner costs as much as parsing this many lines. */
const LINES_PER_SCANNER = 100;
const SCANNED_BYTES = 32 * 1024;
/** JSON never has `}` and `{` side by side, so this is between two records even where records span lines. */
const BETWEEN_RECORDS = /\}\s*\n(?=\{)/g;

/** JSON objects, one after another: one a line, or each over several lines, as rpk and `json` columns print them. */
export const format: FileFormat<JsonDialect> = {
  seekable: true,
  dialect(head, file, { dump }): JsonDialect {
    const chosen = dump ?? (/\.copy\.\w/i.test(file) ? "copy" : /\.plain\.\w/i.test(file) ? "json" : undefined);
    return {
      skip: 0,
      escapes: chosen === "json" || chosen === "copy" ? chosen : escapesIn(head.toString("latin1")),
    };
  },
  nextRecord(bytes, from): number {
    for (let at = bytes.indexOf("\n{", from - 1); at >= 0; at = bytes.indexOf("\n{", at + 1)) {
      let before = at;
      while (at - before < 512 && (bytes[before] ?? 0xff) <= 0x20) before--;
      if (bytes[before] === 0x7d) return at + 1;
    }
    return -1;
  },
  reader(dialect, options): ChunkReader {
    const reader = new JsonLinesReader(new EnvelopeReader(options), dialect.escapes);
    return (chunk, batch) => reader.read(chunk, batch);
  },
};

class JsonLinesReader {
  readonly #scanners: LineScanner[] = [];
  #parsedLines = 0;

  constructor(
    private readonly envelopes: EnvelopeReader,
    private readonly escapes: Escapes | undefined,
  ) {}

  read(chunk: Chunk, batch: Batch): number {
    // kcat prints the bytes of a binary value as they are.
    const raw = !isUtf8(chunk.bytes);
    const content = new ByteText(chunk.bytes);
    const text = content.latin1;
    const escapes = this.escapes ?? (text.includes("\\") ? escapesIn(text) : "json");
    const scanners = raw || escapes !== "json" ? [] : this.#scanners;
    let line = 0;
    let recordsEnd = -1;
    for (let start = 0; start < text.length; ) {
      const next = scanLine(scanners, content, start, chunk, line, batch);
      if (next >= 0) {
        start = next;
        line++;
        continue;
      }
      let end = text.indexOf("\n", start) + 1 || text.length;
      const slice = (to: number): string => (raw ? text.slice(start, to) : content.slice(start, to));
      let record = slice(end).trim();
      if (record !== "") {
        if (escapes === undefined && couldBeCopy(record)) throw ambiguous(chunk, line);
        let parsed = parse(record, escapes, raw);
        if (parsed === undefined && record.startsWith("{")) {
          BETWEEN_RECORDS.lastIndex = start;
          if (recordsEnd <= start) recordsEnd = BETWEEN_RECORDS.test(text) ? BETWEEN_RECORDS.lastIndex : text.length;
          record = slice(recordsEnd);
          parsed = parse(record, escapes, raw);
          end = parsed ? recordsEnd : endOfBrokenRecord(text, end);
        }
        if (parsed) this.#add(parsed, record, chunk, line, batch);
        else if (chunk.last && end === text.length && isUnfinished(text.slice(start)))
          throw truncated(chunk.originAt(line));
        else batch.unreadable.push({ origin: chunk.originAt(line), reason: faultOf(record) });
      }
      line += countLines(text, start, end);
      start = end;
    }
    return line;
  }

  #add({ value, latin1 }: Parsed, text: string, chunk: Chunk, line: number, batch: Batch): void {
    try {
      batch.add(readJsonRecord(value, this.envelopes, latin1), chunk.originAt(line));
      const due = this.#parsedLines++ % LINES_PER_SCANNER === 0 && chunk.bytes.length > SCANNED_BYTES;
      if (due && isObject(value)) this.#learn(value, text);
    } catch (error) {
      batch.refuse(error, chunk.originAt(line));
    }
  }

  #learn(record: Record<string, unknown>, text: string): void {
    if (this.#scanners.length >= MAX_SCANNERS || isKafkaDump(record) || "schema" in record || "op" in record) return;
    const columns = this.envelopes.columns(Object.keys(record));
    if (columns.mayBeFlat || columns.names.length > 64) return;
    const scanner = new LineScanner(columns, Object.values(record), /^\{"[^"]*": /.test(text));
    if (scanner.scan(new ByteText(Buffer.from(`${text}\n`)), 0) >= 0) this.#scanners.push(scanner);
  }
}

function scanLine(
  scanners: LineScanner[],
  text: ByteText,
  start: number,
  chunk: Chunk,
  line: number,
  batch: Batch,
): number {
  for (const scanner of scanners) {
    const next = scanner.scan(text, start);
    if (next < 0) continue;
    try {
      batch.add(scanner.envelope(), chunk.originAt(line));
    } catch (error) {
      batch.refuse(error, chunk.originAt(line));
    }
    return next;
  }
  return -1;
}

interface Parsed {
  readonly value: unknown;
  readonly latin1: boolean;
}

function parse(record: string, escapes: Escapes | undefined, raw: boolean): Parsed | undefined {
  const bytes = raw ? Buffer.from(record, "latin1") : undefined;
  const latin1 = bytes !== undefined && !isUtf8(bytes);
  const text = bytes && !latin1 ? bytes.toString() : record;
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
