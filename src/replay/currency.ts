import { isMoney } from "../model/units.js";
import { isCurrency } from "../runtime/currencies.js";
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

export interface Currency {
  /** As the row has it; empty if it has none. */
  readonly written: string;
  readonly valid: boolean;
  /** What its series is named by: the code in capitals, or nothing. Any other text could be a value that strayed. */
  readonly code: string;
  /** A small number, one for each `code`. */
  readonly index: number;
}

const indexes = new Map([["", 0]]);
/** By their three letters as one number, which is much faster to look up than text that was just decoded. */
const seen = new Map<number, Currency>();

export function currencyOf(written: string): Currency {
  const letters =
    written.length === 3 ? (written.charCodeAt(0) << 16) ^ (written.charCodeAt(1) << 8) ^ written.charCodeAt(2) : 0;
  const known = seen.get(letters);
  if (known?.written === written) return known;
  const code = isCurrency(written.toUpperCase()) ? written.toUpperCase() : "";
  const index = indexes.get(code) ?? indexes.size;
  indexes.set(code, index);
  const currency = { written, valid: isCurrency(written), code, index };
  if (code !== "" || written === "") seen.set(letters, currency);
  return currency;
}

/** Gives an amount's currency, from the record that holds the amount. */
export function currencyReader(site: Site): (record: Values) => Currency {
  const source = currencySite(site);
  const name = source?.field?.name;
  const fixed = currencyOf(site.meaning.currency ?? "");
  if (!source || name === undefined) return () => fixed;
  const isEnum = source.twins.some(({ kind }) => kind === "enum");
  return (record) => {
    const held = record[name];
    return currencyOf(typeof held === "string" && !isEnum ? held : codeIn(held, isEnum));
  };
}
