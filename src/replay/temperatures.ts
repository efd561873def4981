import { anyOf, holds } from "./names.js";
import type { Site } from "./site.js";

/** Each scale's degree, and its zero, in kelvins. */
const DEGREES = new Map([
  ["K", [1, 0]],
  ["Cel", [1, 273.15]],
  ["[degF]", [5 / 9, (459.67 * 5) / 9]],
] as [string, [number, number]][]);

const DIFFERENCE = "delta diff difference offset tolerance deviation hysteresis anomaly";
const IN_WORDS = anyOf(DIFFERENCE);
const IN_NAME = anyOf(`${DIFFERENCE} stddev spread range span rise drop change drift error margin step accuracy`);

/** What a temperature becomes on another scale and, if its field may hold a difference of two, what that does. */
export function temperatures(value: number, was: Site, is: Site): number[] | undefined {
  const [from, to] = [was, is].map(({ meaning: { unit = "" } }) => DEGREES.get(unit));
  if (!from || !to || from === to) return undefined;
  const kelvins = (value * from[0]) / 10 ** (was.meaning.scale ?? 0);
  const mayBeDifference = [was, is].some(
    ({ path, field }) => holds(IN_NAME, path) || holds(IN_WORDS, field?.doc ?? ""),
  );
  const readings = [kelvins + from[1] - to[1], ...(mayBeDifference ? [kelvins] : [])];
  return readings.map((reading) => (reading / to[0]) * 10 ** (is.meaning.scale ?? 0));
}
