import { type AnnotationKey, eventAnnotations, eventKeys, fieldAnnotations, fieldKeys } from "../model/annotations.js";
import type { Contract } from "../model/contract.js";
import { type Finding, finding, type Rule, type Severity } from "../model/finding.js";
import { isJsonObject, type Json } from "../model/json.js";
import { allFields, type Described, fieldAt, heldShapes, type PlacedField } from "../model/shape.js";
import { didYouMean, nearest } from "../model/suggest.js";
import { describeUnit, identifyUnit, isMoney, parseUnit, unitNames } from "../model/units.js";
import { currencyCodes, isCurrency } from "../runtime/currencies.js";
import { canonicalZone } from "./compare-fields.js";
import { describedUnits, isQuantity, type Leaf, leavesOf, meaningOf, valueKey } from "./meaning.js";
import { namesWhatIsCounted } from "./rates.js";
import { schemaRules as rules } from "./rules.js";
import { countsTheSame, fitsLoosely } from "./same-unit.js";
import { unitInName } from "./unit-in-name.js";
import { codeOfWord, unitWords } from "./unit-words.js";

type Problem = readonly [rule: Rule, message: string, severity?: Severity, change?: string];

/** The `schema/` findings about a contract's annotations, in any format. */
export async function lintAnnotations(contract: Contract): Promise<Finding[]> {
  const { event, shape } = contract;
  const findings: Finding[] = [];
  const report = (problems: readonly Problem[], path: string, where: Pick<Described, "locate">): void => {
    for (const [rule, message, severity, change = message] of problems) {
      findings.push(finding(rule, { event, path, message, severity, change, location: where.locate?.() }));
    }
  };
  // The payload as a whole is a value too, and a nested record may be an event of its own.
  const eitherKeys = { ...eventKeys, ...fieldKeys };
  report(
    keyProblems(
      contract.annotations,
      shape.kind === "record" ? { ...eventKeys, sensitive: fieldKeys.sensitive } : eitherKeys,
    ),
    "",
    contract,
  );
  report(await eventProblems(contract), "", contract);
  for (const placed of allFields(shape)) {
    const { field, path } = placed;
    const holders = [field, ...heldShapes(field.shape)].filter(({ annotations }) => annotations !== undefined);
    const keys = heldShapes(field.shape).some(({ kind }) => kind === "record") ? eitherKeys : fieldKeys;
    for (const holder of holders)
      report([...keyProblems(holder.annotations, keys), ...valueProblems(holder)], path, field);
    if (holders.length > 0) report(fieldProblems(placed), path, field);
    for (const leaf of leavesOf(field.shape))
      report(isQuantity(leaf.shape) ? unitConflicts(placed, leaf) : messageUnitConflicts(placed, leaf), path, field);
  }
  return findings;
}

function keyProblems(written: Json | undefined, keys: Readonly<Record<string, AnnotationKey>>): Problem[] {
  if (written === undefined) return [];
  if (!isJsonObject(written)) return [[rules.invalidAnnotation, "The annotation must be an object."]];
  return Object.entries(written).flatMap(([name, value]): Problem[] => {
    const key = Object.hasOwn(keys, name) ? keys[name] : undefined;
    if (key)
      return value === undefined || key.accepts(value)
        ? []
        : [[rules.invalidAnnotation, `"${name}" must be ${key.expected}.`]];
    const home = Object.hasOwn(eventKeys, name) ? "the event" : Object.hasOwn(fieldKeys, name) ? "a field" : undefined;
    return [
      [
        rules.unknownAnnotation,
        home ? `"${name}" belongs on ${home}.` : `There is no key "${name}".${didYouMean(name, Object.keys(keys))}`,
      ],
    ];
  });
}

