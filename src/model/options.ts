// A caller without types must not turn `dryRun` or a check off by misspelling it. The package's small exports carry no
// validation library.
import { InputError } from "./input-error.js";
import { isJsonObject } from "./json.js";
import { didYouMean } from "./suggest.js";

export interface Kind {
  /** Ends the sentence "It must be …". */
  readonly expected: string;
  holds(value: unknown): boolean;
  readonly required?: true;
  /** Only a choice is quoted back, since other text may be an address with a password. */
  readonly isChoice?: true;
}

/** An option that is added to the type and not to its table does not compile. */
export type Kinds<Options> = { readonly [Name in keyof Options]-?: Kind };

export const kind = (expected: string, holds: Kind["holds"]): Kind => ({ expected, holds });
export const required = (optional: Kind): Kind => ({ ...optional, required: true });

export const text = kind("text", (value) => typeof value === "string");
export const flag = kind("true or false", (value) => typeof value === "boolean");
export const callback = kind("a function", (value) => typeof value === "function");
export const record = kind("an object", isJsonObject);
export const list = kind("a list", (value) => Array.isArray(value) && value.every(text.holds));
export const amount = kind("a number, 0 or more", (value) => typeof value === "number" && value >= 0);

export function oneOf(...choices: readonly unknown[]): Kind {
  return { ...kind(`one of ${choices.join(", ")}`, (value) => choices.includes(value)), isChoice: true };
}

/** Goes by its members, since the caller may have another copy of the class. */
export function objectWith(expected: string, ...members: readonly string[]): Kind {
  return kind(expected, (value) => isJsonObject(value) && members.every((member) => member in value));
}

/** Throws `InputError` if the value is missing though required, or is of another kind. */
export function requireKind(name: string, value: unknown, { expected, holds, required, isChoice }: Kind): void {
  if (value === undefined && required) throw new InputError(`${name} is missing: it must be ${expected}.`);
  if (value === undefined || holds(value)) return;
  const given = isChoice && typeof value === "string" ? `, not ${JSON.stringify(value)}` : "";
  throw new InputError(`${name} must be ${expected}${given}.`);
}

/** Throws `InputError` for an unknown or missing option, or a value of the wrong kind. */
export function requireKinds(options: unknown, kinds: Readonly<Record<string, Kind>>): void {
  if (!isJsonObject(options)) throw new InputError("the options must be an object.");
  const known = Object.keys(kinds);
  for (const [name, value] of Object.entries(options))
    if (value !== undefined && !known.includes(name))
      throw new InputError(`there is no option "${name}".${didYouMean(name, known)}`, {
        fix: `The options are ${known.join(", ")}.`,
      });
  for (const [name, own] of Object.entries(kinds)) requireKind(name, options[name], own);
}
