import { finding, particularOf } from "../model/finding.js";
import { type Field, isNumeric, type RecordShape } from "../model/shape.js";
import { isEpoch } from "../model/units.js";
import { type FieldPair, successorsIn } from "./align.js";
import type { Labels, MeaningChange } from "./change.js";
import { defaults } from "./compare-defaults.js";
import { decimals, mayHoldNumbers, typeName, units, wordsOf } from "./compare-units.js";
import { valueWording, wording } from "./compare-wording.js";
import type { Compared, Difference } from "./difference.js";
import { exchangedItems, exchangedValues } from "./exchanges.js";
import { swappedCurrency } from "./hints.js";
import { isQuantity, type Leaf, type Meaning, meaningOf, valueKey, valueLabel } from "./meaning.js";
import { semanticsRules as rules } from "./rules.js";

/** How the meaning of one field differs between two versions. An `exchange` counts where nothing else does. */
export function compareField(
  event: string,
  pair: FieldPair,
  labels: Labels,
  exchange = exchangedItems(pair),
): MeaningChange[] {
  const { older, newer } = pair;
  const report = (
    { rule, was, is, change = `${was} > ${is}`, aside = "", value, particulars }: Difference,
    step: string,
  ): MeaningChange => {
    const name = older.field?.name === newer.field?.name ? "" : ` (as ${older.field?.name})`;
    const silent = rule === rules.unitChanged ? " Readers accept the value all the same." : "";
    return {
      value,
      olderPath: older.path + step,
      finding: finding(is === undefined && rule !== rules.defaultChanged ? rules.meaningRemoved : rule, {
        event,
        path: newer.path,
        direction: "both",
        change,
        // Its words may name a unit that we do not know, and then another.
        particulars:
          is === undefined && rule === rules.unitChanged
            ? [particularOf(newer.field?.doc, newer.field?.title)]
            : particulars,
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
    const declared = [
      units,
      decimals,
      currencies,
      zones,
      labelsOf,
      notations,
      enumValues,
      fallbacks,
      openness,
      secrecy,
      wrappedNumbers,
    ].flatMap((compare) => compare(compared));
    const exchanged = declared.length === 0 ? exchangedValues(compared) : [];
    const ofValues = declared.length + exchanged.length === 0 ? valueWording(compared) : exchanged;
    const worded = [...wording(compared, declared), ...ofValues];
    for (const difference of [...declared, ...worded]) {
      changes.push({ ...report(difference, leaves[0].step), before: compared.before, after: compared.after });
    }
  }
  return exchange && changes.length === 0 ? [report(exchange, "")] : changes;
}

/** Most fields carry nothing that a meaning could come from, and need no closer look. */
function saysAlike({ older, newer }: FieldPair, [was, is]: readonly [Leaf, Leaf]): boolean {
  const isBare = ({ shape, chain }: Leaf, field: Field | undefined): boolean =>
    shape.kind !== "enum" &&
    !(shape.kind === "scalar" && (shape.implied || shape.notation || shape.type === "decimal")) &&
    field?.annotations === undefined &&
    chain.every(({ annotations }) => annotations === undefined);
  const sameWords =
    older.field?.name === newer.field?.name &&
    older.field?.doc === newer.field?.doc &&
    older.field?.title === newer.field?.title &&
    typeName(was.shape) === typeName(is.shape) &&
    was.chain.length === is.chain.length &&
    was.chain.every(({ doc, title }, index) => doc === is.chain[index]?.doc && title === is.chain[index]?.title);
  return sameWords && isBare(was, older.field) && isBare(is, newer.field);
}

/** What the newer version calls the field that the older one called `name`. */
function renamed(name: string, older: RecordShape | undefined, newer: RecordShape | undefined): string {
  const field = older?.fields.find((candidate) => candidate.name === name);
  return (field && newer && successorsIn(newer)(field)?.name) || name;
}

function hintedCurrencies({ pair, leaves, before }: Compared): Difference[] {
  if (!leaves.every(({ shape }) => isQuantity(shape) || mayHoldNumbers(shape))) return [];
  const swap = swappedCurrency(wordsOf(pair.older.field, leaves[0]), wordsOf(pair.newer.field, leaves[1]));
  // Words that come to agree with the annotation were only wrong.
  if (!swap || swap.is === before.currency) return [];
  const aside = ` Only the field's ${swap.source} says so.`;
  return [{ rule: rules.currencyChanged, was: `is in ${swap.was}`, is: `is in ${swap.is}`, aside }];
}

function currencies(compared: Compared): Difference[] {
  const { pair, before, after } = compared;
  const say = ({ currency, currencyField }: Meaning): string | undefined =>
    currency ? `is in ${currency}` : currencyField ? `takes its currency from ${currencyField}` : undefined;
  const was = say(before);
  if (was === undefined) return hintedCurrencies(compared);
  const currencyField = before.currencyField && renamed(before.currencyField, pair.older.record, pair.newer.record);
  if (say({ ...before, currencyField }) !== say(after)) return [{ rule: rules.currencyChanged, was, is: say(after) }];
  return before.currency ? hintedCurrencies(compared) : [];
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

function zones({ before, after }: Compared): Difference[] {
  // A plain count since 1970 is in UTC, as the timestamp type that it replaces was.
  const isInstant = before.unitSource === "type" && after.unitSource === "annotation" && isEpoch(after.unit);
  const [was, is] = [before.zone, after.zone ?? (isInstant ? "UTC" : undefined)];
  if (was === undefined || was === is || (is !== undefined && (canonicalZone(was) ?? was) === canonicalZone(is)))
    return [];
  return [{ rule: rules.zoneChanged, was: `is in the zone ${was}`, is: is && `is in ${is}` }];
}

/** A field speaks for the one number in its record, until the record's own field says something else. */
function wrappedNumbers({ pair, leaves: [was, is] }: Compared): Difference[] {
  if (was.shape.kind !== "record" || is.shape.kind !== "record" || was.shape.fields.length !== 1) return [];
  const [held] = was.shape.fields;
  const heir = held && successorsIn(is.shape)(held);
  if (!held || !heir || !isQuantity(held.shape) || !isQuantity(heir.shape)) return [];
  const [inner, own] = [meaningOf(held, held.shape), meaningOf(heir, heir.shape)];
  const saysMore = (["unit", "scale", "currency", "zone"] as const).some(
    (key) => inner[key] === undefined && own[key] !== undefined,
  );
  if (!saysMore || inner.unit !== undefined) return [];
  const number = { ...was, shape: held.shape, chain: [...was.chain, held.shape] };
  const before = meaningOf(pair.older.field, number);
  const counted = own.unit === undefined ? { ...before, scale: own.scale ?? before.scale } : own;
  const currencyField = own.currency ? undefined : before.currencyField;
  const after = { ...counted, currency: own.currency ?? before.currency, currencyField, zone: own.zone ?? before.zone };
  // The field's own words are compared elsewhere.
  const same = { older: pair.older, newer: pair.older, leaves: [] };
  return [units, currencies, zones]
    .flatMap((compare) => compare({ pair: same, leaves: [number, number], before, after }))
    .map((difference) => ({ ...difference, aside: ` The field ${heir.name} of ${typeName(is.shape)} says so.` }));
}

function labelsOf({ before, after }: Compared): Difference[] {
  if (before.label === undefined || before.label === after.label) return [];
  return [{ rule: rules.meaningChanged, was: `means "${before.label}"`, is: after.label && `means "${after.label}"` }];
}

function notations({ leaves, before }: Compared): Difference[] {
  // Units and decimals have rules of their own.
  if (before.unitSource === "type" || leaves.some(({ shape }) => isNumeric(shape) && shape.type === "decimal"))
    return [];
  const [older, newer] = leaves.map(({ shape }) => (shape.kind === "scalar" ? shape.notation : undefined));
  return Object.entries(older ?? {}).flatMap(([key, was]) => {
    const is = newer?.[key];
    if (was === undefined || is === undefined || was === is) return [];
    return { rule: rules.meaningChanged, was: `has the ${key} ${was}`, is: `has ${is}` };
  });
}

function enumValues({ leaves: [{ shape: older }, { shape: newer }], before, after }: Compared): Difference[] {
  if (older.kind !== "enum") return [];
  return older.values.flatMap((value): Difference[] => {
    const was = valueLabel(before, value);
    if (was === undefined) return [];
    const name = valueKey(value.value);
    const lost = { rule: rules.meaningChanged, was: `says that ${name} means "${was}"`, value: value.value };
    if (newer.kind !== "enum") return [lost];
    // An old row holds the number in binary and the name in JSON, so both must lead to the same meaning.
    const byName = newer.values.find((other) => valueKey(other.value) === name);
    const byNumber =
      byName?.number === value.number ? byName : newer.values.find(({ number }) => number === value.number);
    const other = [byNumber, byName].find((successor) => successor && valueLabel(after, successor) !== was);
    if (!other) return [];
    const is = valueLabel(after, other);
    return [{ ...lost, is: is && `says "${is}"` }];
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

function openness({ leaves: [{ shape: older }, { shape: newer }], before, after }: Compared): Difference[] {
  if (older.kind !== "enum" || newer.kind !== "enum") return [];
  if (before.open && !after.open) return [{ rule: rules.meaningRemoved, was: "says that the enum may gain values" }];
  if (older.fallback === undefined || older.fallback === newer.fallback) return [];
  const is = newer.fallback && `reads them as ${newer.fallback}`;
  return [{ rule: rules.defaultChanged, was: `reads unknown symbols as ${older.fallback}`, is }];
}

function secrecy({ before, after }: Compared): Difference[] {
  return before.sensitive && !after.sensitive ? [{ rule: rules.meaningRemoved, was: "says that it is sensitive" }] : [];
}
