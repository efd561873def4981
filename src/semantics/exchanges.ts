import { groupBy } from "../model/groups.js";
import { remembered } from "../model/remembered.js";
import type { Described, EnumShape, EnumValue } from "../model/shape.js";
import type { FieldPair } from "./align.js";
import type { Compared, Difference } from "./difference.js";
import { swappedCurrency, swappedUnit } from "./hints.js";
import { valueKey } from "./meaning.js";
import { areOpposites } from "./opposites.js";
import { semanticsRules as rules } from "./rules.js";
import { wordsOf } from "./unit-in-name.js";

/* Two things of one type can trade places with no reader noticing. Only the words beside them show it. */

type Versions<Item> = (item: Item) => readonly (Described | undefined)[];

/** Each item that has another's old description, while that one has its own; with that other. */
function exchanged<Item>(items: readonly Item[], versions: Versions<Item>): [Item, Item][] {
  const edits = items.flatMap((item) => {
    const [was, is] = versions(item).map((described) => described?.doc ?? described?.title);
    return was && is && was !== is ? { item, was, is } : [];
  });
  const byEdit = new Map(edits.map(({ item, was, is }) => [`${was}\0${is}`, item]));
  return edits.flatMap(({ item, was, is }): [Item, Item][] => {
    const other = byEdit.get(`${is}\0${was}`);
    return other ? [[item, other]] : [];
  });
}

function exchange(one: string, other: string): Difference {
  return { rule: rules.meaningChanged, was: `describes ${one} and ${other}`, is: "exchanges their descriptions" };
}

/** The fields that traded descriptions with another of their record. */
export function exchangedFields(pairs: readonly FieldPair[]): Map<FieldPair, Difference> {
  const edited = pairs.filter(
    ({ older, newer }) => older.field?.doc !== newer.field?.doc || older.field?.title !== newer.field?.title,
  );
  const found = [...groupBy(edited, ({ older }) => older.record).values()].flatMap((siblings) =>
    exchanged(siblings, ({ older, newer }) => [older.field, newer.field]),
  );
  return new Map(found.map(([pair, other]) => [pair, exchange(pair.older.path, other.older.path)]));
}

/** The same for the items of a tuple. */
export function exchangedItems({ leaves }: FieldPair): Difference | undefined {
  const items = leaves.filter(([{ position }]) => position !== "");
  const [found] = exchanged(items, (versions) => versions.map(({ shape }) => shape));
  const [one = "", other = ""] = found?.map(([{ position }]) => `item ${position.slice(1)}`) ?? [];
  return found && exchange(one, other);
}

/** Each value of `older` with the one that a row which holds it is read as. */
export function successors(older: EnumShape, newer: EnumShape): (readonly [EnumValue, EnumValue])[] {
  const byName = new Map(newer.values.map((value) => [valueKey(value.value), value]));
  return older.values.flatMap((value) => {
    const byNumber = (): EnumValue | undefined =>
      newer.values.find(({ number }) => number !== undefined && number === value.number);
    const successor = byName.get(valueKey(value.value)) ?? byNumber();
    return successor ? [[value, successor] as const] : [];
  });
}

/** Enum values that traded descriptions, or whose Protobuf number was given a name that says something else. */
export function exchangedValues({ leaves: [{ shape: older }, { shape: newer }] }: Compared): Difference[] {
  if (older.kind !== "enum" || newer.kind !== "enum") return [];
  const pairs = successors(older, newer);
  const traded = exchanged(pairs, (versions) => versions).map(([[{ value }], [other]]) => ({
    ...exchange(valueKey(value), valueKey(other.value)),
    value,
  }));
  const renames = pairs.map((pair) => pair.map(({ value }) => valueKey(value))).filter(([was, is]) => was !== is);
  const plain = remembered((name: string) => `_${wordsOf(name).join("_")}`);
  const isAlike = (a = "", b = ""): boolean => plain(a).endsWith(plain(b)) || plain(b).endsWith(plain(a));
  const misnamed = renames.filter(
    ([was = "", is = ""]) =>
      areOpposites(was, is) ||
      swappedUnit({ name: was }, { name: is }) ||
      swappedCurrency({ name: was }, { name: is }) ||
      // A prefix that all values gain or lose hides that they moved.
      (!isAlike(was, is) && renames.some(([from, to]) => isAlike(from, is) && !isAlike(from, to))),
  );
  return [
    ...traded,
    ...misnamed.map(([was, is]) => ({
      rule: rules.meaningChanged,
      was: `has the value ${was}`,
      is: `reads it as ${is}`,
      value: was,
    })),
  ];
}
