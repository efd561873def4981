import { sameValue } from "../../runtime/same.js";
import type { Pseudonyms } from "../pseudonym.js";
import type { Slot } from "./draft.js";
import { numberPseudonym, settleNumber } from "./numbers.js";
import { nestPseudonyms, settleMoments, settleText, textPseudonym } from "./texts.js";

export interface Search {
  readonly pseudonyms: Pseudonyms;
  /** Whether the row, with the slots as they are now, passes and fails as the original did. */
  readonly passes: () => boolean;
  /** The event's schemas as JSON text. */
  readonly schemaText: string;
}

/** A secret with few possible values would show through any one-to-one pseudonym, so it becomes a constant. */
function choicesFor(slot: Slot): readonly unknown[] | undefined {
  if (slot.kind === "choice") return slot.choices;
  return slot.kind === "number" && slot.secret && /^\d$/.test(slot.original) ? [..."1234567890"] : undefined;
}

function firstPseudonym(slot: Exclude<Slot, { kind: "choice" }>, pseudonyms: Pseudonyms): string | Uint8Array {
  if (slot.kind === "text") return textPseudonym(slot.original, pseudonyms, 0);
  if (slot.kind === "number") return numberPseudonym(slot.original, pseudonyms, 0);
  return pseudonyms.bytes(`bytes ${Buffer.from(slot.original).toString("hex")}`, slot.original.length);
}

/** The first choice that passes. If only one of several does, it is the original, and nothing can hide that. */
function settleChoice(slot: Slot, choices: readonly unknown[], passes: () => boolean): boolean {
  const before = slot.value;
  const allowed = choices.filter((choice) => Object.assign(slot, { value: choice }) && passes());
  const hides = choices.length === 1 || allowed.some((choice) => !sameValue(choice, slot.original));
  Object.assign(slot, { value: hides && allowed.length > 0 ? allowed[0] : before });
  return hides;
}

/**
 * Gives every slot a pseudonym under which the row behaves as before, or returns false. It starts from the original
 * and takes only steps that keep the verdict, so it needs to know nothing of formats, patterns or invariants.
 */
export function settle(slots: readonly Slot[], { pseudonyms, passes, schemaText }: Search): boolean {
  const together = (group: readonly Slot[], nested: boolean): boolean => {
    const before = group.map(({ value }) => value);
    for (const slot of group)
      if (slot.kind !== "choice") Object.assign(slot, { value: firstPseudonym(slot, pseudonyms) });
    if (nested) nestPseudonyms(group.filter((slot) => slot.kind === "text"));
    if (passes()) return true;
    for (const [index, slot] of group.entries()) Object.assign(slot, { value: before[index] });
    return false;
  };
  const alone = (slot: Slot): boolean =>
    slot.kind === "text"
      ? settleText(slot, pseudonyms, passes, schemaText)
      : slot.kind === "number" && settleNumber(slot, slots, pseudonyms, passes);
  const byHalves = (group: readonly Slot[]): boolean => {
    const [first, second] = group;
    if (!first || together(group, false) || (second && together(group, true))) return true;
    const middle = group.length >> 1;
    return second ? byHalves(group.slice(0, middle)) && byHalves(group.slice(middle)) : alone(first);
  };

  const open = slots.filter((slot) => !choicesFor(slot));
  const texts = open.filter((slot) => slot.kind === "text");
  const momentsFirst = (): boolean => {
    for (const slot of texts) slot.value = slot.original;
    const settled = settleMoments(texts, pseudonyms, passes);
    return settled.length > 0 && byHalves(texts.filter((slot) => !settled.includes(slot)));
  };
  if (!(byHalves(texts) || momentsFirst()) || !byHalves(open.filter(({ kind }) => kind !== "text"))) return false;
  return slots.every((slot) => {
    const choices = choicesFor(slot);
    return !choices || settleChoice(slot, choices, passes) || alone(slot);
  });
}
