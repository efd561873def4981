import { finding, type Rule } from "../model/finding.js";
import { canonicalJson } from "../model/json.js";
import type { Field, RecordShape } from "../model/shape.js";
import { describeUnit } from "../model/units.js";
import { type FieldPair, successorsIn } from "./align.js";
import type { Labels, MeaningChange } from "./change.js";
import {
  describedUnits,
  isInferred,
  isQuantity,
  type Leaf,
  type Meaning,
  meaningOf,
  valueKey,
  valueLabel,
} from "./meaning.js";
import { semanticsRules as rules } from "./rules.js";
import { countsTheSame, fitsLoosely } from "./same-unit.js";

/** One thing that differs: what the older version said, and what the newer says. */
interface Difference {
  readonly rule: Rule;
  readonly was: string;
  /** Absent when the newer version no longer says. */
  readonly is?: string;
  /** Where an inferred unit was read from. */
  readonly aside?: string;
  readonly value?: unknown;
}

interface Compared {
  readonly pair: FieldPair;
  readonly leaves: readonly [Leaf, Leaf];
  readonly before: Meaning;
  readonly after: Meaning;
}

/** How the meaning of one field differs between two versions. */
export function compareField(event: string, pair: FieldPair, labels: Labels): MeaningChange[] {
  const { older, newer } = pair;
  const report = ({ rule, was, is, aside = "", value }: Difference, step: string): MeaningChange => {
    const name = older.field?.name === newer.field?.name ? "" : ` (as ${older.field?.name})`;
    const silent = rule === rules.unitChanged ? " Readers accept the value all the same." : "";
    return {
      value,
      olderPath: older.path + step,
      finding: finding(is === undefined && rule !== rules.defaultChanged ? rules.meaningRemoved : rule, {
        event,
        path: newer.path,
        direction: "both",
        change: `${was} > ${is}`,
        message: `${labels.older}${name} ${was}; ${labels.newer} ${is ?? "does not say"}.${aside}${is === undefined ? "" : silent}`,
        location: newer.field?.locate?.(),
      }),
    };
  };
  const changes: MeaningChange[] = defaults(older.field, newer.field).map((difference) => report(difference, ""));
  for (const leaves of pair.leaves) {
    if (saysAlike(pair, leaves)) continue;
    const compared = {
      pair,
      leaves,
      before: meaningOf(older.field, leaves[0]),
      after: meaningOf(newer.field, leaves[1]),
    };
    for (const difference of [units, decimals, currencies, zones, labelsOf, enumValues, fallbacks, secrecy].flatMap(
      (compare) => compare(compared),
    )) {
      changes.push({ ...report(difference, leaves[0].step), before: compared.before, after: compared.after });
    }
  }
  return changes;
}

/** Most fields carry nothing that a meaning could come from, and need no closer look. */
function saysAlike({ older, newer }: FieldPair, [was, is]: readonly [Leaf, Leaf]): boolean {
  const isBare = ({ shape, chain }: Leaf, field: Field | undefined): boolean =>
    shape.kind !== "enum" &&
    !(shape.kind === "scalar" && (shape.implied || shape.type === "decimal")) &&
    field?.annotations === undefined &&
    chain.every(({ annotations }) => annotations === undefined);
  const sameWords =
    older.field?.name === newer.field?.name &&
    older.field?.doc === newer.field?.doc &&
    was.chain.length === is.chain.length &&
    was.chain.every(({ doc }, index) => doc === is.chain[index]?.doc);
  return sameWords && isBare(was, older.field) && isBare(is, newer.field);
}

function counts({ unit, scale }: Pick<Meaning, "unit" | "scale">): string {
  return unit === undefined ? `has scale ${scale ?? 0}` : `counts ${describeUnit(unit, scale)}`;
}

