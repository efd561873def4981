import { InputError, messageOf } from "../model/input-error.js";
import { asTime } from "../runtime/envelope-values.js";

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800, y: 31_557_600 };

/** `90s`, `15m`, `12h`, `7d`, `2w` or `1y`. */
export function secondsOf(duration: string): number | undefined {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?)([smhdwy])$/.exec(duration) ?? [];
  return count === undefined ? undefined : Number(count) * (SECONDS[unit] ?? 1);
}

/** A date, a time or an age, spelt as rows' times are, since the two are compared as text. */
export function startTime(since: string): string | undefined {
  const age = secondsOf(since);
  const fix = "Give a date (2026-03-01), a time (2026-03-01T10:00:00Z) or an age (7d, 12h, 15m).";
  // A short number is a year or an age without its unit, and not a count of seconds since 1970.
  if (/^\d{0,8}$/.test(since)) throw new InputError("--since is not a date and time.", { fix });
  // `Date` takes 31 February for a day in March.
  const [date] = /^\d{4}-\d\d-\d\d/.exec(since) ?? [];
  if (date && new Date(date).toJSON()?.slice(0, 10) !== date)
    throw new InputError(`--since is not a date and time: there is no ${date}.`, { fix });
  try {
    return asTime(age === undefined ? since : new Date(Date.now() - age * 1000), "--since");
  } catch (cause) {
    throw new InputError(`${messageOf(cause)}.`, { fix, cause });
  }
}
