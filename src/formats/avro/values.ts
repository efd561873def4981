import { isJsonObject, type Json } from "../../model/json.js";
import { avroDecimalText } from "../../runtime/avro-decimal.js";
import { avroJsonBytes, avroJsonDecimal, avroJsonDouble, avroJsonInt, avroJsonLong } from "../../runtime/avro-json.js";
import { avroBranchName, avroIsTagged, avroLogical, avroValueKind } from "../../runtime/avro-types.js";
import { MAX_DEPTH } from "../../runtime/errors.js";
import type { Field, RecordType, Type, UnionType } from "./schema.js";

/** A decoded value (docs/values.md). `undefined` stands for none. */
export type Value = null | boolean | number | bigint | string | Uint8Array | readonly Value[] | ValueObject;

export interface ValueObject {
  readonly [key: string]: Value;
}

/** A default spells a decimal as its bytes. A payload spells it as digits, and must hold no undeclared field. */
type Spelling = "default" | "payload";

/** Unions within unions can try one value exponentially often. */
const MAX_VALUES = 100_000;
/** Defaults that fill in other defaults can double at each level. */
const MAX_FILLED_IN = 5000;

/** The value that a field takes when it was not written; none if it has no default or an invalid one. */
export function defaultOf(field: Field): Value | undefined {
  return valueFrom(field.type, field.json.default, "default");
}

/** The value of `type` that JSON spells, if any. A union takes the first branch that fits. */
export function valueFrom(root: Type, written: Json | undefined, spelling: Spelling): Value | undefined {
  let budget = MAX_VALUES;
  let filledIn = 0;

  function convert(type: Type, json: Json | undefined, as: Spelling, depth: number): Value | undefined {
    if (json === undefined || depth > MAX_DEPTH || budget-- < 0) return undefined;
    const inner = (item: Type, value: Json | undefined): Value | undefined => convert(item, value, as, depth + 1);
    switch (type.kind) {
      case "union":
        for (const branch of type.branches) {
          const value = convert(branch, json, as, depth);
          if (value !== undefined) return inUnion(type, branch, value);
        }
        return undefined;
      case "array": {
        const items = Array.isArray(json) ? json.map((item) => inner(type.item, item)) : [undefined];
        return items.includes(undefined) ? undefined : (items as Value[]);
      }
      case "map":
        if (!isJsonObject(json)) return undefined;
        return objectOf(Object.entries(json).map(([key, item]) => [key, inner(type.item, item)]));
      case "record":
        if (!isJsonObject(json)) return undefined;
        if (
          as === "payload" &&
          type.fields.filter(({ name }) => Object.hasOwn(json, name)).length < Object.keys(json).length
        )
          return undefined;
        return recordOf(type, (field) => {
          if (Object.hasOwn(json, field.name)) return inner(field.type, json[field.name]);
          if (as === "default" && ++filledIn > MAX_FILLED_IN) return undefined;
          return convert(field.type, field.json.default, "default", depth + 1);
        });
      default:
        return scalarOf(type, json, as);
    }
  }

  return convert(root, written, spelling, 0);
}

function scalarOf(type: Type, json: Json, spelling: Spelling): Value | undefined {
  const digits = avroLogical(type)?.digits;
  const size = type.kind === "fixed" ? type.size : undefined;
  if (digits && spelling === "payload") return avroJsonDecimal(json, digits.precision, digits.scale, size);
  switch (type.kind) {
    case "null":
      return json === null ? null : undefined;
    case "int":
      return avroJsonInt(json);
    case "long":
      return avroJsonLong(json);
    case "float":
    case "double":
      return avroJsonDouble(json);
    case "enum":
      return type.symbols.find((symbol) => symbol === json);
    case "bytes":
    case "fixed": {
      const bytes = avroJsonBytes(json, size);
      return bytes && digits ? avroDecimalText(bytes, 0, bytes.length, digits.precision, digits.scale) : bytes;
    }
    default:
      return typeof json === type.kind ? (json as string | boolean) : undefined;
  }
}

/** A record with a value for each field, or none if a field has none. */
export function recordOf(type: RecordType, valueFor: (field: Field) => Value | undefined): Value | undefined {
  return objectOf(type.fields.map((field) => [field.name, valueFor(field)]));
}

function objectOf(entries: [string, Value | undefined][]): Value | undefined {
  return entries.some(([, value]) => value === undefined) ? undefined : (Object.fromEntries(entries) as ValueObject);
}

export function inUnion(union: UnionType, branch: Type, value: Value): Value {
  return value !== null && avroIsTagged(union) ? { [avroBranchName(branch)]: value } : value;
}

/** The branch that a value of a union belongs to, and the value without its tag. */
export function outOfUnion(union: UnionType, value: Value): [Type, Value] {
  const [tag, inner] = value !== null && avroIsTagged(union) ? (Object.entries(value)[0] ?? []) : [];
  const branch = union.branches.find((type) =>
    tag === undefined ? avroValueKind(type) === kindOf(value) : avroBranchName(type) === tag,
  );
  if (!branch) throw new Error("The value is not of its union.");
  return [branch, tag === undefined ? value : (inner as Value)];
}

function kindOf(value: Value): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : value instanceof Uint8Array ? "bytes" : typeof value;
}

export interface Conversion {
  scalar(type: Type, value: Value): unknown;
  /** Whether a union's value is put under its branch's name. */
  namesBranch(union: UnionType, value: Value): boolean;
}

/** A value in another spelling. */
export function convertValue(type: Type, value: Value, conversion: Conversion): unknown {
  const inner = (item: Type, held: Value | undefined): unknown => convertValue(item, held ?? null, conversion);
  switch (type.kind) {
    case "union": {
      const [branch, held] = outOfUnion(type, value);
      const isNamed = held !== null && conversion.namesBranch(type, held);
      return isNamed ? { [avroBranchName(branch)]: inner(branch, held) } : inner(branch, held);
    }
    case "array":
      return (value as Value[]).map((item) => inner(type.item, item));
    case "map":
      return Object.fromEntries(
        Object.entries(value as ValueObject).map(([key, item]) => [key, inner(type.item, item)]),
      );
    case "record":
      return Object.fromEntries(type.fields.map(({ name, type }) => [name, inner(type, (value as ValueObject)[name])]));
    default:
      return conversion.scalar(type, value);
  }
}
