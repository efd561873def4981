import { hasBytesAt } from "../../emit/byte-test.js";
import { type Code, join, js } from "../../emit/code.js";
import { BoundedMap } from "../../model/remembered.js";
import { CLOSE_BRACE, OPEN_BRACE } from "../../runtime/json-buffer.js";
import {
  byteOrLineEnd,
  chunkBytes,
  chunkWords,
  copyToScratch,
  digitsEnd,
  HIGH_BITS,
  plainBytesEnd,
  SCRATCH,
} from "../../runtime/json-bytes.js";
import { blanksEnd, ESCAPED_BYTES, hexUnitAt, keyEnd, valueEnd } from "../../runtime/json-skim.js";
import {
  cells,
  confirmEnd,
  hold,
  holdScratch,
  IS_ASCII,
  IS_COUNT,
  IS_JSON,
  IS_NULL,
  IS_TEXT,
  LAST_IN_LINE,
  MAX_COUNT_DIGITS,
  pastRecord,
} from "./cell.js";
import type { CellRow, Reading } from "./cell-row.js";

// The engine folds a local constant into compiled code, but not an import.
const bytes = chunkBytes;
const { kinds, starts, ends } = cells;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const MAX_GAP = 200;

/** Scans on from a place, and gives where it ends, or -1. */
type Stretch = (start: number) => number;

/** A cell of the line that a scanner is learnt from. */
interface Sample {
  /** All that stands between its value and the one before. */
  readonly gap: Buffer;
  /** That of its text, where other lines are likely to have text of just that length, as with ids and times. */
  readonly length?: number;
}

/** Checking text of a known length takes no loop, and the next cell's place does not wait for it. */
function stepOver(cell: number, length: number | undefined): Code {
  const scan = js`at = scanValue(${cell}, at);`;
  if (length === undefined) return scan;
  const offsets = Array.from({ length: Math.ceil(length / 4) }, (_, word) => 1 + Math.min(4 * word, length - 4));
  // This is `unplainBits`, of which the engine would not inline so many calls.
  const stops = offsets.map(
    (offset) =>
      js`(word = chunkWords.getInt32(at + ${offset}, true)) | ((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)`,
  );
  return js`if (chunkBytes[at + ${length + 1}] === ${QUOTE} && chunkBytes[at] === ${QUOTE} && ((${join(stops, " | ")}) & ${HIGH_BITS}) === 0) {
hold(${cell}, ${IS_ASCII}, at + 1, at + ${length + 1});
at += ${length + 2};
} else ${scan}`;
}

const helpers = { chunkBytes, chunkWords, hold, scanValue };
const MAX_COMPILED = 64;
/** Kept across the parts of a file, since the engine would have to optimise each anew. */
const compiled = new BoundedMap<string, Stretch>(MAX_COMPILED);

/** It takes the gaps of all these cells, but the value of none from `values` on. */
function compileStretch(samples: readonly Sample[], firstCell: number, values: number): Stretch {
  const key = `${firstCell} ${values} ${samples.map(({ gap }) => gap).join("")}`;
  const known = compiled.get(key);
  if (known) return known;
  const steps = samples.map(
    ({ gap, length }, index) => js`if (at < 0 || !(${hasBytesAt(gap)})) return -1;
at += ${gap.length};
${index < values && stepOver(firstCell + index, length)}`,
  );
  const { text } = js`"use strict"; return (at) => {\nlet word;\n${steps}\nreturn at;\n};`;
  const stretch: Stretch = new Function(...Object.keys(helpers), text)(...Object.values(helpers));
  compiled.set(key, stretch);
  return stretch;
}

/** Reads lines of the loaded chunk that have the keys and the spacing of one that was parsed before. */
export class LineScanner {
  /** Up to the payload, and from its end. */
  readonly #head: Stretch;
  readonly #tail: Stretch;
  readonly #hasPayload: boolean;
  readonly #endsInPayload: boolean;

  private constructor(
    readonly row: CellRow,
    samples: readonly Sample[],
  ) {
    const { payload } = row;
    this.#head = compileStretch(samples.slice(0, payload + 1), 0, payload);
    this.#tail = compileStretch(samples.slice(payload + 1), payload + 1, samples.length);
    this.#hasPayload = payload < samples.length;
    this.#endsInPayload = payload === samples.length - 1;
  }

