import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { conversion, parseUnit, sameUnit } from "../../src/model/units.js";
import { isCurrency, minorDigits } from "../../src/runtime/currencies.js";
import { unitInName } from "../../src/semantics/unit-in-name.js";
import { unitsInProse } from "../../src/semantics/unit-in-prose.js";
import { unitSymbols, unitWords } from "../../src/semantics/unit-words.js";

describe("units", () => {
  test.each([
    ["m/s2", "m.s-2"],
    ["N", "kg.m/s2"],
    ["Hz", "/s"],
    ["{request}/min", "1/min"],
    ["L", "dm3"],
    ["10*3.g", "kg"],
    ["km/(h.s)", "km/h/s"],
  ])("%s is %s", (a, b) => expect(sameUnit(parseUnit(a), parseUnit(b))).toBe(true));

  test.each([
    ["h", "ms", 3_600_000n, 1n],
    ["KiBy", "bit", 8192n, 1n],
    ["%", "1", 1n, 100n],
    ["[mi_i]", "km", 25146n, 15625n],
    ["epoch.d", "epoch.s", 86400n, 1n],
  ])("%s converts to %s exactly", (from, to, times, per) =>
    expect(conversion(parseUnit(from), parseUnit(to))).toEqual({ times, per }),
  );

  test.each([
    ["s", "epoch.s"],
    ["g", "[g]"],
    ["Cel", "K"],
    ["money.minor", "money.major"],
  ])("%s does not convert to %s", (from, to) => {
    expect(conversion(parseUnit(from), parseUnit(to))).toBeUndefined();
  });

  test("a scale is a power of ten of the unit", () => expect(sameUnit(parseUnit("s", 3), parseUnit("ms"))).toBe(true));

  test.each(["", "cents", "KG", "m/", "m//s", "kmin", "epoch.h", "money", "m s", "(m", "0"])("%j is no unit", (code) =>
    expect(parseUnit(code)).toBeUndefined(),
  );

  test("any text is a unit or is not, without an exception", () => {
    const pieces = fc.constantFrom("m", "k", "s", "/", ".", "(", ")", "{", "}", "[g]", "-", "2", "0", "10*", "%");
    const parses = (parts) => ["string", "undefined"].includes(typeof parseUnit(parts.join(""))?.dimension);
    fc.assert(fc.property(fc.array(pieces), parses), { seed: 1, numRuns: 2000 });
  });

  test("every spelling leads to a known unit", () => {
    expect([...unitWords.values(), ...unitSymbols.values()].filter((code) => !parseUnit(code))).toEqual([]);
  });
});

describe("currencies", () => {
  // Intl gives 0 for IQD and IDR; the standard does not.
  test.each([
    ["EUR", 2],
    ["JPY", 0],
    ["KWD", 3],
    ["IQD", 3],
    ["IDR", 2],
    ["CLF", 4],
    ["XAU", undefined],
  ])("%s has %s minor digits", (code, digits) => {
    expect([isCurrency(code), minorDigits(code)]).toEqual([true, digits]);
  });

  test("withdrawn codes stay valid, and near misses do not", () => {
    expect(["HRK", "DEM", "EURO", "eur", ""].map(isCurrency)).toEqual([true, true, false, false, false]);
  });
});

describe("inference", () => {
  test.each(
    Object.entries({
      timeout_ms: "ms",
      retryAfterSeconds: "s",
      price_cents: "money.minor",
      amount_minor_units: "money.minor",
      created_at_ms: "epoch.ms",
      time_unix_nano: "epoch.ns",
      bytes_per_second: "By/s",
      requestsPerMinute: "1/min",
      sizeKiB: "KiBy",
      latency_us: "us",
      distance_m: "m",
      distance_mi: "[mi_i]",
      memory_mi: undefined,
      population_us: undefined,
      duration_min: undefined,
      birth_year: undefined,
      second: undefined,
      items: undefined,
      price_per_kg: undefined,
      seeds_per_kg: "1/kg",
      volume_fl_oz: undefined,
      visits_last_30_days: undefined,
    }),
  )("the name %s gives %s", (name, unit) => expect(unitInName(name)?.unit).toBe(unit));

  test("micros are money after a money word, and time otherwise", () => {
    expect([unitInName("cost_micros"), unitInName("elapsed_micros")]).toEqual([
      { unit: "money.major", scale: 6 },
      { unit: "us" },
    ]);
  });

  test.each([
    ["Time spent queued, in milliseconds.", ["ms"]],
    ["How long it sat (milliseconds); see the second dashboard.", ["ms"]],
    ["Seconds since the Unix epoch.", ["epoch.s"]],
    ["Acceleration along x (m/s^2).", ["m/s2"]],
    ["Acceleration along x (g).", ["[g]"]],
    ["Net weight (g).", ["g"]],
    ["Amount in the smallest currency unit.", ["money.minor"]],
    ["Price in US dollars", ["money.major"]],
    ["Air temperature in degrees Celsius.", ["Cel"]],
    ["Mean speed in metres per second.", ["m/s"]],
    ["The unit is kPa.", ["kPa"]],
    ["Age in days or weeks.", ["d", "wk"]],
    ["Sampled every 5 seconds.", []],
    ["Expires in 30 days.", []],
    ["The runner in second place.", []],
    ["Number of item(s) in a box.", []],
    ["Must be in min/max range.", []],
    ["The 95th percentile.", []],
  ])("%j names %j", (text, units) => expect(unitsInProse(text).map(({ unit }) => unit)).toEqual(units));
});
