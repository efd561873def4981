import type { Json } from "./json.js";
import type { Locate } from "./location.js";

/**
 * What a payload holds, with the format's own detail left out. Meaning rules, replay, redaction, generated types and
 * the catalog work on this. It describes decoded values (docs/values.md), and may be cyclic.
 */
export type Shape = RecordShape | ListShape | MapShape | UnionShape | EnumShape | ScalarShape | UnknownShape;

/** What a schema says about a field or a type, beside its structure. */
export interface Described {
  readonly doc?: string;
  /** JSON Schema's `title`. */
  readonly title?: string;
  /** `x-outbox` or the Protobuf option, as written and unchecked, with camelCase keys. */
  readonly annotations?: Json;
  readonly locate?: Locate;
}

/** A shape that merges what a JSON Schema says under several conditions. */
export interface Conditional {
  /** The same value under each condition alone, by a name that the condition keeps from version to version. */
  readonly cases?: () => ReadonlyMap<string, Shape>;
  /** What it holds in place of a case that it lacks. If this is absent, the shape itself says. */
  readonly otherwise?: (name: string) => Shape;
  /** What an undeclared property of this name holds, where a JSON Schema says so. */
  readonly restFor?: (name: string) => Shape | undefined;
}

export interface RecordShape extends Described, Conditional {
  readonly kind: "record";
  /** The full name, where the format has one. */
  readonly name?: string;
  /** Avro's former full names. */
  readonly aliases?: readonly string[];
  readonly fields: readonly Field[];
  /** What undeclared properties hold, where a JSON Schema says so. */
  readonly rest?: Shape;
}

export interface Field extends Described {
  readonly name: string;
  /** A Protobuf field is the same field while it keeps this number. */
  readonly number?: number;
  /** The key that ProtoJSON writes it under. */
  readonly jsonName?: string;
  /** Avro's former names. */
  readonly aliases?: readonly string[];
  readonly shape: Shape;
  /** A decoded value may lack it. */
  readonly optional: boolean;
  /** What a reader takes when the field was not written; only a default that the schema states. */
  readonly default?: Json;
  readonly deprecated: boolean;
  /** Fields of one record with the same `oneof` exclude each other. */
  readonly oneof?: string;
}

export interface ListShape extends Described, Conditional {
  readonly kind: "list";
  readonly item: Shape;
  /** The leading items of a JSON Schema tuple. */
  readonly prefix?: readonly Shape[];
}

export interface MapShape extends Described, Conditional {
  readonly kind: "map";
  readonly value: Shape;
}

export interface UnionShape extends Described {
  readonly kind: "union";
  readonly branches: readonly Shape[];
  /** Set when a value alone cannot tell its Avro branch: it is then `{ [tag]: value }`, or null. One tag a branch. */
  readonly tags?: readonly string[];
}

export interface EnumShape extends Described {
  readonly kind: "enum";
  readonly name?: string;
  readonly values: readonly EnumValue[];
  /** The Avro enum's `default`, which implies `open`. */
  readonly fallback?: string;
  /** The format lets unknown values through whatever the annotations say, as Protobuf's open enums do. */
  readonly keepsUnknown?: boolean;
}

export interface EnumValue extends Described {
  /** The decoded value: a name in Protobuf and Avro, any constant in JSON Schema. */
  readonly value: Json;
  readonly number?: number;
}

/** `integer` and `float` decode to `number`, `int64` to `bigint`, `decimal` to a string such as "12.50". */
export type ScalarType = "null" | "boolean" | "integer" | "int64" | "float" | "decimal" | "string" | "bytes";

export interface ScalarShape extends Described {
  readonly kind: "scalar";
  readonly type: ScalarType;
  /** The type as the schema spells it, for people: `sint32`, `timestamp-millis`, `date-time`. */
  readonly label?: string;
  /** What the type itself says about meaning, such as `epoch.ms` for Avro's `timestamp-millis`. */
  readonly implied?: {
    readonly unit?: string;
    readonly scale?: number;
    readonly zone?: string;
    readonly currencyField?: string;
  };
  /** What the schema says of the value's spelling, though no reader may assert it: `{ contentEncoding: "base64" }`. */
  readonly notation?: Readonly<Record<string, string | undefined>>;
}

/** Any JSON value. */
export interface UnknownShape extends Described {
  readonly kind: "unknown";
}

export function childPath(path: string, name: string): string {
  return path === "" ? name : `${path}.${name}`;
}

export function isNull(shape: Shape): boolean {
  return shape.kind === "scalar" && shape.type === "null";
}

export function isNumeric(shape: Shape): shape is ScalarShape {
  return shape.kind === "scalar" && ["integer", "int64", "float", "decimal"].includes(shape.type);
}

/** The shapes that a list, map or union directly holds, each with what it adds to a path. */
export function innerShapes(shape: Shape): (readonly [Shape, string])[] {
  switch (shape.kind) {
    case "list":
      return [...(shape.prefix ?? []), shape.item].map((item) => [item, "[]"]);
    case "map":
      return [[shape.value, "{}"]];
    case "union":
      return shape.branches.map((branch) => [branch, ""]);
    case "record":
      return shape.rest ? [[shape.rest, "{}"]] : [];
    default:
      return [];
  }
}

export interface PlacedField {
  readonly field: Field;
  readonly record: RecordShape;
  readonly path: string;
}

/** Every field once, shallowest first. A record that is used in several places is listed at the first. */
export function allFields(root: Shape): PlacedField[] {
  const found: PlacedField[] = [];
  const queue = new Map<Shape, string>([[root, ""]]);
  const visit = (shape: Shape, path: string): void => {
    if (!queue.has(shape)) queue.set(shape, path);
  };
  for (const [shape, path] of queue) {
    for (const [inner, step] of innerShapes(shape)) visit(inner, path + step);
    if (shape.kind !== "record") continue;
    for (const field of shape.fields) {
      found.push({ field, record: shape, path: childPath(path, field.name) });
      visit(field.shape, childPath(path, field.name));
    }
  }
  return found;
}

/** `shape` and all that it holds through lists, maps and unions, stopping at each record's fields. */
export function heldShapes(shape: Shape): Shape[] {
  if (shape.kind === "scalar") return [shape];
  const held = new Set<Shape>([shape]);
  for (const next of held) for (const [inner] of innerShapes(next)) held.add(inner);
  return [...held];
}

const indexes = new WeakMap<Shape, Map<string, Field>>();

/** The fields of the records that `shape` holds; of two with one name, the first. */
function fieldsByName(shape: Shape): Map<string, Field> {
  const fields = (): Field[] => heldShapes(shape).flatMap((held) => (held.kind === "record" ? held.fields : []));
  const index =
    indexes.get(shape) ??
    new Map(
      fields()
        .reverse()
        .map((field) => [field.name, field]),
    );
  indexes.set(shape, index);
  return index;
}

/** The fields along a path, as far as it exists. */
export function fieldsAlong(root: Shape, path: string): Field[] {
  const along: Field[] = [];
  let shape = root;
  for (const step of path.split(".")) {
    const name = step.replace(/(\[\]|\{\})+$/, "");
    if (name === "") continue;
    const field = fieldsByName(shape).get(name);
    if (!field) break;
    along.push(field);
    shape = field.shape;
  }
  return along;
}

/** The field that a whole path leads to. */
export function fieldAt(root: Shape, path: string): Field | undefined {
  const along = fieldsAlong(root, path);
  return along.length === path.split(".").filter((step) => !/^(\[\]|\{\})*$/.test(step)).length
    ? along.at(-1)
    : undefined;
}
