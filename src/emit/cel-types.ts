import { fieldAnnotations } from "../model/annotations.js";
import { childPath, type Field, isNull, type RecordShape, type ScalarType, type Shape } from "../model/shape.js";

/** A `decimal` is an Avro decimal's digits, or the exact result of arithmetic. `dyn` is known only at run time. */
export type Kind =
  | ("bool" | "int" | "double" | "decimal" | "string" | "bytes" | "null" | "dyn")
  | ("timestamp" | "duration" | "list" | "map" | "record");

export interface CelType {
  readonly kind: Kind;
  /** Where in the payload a value comes from, if it is read and not computed. */
  readonly path?: string;
  readonly nullable?: boolean;
  /** A list's item or a map's value. It is worked out on demand, since shapes may be cyclic. */
  readonly inner?: () => CelType;
  readonly fields?: readonly Field[];
  /** What a record's undeclared properties hold. */
  readonly rest?: Shape;
  /** An enum's values, the zero value first. */
  readonly symbols?: readonly string[];
  /** A Protobuf field without presence, which counts as set when it is not zero. */
  readonly implicit?: boolean;
  /** Text that is declared to have a unit, and so holds a number; or a message that wraps such text. */
  readonly counts?: boolean;
  /** The unit of a number of months or years. */
  readonly calendar?: string;
  /** A 32-bit float, which is read back with digits that nobody wrote. */
  readonly single?: boolean;
  /** Text, a message or a number that stands for a time. `nanosEach` is set for a number. */
  readonly time?: { readonly kind: "timestamp" | "duration"; readonly nanosEach?: number };
}

/** The expression cannot be compiled. Its message is a sentence for the schema's author. */
export class CelError extends Error {}

export const DYN: CelType = { kind: "dyn", nullable: true };

const SCALARS: Record<ScalarType, Kind> = {
  null: "null",
  boolean: "bool",
  integer: "int",
  int64: "int",
  float: "double",
  decimal: "decimal",
  string: "string",
  bytes: "bytes",
};

const NANOS = new Map(
  Object.entries({ wk: 604_800e9, d: 86_400e9, h: 3600e9, min: 60e9, s: 1e9, ms: 1e6, us: 1e3, ns: 1 }),
);

export function isNumberKind({ kind }: CelType): boolean {
  return kind === "int" || kind === "double" || kind === "decimal";
}

/** The type of what `shape` holds. `field` gives a number its declared unit. */
export function typeOf(shape: Shape, path: string, field?: Field): CelType {
  switch (shape.kind) {
    case "scalar": {
      const { unit, scale = 0 } = { ...shape.implied, ...fieldAnnotations(shape), ...fieldAnnotations(field ?? {}) };
      const type = { kind: SCALARS[shape.type], path, single: shape.type === "float" && shape.label === "float" };
      if (type.kind === "string" && shape.label === "date-time") return { ...type, time: { kind: "timestamp" } };
      if (type.kind === "string" && unit !== undefined) return { ...type, counts: true };
      const nanos = isNumberKind(type) ? NANOS.get(unit?.replace(/^epoch\./, "") ?? "") : undefined;
      if (nanos === undefined) return { ...type, calendar: unit === "mo" || unit === "a" ? unit : undefined };
      const nanosEach = Number(`${nanos}e${shape.type === "decimal" ? 0 : -scale}`);
      return { ...type, time: { kind: unit?.startsWith("epoch.") ? "timestamp" : "duration", nanosEach } };
    }
    case "enum": {
      const values = shape.values.map(({ value }) => value);
      const symbols = values.filter((value) => typeof value === "string");
      if (symbols.length !== values.filter((value) => value !== null).length) return { ...DYN, path };
      return { kind: "string", path, symbols, nullable: values.includes(null) };
    }
    case "list": {
      const inner = (): CelType => (shape.prefix ? DYN : typeOf(shape.item, `${path}[]`, field));
      return { kind: "list", path, inner };
    }
    case "map":
      return { kind: "map", path, inner: () => typeOf(shape.value, `${path}{}`, field) };
    case "record":
      return {
        kind: "record",
        path,
        fields: shape.fields,
        rest: shape.rest,
        time: messageTime(shape),
        counts: wrapsCount(shape, field),
      };
    case "union": {
      const nullable = shape.branches.some(isNull);
      if (!shape.tags) {
        const type = unionType(shape.branches, path, field);
        return { ...type, nullable: nullable || type.nullable };
      }
      const tagged = shape.branches.map((branch, index) => optionalField(shape.tags?.[index] ?? "", branch));
      return { kind: "record", path, fields: tagged, nullable };
    }
    default:
      return { ...DYN, path };
  }
}

function wrapsCount({ name }: RecordShape, field: Field | undefined): boolean {
  return (
    name === "google.type.Decimal" ||
    (name === "google.protobuf.StringValue" && fieldAnnotations(field ?? {}).unit !== undefined)
  );
}

function messageTime({ name }: RecordShape): CelType["time"] {
  if (name === "google.protobuf.Timestamp") return { kind: "timestamp" };
  return name === "google.protobuf.Duration" ? { kind: "duration" } : undefined;
}

function optionalField(name: string, shape: Shape): Field {
  return { name, shape, optional: true, deprecated: false };
}

function unionType(branches: readonly Shape[], path: string, field?: Field): CelType {
  const held = branches.filter((branch) => !isNull(branch));
  if (held.length === 0 || held.some(({ kind }) => kind === "union")) return { ...DYN, path };
  const types = held.map((branch) => typeOf(branch, path, field));
  if (types.length === 1 || !types.every(({ kind }) => kind === "record")) return { ...commonType(types), path };
  const all = types.flatMap(({ fields }) => fields ?? []);
  const fields = [...new Set(all.map(({ name }) => name))].map((name) => {
    const branches = all.filter((member) => member.name === name).map(({ shape }) => shape);
    return optionalField(name, { kind: "union", branches });
  });
  return { kind: "record", path, fields };
}

/** A type that holds a value of any of these. */
export function commonType(types: readonly CelType[]): CelType {
  const [first, ...others] = types;
  if (!first || others.length === 0) return first ?? DYN;
  const nullable = types.some((type) => type.nullable);
  if (types.every(isNumberKind)) {
    const kind = (["decimal", "double"] as const).find((wide) => types.some((type) => type.kind === wide));
    const isOneUnit = others.every(
      ({ time }) => time?.kind === first.time?.kind && time?.nanosEach === first.time?.nanosEach,
    );
    return { kind: kind ?? "int", nullable, time: isOneUnit ? first.time : undefined };
  }
  if (others.some(({ kind }) => kind !== first.kind) || first.kind === "record") return DYN;
  return {
    kind: first.kind,
    nullable,
    counts: types.some(({ counts }) => counts),
    inner: first.inner && (() => commonType(types.map(innerType))),
  };
}

export function innerType(type: CelType): CelType {
  return type.inner?.() ?? DYN;
}

export function fieldType(holder: CelType, field: Field): CelType {
  const type = typeOf(field.shape, childPath(holder.path ?? "", field.name), field);
  return { ...type, counts: type.counts || holder.counts, implicit: field.number !== undefined && !field.optional };
}
