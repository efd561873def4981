// Timestamp and Duration: their ranges, and the strings that stand for them in ProtoJSON.
import { DecodeError, EncodeError } from "./errors.js";
import { printBigInt, printDigits, printMark, printText } from "./json-print.js";
import { expectedProtoJson } from "./proto-json-read.js";

export interface ProtoTime {
  seconds: bigint;
  nanos: number;
}

const FIRST_SECOND = -62135596800;
const LAST_SECOND = 253402300799;
const YEARS = "a time from the year 1 to 9999";
const LONGEST = 315576000000;
const SPAN = "at most 10,000 years";

export function checkProtoTimestamp(seconds: bigint, nanos: number): void {
  if (seconds < -62135596800n || seconds > 253402300799n)
    throw new EncodeError("range", "seconds", `expected ${YEARS}`);
  if (nanos < 0 || nanos > 999999999) throw new EncodeError("range", "nanos", "expected 0 to 999999999");
}

export function checkProtoDuration(seconds: bigint, nanos: number): void {
  if (seconds < -315576000000n || seconds > 315576000000n)
    throw new EncodeError("range", "seconds", `expected ${SPAN}`);
  if (Math.abs(nanos) > 999999999 || (nanos < 0 ? seconds > 0n : nanos > 0 && seconds < 0n))
    throw new EncodeError("range", "nanos", "expected less than a second, with the sign of seconds");
}

function printField(mark: number, value: number, digits: number): void {
  printMark(mark);
  printDigits(value, digits);
}

/** ProtoJSON writes 0, 3, 6 or 9 digits. */
function printFraction(nanos: number): void {
  if (nanos % 1e3 !== 0) printField(46, nanos, 9);
  else if (nanos % 1e6 !== 0) printField(46, nanos / 1e3, 6);
  else if (nanos !== 0) printField(46, nanos / 1e6, 3);
}

export function streamProtoTimestamp(seconds: bigint, nanos: number): void {
  const total = Number(seconds);
  const days = Math.floor(total / 86400);
  const time = (total - days * 86400) | 0;
  // The inverse of `daysSince1970`. A century, and a year, that starts in March has a quarter of the days of four.
  const quarters = (4 * (days + 719468) + 3) | 0;
  const inCentury = (quarters % 146097) | 3;
  const fifths = 5 * ((inCentury % 1461) >> 2) + 2;
  const month = ((fifths / 153) | 0) + 3;
  printField(34, ((quarters / 146097) | 0) * 100 + ((inCentury / 1461) | 0) + (month > 12 ? 1 : 0), 4);
  printField(45, month > 12 ? month - 12 : month, 2);
  printField(45, (((fifths % 153) / 5) | 0) + 1, 2);
  printField(84, (time / 3600) | 0, 2);
  printField(58, ((time / 60) | 0) % 60, 2);
  printField(58, time % 60, 2);
  printFraction(nanos);
  printText('Z"');
}

export function streamProtoDuration(seconds: bigint, nanos: number): void {
  printText(seconds === 0n && nanos < 0 ? '"-' : '"');
  printBigInt(seconds);
  printFraction(Math.abs(nanos));
  printText('s"');
}

const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
const RFC_3339 = 'an RFC 3339 time such as "2026-03-01T10:00:00Z"';
const MONTH_LENGTHS = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function twoDigits(text: string, at: number): number {
  return text.charCodeAt(at) * 10 + text.charCodeAt(at + 1) - 48 * 11;
}

/** The nanoseconds that the digits from `start` to `end` spell after a decimal point. */
function nanosOf(text: string, start: number, end: number): number {
  let nanos = 0;
  for (let at = start; at < start + 9; at++) nanos = nanos * 10 + (at < end ? text.charCodeAt(at) - 48 : 0);
  return nanos;
}

function daysSince1970(year: number, month: number, day: number): number {
  // Counted in years that start in March, so that a leap day comes last; 400 more keep the year 0 positive.
  const years = year + (month > 2 ? 400 : 399);
  const leapDays = (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0);
  return years * 365 + leapDays + (((153 * ((month + 9) % 12) + 2) / 5) | 0) + day - 865566;
}

export function protoJsonTimestamp(json: unknown): ProtoTime {
  if (typeof json !== "string" || !TIMESTAMP.test(json)) expectedProtoJson(RFC_3339);
  const year = twoDigits(json, 0) * 100 + twoDigits(json, 2);
  const month = twoDigits(json, 5);
  const day = twoDigits(json, 8);
  const hour = twoDigits(json, 11);
  const minute = twoDigits(json, 14);
  const second = twoDigits(json, 17);
  const leapDay = month === 2 && year % (year % 100 === 0 ? 400 : 4) === 0;
  if (day < 1 || day > (leapDay ? 29 : (MONTH_LENGTHS[month] ?? 0)) || hour > 23 || minute > 59 || second > 59)
    expectedProtoJson(RFC_3339);
  let seconds = daysSince1970(year, month, day) * 86400 + hour * 3600 + minute * 60 + second;
  let zone = json.length - 1;
  if (json[zone] !== "Z") {
    zone -= 5;
    seconds += (json[zone] === "-" ? 60 : -60) * (twoDigits(json, zone + 1) * 60 + twoDigits(json, zone + 4));
  }
  if (seconds < FIRST_SECOND || seconds > LAST_SECOND) throw new DecodeError("range", "", `expected ${YEARS}`);
  return { seconds: BigInt(seconds), nanos: nanosOf(json, 20, zone) };
}

export function protoJsonDuration(json: unknown): ProtoTime {
  if (typeof json !== "string" || !/^-?\d+(?:\.\d{1,9})?s$/.test(json)) expectedProtoJson('a duration such as "1.5s"');
  const seconds = Number.parseInt(json, 10);
  if (Math.abs(seconds) > LONGEST) throw new DecodeError("range", "", `expected ${SPAN}`);
  const point = json.indexOf(".");
  const nanos = point < 0 ? 0 : nanosOf(json, point + 1, json.length - 1);
  return { seconds: BigInt(seconds), nanos: json[0] === "-" ? 0 - nanos : nanos };
}
