import ajvFormats from "ajv-formats/dist/formats.js";
import { isCurrency } from "../../runtime/currencies.js";
import { dateFormat, dateTimeFormat, isoDateTimeFormat, uriFormat } from "../../runtime/json-formats.js";

export const EPOCH_UNITS = ["epoch.s", "epoch.ms", "epoch.us", "epoch.ns"] as const;
export const DECIMAL = /^-?[0-9]+(\.[0-9]+)?$/;

/** How many of a place's values had each trait. Counts are all that is kept of most values. */
export function noTraits(): Record<Trait, number> {
  return Object.fromEntries(TRAITS.map((trait) => [trait, 0])) as Record<Trait, number>;
}

export const valueTypes = ["object", "array", "string", "number", "boolean"] as const;
const TYPES = [...valueTypes, "null"] as const;
const NUMBER_TRAITS = ["fraction", "zero", "negative", "hundreds", "wide", "unsigned", "huge"] as const;
const TEXT_TRAITS = ["uuid", "date-time", "iso-date-time", "date", "email", "uri", "digits", "decimal"] as const;
export const TRAITS = [...TYPES, ...NUMBER_TRAITS, ...EPOCH_UNITS, ...TEXT_TRAITS, "currency", "key"] as const;

export type JsonType = (typeof TYPES)[number];
export type Trait = (typeof TRAITS)[number];
export type Traits = Record<Trait, number>;

const [EARLIEST, LATEST] = [Date.UTC(2000, 0) / 1000, Date.UTC(2100, 0) / 1000];
const { uuid, email } = ajvFormats.fullFormats as Record<"uuid" | "email", RegExp>;
const LONGEST_EMAIL = 254;

export function countNumber(traits: Traits, exact: number | bigint): void {
  const value = Number(exact);
  traits.number++;
  if (value === 0) traits.zero++;
  if (value < 0) traits.negative++;
  if (Math.abs(value) >= 100) traits.hundreds++;
  if (typeof exact === "bigint") {
    traits.wide++;
    if (exact >= 2n ** 64n || exact < -(2n ** 63n)) traits.huge++;
    else if (exact >= 2n ** 63n) traits.unsigned++;
  } else if (!Number.isSafeInteger(value)) traits.fraction++;
  if (value < EARLIEST) return;
  const unit = EPOCH_UNITS.find((_, step) => value >= EARLIEST * 1000 ** step && value < LATEST * 1000 ** step);
  if (unit) traits[unit]++;
}

/** The one trait that a text has, if any. The cheap tests keep most texts from the expressions. */
export function textTrait(text: string): Trait | undefined {
  const { length } = text;
  if (length === 3 && isCurrency(text)) return "currency";
  if (length === 36 && uuid.test(text)) return "uuid";
  if (text[4] === "-" && text[7] === "-") {
    if (dateTimeFormat.test(text)) return "date-time";
    if (isoDateTimeFormat.test(text)) return "iso-date-time";
    if (dateFormat.test(text)) return "date";
  }
  if (text.charCodeAt(0) <= 0x39 && DECIMAL.test(text)) return text.includes(".") ? "decimal" : "digits";
  if (/^https?:\/\//.test(text)) return uriFormat.test(text) ? "uri" : undefined;
  return length <= LONGEST_EMAIL && text.includes("@") && email.test(text) ? "email" : undefined;
}