async function eventProblems(contract: Contract): Promise<Problem[]> {
  const { key, encoding, invariants = [] } = eventAnnotations(contract);
  const problems: Problem[] = [];
  if (key !== undefined && !fieldAt(contract.shape, key)) {
    const paths = allFields(contract.shape).map(({ path }) => path);
    problems.push([rules.invalidAnnotation, `The key "${key}" is not a field.${didYouMean(key, paths)}`]);
  }
  if (encoding !== undefined && contract.format !== "protobuf")
    problems.push([rules.invalidAnnotation, '"encoding" is for Protobuf only.']);
  for (const invariant of invariants) {
    const { invariantProblem } = await import("../emit/cel.js");
    const problem = invariantProblem(invariant, contract.shape);
    if (problem) problems.push([rules.invalidInvariant, `\`${invariant}\`: ${problem}`]);
  }
  return problems;
}

function valueProblems(holder: Described): Problem[] {
  const { unit, currency, zone } = fieldAnnotations(holder);
  const problems: Problem[] = [];
  if (unit !== undefined && !parseUnit(unit)) {
    const meant =
      codeOfWord(unit) ?? nearest(unit, unitNames.keys()) ?? unitWords.get(nearest(unit, unitWords.keys()) ?? "");
    const guessed = `There is no unit "${unit}".${meant ? ` Did you mean "${meant}"?` : ""}`;
    const advice = codeOfWord(unit) ? undefined : adviceOn(unit);
    problems.push([rules.unknownUnit, advice ? `There is no unit "${unit}". ${advice}` : guessed, undefined, guessed]);
  } else if (unit !== undefined && /^[kMGT]B(\/s)?$/.test(unit)) {
    problems.push([
      rules.unknownUnit,
      `In UCUM, "B" is the bel. Did you mean "${unit.replace("B", "By")}"?`,
      "warning",
    ]);
  }
  if (currency !== undefined && !isCurrency(currency)) {
    const unknown = `"${currency}" is not an ISO 4217 code.`;
    const guessed = unknown + didYouMean(currency, currencyCodes());
    const advised = `${unknown} For another asset, use a unit such as "{${currency}}", and no currency.`;
    problems.push([
      rules.invalidAnnotation,
      /^[A-Z]{4,5}$/.test(currency) && currency !== "EURO" ? advised : guessed,
      undefined,
      guessed,
    ]);
  }
  if (zone !== undefined && !canonicalZone(zone)) {
    problems.push([
      rules.invalidAnnotation,
      `"${zone}" is not an IANA time zone.${didYouMean(zone, Intl.supportedValuesOf("timeZone"))}`,
    ]);
  }
  return problems;
}

/** For what people write as a unit that is no misspelling of one. */
function adviceOn(unit: string): string | undefined {
  if (isCurrency(unit.toUpperCase()))
    return `Use "money.minor" or "money.major", with the currency "${unit.toUpperCase()}".`;
  if (/^(bps?|basis[ _-]?points?)$/i.test(unit))
    return 'Basis points are "%" with the scale 2, and bits per second "bit/s".';
  if (/^(money|currency|amount)$/i.test(unit)) return 'Use "money.minor" or "money.major".';
  if (/^(count|number|none|ratio|fraction|items?|each|units?)$/i.test(unit)) return 'A plain number has the unit "1".';
  if (/^(epoch|timestamp|unix(time)?)$/i.test(unit)) return 'Say what it counts since 1970: "epoch.s" or "epoch.ms".';
  return undefined;
}

