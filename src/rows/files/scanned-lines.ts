import type { EnvelopeReader } from "../../runtime/envelope.js";
import { isObject } from "../../runtime/envelope-values.js";
import type { Skim } from "../part.js";
import { MAX_CELLS } from "./cell.js";
import { CellRow, type Reading } from "./cell-row.js";
import { mayBeKafkaDump } from "./json-record.js";
import { LineScanner } from "./json-scanner.js";

const MAX_SCANNERS = 8;
/** Lines that no scanner can read are not each worth a try. */
const LINES_PER_SCANNER = 100;

/** The quick way through JSON Lines in the loaded chunk: scanners that are learnt from lines that had to be parsed. */
export class ScannedLines {
  readonly #scanners: LineScanner[] = [];
  #parsedLines = 0;

  constructor(
    private readonly envelopes: EnvelopeReader,
    private readonly skim: Skim | undefined,
  ) {}

  /** Is told of each record that was parsed, with where in the chunk it began. */
  learn(record: unknown, start: number): void {
    if (this.#parsedLines++ % LINES_PER_SCANNER !== 0 || this.#scanners.length >= MAX_SCANNERS) return;
    if (!isObject(record) || mayBeKafkaDump(record) || "schema" in record || "op" in record) return;
    if (this.#scanners.some((known) => known.fits(start))) return;
    const columns = this.envelopes.columns(Object.keys(record));
    if (columns.mayBeFlat || columns.names.length > MAX_CELLS) return;
    const scanner = LineScanner.like(start, new CellRow(columns, this.skim));
    if (scanner) this.#scanners.push(scanner);
  }

  /** Reads up to the first line that has to be parsed, and gives that line's start. */
  readFrom(first: number, reading: Reading): number {
    const scanners = this.#scanners;
    let start = first;
    for (let index = 0; index < scanners.length; ) {
      const next = (scanners[index++] as LineScanner).read(start, reading);
      if (next < 0) continue;
      start = next;
      reading.line++;
      index = 0;
    }
    return start;
  }
}
