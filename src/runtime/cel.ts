// What compiled CEL calls. A helper throws where CEL has an error, and the expression then does not hold.
import { isByteArray } from "./binary-values.js";
import { Fraction } from "./fraction.js";
import { patternEngine, type TextTest } from "./pattern.js";
import { definedEntries, isNumber } from "./same.js";

/** `undefined` is the answer that depends on an absent field. */
type Truth = boolean | undefined;

/** A `number` while it is safe, so that the usual case allocates nothing. */
type Integer = number | bigint;

/** `exists` where `decisive` is true, and `all` where it is false: one such answer outweighs errors and absences. */
export function celDecide<Item>(decisive: boolean, items: readonly Item[], test: (item: Item) => Truth): Truth {
  let outcome: Truth = !decisive;
  let failure: unknown;
  for (const item of items) {
    try {
      const answer = test(item);
      if (answer === decisive) return decisive;
      if (answer === undefined) outcome = undefined;
    } catch (error) {
      failure = error;
    }
  }
  if (failure) throw failure;
  return outcome;
}

/** `||` where `decisive` is true, and `&&` where it is false. */
export function celEither(decisive: boolean, ...sides: (() => Truth)[]): Truth {
  return celDecide(decisive, sides, answerOf);
}

function answerOf(side: () => Truth): Truth {
  return side();
}

/** `map`, giving `undefined` if any result depends on an absent field. */
export function celMap<Item>(items: readonly Item[], transform: (item: Item) => unknown): unknown[] | undefined {
  const results = items.map(transform);
  return results.includes(undefined) ? undefined : results;
}

export function celAdd(a: Integer, b: Integer): Integer {
  if (typeof a === "bigint" && typeof b === "bigint") return a + b;
  return typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b) ? a + b : BigInt(a) + BigInt(b);
}

export function celSubtract(a: Integer, b: Integer): Integer {
  return celAdd(a, -b);
}

export function celMultiply(a: Integer, b: Integer): Integer {
  return typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b) ? a * b : BigInt(a) * BigInt(b);
}

export function celDivide(a: Integer, b: Integer): Integer {
  return BigInt(a) / BigInt(b);
}

export function celRemainder(a: Integer, b: Integer): Integer {
  return BigInt(a) % BigInt(b);
}

export function celFail(): never {
  throw new RangeError("the expression has no value");
}

/** Holds a value of no declared type to the one that an operator needs. */
export function celExpect(value: unknown, type: "bool" | "string" | "number" | "list"): unknown {
  if (type === "number") return isNumber(value) ? value : celFail();
  if (type === "list") return Array.isArray(value) ? value : celFail();
  return typeof value === (type === "bool" ? "boolean" : type) ? value : celFail();
}

/** What a macro or `in` goes through: a list's items, or a map's keys. */
export function celItems(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  return typeof value === "object" && value !== null ? definedEntries(value).map(([key]) => key) : celFail();
}

/** A list's item, which must exist, or a map's value, which may be absent. */
export function celIndex(holder: unknown, key: unknown): unknown {
  if (Array.isArray(holder)) return isNumber(key) && Number(key) in holder ? holder[Number(key)] : celFail();
  if (typeof holder !== "object" || holder === null) return celFail();
  return Object.hasOwn(holder, String(key)) ? (holder as Record<string, unknown>)[String(key)] : undefined;
}

export function celSize(value: unknown): number {
  if (typeof value === "string") return [...value].length;
  return isByteArray(value) ? value.length : celItems(value).length;
}

/** Orders two numbers, or two strings or byte strings by code point. `NaN` says that they have no order. */
export function celCompare(a: unknown, b: unknown): number {
  if (isNumber(a) && isNumber(b)) return a < b ? -1 : a > b ? 1 : a >= b ? 0 : Number.NaN;
  if (typeof a === "string" && typeof b === "string") return celCompare(celBytes(a), celBytes(b));
  if (!(isByteArray(a) && isByteArray(b))) return celFail();
  const at = a.findIndex((byte, index) => byte !== b[index]);
  return at < 0 ? a.length - b.length : (a[at] ?? 0) - (b[at] ?? -1);
}

export function celInt(value: unknown): Integer {
  if (value instanceof Fraction) return value.numerator / value.denominator;
  if (typeof value === "string") return /^[+-]?\d{1,20}$/.test(value) ? BigInt(value) : celFail();
  return typeof value === "number" ? BigInt(Math.trunc(value)) : typeof value === "bigint" ? value : celFail();
}

export function celUnsigned(value: Integer): Integer {
  return value >= 0 ? value : celFail();
}

export function celDouble(value: unknown): number {
  if (isNumber(value)) return Number(value);
  const parsed = typeof value === "string" && /^\S+$/.test(value) ? Number(value) : Number.NaN;
  return Number.isNaN(parsed) ? celFail() : parsed;
}

export function celString(value: unknown): string {
  if (isByteArray(value)) return new TextDecoder("utf-8", { fatal: true }).decode(value);
  if (value instanceof Fraction) return String(value.toNumber());
  return typeof value === "object" ? celFail() : String(value);
}

export function celBytes(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

export function celAsciiCase(text: string, upper: boolean): string {
  return text.replace(/[a-z]+/gi, (letters) => (upper ? letters.toUpperCase() : letters.toLowerCase()));
}

export function celSubstring(text: string, start: Integer, end?: Integer): string {
  const characters = [...text];
  const stop = end ?? characters.length;
  if (start < 0 || stop < start || stop > characters.length) return celFail();
  return characters.slice(Number(start), Number(stop)).join("");
}

/** Turns an offset in UTF-16 units, as `indexOf` gives it, into one in code points. */
export function celOffset(text: string, offset: number): number {
  return offset < 0 ? offset : celSize(text.slice(0, offset));
}

/** A pattern may start with RE2's flags, as in `(?i)abc`. */
export function celExpression(pattern: string): [source: string, flags: string] {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  // RE2 lets any punctuation be escaped, and JavaScript's Unicode mode does not.
  const source = pattern
    .slice(prefix.length)
    .replace(/\\(\W)/gu, (_, mark: string) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
  return [source, `${flags}u`];
}

export function celPattern(pattern: string): TextTest {
  return patternEngine.compile(...celExpression(pattern));
}

/** The shortest decimal that a 32-bit float stands for: 1.1, for 1.100000023841858. */
export function celShortest(float: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(float.toPrecision(digits));
    if (Math.fround(short) === float) return short;
  }
  return float;
}