function units({ pair, leaves, before, after }: Compared): Difference[] {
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
    // A number that became something else is a structural matter; a description may add a second unit to the first.
    const excused =
      isInferred(before) &&
      (!isQuantity(leaves[1].shape) || described().some((named) => agree(before, { ...before, ...named })));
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

function decimals({ leaves }: Compared): Difference[] {
  const [was, is] = leaves.map(({ shape }) =>
    shape.kind === "scalar" && shape.type === "decimal" ? (shape.implied?.scale ?? 0) : undefined,
  );
  return was === undefined || is === undefined || was === is
    ? []
    : [{ rule: rules.scaleChanged, was: counts({ scale: was }), is: counts({ scale: is }) }];
}

/** What the newer version calls the field that the older one called `name`. */
export function renamed(name: string, older: RecordShape | undefined, newer: RecordShape | undefined): string {
  const field = older?.fields.find((candidate) => candidate.name === name);
  return (field && newer && successorsIn(newer)(field)?.name) || name;
}

function currencies({ pair, before, after }: Compared): Difference[] {
  const say = ({ currency, currencyField }: Meaning): string | undefined =>
    currency ? `is in ${currency}` : currencyField ? `takes its currency from ${currencyField}` : undefined;
  const was = say(before);
  if (was === undefined) return [];
  const currencyField = before.currencyField && renamed(before.currencyField, pair.older.record, pair.newer.record);
  return say({ ...before, currencyField }) === say(after) ? [] : [{ rule: rules.currencyChanged, was, is: say(after) }];
}

/** One name for each zone: `Etc/UTC` is `UTC`. Undefined if there is no such zone. */
export function canonicalZone(zone: string): string | undefined {
  // Starting `Intl` costs more than the rest of a small check.
  if (zone === "UTC") return zone;
  try {
    return new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

function zones({ before: { zone: was }, after: { zone: is } }: Compared): Difference[] {
  if (was === undefined || was === is || (is !== undefined && (canonicalZone(was) ?? was) === canonicalZone(is)))
    return [];
  return [{ rule: rules.zoneChanged, was: `is in the zone ${was}`, is: is && `is in ${is}` }];
}

function labelsOf({ before, after }: Compared): Difference[] {
  if (before.label === undefined || before.label === after.label) return [];
  return [{ rule: rules.meaningChanged, was: `means "${before.label}"`, is: after.label && `means "${after.label}"` }];
}

function enumValues({ leaves: [{ shape: older }, { shape: newer }], before, after }: Compared): Difference[] {
  if (older.kind !== "enum" || newer.kind !== "enum") return [];
  return older.values.flatMap((value) => {
    const was = valueLabel(before, value);
    if (was === undefined) return [];
    const name = valueKey(value.value);
    // An old row holds the number in binary and the name in JSON, so both must lead to the same meaning.
    const byName = newer.values.find((other) => valueKey(other.value) === name);
    const byNumber =
      byName?.number === value.number ? byName : newer.values.find(({ number }) => number === value.number);
    const other = [byNumber, byName].find((successor) => successor && valueLabel(after, successor) !== was);
    if (!other) return [];
    const is = valueLabel(after, other);
    return [
      {
        rule: rules.meaningChanged,
        was: `says that ${name} means "${was}"`,
        is: is && `says "${is}"`,
        value: value.value,
      },
    ];
  });
}

function fallbacks({ leaves: [{ shape: older }, { shape: newer }] }: Compared): Difference[] {
  if (older.kind !== "enum" || newer.kind !== "enum" || newer.fallback === undefined) return [];
  const kept = new Set(newer.values.map(({ value }) => value));
  return older.values
    .filter(({ value }) => !kept.has(value))
    .map(({ value }) => ({
      rule: rules.enumValueRemoved,
      was: `can write ${value}`,
      is: `reads it as ${newer.fallback}`,
      value,
    }));
}

function secrecy({ before, after }: Compared): Difference[] {
  return before.sensitive && !after.sensitive ? [{ rule: rules.meaningRemoved, was: "says that it is sensitive" }] : [];
}

function defaults(older: Field | undefined, newer: Field | undefined): Difference[] {
  if (older?.default === undefined || !newer) return [];
  const was = `defaults to ${canonicalJson(older.default)}`;
  // A field that is always there needs no default; the structural rules find the versions that lack it.
  if (newer.default === undefined) return newer.optional ? [{ rule: rules.defaultChanged, was }] : [];
  const is = `defaults to ${canonicalJson(newer.default)}`;
  return was === is ? [] : [{ rule: rules.defaultChanged, was, is }];
}