function fieldProblems({ field, record }: PlacedField): Problem[] {
  const leaves = leavesOf(field.shape);
  const symbols = leaves.flatMap(({ shape }) =>
    shape.kind === "enum" ? shape.values.map(({ value }) => valueKey(value)) : [],
  );
  const messages = leaves.flatMap((leaf) => {
    const { unit, unitSource, currency, currencyField, values = {} } = meaningOf(field, leaf);
    const siblings = record.fields.filter((other) => other !== field).map(({ name }) => name);
    return [
      currency && currencyField && 'Give either "currency" or "currencyField", not both.',
      currencyField &&
        !siblings.includes(currencyField) &&
        `The currency field "${currencyField}" is not beside this one.${didYouMean(currencyField, siblings)}`,
      (currency ?? currencyField) &&
        unitSource === "annotation" &&
        parseUnit(unit ?? "") &&
        !isMoney(unit) &&
        `A currency needs a money unit, not "${unit}".`,
      leaf.shape.kind === "enum" &&
        leaf.shape.fallback !== undefined &&
        [field, ...leaf.chain].some((holder) => fieldAnnotations(holder).open === false) &&
        'An enum with a default is open: its readers take a new value for that. Remove the default, or "open": false.',
      ...Object.keys(values).map(
        (name) => !symbols.includes(name) && `"${name}" is not a value of this enum.${didYouMean(name, symbols)}`,
      ),
    ];
  });
  return [...new Set(messages)].flatMap((message): Problem[] => (message ? [[rules.invalidAnnotation, message]] : []));
}

function unitConflicts({ field }: PlacedField, leaf: Leaf): Problem[] {
  const meaning = meaningOf(field, leaf);
  if (meaning.unit === undefined || meaning.unitSource === "description" || !parseUnit(meaning.unit)) return [];
  const conflict = (source: string, unit: string, severity?: Severity): Problem => {
    const say = (spell: typeof describeUnit): string =>
      `Its ${meaning.unitSource} says ${spell(meaning.unit ?? "", meaning.scale)}, but its ${source} says ${spell(unit)}.`;
    return [rules.unitConflict, say(describeUnit), severity, say(identifyUnit)];
  };
  const implied = leaf.shape.kind === "scalar" ? leaf.shape.implied?.unit : undefined;
  if (implied !== undefined && !countsTheSame({ unit: implied }, meaning) && implied !== meaning.unit) {
    return [conflict("type", implied, "error")];
  }
  const described = describedUnits(field, leaf);
  const hints = { name: unitInName(field.name), description: described.length === 1 ? described[0] : undefined };
  return Object.entries(hints).flatMap(([source, hint]): Problem[] => {
    const fits = !hint || hint.unit === meaning.unit || fitsLoosely(hint, meaning) || fitsLoosely(meaning, hint);
    return fits || namesWhatIsCounted(hint, meaning) ? [] : [conflict(source, hint.unit)];
  });
}

/** Protobuf's messages whose own fields say what they count. */
const MESSAGE_UNITS = new Map([
  ["google.type.Money", /^money\.major$/],
  ["google.protobuf.Timestamp", /^epoch\./],
  ["google.protobuf.Duration", /^[mun]?s$/],
]);

function messageUnitConflicts({ field }: PlacedField, leaf: Leaf): Problem[] {
  const { shape } = leaf;
  const fitting = shape.kind === "record" ? MESSAGE_UNITS.get(shape.name ?? "") : undefined;
  const unit = fitting && meaningOf(field, leaf).unit;
  if (!unit || fitting.test(unit) || !parseUnit(unit)) return [];
  return [
    [
      rules.unitConflict,
      `Its annotation says ${describeUnit(unit)}, but its type has a unit of its own.`,
      "error",
      unit,
    ],
  ];
}

const LISTED = 8;

/** One note for the numeric fields whose unit nothing tells. */
export function missingUnits({ event, shape, locate }: Contract): Finding[] {
  const paths = allFields(shape)
    .filter(({ field, record }) => !record.name?.startsWith("google.") && !/(^id|_id|[a-z]Id|ID)s?$/.test(field.name))
    .filter(({ field }) =>
      leavesOf(field.shape).some(
        (leaf) => leaf.shape.kind !== "enum" && isQuantity(leaf.shape) && !meaningOf(field, leaf).unit,
      ),
    )
    .map(({ path }) => path);
  if (paths.length === 0) return [];
  const more = paths.length > LISTED ? `, and ${paths.length - LISTED} more` : "";
  return [
    finding(rules.unitMissing, {
      event,
      message: `No unit is known for ${paths.slice(0, LISTED).join(", ")}${more}.`,
      location: locate?.(),
    }),
  ];
}
