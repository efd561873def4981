import { BoundedMap } from "../model/remembered.js";

const LOCAL = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::\d\d(?:\.\d+)?)?)?$/;
const DAY_MS = 86_400_000;
const MAX_CACHED_DAYS = 20_000;

/** The zone's offset from UTC at an instant, in milliseconds. */
function offsetsIn(zone: string): (instant: number) => number {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  } catch {
    // The `schema/` rules report a zone that does not exist.
    return () => 0;
  }
  return (instant) => {
    const [, sign, hours, minutes, seconds = 0] = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant)) ?? [];
    return sign ? Number(`${sign}1000`) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) : 0;
  };
}

/** Gives a function that says why an ISO 8601 local date or time does not exist in `zone`. Other text passes. */
export function localTimeProblems(zone: string): (text: string) => string | undefined {
  let offsetAt: ((instant: number) => number) | undefined;
  /** The offsets a day before and after each date; `Intl` is too slow to ask for every row. */
  const offsets = new BoundedMap<number, readonly number[]>(MAX_CACHED_DAYS);
  let lastValid: string | undefined;

  const problem = (text: string): string | undefined => {
    const [, date, time] = LOCAL.exec(text) ?? [];
    if (date === undefined) return undefined;
    const wall = Date.parse(`${date}T${time ?? "00:00"}Z`);
    const day = Date.parse(date);
    if (Number.isNaN(wall) || new Date(day).getUTCDate() !== Number(date.slice(8))) return "is not in the calendar";
    if (time === undefined) return undefined;
    offsetAt ??= offsetsIn(zone);
    const around = offsets.get(day) ?? [offsetAt(day - DAY_MS), offsetAt(day + 2 * DAY_MS)];
    offsets.set(day, around);
    const exists = around[0] === around[1] || around.some((offset) => offsetAt?.(wall - offset) === offset);
    return exists ? undefined : `falls in the hour that clocks in ${zone} skip`;
  };

  return (text) => {
    if (text === lastValid) return undefined;
    const found = problem(text);
    if (found === undefined) lastValid = text;
    return found;
  };
}
