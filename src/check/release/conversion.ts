import { type Code, get, join, js } from "../../emit/code.js";
import type { RecordShape, ScalarShape, Shape } from "../../model/shape.js";
import { conversion, isCalendarUnit, isMoney, parseUnit } from "../../model/units.js";
import { minorDigits } from "../../runtime/currencies.js";
import { isInferred, type Meaning } from "../../semantics/meaning.js";
import { countsTheSame, fitsLoosely } from "../../semantics/same-unit.js";

export interface NumberSide {
  readonly shape: ScalarShape;
  readonly meaning: Meaning;
}

export interface Conversion {
  /** Absent if the value stays as it is. */
  readonly apply?: (value: Code) => Code;
  /** Whole numbers are divided into whole numbers. */
  readonly lossy: boolean;
  /** It multiplies or divides, and does not only change the type. */
  readonly rescales: boolean;
  /** A decimal gains places, and so keeps its value. */
  readonly pads?: boolean;
}

const RESULT = { integer: "number", float: "number", int64: "bigint", decimal: "decimal" } as const;

function isWhole({ kind, ...shape }: Shape): boolean {
  return kind === "scalar" && "type" in shape && (shape.type === "integer" || shape.type === "int64");
}

/** How a number in `old`, a value of `record`, becomes one of the newer type and unit. Undefined if no exact way is known. */
export function convertNumber(
  from: NumberSide,
  to: NumberSide,
  record: RecordShape | undefined,
): Conversion | undefined {
  const factor = factorOf(from.meaning, to.meaning, record);
  if (!factor) return undefined;
  const [was, as] = [from, to].map(({ shape }) => RESULT[shape.type as keyof typeof RESULT]);
  const { times, per } = factor;
  // Replay takes 0.1 + 0.2 for 30 cents, and so must this.
  const noisy = from.shape.type === "float" && isWhole(to.shape) && isMoney(from.meaning.unit);
  const pads =
    was === "decimal" && as === "decimal" && placesOf(to) > placesOf(from) && from.meaning.scale === to.meaning.scale;
  if (times.length + per.length === 0 && was === as && !noisy && !pads) return { lossy: false, rescales: false };
  const product = (parts: readonly Code[]): Code => parts.reduce((left, right) => js`${left} * ${right}`);
  const isFloat = to.shape.type === "float" && times.length + per.length > 0 && !isMoney(from.meaning.unit);
  const kind = noisy ? "money" : isFloat && "float";
  const rest = [
    times.length > 0 ? product(times) : (kind || per.length > 0) && js`1n`,
    per.length > 0 ? product(per) : kind && js`1n`,
    kind && js`${kind}`,
  ];
  return {
    apply: (value) => js`tools.rescale(${join([value, as, ...rest], ", ")})`,
    lossy: per.length > 0 && !factor.isWhole && isWhole(from.shape) && isWhole(to.shape),
    rescales: times.length + per.length > 0,
    pads,
  };
}

const placesOf = ({ shape }: NumberSide): number => shape.implied?.scale ?? 0;

function factorOf(
  from: Meaning,
  to: Meaning,
  record: RecordShape | undefined,
): { times: Code[]; per: Code[]; isWhole?: boolean } | undefined {
  if (
    from.unit === undefined
      ? from.scale === undefined
      : to.unit === undefined || countsTheSame(from, to) || (isInferred(from) && fitsLoosely(from, to))
  )
    return { times: [], per: [] };
  const acrossMoney = isMoney(from.unit) && isMoney(to.unit) && from.unit !== to.unit;
  const [was, is] = [from, to].map(({ unit, scale }) =>
    parseUnit(acrossMoney || from.unit === undefined ? "1" : (unit ?? "1"), scale),
  );
  const ratio = was && is && conversion(was, is);
  if (!ratio || isCalendarUnit(from.unit) !== isCalendarUnit(to.unit)) return undefined;
  const [times = [], per = []] = [ratio.times, ratio.per].map((number) => (number === 1n ? [] : [js`${number}`]));
  if (!acrossMoney) return { times, per };

  const field = from.currencyField ?? to.currencyField;
  const fixed = from.currency ?? (from.currencyField ? undefined : to.currency);
  const currency =
    fixed ?? (field && record?.fields.some(({ name }) => name === field) ? get(js`old`, field) : undefined);
  if (currency === undefined) return undefined;
  (to.unit === "money.minor" ? times : per).push(js`tools.minorUnits(${currency})`);
  // No currency in circulation has more than three digits.
  const divisor = ratio.per * 10n ** BigInt(minorDigits(fixed ?? "") ?? 3);
  return { times, per, isWhole: ratio.times % divisor === 0n };
}
