import { minorDigits } from "./currencies.js";
import { ConversionError } from "./errors.js";
import { Fraction, fractionOf, tenToThe } from "./fraction.js";

/** A number, a 64-bit integer, or a decimal's digits. */
export type Amount = number | bigint | string;

/** A value that the compiler knows the unit of. At run time it is the bare value. */
export type Quantity<Value extends Amount, Code extends string> = Value & { readonly __unit: Code };

/** `10000n` is a `bigint`, not that one literal. */
type Widened<Value> = Value extends bigint ? bigint : Value extends number ? number : string;

/** Call a unit to say what a plain value counts. A value that already has a unit has to be converted. */
export interface Unit<Code extends string = string, Dimension extends string = string> {
  <Value extends Amount & { readonly __unit?: Code }>(value: Value): Quantity<Widened<Value>, Code>;
  readonly code: Code;
  readonly dimension: Dimension;
}

interface Size {
  /** How much of its dimension's base unit it is. For money the base is a major or a minor unit. */
  readonly times: bigint;
  readonly per: bigint;
  readonly minor?: boolean;
  readonly currency?: string;
}

export function defineUnit(code: string, dimension: string, size: Size): Unit {
  return Object.assign((value: Amount) => value, { code, dimension, ...size }) as unknown as Unit;
}

interface Results {
  number: number;
  bigint: bigint;
  decimal: string;
}

type Named = Pick<Unit, "code" | "dimension">;

export type Conversion<From extends Named, To extends Named, As> = {
  readonly from: From;
  readonly to: To & { readonly dimension: From["dimension"] };
  /** The result's type; by default, the value's. */
  readonly as?: As;
} & (From["code"] extends "money.minor" | "money.major"
  ? { readonly currency: string }
  : { readonly currency?: string });

/** Converts exactly, or throws `RangeError`: 1,500 ms is never 1 or 2 s. A `number` counts as the decimal that it prints as. */
export function convert<
  Value extends Amount,
  From extends Named,
  To extends Named,
  As extends keyof Results | undefined = undefined,
>(
  value: Value & { readonly __unit: From["code"] },
  conversion: Conversion<From, To, As>,
): Quantity<As extends keyof Results ? Results[As] : Widened<Value>, To["code"]> {
  const [from, to] = [conversion.from, conversion.to] as unknown as [Named & Size, Named & Size];
  if (!from || !to) throw new ConversionError("`from` and `to` must be members of `units`");
  if (from.dimension !== to.dimension) throw new ConversionError(`${from.code} does not convert to ${to.code}`);
  const currencies = new Set([conversion.currency, from.currency, to.currency].filter((code) => code !== undefined));
  if (currencies.size > 1) throw new ConversionError(`a conversion cannot exchange ${[...currencies].join(" for ")}`);
  const [currency = ""] = currencies;
  const digits = from.minor || to.minor ? minorDigits(currency) : 0;
  if (digits === undefined && from.minor !== to.minor)
    throw new ConversionError(`the currency is ${currency ? "not an ISO 4217 code with a minor unit" : "missing"}`);
  const size = ({ times, per, minor }: Size): Fraction =>
    new Fraction(times, per).times(tenToThe(minor ? -(digits ?? 0) : 0));
  const exact = fractionOf(value).times(size(from)).over(size(to));
  const result = represent(exact, conversion.as ?? typeof value, to, digits);
  if (result === undefined) throw new ConversionError("the value cannot be held exactly in the new unit and type");
  return result as never;
}

function represent(exact: Fraction, type: string, { minor, times, per }: Size, digits = 0): Amount | undefined {
  const whole = exact.numerator % exact.denominator === 0n;
  if (type === "bigint") return whole ? exact.numerator / exact.denominator : undefined;
  // Half a cent cannot be paid.
  if (minor && !whole) return undefined;
  const decimal = exact.toDecimal(minor || times !== per ? 0 : digits);
  if (type !== "number" || decimal === undefined) return decimal;
  const number = Number(decimal);
  const faithful = whole
    ? Number.isSafeInteger(number)
    : Number.isFinite(number) && fractionOf(number).compare(exact) === 0;
  return faithful ? number : undefined;
}
