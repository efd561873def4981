import { isUtcTime } from "../../runtime/envelope-values.js";
import { chunkBytes, chunkWords, digitsEnd, isWordWithin, TextCache, wordOf } from "../../runtime/json-bytes.js";

// The engine folds a local constant into compiled code, but not an import.
const bytes = chunkBytes;
const words = chunkWords;
const DATE_LENGTH = 10;
const SECONDS_END = 19;
const [EARLIEST_HOUR, LATEST_HOUR] = [wordOf("00:0"), wordOf("29:5")];
const [EARLIEST_SECOND, LATEST_SECOND] = [wordOf("0:00"), wordOf("9:59")];

const dates = new TextCache((date) => (isUtcTime(`${date}T00:00:00`) ? date : undefined));
const zones = new TextCache((zone) => isUtcTime(`2000-01-01T00:00:00.0${zone}`) && !/^\d/.test(zone));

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

/** The date of the ASCII text in the loaded chunk, if `isUtcTime` would take that text. One date is one string. */
export function utcDateAt(start: number, end: number): string | undefined {
  if (end - start < SECONDS_END) return undefined;
  const separator = bytes[start + DATE_LENGTH];
  if (separator !== 0x54 && separator !== 0x20) return undefined;
  if (!isWordWithin(start + 11, EARLIEST_HOUR, LATEST_HOUR)) return undefined;
  if (!isWordWithin(start + 15, EARLIEST_SECOND, LATEST_SECOND)) return undefined;
  const point = start + SECONDS_END;
  const isUsual =
    end === point + 5 && bytes[point] === 0x2e && isWordWithin(point + 1, LEAST_MILLISECONDS, MOST_MILLISECONDS);
  return isUsual || endsInUtc(point, end) ? dateAt(start) : undefined;
}

function endsInUtc(point: number, end: number): boolean {
  const zone = bytes[point] === 0x2e ? digitsEnd(point + 1) : point;
  return zone !== point + 1 && zones.get(zone, end);
}
