import { conversion, isEpoch, isMoney, parseUnit, sameUnit, type Unit } from "../model/units.js";
import { minorDigits } from "../runtime/currencies.js";
import type { Meaning } from "./meaning.js";
import { asEpoch } from "./unit-words.js";

type Counted = Pick<Meaning, "unit" | "scale" | "currency" | "currencyField">;

/** In a fixed currency, minor units are just a scale of the major unit. */
export function unitOf({ unit, scale = 0, currency }: Counted): Unit | undefined {
  const digits = unit === "money.minor" && currency !== undefined ? minorDigits(currency) : undefined;
  if (digits !== undefined) return parseUnit("money.major", scale + digits);
  return unit === undefined ? undefined : parseUnit(unit, scale);
}

export function countsTheSame(a: Counted, b: Counted): boolean {
  const currency = a.currency ?? b.currency;
  const [first, second] = [unitOf({ ...a, currency }), unitOf({ ...b, currency })];
  return first && second ? sameUnit(first, second) : a.unit === b.unit && (a.scale ?? 0) === (b.scale ?? 0);
}

/** What turns a value in a currency, or in none, from one unit into another. `NaN` if no factor does. */
export function factorBetween(was: Counted, is: Counted, currency: string): number {
  const [from, to] = [was, is].map((counted) => unitOf({ ...counted, currency: currency || is.currency }));
  const ratio = from && to && conversion(from, to);
  return ratio ? Number(ratio.times) / Number(ratio.per) : Number.NaN;
}

function isTime(unit: string): boolean {
  return isEpoch(unit) || parseUnit(unit)?.dimension === parseUnit("s")?.dimension;
}

/** Prose is loose: "in milliseconds" also fits a time since 1970, "MB" is often meant as 2^20 bytes, and so on. */
export function fitsLoosely(inferred: Counted & Pick<Meaning, "orScale">, other: Counted): boolean {
  const { unit = "", orScale: scale } = inferred;
  if (scale !== undefined && other.unit !== undefined && !isTime(other.unit)) {
    return countsTheSame({ unit: isMoney(other.unit) ? "money.major" : other.unit, scale }, other);
  }
  const readings = [
    unit,
    isEpoch(other.unit) ? asEpoch(unit) : unit,
    unit.replace(/^([kMGT])By(?=$|\/)/, (_, prefix: string) => `${prefix.toUpperCase()}iBy`),
    ...(unit === "deg" ? ["Cel", "[degF]"] : []),
  ];
  const inHundredths = other.unit === "money.major" && other.scale === 2 && !(other.currency ?? other.currencyField);
  if (unit === "money.minor" && !inferred.scale && inHundredths) return true;
  return readings.some((reading) => countsTheSame({ ...inferred, unit: reading }, other));
}
