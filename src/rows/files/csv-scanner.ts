// Reads the plain lines of CSV in the loaded chunk. A line with a stray quote or a line end in a cell is left to the parser.
import { OPEN_BRACE } from "../../runtime/json-buffer.js";
import {
  chunkBytes,
  chunkWords,
  copyToScratch,
  digitsEnd,
  HIGH_BITS,
  lowestByte,
  SCRATCH,
  unescapedEnd,
} from "../../runtime/json-bytes.js";
import { hold, holdScratch, IS_ASCII, IS_COUNT, IS_CSV, IS_NULL, MAX_COUNT_DIGITS } from "./cell.js";

// The engine folds a local constant into compiled code, but not an import.
const bytes = chunkBytes;
const words = chunkWords;
const QUOTE = 0x22;

/** Where the next line begins, or -1 unless the line at `start` is plain and has `count` cells. */
export function scanCsvLine(start: number, count: number, payload: number, delimiter: number): number {
  for (let cell = 0, at = start; ; at++) {
    if (bytes[at] !== QUOTE) at = scanBare(cell, at, delimiter);
    else at = cell === payload && bytes[at + 1] === OPEN_BRACE ? scanPayload(cell, at) : scanQuoted(cell, at);
    if (at < 0) return -1;
    if (++cell === count) return bytes[at] === 10 ? at + 1 : bytes[at] === 13 && bytes[at + 1] === 10 ? at + 2 : -1;
    if (bytes[at] !== delimiter) return -1;
  }
}

/** Where the record after any other begins, or -1 where a quote leaves that in doubt, or the chunk ends. */
export function pastCsvRecord(start: number, end: number, delimiter: number): number {
  for (let at = start; at < end; at++) {
    if (bytes[at] === QUOTE) {
      for (at++; bytes[at] !== QUOTE || bytes[++at] === QUOTE; at++) if (at >= end) return -1;
      while (bytes[at] === 13 || bytes[at] === 32) at++;
    } else while (bytes[at] !== delimiter && bytes[at] !== 10 && at < end) at++;
    if (bytes[at] !== delimiter) return bytes[at] === 10 ? at + 1 : -1;
  }
  return -1;
}

/** Where the first delimiter, quote, control character or byte outside ASCII is. */
function bareEnd(from: number, delimiter: number): number {
  const delimiters = Math.imul(delimiter, 0x01010101);
  for (let at = from; ; at = (at + 4) | 0) {
    const word = words.getInt32(at, true);
    const stops = (word | ((word ^ 0x02020202) - 0x21212121) | ((word ^ delimiters) - 0x01010101)) & HIGH_BITS;
    if (stops !== 0) return (at + lowestByte(stops)) | 0;
  }
}

function scanBare(cell: number, start: number, delimiter: number): number {
  let end = bareEnd(start, delimiter);
  let kind = end === start ? IS_NULL : isCount(start, end) ? IS_COUNT : IS_ASCII;
  for (; (bytes[end] as number) >= 0x80; kind = IS_CSV) end = bareEnd(end + 1, delimiter);
  hold(cell, kind, start, end);
  return end;
}

/** Its number is spelt exactly as the text is. */
function isCount(start: number, end: number): boolean {
  return end - start <= MAX_COUNT_DIGITS && digitsEnd(start) === end && (bytes[start] !== 0x30 || end === start + 1);
}

function scanQuoted(cell: number, start: number): number {
  const plainEnd = bareEnd(start + 1, QUOTE);
  let end = plainEnd;
  while (bytes[end] !== QUOTE || bytes[end + 1] === QUOTE) {
    if ((bytes[end] as number) < 0x20) return -1;
    end = unescapedEnd(end + (bytes[end] === QUOTE ? 2 : 1));
  }
  const kind = end === start + 1 ? IS_NULL : isCount(start + 1, end) ? IS_COUNT : IS_ASCII;
  hold(cell, end === plainEnd ? kind : IS_CSV, start + 1, end);
  return end + 1;
}

function scanPayload(cell: number, start: number): number {
  for (let from = start + 1, to = SCRATCH; ; to++) {
    const length = copyToScratch(from, to);
    from += length;
    to += length;
    const stop = bytes[from++] as number;
    if (stop < 0x20) return -1;
    if (stop === QUOTE && bytes[from++] !== QUOTE) {
      holdScratch(cell, to);
      return from - 1;
    }
  }
}
