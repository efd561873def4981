/** An exact rational number. Its denominator is positive, and it need not be in lowest terms. */
export class Fraction {
  readonly numerator: bigint;
  readonly denominator: bigint;

  constructor(numerator: bigint, denominator = 1n) {
    if (denominator === 0n) throw new RangeError("division by zero");
    this.numerator = denominator < 0n ? -numerator : numerator;
    this.denominator = denominator < 0n ? -denominator : denominator;
  }

  plus(other: Fraction): Fraction {
    const sum = this.numerator * other.denominator + other.numerator * this.denominator;
    return new Fraction(sum, this.denominator * other.denominator);
  }

  minus(other: Fraction): Fraction {
    return this.plus(new Fraction(-other.numerator, other.denominator));
  }

  times(other: Fraction): Fraction {
    return new Fraction(this.numerator * other.numerator, this.denominator * other.denominator);
  }

  over(other: Fraction): Fraction {
    return new Fraction(this.numerator * other.denominator, this.denominator * other.numerator);
  }

  /** Negative, zero or positive, as this is less than, equal to or greater than `other`. */
  compare(other: Fraction): number {
    return Number(this.minus(other).numerator);
  }

  /** Decimal digits, with at least `places` after the point; undefined if they would never end. */
  toDecimal(places = 0): string | undefined {
    let scaled = (this.numerator < 0n ? -this.numerator : this.numerator) * 10n ** BigInt(places);
    // Each further place cancels a factor of two or five, and the denominator has fewer factors than bits.
    const most = places + this.denominator.toString(2).length;
    for (; scaled % this.denominator !== 0n; places++, scaled *= 10n) if (places === most) return undefined;
    const digits = String(scaled / this.denominator).padStart(places + 1, "0");
    const text = places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
    return this.numerator < 0n ? `-${text}` : text;
  }

  toNumber(): number {
    return Number(this.toDecimal() ?? Number(this.numerator) / Number(this.denominator));
  }
}

const DECIMAL = /^([+-]?\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i;

/** A `number` counts as the decimal that it prints as, so 19.99 is 1999/100. Throws `RangeError` for any other text. */
export function fractionOf(value: Fraction | number | bigint | string): Fraction {
  if (value instanceof Fraction) return value;
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return new Fraction(BigInt(value));
  const [, whole, places = "", exponent = "0"] = DECIMAL.exec(String(value)) ?? [];
  if (whole === undefined) throw new RangeError("not a finite decimal number");
  return new Fraction(BigInt(whole + places)).times(tenToThe(Number(exponent) - places.length));
}

export function tenToThe(exponent: number): Fraction {
  const power = 10n ** BigInt(Math.abs(exponent));
  return exponent < 0 ? new Fraction(1n, power) : new Fraction(power);
}

/** Neither a sum of doubles nor a 32-bit float lands exactly on a cent. */
export function isFloatNoise(amount: number, rounded: number): boolean {
  return Math.abs(rounded - amount) <= 1e-9 + Math.abs(amount) * 1e-14 || Math.fround(rounded) === amount;
}
