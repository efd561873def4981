import type { Finding } from "../model/finding.js";

const MAX_WITNESS_CHARACTERS = 100_000;

/** Stops counting at the limit, since the items of a long list may all be one large value. */
function isTooLarge(payload: unknown): boolean {
  let size = 0;
  const pending = [payload];
  while (pending.length > 0 && size <= MAX_WITNESS_CHARACTERS) {
    const value = pending.pop();
    size += typeof value === "string" ? value.length + 1 : 1;
    if (typeof value === "object" && value !== null) for (const inner of Object.values(value)) pending.push(inner);
  }
  return size > MAX_WITNESS_CHARACTERS;
}

/** A finding as a report holds it: a witness that nobody could read is left out. */
export function reportable(found: Finding): Finding {
  if (!found.witness || !isTooLarge(found.witness.payload)) return found;
  return { ...found, witness: undefined, message: `${found.message} The payload that shows it is too large to print.` };
}
