import type { Field } from "../model/shape.js";
import { isMoney, parseUnit } from "../model/units.js";
import { isCurrency } from "../runtime/currencies.js";
import { fitsLoosely } from "./same-unit.js";
import { wordsOf } from "./unit-in-name.js";
import { plainProse, unitsInProse } from "./unit-in-prose.js";
import { type InferredUnit, unitSymbols, unitWords } from "./unit-words.js";

/*
 * A hint is a unit's word that stands where it could be something else, as in `duration_min`. It is too weak to give a
 * field a unit. But when an edit puts another unit of the same kind in its place, both were units.
 */

const WEAK_WORDS = new Map(
  Object.entries({
    pounds: "[lb_av]",
    bar: "bar",
    bps: "10*-4",
    centilitres: "cL",
    centiliters: "cL",
    decilitres: "dL",
    deciliters: "dL",
    fraction: "1",
    ratio: "1",
    minor: "money.minor",
    major: "money.major",
  }),
);
const WEAK_IN_NAMES = new Map(
  Object.entries({
    c: "Cel",
    f: "[degF]",
    k: "K",
    bp: "10*-4",
    w: "W",
    kw: "kW",
    mw: "MW",
    gw: "GW",
    wh: "W.h",
    v: "V",
    kv: "kV",
    mv: "mV",
    uv: "uV",
    a: "A",
    ma: "mA",
    ka: "kA",
    ah: "A.h",
    kj: "kJ",
    mj: "MJ",
    gj: "GJ",
    mpa: "MPa",
    l: "L",
    cl: "cL",
    floz: "[foz_us]",
    ozt: "[oz_tr]",
    dl: "dL",
    cbm: "m3",
    cft: "[cft_i]",
  }),
);
const SCALES = new Map(Object.entries({ tenths: 1, hundredths: 2, thousandths: 3, thousands: -3, millions: -6 }));
const SINGULAR = /^(second|minute|hour|day|week|month|year|bit|foot|degree)$/;
export const EXAMPLES = /\b(?:e\.g\.|i\.e\.|for example|such as|example:).*?(?:\)|\. |$)/gi;
const WORD = /(?:\b([a-z]+) of (?:an? )?|(\d[\d.,]* ?))?([a-z]+)/gi;
// "Degrees" alone fits any temperature, and would hide a change of the word after it.
const DEGREES_OF = /\bdegrees? (?=celsius|celcius|centigrade|fahrenheit|kelvin)/gi;
const TEMPERATURE_LETTER = /[°º] ?([CF])\b|\(([CF])\)/g;
const CURRENCY = /(?:\b[Ii]n |\()([A-Z]{3})\b|\b([Dd]ollars|[Ee]uros|[Pp]ounds)\b|(?:\b[Ii]n |\()([$€£])(?![\w{])/g;
const SIGNS: Readonly<Record<string, string>> = { $: "dollars", "€": "EUR", "£": "pounds", euros: "EUR" };

const SPELT_CURRENCIES = Object.entries({
  USD: "(?:us|u\\.s\\.|american) (?:dollars|cents)",
  CAD: "canadian (?:dollars|cents)",
  AUD: "australian (?:dollars|cents)",
  NZD: "new zealand (?:dollars|cents)",
  SGD: "singapore (?:dollars|cents)",
  HKD: "hong kong (?:dollars|cents)",
  EUR: "euro ?cents",
  GBP: "pence|sterling|british pounds",
  CHF: "swiss francs",
  JPY: "yen",
}).map(([code, words]) => [code, new RegExp(`\\b(?:${words})\\b`, "i")] as const);

// In a name, these codes are far more often words.
const ENGLISH = /^(ALL|TOP|TRY|CUP|PEN|MOP|BOB|GEL|MAD|RUB|SOS|COP|DOP|LAK|AMD|BAM|STD|ATS)$/;

function namesCurrency(code: string): boolean {
  return isCurrency(code) && !ENGLISH.test(code);
}

/** The currencies that a description says its value is in. */
function currenciesInProse(description: string): string[] {
  const text = plainProse(description).replace(EXAMPLES, " ");
  const matches = [...text.matchAll(CURRENCY)];
  const codes = [
    ...matches.flatMap(([, code]) => (code && isCurrency(code) ? code : [])),
    ...SPELT_CURRENCIES.flatMap(([code, words]) => (words.test(text) ? code : [])),
  ];
  const words = matches.flatMap(([, , word, sign]) => (word ?? sign)?.toLowerCase() ?? []);
  return codes.length > 0 ? codes : words.map((word) => SIGNS[word] ?? word);
}

/** Every unit that a description mentions, outside its examples and quantities. */
export function hintsInProse(description: string): InferredUnit[] {
  const text = plainProse(description)
    .replace(EXAMPLES, " ")
    .replace(DEGREES_OF, "")
    .replace(TEMPERATURE_LETTER, " deg$1$2 ");
  const hints = [...text.matchAll(WORD)].flatMap(([, part = "", number, written = ""]): InferredUnit[] => {
    const word = written.toLowerCase();
    const scale = SCALES.get(part.toLowerCase());
    if (number || (SINGULAR.test(word) && scale === undefined)) return [];
    const symbol =
      (written.length > 1 && !/^(us|min)$/.test(word)) || written === text ? unitSymbols.get(written) : undefined;
    const unit = symbol ?? unitWords.get(word) ?? WEAK_WORDS.get(word);
    return unit ? [{ unit, scale }] : [];
  });
  hints.push(...unitsInProse(text));
  const isPlainAmount = !hints.some(({ unit }) => isMoney(unit)) && currenciesInProse(description).length > 0;
  return isPlainAmount ? [...hints, { unit: "money.major" }] : hints;
}

function hintOfWord(word: string): InferredUnit[] {
  const unit = unitWords.get(word) ?? unitSymbols.get(word) ?? WEAK_WORDS.get(word) ?? WEAK_IN_NAMES.get(word);
  return unit ? [{ unit }] : namesCurrency(word.toUpperCase()) ? [{ unit: "money.major" }] : [];
}

export function hintsInName(name: string): InferredUnit[] {
  return nameWords(name).flatMap(hintOfWord);
}

function nameWords(name: string): string[] {
  return wordsOf(name.replace(/\d+/g, " $& "))
    .join(" ")
    .replace(/\b(?:(troy)|fl|fluid) (?:oz|ounces?)\b/, (_, troy) => (troy ? "ozt" : "floz"))
    .split(" ");
}

/** The one word in which two names differ. */
export function swappedWord(older: string, newer: string): readonly [string, string] | undefined {
  const [was, is] = [nameWords(older), nameWords(newer)];
  const [swap, another] = was.flatMap((word, at) => (word === is[at] ? [] : [[word, is[at] ?? ""] as const]));
  return was.length === is.length && !another ? swap : undefined;
}

function kindOf({ unit }: InferredUnit): string | undefined {
  return isMoney(unit) ? "money" : ["Cel", "[degF]", "K"].includes(unit) ? "temperature" : parseUnit(unit)?.dimension;
}

/** Each thing that only `was` has, with each that only `is` has. */
export function replaced<T>(was: readonly T[], is: readonly T[], same: (a: T, b: T) => boolean): [T, T][] {
  const without = (these: readonly T[], those: readonly T[]): T[] =>
    these.filter((one) => !those.some((other) => same(one, other) || same(other, one)));
  const gained = without(is, was);
  return without(was, is).flatMap((lost) => gained.map((other): [T, T] => [lost, other]));
}

export interface Swap<T = string> {
  readonly was: T;
  readonly is: T;
  readonly source: "name" | "description";
}

type Worded = Pick<Field, "name" | "doc">;

/** A unit in a field's name or description that gave way to another of its kind. */
export function swappedUnit(
  older: Worded,
  newer: Worded,
  counts?: (lost: InferredUnit) => boolean,
): Swap<InferredUnit> | undefined {
  const hints = {
    name: swappedWord(older.name, newer.name)?.map(hintOfWord) ?? [],
    description: older.doc === newer.doc ? [] : [older, newer].map(({ doc = "" }) => hintsInProse(doc)),
  };
  for (const source of ["name", "description"] as const) {
    const [before = [], after = []] = hints[source];
    const [was, is] =
      replaced(before, after, fitsLoosely).find(([a, b]) => kindOf(a) === kindOf(b) && (counts?.(a) ?? true)) ?? [];
    if (was && is) return { was, is, source };
  }
  return undefined;
}

/** The same for a currency: `amount_usd` to `amount_eur`, or "in dollars" to "in euros". */
export function swappedCurrency(older: Worded, newer: Worded): Swap | undefined {
  const [from = "", to = ""] = swappedWord(older.name, newer.name)?.map((word) => word.toUpperCase()) ?? [];
  if (namesCurrency(from) && namesCurrency(to)) return { was: from, is: to, source: "name" };
  if (older.doc === newer.doc) return undefined;
  // The code of every dollar ends in D, and of every pound in P.
  const same = (a: string, b: string): boolean =>
    a === b || (a === "dollars" && b.endsWith("D")) || (a === "pounds" && b.endsWith("P"));
  const [was, is] = replaced(currenciesInProse(older.doc ?? ""), currenciesInProse(newer.doc ?? ""), same)[0] ?? [];
  return was && is ? { was, is, source: "description" } : undefined;
}
