import { parseUnit } from "../model/units.js";

interface Counted {
  readonly unit?: string | undefined;
}

/** Inferred from words such as `per_litre`, which do not say what there is so much of. */
export function isBareRate({ unit = "" }: Counted): boolean {
  return unit.startsWith("1/");
}

/** Whether `other` only adds that to such a rate: `g/L` or plain `g` to `1/L`, but not `1/mL`. */
export function namesWhatIsCounted(rate: Counted, other: Counted): boolean {
  const [counted = "", per] = (other.unit ?? "").split("/");
  const ownPer = rate.unit?.slice(2) ?? "";
  if (!isBareRate(rate) || counted === "" || counted === "1") return false;
  const dimensions = [rate.unit, ownPer].map((unit) => parseUnit(unit ?? "")?.dimension);
  return per === undefined ? !dimensions.includes(parseUnit(counted)?.dimension) : per === ownPer;
}
