// Recognises keys and enum values at the cursor without making strings of them.
import { type JsonToken, jsonCursor, jsonToken, jsonUnits, jsonView } from "./json-buffer.js";
import { afterSpace, scanMark } from "./json-scan.js";

interface Entry<Value> extends JsonToken {
  readonly value: Value;
  /** Another entry in the same slot. */
  readonly collision: Entry<Value> | undefined;
  /** The key that came after this one last time. Writers keep to one order, whichever it is. */
  next: Entry<Value> | undefined;
}

export interface JsonTokens<Value> {
  readonly slots: readonly (Entry<Value> | undefined)[];
  /** Their `next` is the first key of an object, and the key after an unknown one. */
  readonly opening: Entry<Value>;
  readonly unknown: Entry<Value>;
}

function entryOf<Value>(spelling: string, value: Value, collision?: Entry<Value>): Entry<Value> {
  const { text, length, words } = jsonToken(spelling);
  return { text, length, words, value, collision, next: undefined };
}

/** The `value` of what `scanKey` gives for a key that the table lacks. */
export const UNKNOWN_KEY = -1;

/** A table of JSON texts, each with what it stands for. */
export function jsonTokens<Value>(pairs: readonly (readonly [string, Value])[]): JsonTokens<Value | number> {
  const slots = new Array<Entry<Value | number> | undefined>(2 ** (33 - Math.clz32(pairs.length))).fill(undefined);
  for (const [text, value] of pairs) {
    let hash = 0;
    for (let at = 0; at < text.length; at++) if (text[at] !== '"') hash = (hash * 31 + text.charCodeAt(at)) & 0xffffff;
    const slot = hash & (slots.length - 1);
    slots[slot] = entryOf(text, value, slots[slot]);
  }
  return { slots, opening: entryOf("", UNKNOWN_KEY), unknown: entryOf("", UNKNOWN_KEY) };
}

/** A table of keys, each standing for the index of its list of spellings. */
export function jsonKeys(...members: (string | readonly string[])[]): JsonTokens<number> {
  return jsonTokens(
    members.flatMap((keys, index) => [keys].flat().map((key) => [JSON.stringify(key), index] as const)),
  );
}

function isAt({ text, length, words }: JsonToken, at: number): boolean {
  const last = words.length - 1;
  if (last < 0) {
    for (let unit = 0; unit < length; unit++) if (jsonUnits[at + unit] !== text.charCodeAt(unit)) return false;
    return true;
  }
  for (let word = 0; word < last; word++)
    if (jsonView.getFloat64(2 * at + 8 * word, true) !== words[word]) return false;
  return jsonView.getFloat64(2 * (at + length) - 8, true) === words[last];
}

/** Moves past a string without escapes, or a bare word. */
function lookUp<Value>({ slots, unknown }: JsonTokens<Value>, start: number): Entry<Value> | undefined {
  let hash = 0;
  let at = start;
  let unit = jsonUnits[at] as number;
  if (unit === 34) {
    for (unit = jsonUnits[++at] as number; unit !== 34; unit = jsonUnits[++at] as number) {
      if (unit < 32 || unit === 92) return undefined;
      hash = (hash * 31 + unit) & 0xffffff;
    }
    at++;
  } else {
    for (; unit > 32 && unit !== 44 && unit !== 93 && unit !== 125; unit = jsonUnits[++at] as number)
      hash = (hash * 31 + unit) & 0xffffff;
  }
  jsonCursor.at = at;
  for (let entry = slots[hash & (slots.length - 1)]; entry !== undefined; entry = entry.collision)
    if (entry.length === at - start && isAt(entry, start)) return entry;
  return unknown;
}

export function scanConstant<Value>(constants: JsonTokens<Value>): Value | undefined {
  const entry = lookUp(constants, jsonCursor.at);
  return entry === undefined || entry === constants.unknown ? undefined : entry.value;
}

/** Moves past a key and its colon. */
export function scanKey(keys: JsonTokens<number>, previous: Entry<number>): Entry<number> | undefined {
  const { at } = jsonCursor;
  let key = previous.next;
  if (key !== undefined && isAt(key, at)) {
    const end = at + key.length;
    if (jsonUnits[end] === 58) {
      jsonCursor.at = afterSpace(end + 1);
      return key;
    }
  }
  if (jsonUnits[at] !== 34) return undefined;
  key = lookUp(keys, at);
  if (key !== keys.unknown) previous.next = key;
  return scanMark(58) ? key : undefined;
}