  /** From the record at `start`, if it is one line, and has the row's columns in their order. */
  static like(start: number, row: CellRow): LineScanner | undefined {
    const samples: Sample[] = [];
    let at = start;
    for (const name of row.columns.names) {
      const value = keyEnd(blanksEnd(blanksEnd(at) + 1));
      const gap = Buffer.from(bytes.subarray(at, value));
      if (value < 0 || gap.length > MAX_GAP || gap.toString().replace(/^[^"]*|[^"]*$/g, "") !== JSON.stringify(name))
        return undefined;
      at = valueEnd(value, 0);
      if (at < 0) return undefined;
      const length = at - value - 2;
      const isType = samples.length === row.columns.at.eventType;
      samples.push(bytes[value] === QUOTE && length >= 8 && length <= 64 && !isType ? { gap, length } : { gap });
    }
    return pastRecord(at) < 0 ? undefined : new LineScanner(row, samples);
  }

  /** Reads the line at `start`, and gives where the next begins; or -1, if the line is not of this kind. */
  read(start: number, reading: Reading): number {
    const end = this.#scan(start);
    if (end < 0 || !(this.row.offer(reading) || this.#add(reading))) return -1;
    return end === 0 ? pastRecord(ends[this.row.payload] as number) : end;
  }

  fits(start: number): boolean {
    return this.#scan(start) >= 0;
  }

  /**
   * Gives 0 for a line that ends with its payload. It does not look inside a payload that is an object, whose end is a
   * guess until it is confirmed.
   */
  #scan(start: number): number {
    const first = this.#head(start);
    if (first < 0 || !this.#hasPayload) return pastRecord(first);
    const { payload } = this.row;
    if (bytes[first] !== OPEN_BRACE) return pastRecord(this.#tail(scanWrapped(payload, first)));
    if (this.#endsInPayload) {
      hold(payload, IS_TEXT, first, LAST_IN_LINE);
      return 0;
    }
    for (let at = byteOrLineEnd(CLOSE_BRACE, first); bytes[at++] === CLOSE_BRACE; at = byteOrLineEnd(CLOSE_BRACE, at)) {
      const next = pastRecord(this.#tail(at));
      if (next < 0) continue;
      hold(payload, IS_TEXT, first, at);
      return next;
    }
    return -1;
  }

  /** A line that is not JSON all through is left to the parser, so that it is reported as it would be there. */
  #add({ chunk, batch, line }: Reading): boolean {
    const { payload } = this.row;
    const start = starts[payload] as number;
    if (kinds[payload] === IS_TEXT && start !== SCRATCH && !confirmEnd(payload, valueEnd(start, 0))) return false;
    const origin = chunk.originAt(line);
    try {
      batch.add(this.row.envelope(), origin);
    } catch (error) {
      batch.refuse(error, origin);
    }
    return true;
  }
}

/** Takes the value at `start`, and gives its end, or -1. */
function scanValue(cell: number, start: number): number {
  if (bytes[start] !== QUOTE) return scanCount(cell, start);
  const end = plainBytesEnd(start + 1);
  if (bytes[end] !== QUOTE) return scanRareValue(cell, start);
  hold(cell, IS_ASCII, start + 1, end);
  return end + 1;
}

function scanCount(cell: number, start: number): number {
  const end = bytes[start] === 0x30 ? start + 1 : digitsEnd(start);
  const isCount = end > start && end - start <= MAX_COUNT_DIGITS && bytes[end] !== 0x2e;
  if (!isCount || ((bytes[end] as number) | 0x20) === 0x65) return scanRareValue(cell, start);
  hold(cell, IS_COUNT, start, end);
  return end;
}

function scanRareValue(cell: number, start: number): number {
  const end = valueEnd(start, 0);
  if (bytes[start] === 0x6e) hold(cell, IS_NULL, start, start);
  else hold(cell, IS_JSON, start, end);
  return end;
}

/** `scanValue`, which unescapes a string that holds an object. */
function scanWrapped(cell: number, start: number): number {
  if (bytes[start] !== QUOTE || bytes[start + 1] !== OPEN_BRACE) return scanValue(cell, start);
  let to = SCRATCH;
  for (let from = start + 1; ; ) {
    const length = copyToScratch(from, to);
    from += length;
    to += length;
    if (bytes[from] === QUOTE) {
      holdScratch(cell, to);
      return from + 1;
    }
    const letter = bytes[from + 1] as number;
    const byte = letter === 0x75 ? hexUnitAt(from + 2) : (ESCAPED_BYTES[letter] as number);
    if (bytes[from] !== BACKSLASH || byte <= 0 || byte > 0x7f) return scanValue(cell, start);
    bytes[to++] = byte;
    from += letter === 0x75 ? 6 : 2;
  }
}
