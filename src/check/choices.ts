import { formatNames } from "../formats/index.js";
import { InputError } from "../model/input-error.js";

const CHOICES = {
  mode: ["backward", "forward", "full"],
  objects: ["declared", "open"],
  encoding: ["binary", "json", "both"],
  format: formatNames,
};

/** A caller without types must not turn a check off by misspelling a value. */
export function requireChoices(given: { readonly [K in keyof typeof CHOICES]?: string }): void {
  for (const [name, choices] of Object.entries<readonly string[]>(CHOICES)) {
    const value = given[name as keyof typeof CHOICES];
    if (value !== undefined && !choices.includes(value))
      throw new InputError(`${name} must be one of ${choices.join(", ")}, not "${value}".`);
  }
}
