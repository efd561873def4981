/** An exact fraction in lowest terms, with a positive denominator. */
export interface Ratio {
  readonly times: bigint;
  readonly per: bigint;
}

export const ONE: Ratio = { times: 1n, per: 1n };

function reduced(times: bigint, per: bigint): Ratio {
  let [divisor, rest] = [times, per];
  while (rest !== 0n) [divisor, rest] = [rest, divisor % rest];
  return { times: times / divisor, per: per / divisor };
}

/** From a positive decimal such as "0.3048". */
export function ratioOf(decimal: string): Ratio {
  const [whole = "", fraction = ""] = decimal.split(".");
  return reduced(BigInt(whole + fraction), 10n ** BigInt(fraction.length));
}

export function multiply(a: Ratio, b: Ratio): Ratio {
  return reduced(a.times * b.times, a.per * b.per);
}

export function power({ times, per }: Ratio, exponent: number): Ratio {
  const count = BigInt(Math.abs(exponent));
  return exponent < 0 ? { times: per ** count, per: times ** count } : { times: times ** count, per: per ** count };
}

export function powerOfTen(exponent: number): Ratio {
  return power({ times: 10n, per: 1n }, exponent);
}
