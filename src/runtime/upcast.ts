import { minorDigits } from "./currencies.js";
import { ConversionError } from "./errors.js";
import { Fraction, fractionOf, isFloatNoise } from "./fraction.js";
import { type Amount, convert, defineUnit } from "./units.js";

const PLAIN = defineUnit("1", "", { times: 1n, per: 1n });

/** An upcaster's second argument. */
export const tools = {
  /**
   * `value × times / per`, exactly. It throws if the result does not fit the type. `money` first drops a float's noise.
   * A `float`, as any other fraction in a `number` is, becomes the nearest one.
   */
  rescale(
    value: Amount,
    as: "number" | "bigint" | "decimal",
    times: bigint | number = 1,
    per: bigint | number = 1,
    kind?: "money" | "float",
  ): Amount {
    const factor = Number(times) / Number(per);
    if (kind === "money" && typeof value === "number") {
      const whole = Math.round(value * factor) + 0;
      if (whole / factor !== value && Number.isSafeInteger(whole) && isFloatNoise(value, whole / factor))
        return tools.rescale(whole, as);
    }
    if (as === "number" && kind !== "money" && (kind === "float" || (typeof value === "number" && value % 1 !== 0))) {
      if (typeof value === "number" && !Number.isFinite(value)) return value * factor;
      return fractionOf(value)
        .times(new Fraction(BigInt(times), BigInt(per)))
        .toNumber();
    }
    return convert(value as never, {
      from: defineUnit("", "", { times: BigInt(times), per: BigInt(per) }),
      to: PLAIN,
      as,
    });
  },

  /** How many minor units make a major one: 100 for EUR, 1 for JPY, 1,000 for KWD. */
  minorUnits(currency: unknown): bigint {
    const digits = minorDigits(String(currency));
    if (digits === undefined) throw new ConversionError("the currency is not an ISO 4217 code with a minor unit");
    return 10n ** BigInt(digits);
  },

  todo(what: string): never {
    throw new ConversionError(`the upcaster is not filled in: ${what}`);
  },
};
