import { remembered } from "../model/remembered.js";
import { isMoney } from "../model/units.js";
import { asEpoch, type InferredUnit, prefixScales, unitSymbols, unitWords } from "./unit-words.js";

const TIME_WORDS =
  /^(time|timestamp|ts|at|duration|timeout|delay|latency|interval|elapsed|ttl|wait|age|period|epoch|unix|uptime)$/;
const TIME_NOUNS = /^(deadline|backoff|lag|since|expiry|expires|((milli|micro|nano)?sec(ond)?s?))$/;
const MONEY_WORDS =
  /^(amount|price|cost|fee|fees|total|subtotal|balance|budget|bid|revenue|spend|tax|discount|refund|payout|net|gross)$/;
const PRICE_WORDS = /^(amount|price|cost|fees?|charge|fare|rent|wage|salary|budget|revenue|spend|tax|discount)$/;
const INSTANT_WORDS = /^(epoch|unix|at)$/;
// `hour` is a part of a date and `second` an ordinal more often than either is a unit.
const NOT_A_SUFFIX = /^(second|minute|hour|day|week|month|year|bit|byte|degree|meter|foot|cent)$/;
const SAFE_SYMBOLS = /^(ms|ns|kb|mb|gb|tb|mm|cm|km|mg|kg|ml|lb|oz|ft|deg|rad)$/;
const TIME_SYMBOLS = /^(s|us|h|hr|nano)$/;
const SIZED_BY = new Map([
  ["m", /^(distance|length|height|width|depth|altitude|radius)$/],
  // In Kubernetes, `memory_mi` counts mebibytes.
  ["mi", /^(distance|length|radius|range|trip|odometer|mileage|visibility|speed)$/],
  ["g", /^(weight|mass)$/],
]);

export function wordsOf(name: string): string[] {
  const spaced = name
    .replace(/([KMG])iB/g, "$1ib")
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .replace(/([A-Z])([A-Z][a-z])/g, "$1 $2");
  return spaced
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}

/** "Total" and "net" come before times as often as before money. */
export function namesMoney(words: readonly string[]): boolean {
  const isMoneyWord = (word: string): boolean => MONEY_WORDS.test(word) && word !== "total" && word !== "net";
  return words.some(isMoneyWord) && !words.some((word) => TIME_WORDS.test(word));
}

/** The scale of a bare prefix among the words, unless one of them says that it counts time. */
export function barePrefixScale(words: readonly string[]): number | undefined {
  const saysTime = (word: string): boolean => TIME_WORDS.test(word) || TIME_NOUNS.test(word);
  return words.some(saysTime) ? undefined : prefixScales.get(words.findLast((word) => prefixScales.has(word)) ?? "");
}

function suffixCode(word: string, before: readonly string[]): string | undefined {
  // A fluid ounce is no mass, and has two sizes.
  if (NOT_A_SUFFIX.test(word) || /^(fl|fluid|troy)$/.test(before.at(-1) ?? "")) return undefined;
  // `visits_last_30_days` counts visits.
  if (/(?:^| )(?:last|past|next|over|within|first|trailing|previous) ?\d+$/.test(before.join(" "))) return undefined;
  const context = TIME_SYMBOLS.test(word) ? TIME_WORDS : SIZED_BY.get(word);
  const trusted = context
    ? before.some((earlier) => context.test(earlier))
    : SAFE_SYMBOLS.test(word) && before.length > 0;
  return unitWords.get(word) ?? (trusted ? unitSymbols.get(word) : undefined);
}

/** The unit after a name's last "per", as in `price_per_kg`. */
export function perInName(name: string): string | undefined {
  const [per, last = ""] = wordsOf(name).slice(-2);
  return per === "per" ? (unitWords.get(last) ?? unitSymbols.get(last)) : undefined;
}

/** The unit that a numeric field's name ends in: `timeout_ms`, `retrySeconds`, `bytes_per_second`, `cost_micros`. */
export const unitInName = remembered(suffixUnit, 10_000);

function suffixUnit(name: string): InferredUnit | undefined {
  const before = wordsOf(name);
  if (/^units?$/.test(before.at(-1) ?? "")) before.pop();
  const last = before.pop() ?? "";

  if (before.at(-1) === "per") {
    const per = unitWords.get(last) ?? unitSymbols.get(last);
    const counted = suffixCode(before.at(-2) ?? "", before.slice(0, -2)) ?? "1";
    // A price per kg counts money, in a unit that this name may not give.
    if (counted === "1" && before.some((word) => PRICE_WORDS.test(word))) return undefined;
    return per && ![per, counted].some((code) => isMoney(code) || code.includes("/"))
      ? { unit: `${counted}/${per}` }
      : undefined;
  }
  if ((last === "minor" || last === "major") && before.some((word) => MONEY_WORDS.test(word)))
    return { unit: `money.${last}` };
  if (last === "micros" && namesMoney(before)) return { unit: "money.major", scale: 6 };
  const code = suffixCode(last, before);
  if (code === undefined) return undefined;
  const isInstant =
    before.some((word) => INSTANT_WORDS.test(word)) && !before.includes("least") && !before.includes("most");
  const orScale = prefixScales.has(last) ? barePrefixScale([...before, last]) : undefined;
  return { unit: isInstant ? asEpoch(code) : code, ...(orScale && { orScale }) };
}
