import { isMoney } from "../model/units.js";
import type { Site } from "./site.js";
import type { Values } from "./walk.js";

const MONEY_NAME = /amount|price|total|fee|cost|balance|tax|gross|^net/i;
const CURRENCY_NAME = /^currency_?(code)?$/i;

/** The field that holds an amount's currency: the declared one, or else the record's only likely one. */
export function currencySite({ meaning, holder, field }: Site): Site | undefined {
  if (meaning.currencyField !== undefined) return holder?.fields.get(meaning.currencyField);
  const likelyMoney = meaning.unit === undefined ? MONEY_NAME.test(field?.name ?? "") : isMoney(meaning.unit);
  if (meaning.currency !== undefined || !likelyMoney) return undefined;
  return [...(holder?.fields ?? [])].find(([name]) => CURRENCY_NAME.test(name))?.[1];
}

/** Whether the site is the currency of some amount, or is named like one. */
export function holdsCurrency({ field, holder }: Site): boolean {
  if (!field || !holder) return false;
  if (/currenc|ccy/i.test(field.name)) return true;
  const names = (site: Site, depth: number): boolean =>
    site.meaning.currencyField === field.name || (depth > 0 && site.inner.some((inner) => names(inner, depth - 1)));
  return [...holder.fields.values()].some((sibling) => names(sibling, 2));
}

/** The text in a currency field, which may be wrapped, or an enum such as `CURRENCY_EUR`. Empty if it is unset. */
function codeIn(held: unknown, isEnum: boolean): string {
  if (typeof held === "object" && held !== null) return codeIn(Object.values(held)[0], isEnum);
  const text = held == null ? "" : String(held);
  if (!isEnum) return text;
  return /UNSPECIFIED$|UNKNOWN$/.test(text) ? "" : text.slice(text.lastIndexOf("_") + 1);
}

/** Gives an amount's currency as it was written, from the record that holds the amount. */
export function currencyReader(site: Site): (record: Values) => string {
  const source = currencySite(site);
  const name = source?.field?.name;
  const fixed = site.meaning.currency ?? "";
  if (!source || name === undefined) return () => fixed;
  const isEnum = source.twins.some(({ kind }) => kind === "enum");
  return (record) => {
    const held = record[name];
    return typeof held === "string" && !isEnum ? held : codeIn(held, isEnum);
  };
}
