import { remembered } from "../model/remembered.js";
import { currencyReader, currencySite } from "./currency.js";
import type { EventJudge } from "./judge.js";
import { isIdentifier, type Privacy } from "./privacy.js";
import type { Site } from "./site.js";
import { compileWalk, type Values } from "./walk.js";

/** Whether the site holds numbers whose scale means something. */
export function isMeasured(site: Site, privacy: Privacy): boolean {
  return site.isNumber && !isIdentifier(site) && !privacy.isKey(site);
}

const IN_TWO_PARTS: readonly unknown[] = ["google.protobuf.Duration", "google.type.Money"];

/** For the whole part of a `Duration` or a `Money`, which is often zero: gives the fraction that its record adds. */
export function fractionReader({ holder, field }: Site): ((record: Values) => number) | undefined {
  const isPart = holder?.shape.kind === "record" && IN_TWO_PARTS.includes(holder.shape.name);
  return isPart && field?.name !== "nanos" ? ({ nanos }) => Number(nanos) / 1e9 : undefined;
}

/** Whether even a rough distribution of the site, by currency, would tell something sensitive. */
export function isUnpublishable(site: Site, privacy: Privacy): boolean {
  return privacy.isSecret(site) || currencySite(site)?.sensitive === true;
}

export interface Magnitude {
  readonly site: Site;
  readonly currency: string;
  /** Its log10. */
  readonly log: number;
}

export function pathOfSeries(series: string): string {
  return series.replace(/ in [A-Z]{3}$/, "");
}

/** A function that gives a decoded event's first magnitude in each series, so that each row counts once. */
export function compileMagnitudes({ root, privacy }: EventJudge): (value: unknown) => Map<string, Magnitude> {
  let found = new Map<string, Magnitude>();
  const seriesOf = remembered(({ path }: Site) => remembered((code: string) => `${path} in ${code}`));
  const walk = compileWalk(root, (site) => {
    if (!isMeasured(site, privacy)) return undefined;
    const [currencyIn, fractionIn] = [currencyReader(site), fractionReader(site)];
    return (value, record) => {
      const log = Math.log10(Math.abs(Number(value) + (fractionIn?.(record) ?? 0)));
      const currency = currencyIn(record).code;
      const key = currency === "" ? site.path : seriesOf(site)(currency);
      if (Number.isFinite(log) && !found.has(key)) found.set(key, { site, currency, log });
    };
  });
  return (value) => {
    found = new Map();
    walk(value);
    return found;
  };
}
