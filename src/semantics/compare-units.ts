import type { Rule } from "../model/finding.js";
import type { Field, Shape } from "../model/shape.js";
import { describeUnit, identifyUnit, isMoney } from "../model/units.js";
import type { Compared, Difference } from "./difference.js";
import { factorsIn, scaleOf } from "./factors.js";
import { hintsInName, hintsInProse, swappedUnit } from "./hints.js";
import { describedUnits, isInferred, isQuantity, type Leaf, type Meaning } from "./meaning.js";
import { RATE } from "./qualifiers.js";
import { namesWhatIsCounted } from "./rates.js";
import { semanticsRules as rules } from "./rules.js";
import { countsTheSame, fitsLoosely } from "./same-unit.js";
import { isSame, statedProse } from "./statements.js";
import { unitInName } from "./unit-in-name.js";
import type { InferredUnit } from "./unit-words.js";

/** A value's name, and all that describes it. */
export function wordsOf(field: Field | undefined, { chain }: Leaf): { name: string; doc: string } {
  const docs = new Set([field, ...chain].flatMap((described) => [described?.doc ?? [], described?.title ?? []].flat()));
  return { name: field?.name ?? "", doc: [...docs].join(". ") };
}

type Counted = Pick<Meaning, "unit" | "scale">;

function recounted(rule: Rule, was: Counted, is: Counted | undefined, aside?: string): Difference {
  const counts = ({ unit, scale }: Counted, spell = describeUnit): string =>
    unit === undefined ? `has scale ${scale ?? 0}` : `counts ${spell(unit, scale)}`;
  const change = `${counts(was, identifyUnit)} > ${is && counts(is, identifyUnit)}`;
  return { rule, was: counts(was), is: is && counts(is), change, aside };
}

export function units(compared: Compared): Difference[] {
  for (const compare of [knownUnits, hintedUnits, wrappedUnits]) {
    const found = compare(compared);
    if (found.length > 0) return found;
  }
  return [];
}

// It names no one unit only because it may be money or mass.
const IN_POUNDS = /\bin pounds\b/i;

/** Words that are too weak to give a unit may still show that it changed. */
function hintedUnits({ pair, leaves, before, after }: Compared): Difference[] {
  const [older, newer] = [wordsOf(pair.older.field, leaves[0]), wordsOf(pair.newer.field, leaves[1])];
  if (older.name === newer.name && older.doc === newer.doc) return [];
  // "In USD" only suggests major units, so an annotation may say otherwise.
  if (isMoney(after.unit) && !isInferred(after)) return [];
  // Text and records hold numbers too, but their descriptions must be plain about it.
  const isPlain = (field: Field | undefined, leaf: Leaf): boolean =>
    isQuantity(leaf.shape) ||
    (mayHoldNumbers(leaf.shape) &&
      (older.doc === newer.doc ||
        describedUnits(field, leaf).length === 1 ||
        IN_POUNDS.test(wordsOf(field, leaf).doc)));
  const swap = swappedUnit(older, newer, (lost) => before.unit === undefined || isLike(lost, before));
  if (!swap || !isPlain(pair.older.field, leaves[0]) || !isPlain(pair.newer.field, leaves[1])) return [];
  const aside = ` Only the field's ${swap.source} says so.`;
  return [recounted(rules.unitChanged, swap.was, swap.is, aside)];
}

/** A record's name without its package. */
export function typeName(shape: Shape): string {
  return shape.kind === "record" ? (shape.name?.slice(shape.name.lastIndexOf(".") + 1) ?? "") : "";
}

/** A record that wraps a number may have its unit in its own name: `Cents`, `DurationMillis`. */
function wrappedUnits({ leaves }: Compared): Difference[] {
  const [was = "", is = ""] = leaves.map(({ shape }) =>
    shape.kind === "record" && shape.fields.some((field) => isQuantity(field.shape)) ? typeName(shape) : "",
  );
  const swap = was !== is && swappedUnit({ name: was }, { name: is });
  const aside = " Only the name of the field's type says so.";
  return swap ? [recounted(rules.unitChanged, swap.was, swap.is, aside)] : [];
}

export function mayHoldNumbers(shape: Shape): boolean {
  if (shape.kind === "record") return !/^google\.(?!type\.Decimal$|protobuf\.StringValue$)/.test(shape.name ?? "");
  return shape.kind === "unknown" || (shape.kind === "scalar" && shape.label === "string");
}

