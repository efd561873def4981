import { describeUnit, isMoney } from "../model/units.js";
import { minorDigits } from "../runtime/currencies.js";
import { isFloatNoise } from "../runtime/fraction.js";
import { isInferred } from "../semantics/meaning.js";
import { type Currency, currencyOf, currencySite } from "./currency.js";
import { likelierEpochUnit, secondsPerTick } from "./epochs.js";
import type { Fault } from "./fault.js";
import { localTimeProblems } from "./local-time.js";
import type { Privacy } from "./privacy.js";
import { replayRules } from "./rules.js";
import type { Site } from "./site.js";
import type { Values, Visit } from "./walk.js";

export type ReportFault = (fault: Fault) => void;

/** Is given a quantity as a double, its currency, the quantity as it was decoded, and the record that holds it. */
export type QuantityCheck = (amount: number, currency: Currency, exact: unknown, record: Values) => void;

/** A guessed unit may be wrong, so what follows from it only warns. */
function trust({ meaning }: Site): Pick<Fault, "severity" | "fix"> {
  const fix = `The unit was inferred from the field's ${meaning.unitSource}. Declare the right one with \`unit\`; if the event is released, with \`release --correct\`.`;
  return isInferred(meaning) ? { severity: "warning", fix } : {};
}

function currencyCheck(site: Site, report: ReportFault): QuantityCheck | undefined {
  const source = site.meaning.currencyField === undefined ? undefined : currencySite(site);
  if (!source) return undefined;
  const cause = { rule: replayRules.currencyUnknown, path: source.path };
  const refuse = (amount: number, currency: string): void => {
    if (currency === "") {
      const message = "An amount that is not zero has no currency.";
      if (amount !== 0) report({ ...cause, change: "missing", severity: "warning", message });
      return;
    }
    // Anything longer than a mistyped code could be a value that strayed into the field.
    const shown =
      !source.sensitive && (/^[A-Z]{1,4}$/.test(currency) || currencyOf(currency).code !== "")
        ? `"${currency}"`
        : "The value";
    report({ ...cause, change: "unknown", message: `${shown} is not an ISO 4217 currency code.` });
  };
  return (amount, currency) => {
    if (!currency.valid) refuse(amount, currency.written);
  };
}

function hasMoreDecimals(amount: number, exact: unknown, digits: number): boolean {
  if (typeof exact === "string" && !/e/i.test(exact)) return (/\.(\d*[1-9])/.exec(exact)?.[1]?.length ?? 0) > digits;
  if (Number.isInteger(amount) || !Number.isFinite(amount)) return false;
  const rounded = Math.round(amount * 10 ** digits) / 10 ** digits;
  return !isFloatNoise(amount, rounded);
}

function precisionCheck(site: Site, privacy: Privacy, report: ReportFault): QuantityCheck | undefined {
  const { shape, meaning, path } = site;
  if (!isMoney(meaning.unit) || (shape.kind === "scalar" && ["integer", "int64"].includes(shape.type)))
    return undefined;
  const counted = meaning.unit === "money.minor" || (meaning.scale ?? 0) > 0;
  const shown = privacy.shows(site) && !currencySite(site)?.sensitive;
  return (amount, { code: currency }, exact) => {
    const digits = counted ? 0 : minorDigits(currency);
    if (digits === undefined || !hasMoreDecimals(amount, exact, digits)) return;
    const problem = counted
      ? `is not a whole number of ${describeUnit(meaning.unit ?? "", meaning.scale)}`
      : `has more decimals than ${shown ? `the ${digits} of ${currency}` : "its currency"}`;
    const message = `${shown ? amount : "The amount"} ${problem}.`;
    report({
      rule: replayRules.amountTooPrecise,
      path,
      change: counted ? "fraction" : "decimals",
      message,
      ...trust(site),
    });
  };
}

/** A `google.type.Money` may be a price finer than its currency, and has no other unit to say so; that only warns. */
function nanosCheck({ holder, field, path }: Site, report: ReportFault): QuantityCheck | undefined {
  if (holder?.shape.kind !== "record" || holder.shape.name !== "google.type.Money" || field?.name !== "nanos")
    return undefined;
  const cause = { rule: replayRules.amountTooPrecise, path };
  const fix = "`nanos` counts billionths of a major unit, with the sign of `units`: EUR 0.99 is 990000000.";
  return (nanos, { code }, _, { units }) => {
    if (nanos === 0) return;
    if (Math.abs(nanos) >= 1e9 || nanos * Number(units) < 0)
      report({
        ...cause,
        change: "invalid",
        message: "It is a whole unit or more, or has another sign than `units`.",
        fix,
      });
    else if (nanos % 10 ** (9 - (minorDigits(code) ?? 9)) !== 0)
      report({
        ...cause,
        change: "decimals",
        severity: "warning",
        message: "The amount has more decimals than its currency.",
        fix,
      });
  };
}

function epochCheck(site: Site, report: ReportFault): QuantityCheck | undefined {
  const { meaning, path } = site;
  const tick = secondsPerTick(meaning);
  if (tick === undefined) return undefined;
  const mayBeBirth = /birth|born|dob/i.test(path);
  return (ticks) => {
    const likelier = likelierEpochUnit(ticks, tick, mayBeBirth);
    if (likelier === undefined) return;
    const lands = ticks * tick < 1e9 ? "in the first weeks of 1970" : "past the year 9999";
    const declared = describeUnit(meaning.unit ?? "", meaning.scale);
    const message = `In ${declared} the value lands ${lands}; in ${describeUnit(likelier)} it is an ordinary time.`;
    report({ rule: replayRules.epochUnit, path, change: `${meaning.unit} > ${likelier}`, message, ...trust(site) });
  };
}

export function quantityChecks(site: Site, privacy: Privacy, report: ReportFault): QuantityCheck[] {
  const checks = [
    currencyCheck(site, report),
    precisionCheck(site, privacy, report),
    nanosCheck(site, report),
    epochCheck(site, report),
  ];
  return checks.filter((check) => check !== undefined);
}

export function localTimeCheck({ meaning: { zone }, path }: Site, report: ReportFault): Visit | undefined {
  if (zone === undefined) return undefined;
  const problemOf = localTimeProblems(zone);
  return (value) => {
    const problem = typeof value === "string" ? problemOf(value) : undefined;
    if (problem)
      report({ rule: replayRules.localTimeInvalid, path, change: problem, message: `The value ${problem}.` });
  };
}
