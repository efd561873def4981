import { multiply, ONE, power, powerOfTen, type Ratio } from "./ratio.js";
import { parseUcum } from "./ucum.js";

/** Two units convert exactly when their dimensions are equal; `factor` is the size of one in the dimension's base. */
export interface Unit {
  /** `money.minor`, `money.major`, `epoch`, or base units such as `m1 s-2`. */
  readonly dimension: string;
  readonly factor: Ratio;
  /** What it says in braces, as `{eur}1` for `{EUR}/L`. Two units that say different things there do not convert. */
  readonly notes?: string;
}

const EPOCH = /^epoch\.(d|s|ms|us|ns)$/;
const parsed = new Map<string, Unit | undefined>();

function parse(code: string): Unit | undefined {
  if (isMoney(code)) return { dimension: code, factor: ONE };
  const tick = EPOCH.exec(code)?.[1];
  const measure = parseUcum(tick ?? code);
  if (!measure) return undefined;
  const bases = Object.entries(measure.bases)
    .flatMap((base) => (base[1] === 0 ? [] : base.join("")))
    .sort();
  const [dimension = "", notes] = [false, true].map((isNote) =>
    bases.filter((base) => base.startsWith("{") === isNote).join(" "),
  );
  return { dimension: tick ? "epoch" : dimension, factor: measure.factor, notes };
}

function areOfOneKind(a: Unit, b: Unit): boolean {
  return a.dimension === b.dimension && (!a.notes || !b.notes || a.notes === b.notes);
}

/** The unit that a value counts, where `scale` says that it counts 10^-scale of `code`. Undefined if unknown. */
export function parseUnit(code: string, scale = 0): Unit | undefined {
  if (!parsed.has(code)) parsed.set(code, parse(code));
  const unit = parsed.get(code);
  return unit && scale !== 0 ? { ...unit, factor: multiply(unit.factor, powerOfTen(-scale)) } : unit;
}

export function isMoney(code: string | undefined): boolean {
  return code === "money.minor" || code === "money.major";
}

export function isEpoch(code: string | undefined): boolean {
  return code !== undefined && EPOCH.test(code);
}

/** What to multiply a value by to count it in the other unit. */
export function conversion(from: Unit, to: Unit): Ratio | undefined {
  return areOfOneKind(from, to) ? multiply(from.factor, power(to.factor, -1)) : undefined;
}

export function sameUnit(a: Unit, b: Unit): boolean {
  return areOfOneKind(a, b) && a.factor.times === b.factor.times && a.factor.per === b.factor.per;
}

/** The most used units, with their names in prose. Finding ids hold these names, so add new ones to `MORE_NAMES`. */
export const unitNames: ReadonlyMap<string, string> = new Map(
  Object.entries({
    "money.minor": "minor units",
    "money.major": "major units",
    "epoch.d": "days since 1970",
    "epoch.s": "seconds since 1970",
    "epoch.ms": "milliseconds since 1970",
    "epoch.us": "microseconds since 1970",
    "epoch.ns": "nanoseconds since 1970",
    ns: "nanoseconds",
    us: "microseconds",
    ms: "milliseconds",
    s: "seconds",
    min: "minutes",
    h: "hours",
    d: "days",
    m: "metres",
    g: "grams",
    kg: "kilograms",
    By: "bytes",
    "%": "percent",
    "10*-4": "basis points",
    "[g]": "standard gravities (g)",
    "1": "plain numbers",
  }),
);

/** Other codes that a person would not read at a glance. */
const MORE_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    wk: "weeks",
    mo: "months",
    a: "years",
    bit: "bits",
    kBy: "kilobytes",
    MBy: "megabytes",
    GBy: "gigabytes",
    TBy: "terabytes",
    KiBy: "kibibytes",
    MiBy: "mebibytes",
    GiBy: "gibibytes",
    TiBy: "tebibytes",
    mm: "millimetres",
    cm: "centimetres",
    km: "kilometres",
    "[in_i]": "inches",
    "[ft_i]": "feet",
    "[yd_i]": "yards",
    "[mi_i]": "miles",
    "[nmi_i]": "nautical miles",
    "[kn_i]": "knots",
    "[sft_i]": "square feet",
    "[cft_i]": "cubic feet",
    mg: "milligrams",
    t: "tonnes",
    "[lb_av]": "pounds",
    "[oz_av]": "ounces",
    "[oz_tr]": "troy ounces",
    mL: "millilitres",
    L: "litres",
    "[gal_us]": "US gallons",
    "[gal_br]": "imperial gallons",
    "[foz_us]": "US fluid ounces",
    "[ppm]": "parts per million",
    "[psi]": "psi",
    "mm[Hg]": "mmHg",
    "W.h": "watt-hours",
    "kW.h": "kilowatt-hours",
    Cel: "degrees Celsius",
    "[degF]": "degrees Fahrenheit",
    K: "kelvins",
    deg: "degrees",
    rad: "radians",
  }),
);

const PERIODS: ReadonlyMap<string, string> = new Map(
  Object.entries({ s: "second", min: "minute", h: "hour", d: "day", wk: "week", mo: "month", a: "year" }),
);

function nameOf(code: string): string | undefined {
  const name = unitNames.get(code) ?? MORE_NAMES.get(code);
  if (name) return name;
  const [, counted = "", per = ""] = /^([^/]+)\/(\w+)$/.exec(code) ?? [];
  const [plural, period] = [counted !== "" && counted !== "1" && nameOf(counted), PERIODS.get(per)];
  return plural && period ? `${plural} per ${period}` : undefined;
}

/** For people: "feet", "miles per hour". */
export function describeUnit(code: string, scale = 0): string {
  return atScale(nameOf(code) ?? code, scale);
}

/** How a finding's id spells a unit. Waivers store ids, so this never changes. */
export function identifyUnit(code: string, scale = 0): string {
  return atScale(unitNames.get(code) ?? code, scale);
}

function atScale(name: string, scale: number): string {
  return scale === 0 ? name : `${name} at scale ${scale}`;
}

/** Whether the code has months or years in it, which UCUM gives a mean length and a calendar no fixed one. */
export function isCalendarUnit(code = ""): boolean {
  return /(?:^|[./(])(?:mo|a)(?![a-zA-Z_])/.test(code.replace(/\{[^}]*\}/g, ""));
}
