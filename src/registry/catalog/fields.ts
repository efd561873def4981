import { childPath, type Field, isNull, type RecordShape, type Shape } from "../../model/shape.js";
import { describeUnit } from "../../model/units.js";
import { isInferred, leavesOf, type Meaning, meaningOf, valueKey, valueLabel } from "../../semantics/meaning.js";

export const MAX_FIELDS = 2000;

/** A field as people read of it. */
export interface FieldRow {
  readonly field: Field;
  readonly path: string;
  readonly type: string;
  readonly doc: string | undefined;
  /** One for each kind of value that it holds. */
  readonly meanings: readonly Meaning[];
  readonly values: readonly { readonly value: string; readonly label: string | undefined }[];
}

function shortName(name: string | undefined, otherwise: string): string {
  return name?.slice(name.lastIndexOf(".") + 1) || otherwise;
}

export function typeName(shape: Shape, within: readonly Shape[] = []): string {
  if (within.includes(shape) || within.length > 3) return "…";
  const inner = (held: Shape): string => typeName(held, [...within, shape]);
  switch (shape.kind) {
    case "scalar":
      return shape.label ?? shape.type;
    case "record":
      return shortName(shape.name, "object");
    case "enum":
      return "enum";
    case "list":
      return shape.prefix?.length ? `[${shape.prefix.map(inner).join(", ")}]` : `list of ${inner(shape.item)}`;
    case "map":
      return `map of ${inner(shape.value)}`;
    case "union":
      return [...new Set(shape.branches.toSorted((a, b) => Number(isNull(a)) - Number(isNull(b))).map(inner))].join(
        " | ",
      );
    case "unknown":
      return "any";
  }
}

function rowOf(field: Field, path: string): FieldRow {
  const leaves = leavesOf(field.shape).filter(({ shape }) => !isNull(shape));
  const values = leaves.flatMap((leaf) =>
    leaf.shape.kind === "enum"
      ? leaf.shape.values.map((one) => ({ value: valueKey(one.value), label: valueLabel(meaningOf(field, leaf), one) }))
      : [],
  );
  const meanings = leaves.map((leaf) => meaningOf(field, leaf));
  return { field, path, type: typeName(field.shape), doc: field.doc ?? field.shape.doc, meanings, values };
}

const known = new WeakMap<Shape, readonly FieldRow[]>();

/** Each field, followed by those inside it, up to `MAX_FIELDS`. Recursive and well-known types are not opened. */
export function fieldRows(root: Shape): readonly FieldRow[] {
  const rows = known.get(root) ?? rowsOf(root);
  known.set(root, rows);
  return rows;
}

function rowsOf(root: Shape): FieldRow[] {
  const rows: FieldRow[] = [];
  const open = new Set<RecordShape>();
  const visit = (holder: Shape, path: string): void => {
    for (const { shape, step } of leavesOf(holder)) {
      if (shape.kind !== "record" || open.has(shape) || shape.name?.startsWith("google.protobuf.")) continue;
      open.add(shape);
      for (const field of shape.fields) {
        if (rows.length === MAX_FIELDS) break;
        const place = childPath(path + step, field.name);
        rows.push(rowOf(field, place));
        visit(field.shape, place);
      }
      open.delete(shape);
    }
  };
  visit(root, "");
  return rows;
}

/** "minor units of `currency`", "milliseconds (from its name)". */
export function unitPhrases({ meanings }: FieldRow): string[] {
  const phrases = meanings.map((meaning) => {
    const { unit, scale, currency, currencyField, zone, unitSource } = meaning;
    const money = currency ?? (currencyField && `\`${currencyField}\``);
    return [
      unit && describeUnit(unit, scale),
      money && `${unit ? "of" : "in"} ${money}`,
      zone && `in ${zone}`,
      isInferred(meaning) && `(from its ${unitSource})`,
    ]
      .filter(Boolean)
      .join(" ");
  });
  return [...new Set(phrases)].filter(Boolean);
}

export function labelsOf({ meanings }: FieldRow): string[] {
  return [...new Set(meanings.flatMap(({ label }) => label ?? []))];
}
