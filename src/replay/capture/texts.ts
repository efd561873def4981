import { alphabetOf, type Pseudonyms } from "../pseudonym.js";
import type { Slot } from "./draft.js";

type TextSlot = Slot & { kind: "text" };

const ATTEMPTS = 24;
/** Past this, trying each character would take too long. */
const MAX_SEARCHED_LENGTH = 512;
const MOMENT = /^(\d{4}-\d\d-\d\d)?([Tt ]?)(?:(\d\d:\d\d)(:\d\d)?(\.\d+)?([Zz]|[+-]\d\d(?::?\d\d)?)?)?$/;
const FIRST_DAY = Date.UTC(1971, 0);
const DAYS = 70 * 365;

/** A made-up date or time with the layout of the original, and nothing of its value. */
function moment(text: string, pseudonyms: Pseudonyms, seed: string, later = 0): string | undefined {
  const [, date, separator, minutes, seconds, fraction = "", zone = ""] = MOMENT.exec(text) ?? [];
  if (date === undefined && minutes === undefined) return undefined;
  const made = new Date(FIRST_DAY + (pseudonyms.below(DAYS * 86_400, seed) + later) * 1000).toISOString();
  const offset = zone.replace(/^[+-]/, "+").replace(/\d/g, "0");
  const time = minutes && made.slice(11, seconds ? 19 : 16) + fraction.replace(/\d/g, "0") + offset;
  return [date && made.slice(0, 10), separator, time].join("");
}

/** How many seconds apart the moments of one row are tried. */
const STEPS = [86_400, 3600, 60, 1, 30 * 86_400, 365 * 86_400];

/**
 * For dates that invariants hold within a window of each other, as made-up ones seldom are. It puts them a step apart,
 * which keeps nothing but their order, and gives the slots that it settled.
 */
export function settleMoments(slots: readonly TextSlot[], pseudonyms: Pseudonyms, passes: () => boolean): TextSlot[] {
  const dated = slots
    .filter(({ original }) => MOMENT.exec(original)?.[1] && !Number.isNaN(Date.parse(original)))
    .sort((a, b) => Date.parse(a.original) - Date.parse(b.original));
  const seed = dated.map(({ original }) => original).join();
  for (const step of dated.length > 1 ? STEPS : []) {
    for (const [rank, slot] of dated.entries()) slot.value = moment(slot.original, pseudonyms, seed, rank * step) ?? "";
    if (passes()) return dated;
  }
  for (const slot of dated) slot.value = slot.original;
  return [];
}

/** A stand-in of the same kind. Even attempts know common formats; odd ones also keep an invalid value invalid. */
export function textPseudonym(text: string, pseudonyms: Pseudonyms, attempt: number): string {
  const seed = `${attempt} ${text}`;
  const plain = pseudonyms.id(text, attempt);
  if (attempt % 2 === 1) return plain;
  if (/^\d{1,3}(\.\d{1,3}){3}$/.test(text)) return `10.${pseudonyms.bytes(seed, 3).join(".")}`;
  if (/^-?P[\d.YMWDTHS]*\d[YMWDHS]$|^-?\d+(\.\d+)?s$/.test(text))
    return text.replace(/\d/g, (_, index: number) => plain.charAt(index));
  const scheme = /^https?:\/\//.exec(text)?.[0] ?? "";
  return moment(text, pseudonyms, seed) ?? scheme + plain.slice(scheme.length);
}

/** Where one text holds another, as a reference holds an id, its pseudonym holds the other's. */
export function nestPseudonyms(slots: readonly TextSlot[]): void {
  const nestable = slots.filter(({ original, value }) => original.length > 3 && original.length === value.length);
  nestable.sort((a, b) => a.original.length - b.original.length);
  for (const [index, outer] of nestable.entries())
    for (const inner of nestable.slice(0, index)) {
      const at = outer.original.indexOf(inner.original);
      if (at >= 0) outer.value = outer.value.slice(0, at) + inner.value + outer.value.slice(at + inner.value.length);
    }
}

/** What a schema spells out is public. For a secret, only if the schema allows nothing else in its place. */
function isPublic(literal: string, schemaText: string, secret: boolean): boolean {
  if (!secret) return schemaText.includes(literal);
  const patterns = schemaText.match(/"pattern":"(?:[^"\\]|\\.)*"/g) ?? [];
  return patterns.some((pattern) => pattern.includes(literal) && !/[|?]/.test(pattern));
}

/** Replaces each character that the schema leaves free. Those that it fixes, such as a prefix, must be its own words. */
function searchCharacters(slot: TextSlot, pseudonyms: Pseudonyms, passes: () => boolean, schemaText: string): boolean {
  const characters = [...slot.original];
  if (characters.length > MAX_SEARCHED_LENGTH) return false;
  const place = (index: number, character: string): boolean => {
    characters[index] = character;
    slot.value = characters.join("");
    return passes();
  };
  let fixed = "";
  let free = 0;
  for (const [index, original] of [...slot.original].entries()) {
    const alphabet = Array.from(alphabetOf(original) ?? []);
    const allowed = alphabet.filter((character) => place(index, character));
    const isFree = allowed.some((character) => character !== original);
    place(
      index,
      isFree ? (allowed[pseudonyms.below(allowed.length, `${index} ${slot.original}`)] as string) : original,
    );
    fixed += isFree || alphabet.length === 0 ? " " : original;
    free += Number(isFree);
  }
  const literals = fixed.split(" ").filter(({ length }) => length > 1);
  return (free > 0 || !slot.secret) && literals.every((literal) => isPublic(literal, schemaText, slot.secret));
}

export function settleText(slot: TextSlot, pseudonyms: Pseudonyms, passes: () => boolean, schemaText: string): boolean {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    slot.value = textPseudonym(slot.original, pseudonyms, attempt);
    if (slot.value !== slot.original && passes()) return true;
  }
  return searchCharacters(slot, pseudonyms, passes, schemaText);
}
