import { isUtcTime } from "../../runtime/envelope-values.js";
import { chunkBytes, digitsEnd, isWordWithin, TextCache, wordOf } from "../../runtime/json-bytes.js";

// The engine folds a local constant into compiled code, but not an import.
const bytes = chunkBytes;
const DATE_LENGTH = 10;
const SECONDS_END = 19;
const [EARLIEST_HOUR, LATEST_HOUR] = [wordOf("00:0"), wordOf("29:5")];
const [EARLIEST_SECOND, LATEST_SECOND] = [wordOf("0:00"), wordOf("9:59")];

const dates = new TextCache((date) => (isUtcTime(`${date}T00:00:00`) ? date : undefined));
const zones = new TextCache((zone) => isUtcTime(`2000-01-01T00:00:00.0${zone}`) && !/^\d/.test(zone));

/** The date of the ASCII text in the loaded chunk, if `isUtcTime` would take that text. One date is one string. */
export function utcDateAt(start: number, end: number): string | undefined {
  if (end - start < SECONDS_END) return undefined;
  const separator = bytes[start + DATE_LENGTH];
  if (separator !== 0x54 && separator !== 0x20) return undefined;
  if (!isWordWithin(start + 11, EARLIEST_HOUR, LATEST_HOUR)) return undefined;
  if (!isWordWithin(start + 15, EARLIEST_SECOND, LATEST_SECOND)) return undefined;
  const point = start + SECONDS_END;
  const zone = bytes[point] === 0x2e ? digitsEnd(point + 1) : point;
  const isZulu = zone + 1 === end && bytes[zone] === 0x5a;
  if (zone === point + 1 || !(isZulu || zones.get(zone, end))) return undefined;
  return dates.get(start, start + DATE_LENGTH);
}
