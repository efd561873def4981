import { particularOf } from "../model/finding.js";
import { remembered } from "../model/remembered.js";
import { type EnumValue, heldShapes, type Shape } from "../model/shape.js";
import { mayHoldNumbers, wordsOf } from "./compare-units.js";
import type { Compared, Difference } from "./difference.js";
import { successors } from "./exchanges.js";
import { scaleOf } from "./factors.js";
import { replaced } from "./hints.js";
import { isInferred, isQuantity, valueKey } from "./meaning.js";
import { areOpposites } from "./opposites.js";
import { type Qualifier, qualifiers, RATE } from "./qualifiers.js";
import { semanticsRules as rules } from "./rules.js";
import { isSame, type Statement, statedProse } from "./statements.js";
import { namesMoney, perInName, wordsOf as wordsOfName } from "./unit-in-name.js";

// Every released version is compared, and most of them have the same words.
const readers = qualifiers.map((qualifier) => ({
  qualifier,
  read: remembered((text: string) => held(qualifier.read(text)), 1000),
}));

/** Where a field's new name or description contradicts its old one, in a way that is not among those `found`. */
export function wording(compared: Compared, found: readonly Difference[]): Difference[] {
  const { pair, leaves } = compared;
  const [older, newer] = [wordsOf(pair.older.field, leaves[0]), wordsOf(pair.newer.field, leaves[1])];
  if (older.name === newer.name && older.doc === newer.doc) return [];
  const isNumber = leaves.every(({ shape }) => isQuantity(shape) || shape.kind === "enum");
  const isText = leaves.every(({ shape }) => mayHoldNumbers(shape));
  const isMoney = leaves.every(({ shape }) => holdsAnAmount(shape)) || (isText && namesMoney(wordsOfName(older.name)));
  const texts = {
    description: [older, newer].map(({ doc }) => statedProse(doc)),
    name: [older, newer].map(({ name }) => wordsOfName(name).join(" ")),
  };
  const differences: Difference[] = [];
  const told = new Set<string>();
  for (const [source, [was = "", is = ""]] of Object.entries(texts)) {
    if (was === is || was === "" || is === "") continue;
    // Text and records hold amounts too, where their first words say so.
    const isAmount = isNumber || isMoney || (isText && AMOUNT.test(was));
    for (const { qualifier, read } of readers) {
      // Each qualifier has a finding of its own, or a waiver of one would hide the next.
      const ofCounting = differences.filter(({ rule }) => rule !== rules.meaningChanged);
      if (!(isAmount || qualifier.ofText) || isCovered(qualifier, compared, [...found, ...ofCounting])) continue;
      const said = read(was);
      const swaps = replaced(said, said.length > 0 ? read(is) : [], isSame).filter(
        ([lost, gained]) =>
          lost.topic === gained.topic && !told.has(lost.topic) && !isDeclared(qualifier, compared, lost, gained),
      );
      const [swap] = swaps;
      if (!swap) continue;
      for (const [{ topic }] of swaps) told.add(topic);
      differences.push({
        rule: qualifier.rule,
        was: `says "${swap[0].words}"`,
        is: `says "${swap[1].words}"`,
        aside: ` Only the field's ${source} says so.`,
        particulars: swaps.map(([, { topic, answer }]) => particularOf(topic, answer)),
      });
    }
  }
  if (found.length + differences.length > 0) return differences;
  const [per, perNow] = [older, newer].map(({ name }) => perInName(name));
  const isPerAnother = per !== undefined && perNow !== undefined && per !== perNow;
  if (!isPerAnother && !areOpposites(older.name, newer.name)) return [];
  const aside = isPerAnother ? " They count per different units." : " One name is the opposite of the other.";
  return [{ rule: rules.meaningChanged, was: `calls it ${older.name}`, is: `calls it ${newer.name}`, aside }];
}

/** The same for each value of an enum: `PLAN_MONTHLY` to `PLAN_YEARLY` under one number, or an edit of its comment. */
export function valueWording({ leaves: [{ shape: older }, { shape: newer }] }: Compared): Difference[] {
  if (older.kind !== "enum" || newer.kind !== "enum") return [];
  const textsOf = ({ value, doc, title }: EnumValue): string[] => [
    statedProse([doc, title].filter(Boolean).join(". ")),
    wordsOfName(valueKey(value)).join(" "),
  ];
  return successors(older, newer).flatMap(([was, is]): Difference[] => {
    if (was.value === is.value && was.doc === is.doc && was.title === is.title) return [];
    const after = textsOf(is);
    const [swap] = textsOf(was).flatMap((text, at) =>
      readers.flatMap(({ read }) =>
        replaced(read(text), read(after[at] ?? ""), isSame).filter(([lost, gained]) => lost.topic === gained.topic),
      ),
    );
    if (!swap) return [];
    return [
      {
        rule: rules.meaningChanged,
        was: `says "${swap[0].words}" of ${valueKey(was.value)}`,
        is: `says "${swap[1].words}"`,
        value: was.value,
      },
    ];
  });
}

/** A type such as `google.type.Money`: a number, and little more than its currency. */
function holdsAnAmount(shape: Shape): boolean {
  if (shape.kind !== "record" || shape.name?.startsWith("google.protobuf.")) return false;
  return (
    shape.name === "google.type.Decimal" ||
    (shape.fields.length <= 3 && shape.fields.some((field) => heldShapes(field.shape).some(isQuantity)))
  );
}

const AMOUNT = /^(?:\S+ ){0,3}(?:amount|price|cost|fee|total|balance|rate|time|duration)\b/i;

function held(statements: readonly Statement[]): Statement[] {
  const stated = new Set(statements.filter(({ presumed }) => !presumed).map(({ topic }) => topic));
  return statements.filter(({ topic, presumed }) => !presumed || !stated.has(topic));
}

/** One change is one finding: a new unit takes in its scale, and a rate's its period. */
function isCovered(qualifier: Qualifier, { before }: Compared, found: readonly Difference[]): boolean {
  const isOfUnit = qualifier.rule === rules.scaleChanged || (qualifier === RATE && before.unit?.includes("/"));
  return found.some(({ rule }) => rule === qualifier.rule || (isOfUnit && rule === rules.unitChanged));
}

/** Words may come to say what an annotation said, and may leave it to one. */
function isDeclared({ rule }: Qualifier, { before, after }: Compared, lost: Statement, gained: Statement): boolean {
  if (rule === rules.zoneChanged) return before.zone?.toLowerCase() === gained.answer;
  if (rule !== rules.scaleChanged) return false;
  const isUnscaled = after.scale === undefined && after.unit?.toLowerCase() === lost.topic;
  const isLeftToIt = gained.presumed === true && after.unit !== undefined && !isInferred(after) && !isUnscaled;
  return (before.scale !== undefined && before.scale === scaleOf(gained.answer)) || isLeftToIt;
}
