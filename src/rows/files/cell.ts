// The values of the row that was scanned last. They stay in the loaded chunk until someone asks for them.
import { parseExactJson } from "../../runtime/exact-json.js";
import { CLOSE_BRACE } from "../../runtime/json-buffer.js";
import { asciiAt, chunkBytes, endText, SCRATCH, textAt } from "../../runtime/json-bytes.js";

export const IS_NULL = 0;
/** A whole number from zero up that a double holds. */
export const IS_COUNT = 1;
/** The range is the text itself, in ASCII or in UTF-8. */
export const IS_ASCII = 2;
export const IS_TEXT = 3;
/** The range is JSON that is known to parse. */
export const IS_JSON = 4;
/** The range is text in which each quote is doubled. */
export const IS_CSV = 5;

export const MAX_COUNT_DIGITS = 15;
export const MAX_CELLS = 128;
/** It stands for a column that the row lacks, and is always null. */
export const NO_CELL = MAX_CELLS;

// The engine folds a local constant into compiled code, but not an import.
const bytes = chunkBytes;
const kinds = new Uint8Array(MAX_CELLS + 1);
const starts = new Int32Array(MAX_CELLS + 1);
const ends = new Int32Array(MAX_CELLS + 1);
export const cells = { kinds, starts, ends };

export function hold(cell: number, kind: number, start: number, end: number): void {
  kinds[cell] = kind;
  starts[cell] = start;
  ends[cell] = end;
}

/** The text has been unescaped into the room past the chunk. */
export function holdScratch(cell: number, end: number): void {
  endText(end);
  hold(cell, IS_TEXT, SCRATCH, end);
}

/** Stands for the end of a JSON object's last value, until that value has been read. */
export const LAST_IN_LINE = -1;

/** Whether the cell ends where its value was found to. */
export function confirmEnd(cell: number, end: number): boolean {
  if (ends[cell] !== LAST_IN_LINE) return ends[cell] === end;
  if (pastRecord(end) < 0) return false;
  ends[cell] = end;
  return true;
}

/** Where the next line begins, if a JSON record's closing brace is at `at` and ends its line; or -1. */
export function pastRecord(at: number): number {
  if (at < 0 || bytes[at] !== CLOSE_BRACE) return -1;
  const end = bytes[at + 1] === 13 ? at + 2 : at + 1;
  return bytes[end] === 10 ? end + 1 : -1;
}

export function valueIn(cell: number): unknown {
  const kind = kinds[cell];
  if (kind === IS_NULL) return undefined;
  const start = starts[cell] as number;
  const end = ends[cell] as number;
  if (kind === IS_ASCII) return asciiAt(start, end);
  if (kind === IS_TEXT) return textAt(start, end);
  if (kind === IS_JSON) return parseExactJson(textAt(start, end));
  if (kind === IS_CSV) return textAt(start, end).replaceAll('""', '"');
  let count = 0;
  for (let at = start; at < end; at++) count = count * 10 + ((bytes[at] as number) - 0x30);
  return count;
}
