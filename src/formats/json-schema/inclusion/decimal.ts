import type { Numeric } from "../node.js";

/** `digits` × 10^-`scale`, exactly as the number is written. */
export interface Decimal {
  readonly digits: bigint;
  readonly scale: number;
}

export function decimalOf(value: Numeric): Decimal {
  const [mantissa = "", exponent = "0"] = String(value).split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), scale: fraction.length - Number(exponent) };
}

/** The value in units of 10^-`scale`, which must be fine enough for it. */
export function inUnits(value: Numeric, scale: number): bigint {
  const decimal = decimalOf(value);
  return decimal.digits * 10n ** BigInt(scale - decimal.scale);
}

export function isMultiple(value: Numeric, step: Numeric): boolean {
  const scale = Math.max(decimalOf(value).scale, decimalOf(step).scale);
  return inUnits(value, scale) % inUnits(step, scale) === 0n;
}
