import { anyOf, holds, wordsOf } from "./names.js";
import type { Site } from "./site.js";

/** Each scale's degree, and its zero, in kelvins. */
const DEGREES = new Map([
  ["K", [1, 0]],
  ["Cel", [1, 273.15]],
  ["[degF]", [5 / 9, (459.67 * 5) / 9]],
] as [string, [number, number]][]);

const DIFFERENCE = "delta diff difference tolerance deviation hysteresis anomaly";
const ANYWHERE = anyOf(DIFFERENCE);
/** These only as the thing that a name ends in: a `drop_off_temp` is no drop. */
const AT_THE_END = anyOf("offset stddev spread span rise drop change drift error margin step accuracy");
const SCALE = anyOf("c f k deg degc degf celsius fahrenheit kelvin");

function mayBeDifference({ field }: Site): boolean {
  const { name = "", doc = "" } = field ?? {};
  return (
    holds(ANYWHERE, `${name} ${doc}`) || AT_THE_END.test(wordsOf(name).findLast((word) => !SCALE.test(word)) ?? "")
  );
}

/** What a temperature becomes on another scale and, if its field may hold a difference of two, what that does. */
export function temperatures(value: number, was: Site, is: Site): number[] | undefined {
  const [from, to] = [was, is].map(({ meaning: { unit = "" } }) => DEGREES.get(unit));
  if (!from || !to || from === to) return undefined;
  const kelvins = (value * from[0]) / 10 ** (was.meaning.scale ?? 0);
  // Between equal degrees a difference stays as it is, which would pass a conversion that was forgotten.
  const isDifference = from[0] !== to[0] && [was, is].some(mayBeDifference);
  const readings = [kelvins + from[1] - to[1], ...(isDifference ? [kelvins] : [])];
  return readings.map((reading) => (reading / to[0]) * 10 ** (is.meaning.scale ?? 0));
}
