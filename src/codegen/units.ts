import { type Code, docComment, get, js, key, literal } from "../emit/code.js";
import { describeUnit, isMoney, parseUnit, type Unit } from "../model/units.js";
import { compareText } from "../model/words.js";
import type { Meaning } from "../semantics/meaning.js";
import { indent } from "./layout.js";

/** All that tells one branded type from another. */
export interface Brand {
  readonly unit: string;
  readonly scale?: number;
  readonly currency?: string;
}

export function brandOf({ unit, scale, currency }: Meaning): Brand | undefined {
  if (unit === undefined || (unit === "1" && !scale) || !parseUnit(unit)) return undefined;
  return { unit, scale: scale || undefined, currency: isMoney(unit) ? currency : undefined };
}

/** As it shows in a type: `money.minor`, `money.major scale 6 EUR`. */
export function brandCode({ unit, scale, currency }: Brand): string {
  return [unit, scale && `scale ${scale}`, currency].filter(Boolean).join(" ");
}

/** Users convert to these whether or not a schema counts in them. */
const ALWAYS: Record<string, string> = {
  "money.minor": "minor",
  "money.major": "major",
  "epoch.d": "epochDays",
  "epoch.s": "epochSeconds",
  "epoch.ms": "epochMilliseconds",
  "epoch.us": "epochMicroseconds",
  "epoch.ns": "epochNanoseconds",
  ns: "nanoseconds",
  us: "microseconds",
  ms: "milliseconds",
  s: "seconds",
  min: "minutes",
  h: "hours",
  d: "days",
};

const NAMES = new Map(Object.entries({ ...ALWAYS, "%": "percent", By: "bytes", "1": "ratio" }));

/** The name of its constructor in `units`. It depends on nothing else in the project, so it never changes. */
function brandName({ unit, scale, currency = "" }: Brand): string {
  return `${NAMES.get(unit) ?? unit}${scale ? `Scale${scale}` : ""}${currency}`;
}

/** How code refers to its constructor: `units.minor`, `units["m/s2"]`. */
export function brandConstructor(brand: Brand): string {
  return get(js`units`, brandName(brand)).text;
}

/** The `units` object: a constructor for each unit, and `convert`. */
export function emitUnits(used: readonly Brand[]): { source: Code; types: string } {
  const byName = new Map<string, Brand>(Object.entries(ALWAYS).map(([unit, name]) => [name, { unit }]));
  for (const brand of used) byName.set(brandName(brand), brand);
  const brands = [...byName].sort(([a], [b]) => compareText(a, b));
  const parts = brands.map(([name, brand]) => {
    const { unit, scale, currency } = brand;
    const { factor, dimension, notes } = parseUnit(unit, scale) as Unit;
    // `{EUR}/L` does not convert to `{USD}/L`, while `s{cpu}` is still a time.
    const kind = isMoney(unit) ? "money" : /(^|[./(])\{/.test(unit) ? `${dimension} ${notes}`.trim() : dimension;
    const size = { ...factor, ...(unit === "money.minor" && { minor: true }), ...(currency && { currency }) };
    const doc = docComment(
      `Says that a value counts ${describeUnit(unit, scale)}${currency ? ` of ${currency}` : ""}.`,
    );
    return {
      value: js`${key(name)}: defineUnit(${brandCode(brand)}, ${kind}, ${literal(size)}),`,
      type: js`${doc}\nreadonly ${key(name)}: Unit<${brandCode(brand)}, ${kind}>;`,
    };
  });
  return {
    source: js`const units = {\nconvert,\n${parts.map(({ value }) => value)}\n};`,
    types: indent(
      js`export declare const units: {\nreadonly convert: typeof convert;\n${parts.map(({ type }) => type)}\n};`,
    ),
  };
}
