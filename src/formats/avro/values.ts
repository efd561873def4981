import { isJsonObject, type Json } from "../../model/json.js";
import { avroDecimalExact, avroDecimalText } from "../../runtime/avro-decimal.js";
import { avroBranchName, avroIsTagged, avroLogical, avroValueKind } from "../../runtime/avro-types.js";
import { MAX_DEPTH } from "../../runtime/errors.js";
import { isWithin } from "./logical.js";
import type { Field, RecordType, Type, UnionType } from "./schema.js";

/** A decoded value (docs/values.md). `undefined` stands for none. */
export type Value = null | boolean | number | bigint | string | Uint8Array | readonly Value[] | ValueObject;

export interface ValueObject {
  readonly [key: string]: Value;
}

/** A default spells a decimal as its bytes, and a payload as its digits. */
type Spelling = "default" | "payload";

/** Defaults that fill in other defaults can double at each level. */
const MAX_VALUES = 100_000;

/** The value that a field takes when it was not written; none if it has no default or an invalid one. */
export function defaultOf(field: Field): Value | undefined {
  return valueFrom(field.type, field.json.default, "default");
}

/** The value of `type` that JSON spells, if any. A union takes the first branch that fits. */
export function valueFrom(root: Type, written: Json | undefined, spelling: Spelling): Value | undefined {
  let budget = MAX_VALUES;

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
        return recordOf(type, (field) =>
          Object.hasOwn(json, field.name)
            ? inner(field.type, json[field.name])
            : convert(field.type, field.json.default, "default", depth + 1),
        );
      default:
        return scalarOf(type, json, as);
    }
  }

  return convert(root, written, spelling, 0);
}

function scalarOf(type: Type, json: Json, spelling: Spelling): Value | undefined {
  const digits = avroLogical(type)?.digits;
  if (digits && spelling === "payload") return avroDecimalExact(String(json), digits.precision, digits.scale);
  switch (type.kind) {
    case "null":
      return json === null ? null : undefined;
    case "int":
      return isWithin(json, -(2 ** 31), 2 ** 31 - 1) ? json : undefined;
    case "long":
      if (Number.isSafeInteger(json)) return BigInt(json as number);
      return typeof json === "bigint" && BigInt.asIntN(64, json) === json ? json : undefined;
    case "float":
    case "double": {
      const isNumber = typeof json === "number" || typeof json === "bigint";
      return isNumber || ["NaN", "Infinity", "-Infinity"].includes(json as string) ? Number(json) : undefined;
    }
    case "enum":
      return type.symbols.find((symbol) => symbol === json);
    case "bytes":
    case "fixed": {
      if (typeof json !== "string" || /[\u0100-\uffff]/.test(json)) return undefined;
      if (type.kind === "fixed" && json.length !== type.size) return undefined;
      const bytes = new Uint8Array(Buffer.from(json, "latin1"));
      return digits ? avroDecimalText(bytes, 0, bytes.length, digits.precision, digits.scale) : bytes;
    }
    default:
      return typeof json === avroValueKind(type) ? (json as string | boolean) : undefined;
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
