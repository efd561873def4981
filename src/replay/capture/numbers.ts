import type { Pseudonyms } from "../pseudonym.js";
import type { Slot } from "./draft.js";

type NumberSlot = Slot & { kind: "number" };

const ATTEMPTS = 24;
const MAX_PARTNERS = 40;

/** A numeral as a whole count of its last decimal place. */
interface Scaled {
  readonly units: bigint;
  readonly decimals: number;
  readonly exponent: string;
}

function parse(numeral: string): Scaled {
  const [, whole = "0", fraction = "", exponent = ""] = /^(-?\d+)(?:\.(\d+))?(.*)$/.exec(numeral) ?? [];
  return { units: BigInt(whole + fraction), decimals: fraction.length, exponent };
}

function format(units: bigint, { decimals, exponent }: Omit<Scaled, "units">): string {
  const digits = (units < 0n ? -units : units).toString().padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  return `${units < 0n ? "-" : ""}${digits.slice(0, point)}${decimals > 0 ? "." : ""}${digits.slice(point)}${exponent}`;
}

/** Another number of the same sign and length. Odd attempts keep trailing zeros, for a `multipleOf`. */
export function numberPseudonym(numeral: string, pseudonyms: Pseudonyms, attempt: number): string {
  const scaled = parse(numeral);
  const [, digits = "", zeros = ""] =
    (attempt % 2 === 1 ? /^(-?\d+?)(0*)$/ : /^(.*)$/).exec(String(scaled.units)) ?? [];
  const made = BigInt(pseudonyms.id(digits, attempt) + zeros);
  return format(made === 0n || made === scaled.units ? scaled.units + 1n : made, scaled);
}

/** Finds how far the value can move each way by halving, and picks a place between that owes nothing to where it was. */
function settleInRange(slot: NumberSlot, pseudonyms: Pseudonyms, passes: () => boolean): boolean {
  const scaled = parse(slot.original);
  const allows = (units: bigint): boolean => {
    slot.value = format(units, scaled);
    return passes();
  };
  const reach = 10n ** BigInt(String(scaled.units).length + 1);
  const [low = 0n, high = 0n] = [-reach, reach].map((limit) => {
    let [good, bad] = [scaled.units, limit];
    while ((good - bad) ** 2n > 1n) {
      const middle = (good + bad) / 2n;
      if (allows(middle)) good = middle;
      else bad = middle;
    }
    return good;
  });
  const offset = BigInt(`0x${pseudonyms.bytes(`range ${slot.original}`, 16).toString("hex")}`);
  return high > low && allows(low + (offset % (high - low + 1n)));
}

/** What a partner must become for a sum or a product to stay true when `from` becomes `to`. */
function followers(partner: string, from: string, to: string): string[] {
  const all = [partner, from, to].map(parse);
  const decimals = Math.max(...all.map((scaled) => scaled.decimals));
  const [own = 0n, before = 0n, after = 0n] = all.map(
    (scaled) => scaled.units * 10n ** BigInt(decimals - scaled.decimals),
  );
  const moved = [own + after - before, own - after + before, ...(before === 0n ? [] : [(own * after) / before])];
  const step = 10n ** BigInt(decimals - (all[0]?.decimals ?? 0));
  // A whole number must stay one.
  const fitting = moved.filter((units) => partner.includes(".") || units % step === 0n);
  return fitting.map((units) =>
    units % step === 0n ? format(units / step, parse(partner)) : format(units, { decimals, exponent: "" }),
  );
}

/** An invariant ties the number to another, so both move. */
function settleWithPartner(
  slot: NumberSlot,
  others: readonly NumberSlot[],
  pseudonyms: Pseudonyms,
  passes: () => boolean,
  from: string,
): boolean {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    slot.value = numberPseudonym(slot.original, pseudonyms, attempt);
    for (const partner of others) {
      const before = partner.value;
      for (const value of followers(before, from, slot.value)) {
        partner.value = value;
        if (value !== partner.original && passes()) return true;
      }
      partner.value = before;
    }
  }
  return false;
}

export function settleNumber(
  slot: NumberSlot,
  all: readonly Slot[],
  pseudonyms: Pseudonyms,
  passes: () => boolean,
): boolean {
  const from = slot.value;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    slot.value = numberPseudonym(slot.original, pseudonyms, attempt);
    if (passes()) return true;
  }
  const numbers = all.filter((other) => other.kind === "number");
  const place = numbers.indexOf(slot);
  const partners = [...numbers.slice(0, place), ...numbers.slice(place + 1)].slice(
    Math.max(0, place - MAX_PARTNERS / 2),
  );
  return (
    (from === slot.original && settleInRange(slot, pseudonyms, passes)) ||
    settleWithPartner(slot, partners.slice(0, MAX_PARTNERS), pseudonyms, passes, from)
  );
}
