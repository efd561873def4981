import { isByteArray } from "./binary-values.js";
import { DecodeError } from "./errors.js";
import { parseExactJson } from "./exact-json.js";

/** `Event ID`, `event_id`, `event-id` and `eventId` are one name. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isByteArray(value);
}

/** A column that holds a JSON object, parsed or as text. */
export function objectIn(stored: unknown, column: string): Record<string, unknown> {
  try {
    const value = typeof stored === "string" ? parseExactJson(stored) : stored;
    if (isObject(value)) return value;
  } catch {
    // The parser's message quotes the text.
  }
  throw new DecodeError("malformed", "", `${column} is not a JSON object`);
}

export function asText(stored: unknown): string | undefined {
  if (typeof stored === "string") return stored === "" ? undefined : stored;
  return typeof stored === "number" || typeof stored === "bigint" ? String(stored) : undefined;
}

export function asInteger(stored: unknown, column: string): number | bigint | undefined {
  if (stored === undefined || stored === null || stored === "") return undefined;
  if (typeof stored === "bigint" || Number.isSafeInteger(stored)) return stored as number | bigint;
  const digits = typeof stored === "string" ? /^\s*v?(-?\d+)(?:\.0+)?\s*$/i.exec(stored)?.[1] : undefined;
  if (digits === undefined) throw new DecodeError("malformed", "", `${column} is not a whole number`);
  const number = Number(digits);
  return Number.isSafeInteger(number) ? number : BigInt(digits);
}

export function asVersion(stored: unknown, column: string): number | undefined {
  const version = asInteger(stored, column);
  return version === undefined ? undefined : Number(version);
}

/** A time, a number but 0, or a word for it. Any other status counts as waiting, so that no backlog is overlooked. */
export const SET_TEXT =
  /[1-9]|^(t|true|y|yes|published|sent|processed|dispatched|delivered|done|completed?|success|succeeded)$/i;

export function isSet(stored: unknown): boolean {
  return typeof stored === "string" ? SET_TEXT.test(stored) : Boolean(stored);
}

const UTC = /^\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d[T ][0-2]\d:[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|\+00(?::?00)?)?$/;
const DATE_AND_TIME =
  /^(.*?)(?:[T ,]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*([AP]M)?\s*(?:Z|UTC|GMT|(?:UTC|GMT)?([+-])(\d\d):?(\d\d)?)?)?$/i;
/** What Java, Go and JavaScript print after an offset. */
const ZONE_AFTER_OFFSET = /(?<=:\d\d(?:\.\d+)? ?(?:Z|(?:GMT)?[+-]\d\d:?\d\d))(?:\[[^\]]+\]| [A-Z]{3,5}| \([^)]+\))$/;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/** Whether `asTime` takes the text, and keeps its first ten characters as the date. */
export function isUtcTime(text: string): boolean {
  return UTC.test(text);
}

/** ISO 8601 in UTC, to the millisecond, so that times sort as text. A time without a zone is in UTC. */
export function asTime(stored: unknown, column: string): string | undefined {
  if (stored === undefined || stored === null || stored === "") return undefined;
  if (typeof stored === "string" && isUtcTime(stored)) {
    if (stored.length === 24 && stored[23] === "Z" && stored[10] === "T") return stored;
    const fraction = stored[19] === "." ? stored.slice(20, 23).replace(/\D.*/, "").padEnd(3, "0") : "000";
    return `${stored.slice(0, 10)}T${stored.slice(11, 19)}.${fraction}Z`;
  }
  const time = stored instanceof Date ? stored : new Date(millisecondsOf(asText(stored)?.trim() ?? "", column));
  if (Number.isNaN(time.getTime())) throw new DecodeError("malformed", "", `${column} is not a date and time`);
  return time.toISOString();
}

function millisecondsOf(text: string, column: string): number {
  if (/^\d+(?:\.\d+)?$/.test(text)) {
    const count = Number(text);
    // A spreadsheet counts days from 1899-12-30.
    if (count > 25_569 && count < 100_000) return Math.round((count - 25_569) * 86_400) * 1e3;
    // Seconds, milliseconds, microseconds and nanoseconds do not overlap between 1973 and 5138.
    return count < 1e11 ? count * 1e3 : count < 1e14 ? count : count < 1e17 ? count / 1e3 : count / 1e6;
  }
  const [, date = "", hour = 0, minute = 0, second = 0, fraction = 0, half, sign, zoneHours = 0, zoneMinutes = 0] =
    DATE_AND_TIME.exec(text.slice(0, 100).replace(ZONE_AFTER_OFFSET, "")) ?? [];
  const [year, month, day] = calendarDate(date, column);
  if (year < 1000 || month < 1 || month > 12 || day < 1 || day > 31 || +hour > 24 || +minute > 59) return Number.NaN;
  const hours = half ? (+hour % 12) + (half.toUpperCase() === "PM" ? 12 : 0) : +hour;
  const offset = (sign === "-" ? -1 : 1) * (+zoneHours * 60 + +zoneMinutes);
  return Date.UTC(year, month - 1, day, hours, +minute - offset, +second, Number(`${fraction}00`.slice(0, 3)));
}

function calendarDate(text: string, column: string): [year: number, month: number, day: number] {
  const numbers = text.match(/\d+/g)?.map(Number) ?? [];
  const [a = Number.NaN, b = Number.NaN, c = Number.NaN] = numbers;
  const named = MONTHS.findIndex((month) => text.toLowerCase().includes(month)) + 1;
  // What is left over is a time of day that was not understood, and must not pass for midnight.
  if (numbers.length > (named > 0 ? 2 : 3))
    throw new DecodeError("malformed", "", `${column} has an unknown layout or zone; write it as 2026-03-01 10:00+01`);
  if (named > 0) return a > 31 ? [a, named, b] : [b, named, a];
  if (a > 31) return [a, b, c];
  if (text.includes(".") || a > 12 || a === b) return [c, b, a];
  if (!(b <= 12)) return [c, a, b];
  throw new DecodeError("malformed", "", `${column} could be day/month or month/day; write it as 2026-03-01 10:00`);
}
