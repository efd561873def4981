import {
  copyPlainUnits,
  JSON_CAPACITY,
  JSON_SPARE,
  jsonBuffer,
  jsonCursor,
  jsonUnits,
  NEEDS_CARE,
} from "./json-buffer.js";
import { printJson } from "./json-print.js";
import { needsNoEscape } from "./json-write.js";
import { isSurrogatePair, unitAt, unitCount } from "./text-units.js";

// The engine folds a local constant into compiled code, but not an import.
const units = jsonUnits;
const cursor = jsonCursor;

/** From this length, a native copy and a loop over whole words beat a loop over the string. */
const LONG_STRING = 52;

/** Gives `false`, and leaves the cursor alone, for text that has a lone surrogate or does not fit. */
export function printString(text: unknown): boolean {
  if (typeof text !== "string") return false;
  const length = unitCount(text);
  let { at } = cursor;
  if (length >= LONG_STRING || at + 2 * length > JSON_CAPACITY) return printLongString(text, length);
  units[at++] = 34;
  for (let index = 0; index < length; index++) {
    const unit = unitAt(text, index);
    if (NEEDS_CARE[unit] !== 0) {
      if (unit !== 34 && unit !== 92) return printLongString(text, length);
      units[at++] = 92;
    }
    units[at] = unit;
    at = (at + 1) | 0;
  }
  units[at] = 34;
  cursor.at = at + 1;
  return true;
}

const ESCAPES = Array.from({ length: 93 }, (_, unit) => JSON.stringify(String.fromCharCode(unit)).slice(1, -1));

function printLongString(text: string, length: number): boolean {
  let at = cursor.at | 0;
  if (at + length > JSON_CAPACITY) return false;
  let from = JSON_SPARE;
  const end = from + length;
  jsonBuffer.ucs2Write(text, 2 * from);
  units[end] = 0;
  units[at++] = 34;
  for (;;) {
    if (at + end - from > JSON_CAPACITY) return false;
    const plain = copyPlainUnits(from, at);
    at += plain;
    from += plain;
    let unit = units[from++] as number;
    for (; NEEDS_CARE[unit] === 0; unit = units[from++] as number) units[at++] = unit;
    if (from > end) break;
    if (unit < 0xd800) {
      const escaped = ESCAPES[unit] as string;
      for (let index = 0; index < escaped.length; index++) units[at++] = unitAt(escaped, index);
    } else {
      const trail = units[from++] as number;
      if (!isSurrogatePair(unit, trail)) return false;
      units[at++] = unit;
      units[at++] = trail;
    }
  }
  units[at] = 34;
  cursor.at = at + 1;
  return true;
}

/** What goes between the quotes of a JSON string. */
export function escapeJson(text: string): string {
  if (needsNoEscape(text)) return text;
  return ((unitCount(text) >= 2 * LONG_STRING && printJson(text, printString)) || JSON.stringify(text)).slice(1, -1);
}
