import { minorDigits } from "./currencies.js";
import { ConversionError } from "./errors.js";
import { isFloatNoise } from "./fraction.js";
import { type Amount, convert, defineUnit } from "./units.js";

const PLAIN = defineUnit("1", "", { times: 1n, per: 1n });

/** An upcaster's second argument. */
export const tools = {
  /** `value × times / per`, exactly. It throws if the result does not fit the type. `money` first drops a float's noise. */
  rescale(
    value: Amount,
    as: "number" | "bigint" | "decimal",
    times: bigint | number = 1,
    per: bigint | number = 1,
    kind?: "money",
  ): Amount {
    const factor = Number(times) / Number(per);
    if (kind === "money" && typeof value === "number") {
      const whole = Math.round(value * factor) + 0;
      if (whole / factor !== value && Number.isSafeInteger(whole) && isFloatNoise(value, whole / factor))
        return tools.rescale(whole, as);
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

/** An enum that may hold `{ unknown }`. A step of `null` is to each item of a list or map. */
export interface OpenEnum {
  readonly steps: readonly (string | null)[];
  /** A value that both the writer and the reader have. */
  readonly standIn: unknown;
  /** The reader's values. */
  readonly known: readonly unknown[];
}

type Holder = Record<string, unknown>;

const isHolder = (value: unknown): value is Holder => typeof value === "object" && value !== null;

/** Each way to an `{ unknown }` at the end of the `steps`, with what it holds. */
function unknownsAt(value: unknown, [step, ...rest]: OpenEnum["steps"]): [way: string[], held: unknown][] {
  if (!isHolder(value)) return [];
  if (step === undefined) return Object.keys(value).join() === "unknown" ? [[[], value.unknown]] : [];
  const keys = step === null ? Object.keys(value) : Object.hasOwn(value, step) ? [step] : [];
  return keys.flatMap((key) =>
    unknownsAt(value[key], rest).map(([way, held]): [string[], unknown] => [[key, ...way], held]),
  );
}

function replaced(value: unknown, [key, ...rest]: readonly string[], by: unknown): unknown {
  if (key === undefined) return by;
  if (!isHolder(value)) throw new ConversionError("an unknown enum value has no place in the new version");
  const inner = replaced(value[key], rest, by);
  return Array.isArray(value) ? value.with(Number(key), inner) : { ...value, [key]: inner };
}

/** Encoders refuse what an open enum does not list, so a listed value takes its place on the way through. */
export function keepingUnknowns(
  value: unknown,
  enums: readonly OpenEnum[],
  pass: (value: unknown) => unknown,
): unknown {
  try {
    return pass(value);
  } catch (error) {
    const found = enums.flatMap((open) => unknownsAt(value, open.steps).map(([way, held]) => ({ way, held, open })));
    if (found.length === 0) throw error;
    return found.reduce(
      (result, { way, held, open }) => replaced(result, way, open.known.includes(held) ? held : { unknown: held }),
      pass(found.reduce((result, { way, open }) => replaced(result, way, open.standIn), value)),
    );
  }
}
