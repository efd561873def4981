import { type Consumer, consumedEvent } from "../model/consumer.js";
import type { Contract } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import { allFields, type Field, fieldAt, fieldsAlong } from "../model/shape.js";
import { type Alignment, align } from "../semantics/align.js";
import { semanticsRules } from "../semantics/rules.js";

interface Older {
  readonly label: string;
  readonly contract: Contract;
  readonly version?: number;
  readonly guardsFields?: boolean;
}

interface Readers {
  readonly label?: string;
  readonly consumers?: readonly Consumer[];
  readonly consumersComplete?: boolean;
}

/** The fields of `contract` that are on, above or below one of the paths. */
function fieldsRead({ shape }: Contract, paths: readonly string[]): Field[] {
  return paths.flatMap((path) => {
    const last = fieldAt(shape, path);
    return last ? [...fieldsAlong(shape, path), ...allFields(last.shape).map(({ field }) => field)] : [];
  });
}

function reads(consumer: Consumer, older: Older, field: Field): boolean {
  const use = consumedEvent(consumer, older.contract.event);
  if (!use) return false;
  if (!use.fields) return use.version === older.version;
  return fieldsRead(older.contract, use.fields).includes(field);
}

/** Dropped fields that a declared consumer reads, or that an undeclared one might. */
export function removals(newer: Contract, older: Older, { removed }: Alignment, options: Readers): Finding[] {
  return removed.flatMap(({ field, path, olderPath }) => {
    const readers = (options.consumers ?? [])
      .filter((consumer) => reads(consumer, older, field))
      .map(({ name }) => name);
    const announced =
      fieldsAlong(older.contract.shape, olderPath).some(({ deprecated }) => deprecated) || field.deprecated;
    if (readers.length === 0 && (!older.guardsFields || announced || options.consumersComplete)) return [];
    const why =
      readers.length > 0 ? "A declared consumer reads it." : "No release deprecated it, so someone may read it.";
    return finding(semanticsRules.fieldRemoved, {
      event: newer.event,
      path,
      direction: "forward",
      change: readers.join(),
      message: `${older.label} has this field; ${options.label ?? "this change"} drops it. ${why}`,
      fix:
        readers.length > 0
          ? "Keep writing it until each consumer has stopped reading it, and has said so in its file."
          : undefined,
      consumers: readers.length > 0 ? readers : undefined,
      location: fieldsAlong(newer.shape, path).at(-1)?.locate?.() ?? newer.locate?.(),
    });
  });
}

/** What looks like a rename from `older` is a reuse if one of the `later` versions had dropped the field. */
export function reusedNumbers(newer: Contract, older: Older, { pairs }: Alignment, later: readonly Older[]): Finding[] {
  const renames = pairs.filter(
    (pair) => pair.older.field?.number !== undefined && pair.older.field.name !== pair.newer.field?.name,
  );
  if (renames.length === 0) return [];
  const dropped = new Set(
    later.flatMap(({ contract }) => align(older.contract.shape, contract.shape).removed.map(({ field }) => field)),
  );
  return renames.flatMap(({ older: { field: was }, newer: { field: is, path } }) => {
    if (!was || !dropped.has(was)) return [];
    const message = `In ${older.label}, number ${was.number} was ${was.name}, which was later removed. Its stored values would be read as ${is?.name}.`;
    return finding(semanticsRules.numberReused, {
      event: newer.event,
      path,
      direction: "both",
      change: was.name,
      message,
      location: is?.locate?.(),
    });
  });
}
