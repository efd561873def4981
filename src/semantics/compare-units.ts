import type { Field, Shape } from "../model/shape.js";
import { describeUnit } from "../model/units.js";
import type { Compared, Difference } from "./difference.js";
import { hintsInName, hintsInProse, swappedUnit } from "./hints.js";
import { describedUnits, isInferred, isQuantity, type Leaf, type Meaning } from "./meaning.js";
import { semanticsRules as rules } from "./rules.js";
import { countsTheSame, fitsLoosely } from "./same-unit.js";
import type { InferredUnit } from "./unit-words.js";

/** A value's name, and all that describes it. */
export function wordsOf(field: Field | undefined, { chain }: Leaf): { name: string; doc: string } {
  const docs = new Set([field, ...chain].flatMap((described) => [described?.doc ?? [], described?.title ?? []].flat()));
  return { name: field?.name ?? "", doc: [...docs].join(". ") };
}

function counts({ unit, scale }: Pick<Meaning, "unit" | "scale">): string {
  return unit === undefined ? `has scale ${scale ?? 0}` : `counts ${describeUnit(unit, scale)}`;
}

export function units(compared: Compared): Difference[] {
  const known = knownUnits(compared);
  return known.length > 0 ? known : hintedUnits(compared);
}

/** Where the older version has no unit that can be relied on, its words may still show that the unit changed. */
function hintedUnits({ pair, leaves, before, after }: Compared): Difference[] {
  if (before.unit !== undefined || (after.unit !== undefined && !isInferred(after))) return [];
  const [older, newer] = [wordsOf(pair.older.field, leaves[0]), wordsOf(pair.newer.field, leaves[1])];
  // Text and records hold numbers too, but their descriptions must be plain about it.
  const isPlain = (field: Field | undefined, leaf: Leaf): boolean =>
    isQuantity(leaf.shape) ||
    (mayHoldNumbers(leaf.shape) && (older.doc === newer.doc || describedUnits(field, leaf).length === 1));
  const swap = swappedUnit(older, newer);
  if (!swap || !isPlain(pair.older.field, leaves[0]) || !isPlain(pair.newer.field, leaves[1])) return [];
  const aside = ` Only the field's ${swap.source} says so.`;
  return [{ rule: rules.unitChanged, was: `counts ${swap.was}`, is: `counts ${swap.is}`, aside }];
}

function mayHoldNumbers(shape: Shape): boolean {
  if (shape.kind === "record") return !shape.name?.startsWith("google.");
  return shape.kind === "unknown" || (shape.kind === "scalar" && shape.label === "string");
}

/** Whether a rewording that gives no one unit still mentions the older one, and put no other in its place. */
function stillMentions({ pair, leaves, before }: Compared): boolean {
  const [older, newer] = [wordsOf(pair.older.field, leaves[0]), wordsOf(pair.newer.field, leaves[1])];
  const named = describedUnits(pair.newer.field, leaves[1]);
  const mentioned = named.length > 0 ? named : [...hintsInProse(newer.doc), ...hintsInName(newer.name)];
  const fits = ({ unit, scale = before.scale }: InferredUnit): boolean => agree(before, { ...before, unit, scale });
  return mentioned.some(fits) && !swappedUnit(older, newer);
}

function knownUnits(compared: Compared): Difference[] {
  const { pair, leaves, before, after } = compared;
  if (before.unit === undefined) {
    const moved = before.scale !== undefined && before.scale !== (after.scale ?? 0);
    return moved
      ? [
          {
            rule: rules.scaleChanged,
            was: counts(before),
            is: after.scale === undefined ? undefined : counts({ scale: after.scale }),
          },
        ]
      : [];
  }
  const sources = new Set([before, after].filter(isInferred).map(({ unitSource }) => unitSource));
  const aside = sources.size === 0 ? "" : ` The unit is inferred from the field's ${[...sources].join(" and ")}.`;
  const described = (): Pick<Meaning, "unit">[] => describedUnits(pair.newer.field, leaves[1]);

  if (after.unit === undefined) {
    // A number that became something else is a structural matter.
    const excused = isInferred(before) && (!isQuantity(leaves[1].shape) || stillMentions(compared));
    return excused ? [] : [{ rule: rules.unitChanged, was: counts(before), aside }];
  }
  if (!agree(before, after)) {
    return [
      {
        rule: before.unit === after.unit ? rules.scaleChanged : rules.unitChanged,
        was: counts(before),
        is: counts(after),
        aside,
      },
    ];
  }
  // The name or annotation stayed, but the description was changed to name another unit.
  const [was, is] = [describedUnits(pair.older.field, leaves[0]), described()].map((named) =>
    named.length === 1 ? named[0] : undefined,
  );
  if (!was || !is || !fitsLoosely(was, before) || fitsLoosely(is, after) || fitsLoosely(after, is)) return [];
  return [
    { rule: rules.unitChanged, was: counts(was), is: counts(is), aside: " Only the field's description says so." },
  ];
}

function agree(before: Meaning, after: Meaning): boolean {
  if (!isInferred(before)) return countsTheSame(before, after);
  return fitsLoosely(before, after) || (isInferred(after) && fitsLoosely(after, before));
}

export function decimals({ leaves }: Compared): Difference[] {
  const [was, is] = leaves.map(({ shape }) =>
    shape.kind === "scalar" && shape.type === "decimal" ? (shape.implied?.scale ?? 0) : undefined,
  );
  return was === undefined || is === undefined || was === is
    ? []
    : [{ rule: rules.scaleChanged, was: counts({ scale: was }), is: counts({ scale: is }) }];
}
