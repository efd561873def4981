import type { Meaning } from "../semantics/meaning.js";

const DAY = 86_400;
const SECONDS: Readonly<Record<string, number>> = {
  "epoch.d": DAY,
  "epoch.s": 1,
  "epoch.ms": 1e-3,
  "epoch.us": 1e-6,
  "epoch.ns": 1e-9,
};

const startOf = (year: number): number => Date.UTC(year, 0) / 1000;
/** A time in too coarse a unit lands in the first weeks of 1970, and one in too fine a unit past the year 9999. */
const EARLIEST = 50 * DAY;
const LATEST = startOf(10_001);
const NEVER = [2 ** 31 - 1, 2 ** 32 - 1];

/** How many seconds one step of an epoch field is. */
export function secondsPerTick({ unit = "", scale = 0 }: Meaning): number | undefined {
  return Object.hasOwn(SECONDS, unit) ? (SECONDS[unit] as number) * 10 ** -scale : undefined;
}

/** The unit in which `ticks` is an ordinary time, if it is an absurd one in its own. */
export function likelierEpochUnit(ticks: number, tick: number, mayBeBirth: boolean): string | undefined {
  const seconds = ticks * tick;
  if (seconds >= EARLIEST && seconds < LATEST) return undefined;
  if (seconds <= 0 || NEVER.includes(ticks)) return undefined;
  const early = seconds < EARLIEST;
  // Midnight in any zone is a whole quarter of an hour: a real date in January 1970.
  if (early && (mayBeBirth || ticks % Math.round(900 / tick) === 0)) return undefined;
  const from = startOf(early ? 2000 : 1980);
  return Object.entries(SECONDS).find(([, size]) => ticks * size >= from && ticks * size < startOf(2100))?.[0];
}

/** Whether the time is that of the event itself, give or take a day. */
export function isEventTime(milliseconds: number, occurredAt: string | undefined): boolean {
  return occurredAt !== undefined && Math.abs(milliseconds - Date.parse(occurredAt)) <= DAY * 1000;
}
