// Prints JSON of any length for Protobuf and Avro, whose encoders check each value first and have no other path to fall
// back on. Each function here leaves room at the cursor for any number.
import { COLON, JSON_CAPACITY, type JsonToken, jsonBuffer, jsonCursor, jsonToken, jsonUnits } from "./json-buffer.js";
import { printMark, printNumber, printText, printToken } from "./json-print.js";
import { printString } from "./json-print-string.js";
import { quoteJson } from "./json-write.js";

// The engine folds a local constant into compiled code, but not an import.
const units = jsonUnits;
const cursor = jsonCursor;

/** The text before what the buffer holds. */
const spilled = { text: "" };

type Print<Value> = (value: Value, depth: number) => unknown;

export function streamJson<Value>(print: Print<Value>, value: Value, depth: number): string {
  if (cursor.busy) return streamWithin(print, value, depth);
  cursor.at = 0;
  cursor.busy = true;
  try {
    print(value, depth);
    return spilled.text + jsonBuffer.ucs2Slice(0, 2 * cursor.at);
  } finally {
    spilled.text = "";
    cursor.busy = false;
  }
}

/** For an `Any`, or a getter that encodes: what was being printed is set aside. */
function streamWithin<Value>(print: Print<Value>, value: Value, depth: number): string {
  const [{ at }, { text }] = [cursor, spilled];
  const held = units.slice(0, at);
  spilled.text = "";
  cursor.busy = false;
  try {
    return streamJson(print, value, depth);
  } finally {
    units.set(held);
    spilled.text = text;
    cursor.at = at;
    cursor.busy = true;
  }
}

/** Moves all out of the buffer, and then `more`, but for the last character: it tells whether a comma is due. */
export function spillJson(more = ""): void {
  const text = jsonBuffer.ucs2Slice(0, 2 * cursor.at) + more;
  spilled.text += text.slice(0, -1);
  cursor.at = 0;
  printText(text.slice(-1));
}

function keepRoom(): void {
  if (cursor.at > JSON_CAPACITY / 2) spillJson();
}

export function streamMark(mark: number): void {
  printMark(mark);
  keepRoom();
}

/** Starts an item or a member: a comma, unless its array or object has just been opened. */
export function streamItem(): void {
  const { at } = cursor;
  units[at] = 44;
  cursor.at = ((units[at - 1] as number) | 32) === 123 ? at : at + 1;
  keepRoom();
}

export function streamText(text: string): void {
  if (!printText(text)) spillJson(text);
  keepRoom();
}

export function streamToken(token: JsonToken): void {
  if (!printToken(token)) spillJson(token.text);
  keepRoom();
}

/** Frozen, so that the engine takes each for a constant. */
export function quotedTokens(texts: readonly string[], ending = ""): readonly JsonToken[] {
  return Object.freeze(texts.map((text) => jsonToken(JSON.stringify(text) + ending)));
}

/** Starts a member whose token ends in a colon. */
export function streamKey(token: JsonToken): void {
  streamItem();
  streamToken(token);
}

export function streamString(text: string): void {
  if (!printString(text)) spillJson(quoteJson(text));
}

export function streamMapKey(key: string): void {
  streamItem();
  streamString(key);
  streamMark(COLON);
}

/** JSON has no numbers for NaN and the infinities, so both formats write them as text. */
export function streamDouble(value: number): void {
  if (!printNumber(value)) streamText(`"${value}"`);
}
