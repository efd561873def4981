// Compiled CEL holds a timestamp as nanoseconds since 1970, and a duration as nanoseconds.
import { celFail } from "./cel.js";
import { type Fraction, fractionOf } from "./fraction.js";

const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)(?:[T\s](\d\d:\d\d):([0-5]\d|60)(?:\.(\d{1,9})\d*)?(?:Z|([+-]\d\d)(?::?(\d\d))?))?$/i;

/** From any text that passes as a `date-time`, a date at midnight UTC, or a Protobuf `Timestamp`. */
export function celTimestamp(value: unknown): bigint {
  if (typeof value !== "string") return messageNanos(value);
  const [, date, time = "00:00", seconds = "0", fraction = "", zoneHours = "+00", zoneMinutes = "00"] =
    TIMESTAMP.exec(value) ?? celFail();
  const minute = Date.parse(`${date}T${time}${zoneHours}:${zoneMinutes}`);
  // A leap second has no count of its own, so it is the last instant of its minute.
  const nanos = Math.min(Number(seconds + fraction.padEnd(9, "0")), 60e9 - 1);
  return Number.isNaN(minute) ? celFail() : BigInt(minute) * 1_000_000n + BigInt(nanos);
}

const NANOS: Record<string, number> = { h: 3600e9, m: 60e9, s: 1e9, ms: 1e6, us: 1e3, ns: 1 };
const DURATION_PART = /(\d+(?:\.\d+)?)(h|ms|m|s|us|ns)/gy;

/** From text such as `1h30m`, or a Protobuf `Duration`. */
export function celDuration(value: unknown): bigint {
  if (typeof value !== "string") return messageNanos(value);
  const unsigned = value.replace(/^[+-]/, "");
  const parts = [...unsigned.matchAll(DURATION_PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== unsigned) return celFail();
  const total = parts.reduce((sum, [, count = "", unit = ""]) => sum + celNanos(count, NANOS[unit] ?? 0), 0n);
  return value.startsWith("-") ? -total : total;
}

/** A count of some unit of time, in nanoseconds. */
export function celNanos(count: Fraction | number | bigint | string, nanosEach: number): bigint {
  const { numerator, denominator } = fractionOf(count).times(fractionOf(nanosEach));
  return numerator / denominator;
}

function messageNanos(value: unknown): bigint {
  const { seconds, nanos } = value as { seconds: bigint; nanos: number };
  return BigInt(seconds) * 1_000_000_000n + BigInt(nanos);
}

/** How many whole periods of `nanosEach` lie between 1970 and a timestamp. */
export function celPeriods(timestamp: bigint, nanosEach: bigint): bigint {
  return timestamp / nanosEach - (timestamp % nanosEach < 0n ? 1n : 0n);
}

export function celDate(timestamp: bigint): Date {
  return new Date(Number(celPeriods(timestamp, 1_000_000n)));
}