/** Whether a rewording that gives no one unit still mentions the older one, and put no other in its place. */
function stillMentions({ pair, leaves, before }: Compared): boolean {
  const [older, newer] = [wordsOf(pair.older.field, leaves[0]), wordsOf(pair.newer.field, leaves[1])];
  const named = describedUnits(pair.newer.field, leaves[1]);
  const mentioned = named.length > 0 ? named : [...hintsInProse(newer.doc), ...hintsInName(newer.name)];
  const fits = ({ unit, scale = before.scale }: InferredUnit): boolean => agree(before, { ...before, unit, scale });
  // "Price per month" is a rate, and so is "monthly price".
  const isSameRate = (): boolean => {
    const [counted, per] = before.unit?.split("/") ?? [];
    if (!per || !(counted === "1" || mentioned.some(({ unit, scale }) => unit === counted && !scale))) return false;
    const [was = [], is = []] = [older, newer].map(({ doc }) => RATE.read(statedProse(doc)));
    return was.some((one) => is.some((other) => isSame(one, other)));
  };
  return (mentioned.some(fits) && !swappedUnit(older, newer)) || isSameRate();
}

function knownUnits(compared: Compared): Difference[] {
  const { pair, leaves, before, after } = compared;
  if (before.unit === undefined) {
    const moved = before.scale !== undefined && before.scale !== (after.scale ?? 0);
    const is = after.scale === undefined ? undefined : { scale: after.scale };
    return moved ? [recounted(rules.scaleChanged, before, is)] : [];
  }
  const sources = new Set([before, after].filter(isInferred).map(({ unitSource }) => unitSource));
  const aside = sources.size === 0 ? "" : ` The unit is inferred from the field's ${[...sources].join(" and ")}.`;

  if (after.unit === undefined) {
    // A number that became something else is a structural matter.
    const excused = isInferred(before) && (!isQuantity(leaves[1].shape) || stillMentions(compared));
    return excused ? [] : [recounted(rules.unitChanged, before, undefined, aside)];
  }
  if (!agree(before, after)) {
    if (declaresFactor(compared)) return [];
    return [recounted(before.unit === after.unit ? rules.scaleChanged : rules.unitChanged, before, after, aside)];
  }
  // The unit stayed, but the description or name was changed to give another.
  const only = (named: InferredUnit[]): InferredUnit | undefined => (named.length === 1 ? named[0] : undefined);
  const said = {
    description: [describedUnits(pair.older.field, leaves[0]), describedUnits(pair.newer.field, leaves[1])].map(only),
    name: [pair.older, pair.newer].map(({ field }) => field && unitInName(field.name)),
  };
  for (const [source, [was, is]] of Object.entries(said)) {
    if (!was || !is || !isLike(was, before) || isLike(is, after) || namesWhatIsCounted(is, after)) continue;
    return [recounted(rules.unitChanged, was, is, ` Only the field's ${source} says so.`)];
  }
  return [];
}

/** Whether the newer annotation only declares the scale that the older description gave in words: "volts × 10". */
function declaresFactor({ pair, leaves, before, after }: Compared): boolean {
  if (!isInferred(before) || isInferred(after)) return false;
  const factors = factorsIn(statedProse(wordsOf(pair.older.field, leaves[0]).doc));
  return factors.some(({ answer, presumed }) => !presumed && agree({ ...before, scale: scaleOf(answer) }, after));
}

function isLike(said: InferredUnit, meaning: Meaning): boolean {
  return fitsLoosely(said, meaning) || fitsLoosely(meaning, said);
}

function agree(before: Meaning, after: Meaning): boolean {
  const [was, is] = [before, after].map(({ unit }) => unit?.includes("{"));
  if (!isInferred(before)) return countsTheSame(before, after) && (!was || is === true);
  const saysMore = after.unitSource !== "name" && namesWhatIsCounted(before, after);
  return saysMore || fitsLoosely(before, after) || (isInferred(after) && fitsLoosely(after, before));
}

export function decimals({ leaves }: Compared): Difference[] {
  const [was, is] = leaves.map(({ shape }) =>
    shape.kind === "scalar" && shape.type === "decimal" ? (shape.implied?.scale ?? 0) : undefined,
  );
  return was === undefined || is === undefined || was === is
    ? []
    : [recounted(rules.scaleChanged, { scale: was }, { scale: is })];
}
