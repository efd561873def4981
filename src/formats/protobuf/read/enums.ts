import type { DescEnum, DescEnumValue } from "@bufbuild/protobuf";
import { structureRules } from "../../../model/structure.js";
import { protobufRules } from "../rules.js";
import { type FieldPair, listed, type Trial, trialOf, type Walk } from "./claim.js";
import { undeclaredNumber } from "./leaf.js";
import { compareReservedValues } from "./reserved.js";
import { isRequired, lacksPresence } from "./samples.js";

/** Whether the reader gets each of the writer's values. */
export function compareEnums(outer: Walk, pair: FieldPair, writer: DescEnum, reader: DescEnum): boolean {
  const sharedType = writer.name === reader.name ? `${writer.typeName} ${reader.typeName}` : undefined;
  const walk: Walk = { ...outer, claim: (claim) => outer.claim({ ...claim, sharedType }) };
  const { wire, labels } = walk;
  const numbers = new Map(reader.values.map(({ name, number }) => [name, number]));
  const jsonNumbers = new Map(reader.values.map(({ jsonName, number }) => [jsonName, number]));
  // A reader that skips a name is left with zero, unless the field has presence.
  const skipped = lacksPresence(pair.read.field) ? 0 : undefined;
  // A reader that drops the value of a required field rejects the event, whatever it expected.
  const copes = !isRequired(pair.read.field) || (wire === "binary" && reader.open);
  const expectsNew = walk.newer === "writer" && copes && walk.expectsNewValues(pair.read.field);
  const moved: DescEnumValue[] = [];
  const renamed: DescEnumValue[] = [];
  const unknown: DescEnumValue[] = [];
  // Of several aliases, only the first is ever written.
  for (const value of writer.values.filter((each) => writer.value[each.number] === each)) {
    const namesake = numbers.get(value.name);
    const numbered = reader.value[value.number];
    const taken = wire === "json" ? (numbers.get(value.jsonName) ?? jsonNumbers.get(value.jsonName)) : numbered?.number;
    if (namesake !== undefined && namesake !== value.number) moved.push(value);
    else if (taken === undefined && !numbered) {
      if (!expectsNew && (wire === "json" || !reader.open)) unknown.push(value);
    } else if ((taken ?? skipped) !== value.number) renamed.push(value);
  }
  const trial = (values: readonly DescEnumValue[], on = wire): Trial =>
    trialOf(on, pair, () => values.map(({ number }) => number));
  const { path } = pair;

  if (moved.length > 0) {
    const moves = moved.map(({ name, number }) => `${name} ${number} > ${numbers.get(name)}`);
    const words = moved.map(({ name, number }) => `${name} (${number}, not ${numbers.get(name)})`);
    walk.claim({
      rule: protobufRules.fieldRenumbered,
      path,
      aspect: "value numbers",
      change: moves.sort().join(", "),
      message: `${labels.writer} writes other numbers than ${labels.reader} expects for ${listed(words)}.`,
      // ProtoJSON may hold numbers too, so this breaks whatever the encoding.
      trial: trial(moved, "binary"),
    });
  }
  if (renamed.length > 0) {
    const names = renamed.map(({ jsonName, number }) => [jsonName, reader.value[number]?.jsonName ?? String(number)]);
    walk.claim({
      rule: protobufRules.jsonNameChanged,
      path,
      aspect: "value names",
      change: names
        .map((both) => both.join(" > "))
        .sort()
        .join(", "),
      message: `In ProtoJSON, ${labels.writer} writes ${listed(renamed.map(({ jsonName }) => jsonName))}; ${labels.reader} expects ${listed(names.map(([, name]) => String(name)))}.`,
      fix: "Keep the old name first, and add the new one after it with `option allow_alias = true`.",
      trial: trial(renamed),
    });
  }
  if (unknown.length > 0) {
    const names = unknown.map(({ name }) => name);
    const fate = wire === "json" ? "skips in ProtoJSON" : "drops, since its enum is closed";
    walk.claim({
      rule: structureRules.enumValueUnknown,
      path,
      aspect: "values",
      change: names.toSorted().join(", "),
      message: `${labels.writer} can write ${listed(names)}, which ${labels.reader} does not know and ${fate}.`,
      trial: trial(unknown),
    });
  }
  const closes = writer.open && !reader.open && !expectsNew;
  if (closes) {
    walk.claim({
      rule: structureRules.enumValueUnknown,
      path,
      aspect: "values",
      change: "open > closed",
      message: `The enum is open in ${labels.writer}, which can write any number, and closed in ${labels.reader}, which drops those that it does not declare.`,
      fix: "Keep the enum open or closed as it was; in an edition, `features.enum_type` says which.",
      trial: trialOf(wire, pair, () => [undeclaredNumber(reader, 1)]),
    });
  }
  compareReservedValues(walk, pair, writer, reader);
  return moved.length + renamed.length + unknown.length === 0 && !closes;
}
