import { asTime, isUtcTime } from "../../runtime/envelope-values.js";
import { chunkBytes, chunkWords, digitsEnd, isWordWithin, TextCache, wordOf } from "../../runtime/json-bytes.js";

// The engine folds a local constant into compiled code, but not an import.
const bytes = chunkBytes;
const words = chunkWords;
const DAY_MINUTES = 24 * 60;
const DATE_LENGTH = 10;
const SECONDS_END = 19;
const [EARLIEST_HOUR, LATEST_HOUR] = [wordOf("00:0"), wordOf("29:5")];
const [EARLIEST_SECOND, LATEST_SECOND] = [wordOf("0:00"), wordOf("9:59")];

const dates = new TextCache((date) => (isUtcTime(`${date}T00:00:00`) ? date : undefined));
/** In minutes. It is 0 for just the zones that `isUtcTime` takes. */
const offsets = new TextCache((zone) => {
  if (!/^\d/.test(zone) && isUtcTime(`2000-01-01T00:00:00.0${zone}`)) return 0;
  const [, sign, hours, minutes = 0] = /^([+-])([01]\d)(?::?([0-5]\d))?$/.exec(zone) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) || undefined;
});
/** The day before a date, that day, and the day after. */
const neighbours = new TextCache((date) => {
  if (!/^[1-8]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])$/.test(date)) return undefined;
  return ["T00:00+01", "T12:00+01", "T23:00-01"].map((time) => asTime(date + time, "")?.slice(0, DATE_LENGTH));
});

const [LEAST_MILLISECONDS, MOST_MILLISECONDS] = [wordOf("000Z"), wordOf("999Z")];

/** The next row is nearly always of the same day. */
const latest = { year: 0, month: 0, day: 0, date: undefined as string | undefined };

function dateAt(start: number): string | undefined {
  const year = words.getInt32(start, true);
  const month = words.getInt32(start + 4, true);
  const day = words.getInt32(start + 6, true);
  if (year === latest.year && month === latest.month && day === latest.day) return latest.date;
  latest.year = year;
  latest.month = month;
  latest.day = day;
  latest.date = dates.get(start, start + DATE_LENGTH);
  return latest.date;
}

/** The date that `asTime` gives the ASCII text in the loaded chunk, if that is a usual time. One date is one string. */
export function utcDateAt(start: number, end: number): string | undefined {
  if (end - start < SECONDS_END) return undefined;
  const separator = bytes[start + DATE_LENGTH];
  if (separator !== 0x54 && separator !== 0x20) return undefined;
  if (!isWordWithin(start + 11, EARLIEST_HOUR, LATEST_HOUR)) return undefined;
  if (!isWordWithin(start + 15, EARLIEST_SECOND, LATEST_SECOND)) return undefined;
  const point = start + SECONDS_END;
  const isUsual =
    end === point + 5 && bytes[point] === 0x2e && isWordWithin(point + 1, LEAST_MILLISECONDS, MOST_MILLISECONDS);
  if (isUsual) return dateAt(start);
  const zone = bytes[point] === 0x2e ? digitsEnd(point + 1) : point;
  const offset = zone === point + 1 ? undefined : offsets.get(zone, end);
  return offset === undefined ? undefined : offset === 0 ? dateAt(start) : shiftedDateAt(start, offset);
}

/** PostgreSQL prints times in the session's zone. */
function shiftedDateAt(start: number, offset: number): string | undefined {
  const pairAt = (at: number): number => (bytes[at] as number) * 10 + (bytes[at + 1] as number) - 11 * 0x30;
  const minutes = pairAt(start + 11) * 60 + pairAt(start + 14);
  if (minutes >= DAY_MINUTES) return undefined;
  return neighbours.get(start, start + DATE_LENGTH)?.[1 + Math.floor((minutes - offset) / DAY_MINUTES)];
}
