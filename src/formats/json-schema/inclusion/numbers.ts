import { integerFormats, isWide } from "../formats.js";
import type { Numeric } from "../node.js";
import { decimalOf, inUnits, isMultiple } from "./decimal.js";
import { type Answer, type Demand, EMPTY, found, type Search, unknown } from "./goal.js";

/** Candidates that may be lost to rounding before the search moves on. */
const SPARE_CANDIDATES = 200;
/** How many more decimal places than the schemas use are tried for a number that needs no step. */
const EXTRA_PLACES = 4;

const ascending = (a: bigint, b: bigint): number => Number(a - b);
const gcd = (a: bigint, b: bigint): bigint => (b === 0n ? a : gcd(b, a % b));
const lcm = (a: bigint, b: bigint): bigint => (a / gcd(a, b)) * b;
const floorDivide = (a: bigint, b: bigint): bigint => (a < 0n ? -((-a + b - 1n) / b) : a / b);
const present = <Value>(values: (Value | undefined)[]): Value[] => values.filter((value) => value !== undefined);

/** Whole numbers from `low` to `high`, nearest to zero first. */
function* outwards(low: bigint | undefined, high: bigint | undefined): Generator<bigint> {
  const start = low !== undefined && low > 0n ? low : high !== undefined && high < 0n ? high : 0n;
  for (let distance = 0n, more = true; more; distance++) {
    const inRange = (distance === 0n ? [start] : [start + distance, start - distance]).filter(
      (count) => (low === undefined || count >= low) && (high === undefined || count <= high),
    );
    more = inRange.length > 0;
    yield* inRange;
  }
}

/** Finds an integer, or a number with a fraction, that meets all the nodes. It reasons in exact decimals. */
export function findNumber(
  nodes: readonly Demand[],
  integer: boolean,
  accepts: (value: Numeric) => boolean,
  search: Search,
): Answer {
  const ranges = present(nodes.map(({ format = "" }) => integerFormats.get(format)));
  if (ranges.length > 0 && !integer) return EMPTY;
  const wide = nodes.some(({ format }) => isWide(format));
  const values = (
    field: "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" | "notMultipleOf",
  ): Numeric[] => present(nodes.map((node) => node[field])).map((value) => (wide ? value : Number(value)));
  const [atLeast, above] = [[...values("minimum"), ...ranges.map(([low]) => low)], values("exclusiveMinimum")];
  const [atMost, below] = [[...values("maximum"), ...ranges.map(([, high]) => high)], values("exclusiveMaximum")];
  const [steps, notSteps] = [
    [...values("multipleOf"), ...(integer ? [1] : [])],
    [...values("notMultipleOf"), ...(integer ? [] : [1])],
  ];

  const places = Math.max(
    0,
    ...[atLeast, above, atMost, below, steps, notSteps].flat().map((value) => decimalOf(value).scale),
  );
  const scale = places + EXTRA_PLACES;
  const units = (value: Numeric): bigint => inUnits(value, scale);
  const lows = [...atLeast.map(units), ...above.map((value) => units(value) + 1n)];
  const highs = [...atMost.map(units), ...below.map((value) => units(value) - 1n)];
  const low = lows.sort(ascending).at(-1);
  const high = highs.sort(ascending).at(0);
  const largest = units(Number.MAX_VALUE);
  if ((low !== undefined && low > largest) || (high !== undefined && high < -largest)) return EMPTY;
  const forbidden = notSteps.map(units);
  const excluded = nodes.flatMap(({ notEnum = [] }) =>
    notEnum.filter((value) => typeof value === "number" || typeof value === "bigint"),
  );
  const listed = new Set(excluded.filter((value) => decimalOf(value).scale <= scale).map(units));

  /** Validators divide doubles, so a witness must be one on which that gives the exact answer. */
  const witness = (amount: bigint): Numeric | undefined => {
    const double = Number(`${amount}e-${scale}`);
    const value = wide && !Number.isSafeInteger(double) ? amount / units(1) : double;
    const divides = (step: Numeric): boolean =>
      Number.isInteger(double / Number(step)) && Math.abs(double / Number(step)) < 1e21;
    const agrees = (step: Numeric): boolean => typeof value === "bigint" || divides(step) === isMultiple(value, step);
    const sound =
      Number.isFinite(double) &&
      Number.isInteger(double) === integer &&
      [...values("multipleOf"), ...values("notMultipleOf")].every(agrees);
    return sound && accepts(value) ? value : undefined;
  };

  const onGrid = (step: bigint): Answer => {
    if (forbidden.some((other) => step % other === 0n)) return EMPTY;
    const [first, last] = [
      low === undefined ? low : -floorDivide(-low, step),
      high === undefined ? high : floorDivide(high, step),
    ];
    let lost = 0;
    for (const count of outwards(first, last)) {
      search.spend(1);
      const amount = count * step;
      if (listed.has(amount) || forbidden.some((other) => amount % other === 0n)) continue;
      // Far from zero, neighbours are the same double; a leap gets clear of the bound.
      for (const candidate of lost === 0
        ? [amount, amount + (count / 1000n) * step, amount + (count >> 48n) * step]
        : [amount]) {
        const value = witness(candidate);
        if (value !== undefined) return found(value);
      }
      if (++lost > SPARE_CANDIDATES) break;
    }
    return lost > 0 ? unknown("the numbers that would differ cannot be told apart as doubles") : EMPTY;
  };

  if (steps.length > 0) return onGrid(steps.map(units).reduce(lcm));
  if (low !== undefined && high !== undefined && low >= high) return onGrid(1n);
  for (let place = 1; place <= scale; place++) {
    const tenth = 10n ** BigInt(scale - place);
    const answer = [5n * tenth, tenth].map(onGrid).find(({ is }) => is === "found");
    if (answer) return answer;
  }
  // Every double from 2^52 on is whole.
  const whole = units(2 ** 52);
  if ((low !== undefined && low >= whole) || (high !== undefined && high <= -whole)) return EMPTY;
  return unknown("the numbers that would differ cannot be told apart as doubles");
}
