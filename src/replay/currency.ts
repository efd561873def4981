import { isMoney } from "../model/units.js";
import { isCurrency } from "../runtime/currencies.js";
import type { Site } from "./site.js";
import type { Values } from "./walk.js";

const MONEY_NAME = /amount|price|total|fee|cost|balance|tax|gross|^net/i;
const OF_CURRENCY = /currenc|ccy/i;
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
  if (OF_CURRENCY.test(field.name)) return true;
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
const LETTERS = 26;
/** By their three capitals as one number, which is much faster to look up than text that was just decoded. */
const seen = new Array<Currency | undefined>(LETTERS ** 3).fill(undefined);
const NO_CURRENCY: Currency = { written: "", valid: false, code: "", index: 0 };

export function currencyOf(written: string): Currency {
  if (written.length !== 3) return written === "" ? NO_CURRENCY : newCurrency(written);
  const first = written.charCodeAt(0) - 65;
  const second = written.charCodeAt(1) - 65;
  const third = written.charCodeAt(2) - 65;
  if (first >>> 0 >= LETTERS || second >>> 0 >= LETTERS || third >>> 0 >= LETTERS) return newCurrency(written);
  const letters = (first * LETTERS + second) * LETTERS + third;
  seen[letters] ??= newCurrency(written);
  return seen[letters];
}

function newCurrency(written: string): Currency {
  const code = isCurrency(written.toUpperCase()) ? written.toUpperCase() : "";
  const index = indexes.get(code) ?? indexes.size;
  indexes.set(code, index);
  return { written, valid: isCurrency(written), code, index };
}

/** The name of the field beside an amount that holds its currency, if there is one, and what that field's value means. */
export function currencyField(site: Site): [name: string | undefined, read: (held: unknown) => Currency] {
  const source = currencySite(site);
  const fixed = currencyOf(site.meaning.currency ?? "");
  if (!source?.field) return [undefined, () => fixed];
  const isEnum = source.twins.some(({ kind }) => kind === "enum");
  return [source.field.name, isEnum ? currencyInEnum : currencyInText];
}

const currencyInEnum = (held: unknown): Currency => currencyOf(codeIn(held, true));
const currencyInText = (held: unknown): Currency => currencyOf(typeof held === "string" ? held : codeIn(held, false));

/** Gives an amount's currency, from the record that holds the amount. */
export function currencyReader(site: Site): (record: Values) => Currency {
  const [name = "", read] = currencyField(site);
  return (record) => read(record[name]);
}

/** The code that a value is, if its site holds a currency or lies in one. Otherwise it is empty. */
export function currencyIn(site: Site, held: unknown): string {
  if (!holdsCurrency(site) && !OF_CURRENCY.test(site.path)) return "";
  return (site.shape.kind === "enum" ? currencyInEnum(held) : currencyInText(held)).code;
}
