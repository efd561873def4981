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

function isPart({ holder }: Site): boolean {
  return holder?.shape.kind === "record" && IN_TWO_PARTS.includes(holder.shape.name);
}

/** A `Duration`'s or a `Money`'s `nanos`, which count in the series of its whole part. */
export function isFraction(site: Site): boolean {
  return isPart(site) && site.field?.name === "nanos";
}

/** Gives what a site's value lacks of the whole quantity, from the record that holds it. */
export function fractionReader(site: Site): ((record: Values) => number) | undefined {
  return isPart(site) ? ({ nanos }) => Number(nanos) / 1e9 : undefined;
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
    if (!isMeasured(site, privacy) || isFraction(site)) return undefined;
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
