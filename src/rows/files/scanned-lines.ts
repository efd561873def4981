import type { Row } from "../../model/row.js";
import type { EnvelopeReader } from "../../runtime/envelope.js";
import { isObject } from "../../runtime/envelope-values.js";
import { scanInPlace, withChunk } from "../../runtime/json-bytes.js";
import { type Batch, rowOf } from "../batch.js";
import type { RowInPlace, Skim } from "../part.js";
import type { Chunk } from "./format.js";
import { isKafkaDump } from "./json-record.js";
import { LineScanner } from "./json-scanner.js";

const MAX_SCANNERS = 8;
/** Lines that no scanner can read are not each worth a try. */
const LINES_PER_SCANNER = 100;
const SCANNED_BYTES = 32 * 1024;

/** The quick way through JSON Lines: scanners that are learnt from lines that had to be parsed. */
export class ScannedLines implements RowInPlace {
  readonly #scanners: LineScanner[] = [];
  #parsedLines = 0;
  #chunk!: Chunk;
  #batch!: Batch;
  /** The line that is on offer to `skim`. */
  #scanner!: LineScanner;
  #line = 0;

  constructor(
    private readonly envelopes: EnvelopeReader,
    private readonly skim: Skim | undefined,
  ) {}

  /** Runs `read` on a chunk of UTF-8, and gives it these scanners if they are of use there. */
  within<Result>(chunk: Chunk, latin1: string, batch: Batch, read: (scanned?: ScannedLines) => Result): Result {
    if (this.#scanners.length === 0 && chunk.bytes.length <= SCANNED_BYTES) return read();
    this.#chunk = chunk;
    this.#batch = batch;
    return withChunk(chunk.bytes, latin1, (loaded) => read(loaded ? this : undefined));
  }

  /** Is told of each record that was parsed, with its text and where in the chunk it began. */
  learn(record: unknown, text: string, start: number): void {
    if (this.#parsedLines++ % LINES_PER_SCANNER !== 0 || this.#scanners.length >= MAX_SCANNERS) return;
    if (!isObject(record) || isKafkaDump(record) || "schema" in record || "op" in record) return;
    const columns = this.envelopes.columns(Object.keys(record));
    if (columns.mayBeFlat || columns.names.length > 64) return;
    const scanner = new LineScanner(columns, Object.values(record), /^\{"[^"]*": /.test(text));
    if (scanner.scan(start) >= 0 && scanner.isPayloadWhole()) this.#scanners.push(scanner);
  }

  /** Reads up to the first line that has to be parsed, and gives that line's start and number. */
  readFrom(first: number, line: number): [start: number, line: number] {
    let start = first;
    this.#line = line;
    for (let next = this.#readLine(start); next >= 0; next = this.#readLine(start)) {
      start = next;
      this.#line++;
    }
    return [start, this.#line];
  }

  #readLine(start: number): number {
    const scanners = this.#scanners;
    for (let index = 0; index < scanners.length; index++) {
      const scanner = scanners[index] as LineScanner;
      const next = scanner.scan(start);
      if (next < 0) continue;
      this.#scanner = scanner;
      if (this.skim && scanner.glance() && this.#batch.keepsAllOf(scanner.date) && this.skim(this)) return next;
      if (this.#add(scanner)) return next;
    }
    return -1;
  }

  #add(scanner: LineScanner): boolean {
    if (!scanner.isPayloadWhole()) return false;
    const origin = this.#chunk.originAt(this.#line);
    try {
      this.#batch.add(scanner.envelope(), origin);
    } catch (error) {
      this.#batch.refuse(error, origin);
    }
    return true;
  }

  get eventType(): string | undefined {
    return this.#scanner.eventType;
  }

  get schemaVersion(): number | undefined {
    return this.#scanner.schemaVersion;
  }

  get date(): string | undefined {
    return this.#scanner.date;
  }

  decode(scan: (depth: number) => unknown): unknown {
    const { start, end } = this.#scanner.payload;
    return scanInPlace(start, end, scan);
  }

  row(): Row {
    return rowOf(this.#scanner.envelope(), this.#chunk.originAt(this.#line));
  }
}
