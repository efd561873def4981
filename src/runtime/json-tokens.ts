// Recognises keys and enum values at the cursor without making strings of them.
import {
  CLOSE_BRACE,
  COLON,
  COMMA,
  type JsonToken,
  jsonCursor,
  jsonToken,
  jsonUnits,
  jsonView,
  OPEN_BRACE,
} from "./json-buffer.js";
import { undeclaredPath, undeclaredProperties } from "./json-read.js";
import { afterSpace, scanMark } from "./json-scan.js";
import { keyBetween, textBetween } from "./json-scan-string.js";

// The engine folds a local constant into compiled code, but not an import.
const units = jsonUnits;
const cursor = jsonCursor;
const view = jsonView;

interface Entry<Value> extends JsonToken {
  readonly value: Value;
  /** Another entry in the same slot. */
  readonly collision: Entry<Value> | undefined;
  /** The mark before the next key: a comma, or for `opening` a brace. */
  readonly followedBy: number;
  /** The key that came after this one last time. Writers keep to one order, whichever it is. */
  next: Entry<Value> | undefined;
}

export interface JsonTokens<Value> {
  readonly slots: readonly (Entry<Value> | undefined)[];
  /** Their `next` is the first key of an object, and the key after an unknown one. */
  readonly opening: Entry<Value>;
  readonly unknown: Entry<Value>;
}

function entryOf<Value>(spelling: string, value: Value, collision?: Entry<Value>, followedBy = COMMA): Entry<Value> {
  const { text, length, lastOffset, first, second, third, last, rest } = jsonToken(spelling);
  return {
    text,
    length,
    lastOffset,
    first,
    second,
    third,
    last,
    rest: rest && entryOf(rest.text, value),
    value,
    collision,
    followedBy,
    next: undefined,
  };
}

const UNKNOWN_KEY = -1;

/** A table of JSON texts, each with what it stands for. */
export function jsonTokens<Value>(pairs: readonly (readonly [string, Value])[]): JsonTokens<Value | number> {
  const slots = new Array<Entry<Value | number> | undefined>(2 ** (33 - Math.clz32(pairs.length))).fill(undefined);
  for (const [text, value] of pairs) {
    let hash = 0;
    for (let at = 0; at < text.length; at++) if (text[at] !== '"') hash = (hash * 31 + text.charCodeAt(at)) & 0xffffff;
    const slot = hash & (slots.length - 1);
    slots[slot] = entryOf(text, value, slots[slot]);
  }
  return { slots, opening: entryOf("", UNKNOWN_KEY, undefined, OPEN_BRACE), unknown: entryOf("", UNKNOWN_KEY) };
}

/** A table of keys, each standing for the index of its list of spellings. */
export function jsonKeys(...members: (string | readonly string[])[]): JsonTokens<number> {
  return jsonTokens(
    members.flatMap((keys, index) => [keys].flat().map((key) => [JSON.stringify(key), index] as const)),
  );
}

function isTextAt(text: string, at: number): boolean {
  for (let unit = 0; unit < text.length; unit++) if (units[at + unit] !== text.charCodeAt(unit)) return false;
  return true;
}

function isAt(token: JsonToken, at: number): boolean {
  const { lastOffset } = token;
  if (lastOffset < 0) return isTextAt(token.text, at);
  const byte = at << 1;
  return (
    view.getFloat64(byte, true) === token.first &&
    view.getFloat64(byte + lastOffset, true) === token.last &&
    (lastOffset <= 8 || view.getFloat64(byte + 8, true) === token.second) &&
    (lastOffset <= 16 || view.getFloat64(byte + 16, true) === token.third) &&
    (token.rest === undefined || isAt(token.rest, at + 12))
  );
}

/** Moves past a string without escapes, or a bare word. */
function lookUp<Value>({ slots, unknown }: JsonTokens<Value>, start: number): Entry<Value> | undefined {
  let hash = 0;
  let at = start;
  let unit = units[at] as number;
  if (unit === 34) {
    for (unit = units[++at] as number; unit !== 34; unit = units[++at] as number) {
      if (unit < 32 || unit === 92) return undefined;
      hash = (hash * 31 + unit) & 0xffffff;
    }
    at++;
  } else {
    for (; unit > 32 && unit !== 44 && unit !== 93 && unit !== 125; unit = units[++at] as number)
      hash = (hash * 31 + unit) & 0xffffff;
  }
  cursor.at = at;
  for (let entry = slots[hash & (slots.length - 1)]; entry !== undefined; entry = entry.collision)
    if (entry.length === at - start && isAt(entry, start)) return entry;
  return unknown;
}

export function scanConstant<Value>(constants: JsonTokens<Value>): Value | undefined {
  const entry = lookUp(constants, cursor.at);
  return entry === undefined || entry === constants.unknown ? undefined : entry.value;
}

/** What `scanKey` gives at the end of an object, and where it gives up. */
export const NO_MORE_KEYS = entryOf("", -2);
const NO_KEY = entryOf("", -3);

/** Moves to the value of the next member. `previous` is the key before it, or at first the table's `opening`. */
export function scanKey(keys: JsonTokens<number>, previous: Entry<number>): Entry<number> {
  let { at } = cursor;
  const key = previous.next;
  if (units[at] === previous.followedBy && key !== undefined) {
    at += units[at + 1] === 32 ? 2 : 1;
    const end = at + key.length;
    if (isAt(key, at) && units[end] === 58) {
      cursor.at = afterSpace(end + 1);
      return key;
    }
  } else if (units[at] === 125 && previous.followedBy === 44) {
    cursor.at = at + 1;
    return NO_MORE_KEYS;
  }
  return scanUnexpectedKey(keys, previous);
}

const lastKey = { start: 0, end: 0 };

function scanUnexpectedKey(keys: JsonTokens<number>, previous: Entry<number>): Entry<number> {
  const hasMark = scanMark(previous.followedBy);
  if (hasMark === (previous === keys.opening) && scanMark(CLOSE_BRACE)) return NO_MORE_KEYS;
  const start = cursor.at;
  const key = hasMark && units[start] === 34 ? lookUp(keys, start) : undefined;
  lastKey.start = start + 1;
  lastKey.end = cursor.at - 1;
  if (key === undefined || !scanMark(COLON)) return NO_KEY;
  if (key !== keys.unknown) previous.next = key;
  return key;
}

/** The unknown key that was just scanned. */
export function unknownJsonKey(): string {
  return keyBetween(lastKey.start, lastKey.end);
}

/** Reports the unknown key that was just scanned, if anyone asks. That takes the path of its object. */
export function reportUnknownKey(path?: string): boolean {
  if (undeclaredProperties.paths === undefined) return true;
  if (path !== undefined) undeclaredProperties.paths.add(undeclaredPath(path, textBetween(lastKey.start, lastKey.end)));
  return path !== undefined;
}
