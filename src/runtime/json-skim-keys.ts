// Recognises unknown keys and enum values in the loaded chunk without making strings of them.
import { MAX_FAST_DEPTH } from "./json-buffer.js";
import { TextCache } from "./json-bytes.js";
import { undeclaredPath, undeclaredProperties } from "./json-read.js";
import { keyEnd, skimCursor, valueEnd } from "./json-skim.js";

/** Gives the path to report a key at, or `false` to give up. */
type UnknownKeys = TextCache<string | false>;

/** For an object with the `known` keys, which may be spelt in more ways than its skimmer expects. */
export function unknownKeys(known: readonly string[], path: string): UnknownKeys {
  return new TextCache((text) => {
    const key: string = JSON.parse(text.slice(0, text.lastIndexOf(":")));
    return !known.includes(key) && undeclaredPath(path, key);
  });
}

/** Where the member ends, or -1. */
export function unknownMemberEnd(keys: UnknownKeys, start: number, depth: number): number {
  const value = keyEnd(start);
  const path = value >= 0 && keys.get(start, value);
  if (path === false) return -1;
  undeclaredProperties.paths?.add(path);
  return valueEnd(value, depth);
}

/** A table of JSON texts, each with what it stands for. */
export function skimConstants(pairs: readonly (readonly [string, unknown])[]): TextCache<unknown> {
  const values = new Map(pairs);
  return new TextCache((text) => values.get(text));
}

export function skimConstant(constants: TextCache<unknown>): unknown {
  const start = skimCursor.at;
  const end = valueEnd(start, MAX_FAST_DEPTH);
  if (end < 0) return undefined;
  skimCursor.at = end;
  return constants.get(start, end);
}
