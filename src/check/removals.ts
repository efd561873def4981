import { type Consumer, consumedEvent, readsPath } from "../model/consumer.js";
import type { Contract } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import { allFields, type Field, fieldAt, fieldsAlong, heldShapes, type Shape } from "../model/shape.js";
import type { Alignment, LoneField } from "../semantics/align.js";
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

function reads(consumer: Consumer, older: Older, { field, olderPath }: LoneField): boolean {
  const use = consumedEvent(consumer, older.contract.event);
  if (!use) return false;
  if (!use.fields) return use.version === older.version;
  return readsPath(use, olderPath) || fieldsRead(older.contract, use.fields).includes(field);
}

/** The fields that can be reached without passing a deprecated one. A type may be used in several places. */
function supportedFields(root: Shape): Set<Field> {
  const fields = new Set<Field>();
  const shapes = new Set(heldShapes(root));
  for (const shape of shapes) {
    for (const field of shape.kind === "record" ? shape.fields : []) {
      if (field.deprecated) continue;
      fields.add(field);
      for (const held of heldShapes(field.shape)) shapes.add(held);
    }
  }
  return fields;
}

/** Only the new schema has an Avro alias, so an old reader with a default for the old name silently takes that. */
function renamedAway({ pairs }: Alignment): (LoneField & { readonly newName: string })[] {
  return pairs.flatMap(({ older: { field, path: olderPath }, newer: { field: successor, path } }) => {
    if (!field || !successor || field.number !== undefined || field.default === undefined) return [];
    const isKnown = successor.name === field.name || field.aliases?.includes(successor.name);
    return isKnown ? [] : { field, path, olderPath, newName: successor.name };
  });
}

/** Dropped fields that a declared consumer reads, or that an undeclared one might. */
export function removals(newer: Contract, older: Older, alignment: Alignment, options: Readers): Finding[] {
  const gone = [...alignment.removed, ...renamedAway(alignment)];
  const supported = gone.length > 0 ? supportedFields(older.contract.shape) : undefined;
  return gone.flatMap((lone) => {
    const { field, path, olderPath } = lone;
    const readers = (options.consumers ?? [])
      .filter((consumer) => reads(consumer, older, lone))
      .map(({ name }) => name);
    const announced =
      field.deprecated ||
      (!supported?.has(field) && fieldsAlong(older.contract.shape, olderPath).some(({ deprecated }) => deprecated));
    if (readers.length === 0 && (!older.guardsFields || announced || options.consumersComplete)) return [];
    const why =
      readers.length > 0 ? "A declared consumer reads it." : "No merged release deprecated it, so someone may read it.";
    const own = options.label ?? "this change";
    const what =
      "newName" in lone
        ? `${older.label} reads this field as ${field.name}; ${own} writes ${lone.newName}, so it would take its default.`
        : `${older.label} has this field; ${own} drops it.`;
    return finding(semanticsRules.fieldRemoved, {
      event: newer.event,
      path,
      direction: "forward",
      change: readers.join(),
      message: `${what} ${why}`,
      fix:
        readers.length > 0
          ? "Keep writing it until each consumer has stopped reading it, and has said so in its file."
          : undefined,
      consumers: readers.length > 0 ? readers : undefined,
      location: fieldsAlong(newer.shape, path).at(-1)?.locate?.() ?? newer.locate?.(),
    });
  });
}
