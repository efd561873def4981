import type { Contract } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import { once } from "../model/once.js";
import { allFields, type Field, heldShapes, type Shape } from "../model/shape.js";
import { type Alignment, align, type FieldPair } from "../semantics/align.js";
import { semanticsRules } from "../semantics/rules.js";

/* What looks like a rename and is not. Most of it takes three versions: an older one, the `later` ones, and the newest. */

interface Older {
  readonly label: string;
  readonly contract: Contract;
}

interface Member {
  readonly name: string;
  readonly number?: number;
}

/** The values of a field's Protobuf enum, in the older version and the newer. */
function enumValues({ leaves }: FieldPair): readonly (readonly Member[])[] {
  const shapes = leaves[0]?.map(({ shape }) => shape) ?? [];
  return shapes.flatMap((shape) =>
    shape.kind === "enum" ? [shape.values.map(({ value, number }) => ({ name: String(value), number }))] : [],
  );
}

/** The older field and enum values whose numbers have another name in the newer version. */
function renamesIn(pair: FieldPair): (readonly [Member, Member])[] {
  const [was, is] = [pair.older.field, pair.newer.field];
  if (was?.number === undefined || !is) return [];
  const [before = [], after = []] = enumValues(pair);
  const names = new Set(after.map(({ name }) => name));
  const values = before.flatMap((value) => {
    const heir = names.has(value.name) ? undefined : after.find(({ number }) => number === value.number);
    return heir ? [[value, heir] as const] : [];
  });
  return was.name === is.name ? values : [[was, is], ...values];
}

const PLACEHOLDER = /(^|_)(UNSPECIFIED|UNKNOWN|UNDEFINED|UNSET|NOT_SET|INVALID)(_|$)/i;
const NEUTRAL = /UNSPEC|UNKNOWN|UNDEF|UNSET|UNUSED|INVALID|(^|_)(NO|NOT|NONE|NULL|NA|DEFAULT|ZERO|EMPTY|OTHER)(_|$)/i;

function nameOf(shape: Shape | undefined): string | undefined {
  return shape && "name" in shape ? shape.name : undefined;
}

/** A Protobuf number that has another name than in `older`, where something shows that it is another thing. */
export function reusedNumbers(newer: Contract, older: Older, { pairs }: Alignment, later: readonly Older[]): Finding[] {
  const renames = pairs.flatMap((pair) => renamesIn(pair).map(([was, is]) => ({ pair, was, is })));
  if (renames.length === 0) return [];
  const between = later.map(({ contract }) => align(older.contract.shape, contract.shape));
  const dropped = new Set<Member>(between.flatMap(({ removed }) => removed.map(({ field }) => field)));
  const lostValue = (field: Field | undefined, { number }: Member): boolean =>
    between.some((alignment) =>
      alignment.pairs.some(
        (pair) => pair.older.field === field && enumValues(pair)[1]?.every((value) => value.number !== number),
      ),
    );
  const olderTypes = once(
    () => new Set(allFields(older.contract.shape).flatMap(({ field }) => heldShapes(field.shape).map(nameOf))),
  );
  const evidence = (pair: FieldPair, was: Member, is: Member): string | undefined => {
    const isField = was === pair.older.field;
    if (isField ? dropped.has(was) : lostValue(pair.older.field, was)) return ", which was later removed";
    // Every event that left the field out holds zero.
    if (!isField && was.number === 0 && PLACEHOLDER.test(was.name) && !NEUTRAL.test(is.name))
      return ", which stood for no value";
    const holders = isField
      ? [pair.older.record, pair.newer.record]
      : (pair.leaves[0]?.map(({ shape }) => shape) ?? []);
    const [from, to] = holders.map(nameOf);
    return from !== to && olderTypes().has(to) ? ` of ${from}, and ${to} was another type` : undefined;
  };
  return renames.flatMap(({ pair, was, is }) => {
    const why = evidence(pair, was, is);
    if (why === undefined) return [];
    return finding(semanticsRules.numberReused, {
      event: newer.event,
      path: pair.newer.path,
      direction: "both",
      change: was.name,
      message: `In ${older.label}, number ${was.number} was ${was.name}${why}. Its stored values would be read as ${is.name}.`,
      location: pair.newer.field?.locate?.(),
    });
  });
}

/** Avro fields that were renamed after `older`, and no longer have an alias for the name that its rows use. */
export function lostAliases(newer: Contract, older: Older, { removed }: Alignment, later: readonly Older[]): Finding[] {
  if (newer.format !== "avro" || removed.length === 0) return [];
  const lost = new Set(removed.map(({ field }) => field));
  return later.flatMap(({ contract }) => {
    const steps = align(older.contract.shape, contract.shape).pairs.filter(
      ({ older: { field } }) => field && lost.has(field),
    );
    const onward = steps.length === 0 ? [] : align(contract.shape, newer.shape).pairs;
    return steps.flatMap((step) => {
      const heir = onward.find((pair) => pair.older.field === step.newer.field)?.newer;
      if (!heir) return [];
      const name = step.older.field?.name;
      return finding(semanticsRules.fieldRemoved, {
        event: newer.event,
        path: heir.path,
        direction: "backward",
        change: name,
        message: `In ${older.label}, this field is called ${name}. It has no alias for that name, so the values in those rows are lost.`,
        fix: `Keep "${name}" in its aliases.`,
        location: heir.field?.locate?.(),
      });
    });
  });
}
