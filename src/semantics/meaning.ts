import { type FieldAnnotations, fieldAnnotations } from "../model/annotations.js";
import type { Json } from "../model/json.js";
import { type Described, type EnumValue, type Field, innerShapes, isNumeric, type Shape } from "../model/shape.js";
import { isBareRate, namesWhatIsCounted } from "./rates.js";
import { unitInName } from "./unit-in-name.js";
import { unitsInProse } from "./unit-in-prose.js";
import type { InferredUnit } from "./unit-words.js";

export type UnitSource = "annotation" | "type" | "name" | "description";

/** What a value means: declared, else implied by its type, else inferred from its name or description. */
export interface Meaning {
  readonly unit?: string;
  readonly unitSource?: UnitSource;
  /** Of the decoded value, so not an Avro decimal's own scale. */
  readonly scale?: number;
  /** See `InferredUnit`. */
  readonly orScale?: number;
  readonly currency?: string;
  readonly currencyField?: string;
  readonly zone?: string;
  /** The `meaning` annotation. */
  readonly label?: string;
  readonly values?: FieldAnnotations["values"];
  readonly open: boolean;
  readonly sensitive: boolean;
}

/** A value that a field holds, directly or in lists, maps and unions. */
export interface Leaf {
  readonly shape: Shape;
  /** What it adds to the field's path, such as `[]`. */
  readonly step: string;
  /** Its place in any tuples on the way, which paths do not show. */
  readonly position: string;
  /** From the field's own shape down to the leaf. */
  readonly chain: readonly Shape[];
}

export function leavesOf(shape: Shape): Leaf[] {
  const places: Leaf[] = [{ shape, step: "", position: "", chain: [shape] }];
  if (shape.kind === "scalar" || shape.kind === "enum") return places;
  const seen = new Set<Shape>([shape]);
  for (const { shape: outer, step, position, chain } of places) {
    innerShapes(outer).forEach(([inner, more], index) => {
      const inTuple = outer.kind === "list" && index < (outer.prefix?.length ?? 0);
      if (seen.has(inner) && !(inTuple && innerShapes(inner).length === 0)) return;
      seen.add(inner);
      places.push({
        shape: inner,
        step: step + more,
        position: inTuple ? `${position}/${index}` : position,
        chain: [...chain, inner],
      });
    });
  }
  return places.filter((place) => !["list", "map", "union"].includes(place.shape.kind));
}

/** Whether a unit can apply: a number, or a Protobuf wrapper of one. */
export function isQuantity(shape: Shape): boolean {
  if (shape.kind === "record") return /^google\.protobuf\.(Double|Float|U?Int(32|64))Value$/.test(shape.name ?? "");
  return shape.kind === "enum" ? shape.values.some(({ value }) => typeof value === "number") : isNumeric(shape);
}

function describersOf(field: Field | undefined, leaf: Shape | Leaf): Described[] {
  const known =
    "chain" in leaf
      ? leaf
      : field && field.shape !== leaf
        ? leavesOf(field.shape).find(({ shape }) => shape === leaf)
        : undefined;
  const chain = known?.chain ?? [leaf as Shape];
  return field ? [field, ...chain] : [...chain];
}

/** The units named by the nearest description that names any, or else by the nearest such title. */
export function describedUnits(field: Field | undefined, leaf: Shape | Leaf): InferredUnit[] {
  const describers = describersOf(field, leaf);
  for (const key of ["doc", "title"] as const) {
    for (const { [key]: text } of describers) {
      const units = text ? unitsInProse(text, field?.name) : [];
      if (units.length > 0) return units;
    }
  }
  return [];
}

/** The meaning of `leaf`, a shape that `field` holds. Without a field, it is the payload as a whole. */
export function meaningOf(field: Field | undefined, leaf: Shape | Leaf): Meaning {
  const shape = "chain" in leaf ? leaf.shape : leaf;
  const declared: FieldAnnotations = {};
  for (const describer of describersOf(field, leaf).reverse())
    if (describer.annotations !== undefined) Object.assign(declared, fieldAnnotations(describer));
  const implied = shape.kind === "scalar" ? shape.implied : undefined;
  const unit = declared.unit ?? implied?.unit;
  const scale = declared.scale ?? (shape.kind === "scalar" && shape.type === "decimal" ? undefined : implied?.scale);
  const inferred = unit === undefined && isQuantity(shape) ? inferredUnit(field, leaf, scale) : undefined;
  return {
    unit: unit ?? inferred?.unit,
    unitSource: declared.unit ? "annotation" : unit ? "type" : inferred?.unitSource,
    scale: scale ?? inferred?.scale,
    orScale: inferred?.orScale,
    currency: declared.currency,
    currencyField: declared.currencyField ?? implied?.currencyField,
    zone: declared.zone ?? implied?.zone,
    label: declared.meaning,
    values: declared.values,
    open: declared.open === true || (shape.kind === "enum" && shape.fallback !== undefined),
    sensitive: declared.sensitive === true,
  };
}

/** Says that a name such as `paused_at_ms` is no time since 1970. */
const OFFSET = /\b(?:from|since|relative to) the (?:start|beginning) of (?![^.;]*(?:epoch|unix|1970)|time)/i;

function inferredUnit(
  field: Field | undefined,
  leaf: Shape | Leaf,
  scale: number | undefined,
): Partial<Meaning> | undefined {
  const named = field && unitInName(field.name);
  const [described, another] = named && !isBareRate(named) ? [] : describedUnits(field, leaf);
  // `sugar_per_litre` leaves it to the description to say grams.
  if (named && (!described || another || !namesWhatIsCounted(named, described))) {
    const isOpenToDoubt = named.orScale && describedUnits(field, leaf).every(({ orScale }) => orScale);
    const isOffset = describersOf(field, leaf).some(({ doc = "" }) => OFFSET.test(doc));
    return {
      unit: isOffset ? named.unit.replace(/^epoch\./, "") : named.unit,
      scale: scale ?? named.scale,
      ...(isOpenToDoubt && { orScale: named.orScale }),
      unitSource: "name",
    };
  }
  if (!described || another) return undefined;
  return { ...described, scale: scale ?? described.scale, unitSource: "description" };
}

export function isInferred({ unitSource }: Meaning): boolean {
  return unitSource === "name" || unitSource === "description";
}

/** An enum value's `meaning`: its own option in Protobuf, else the field's `values`. */
export function valueLabel({ values = {} }: Meaning, value: EnumValue): string | undefined {
  const key = valueKey(value.value);
  return fieldAnnotations(value).meaning ?? (Object.hasOwn(values, key) ? values[key]?.meaning : undefined);
}

export function valueKey(value: Json): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
