import { avroDecimalExact } from "../../runtime/avro-decimal.js";
import { avroLogical } from "../../runtime/avro-types.js";
import { allTypes, innerTypes, type Type } from "./schema.js";
import { inUnion, recordOf, type Value } from "./values.js";

/** A sample of more values or bytes than this would show nothing. */
const MAX_SIZE = 20_000;

const NOON = Date.UTC(2026, 2, 1, 12);

const LOGICAL_SAMPLES: Record<string, Value> = {
  date: Math.floor(NOON / 86_400e3),
  millis: BigInt(NOON),
  micros: BigInt(NOON) * 1000n,
  nanos: BigInt(NOON) * 1_000_000n,
};

/** The smallest values of a schema's types. None is zero, which reads the same in every unit. */
export class Samples {
  readonly #sizes = new Map<Type, number>();

  constructor(root: Type) {
    const types = allTypes(root).reverse();
    for (let changed = true; changed; ) {
      changed = false;
      for (const type of types) {
        const size = this.#measure(type);
        if (size >= this.#size(type) || size > MAX_SIZE) continue;
        this.#sizes.set(type, size);
        changed = true;
      }
    }
  }

  /** None for a record that must hold itself, or a type whose least value is too large. */
  of(type: Type): Value | undefined {
    if (!this.#sizes.has(type)) return undefined;
    switch (type.kind) {
      case "record":
        return recordOf(type, (field) => this.of(field.type));
      case "union": {
        const branch = type.branches.reduce((best, next) => (this.#size(next) < this.#size(best) ? next : best));
        return inUnion(type, branch, this.of(branch) ?? null);
      }
      case "array":
        return [];
      case "map":
        return {};
      case "enum":
        return type.symbols[0];
      default:
        return scalarSample(type);
    }
  }

  #size(type: Type): number {
    return this.#sizes.get(type) ?? Number.POSITIVE_INFINITY;
  }

  #measure(type: Type): number {
    const sizes = innerTypes(type).map((inner) => this.#size(inner));
    if (type.kind === "record") return sizes.reduce((sum, size) => sum + size, 2);
    if (type.kind === "union") return sizes.reduce((least, size) => Math.min(least, size), Number.POSITIVE_INFINITY);
    if (type.kind === "enum" && type.symbols.length === 0) return Number.POSITIVE_INFINITY;
    return type.kind === "null" ? 1 : 2 + (type.kind === "fixed" ? type.size : 0);
  }
}

function scalarSample(type: Type): Value | undefined {
  const logical = avroLogical(type);
  if (logical?.digits) {
    const { precision, scale } = logical.digits;
    return avroDecimalExact(precision > scale ? "1" : "0.1", precision, scale);
  }
  const moment = /^date$|(?<=timestamp-).*/.exec(logical?.name ?? "")?.[0];
  if (moment) return LOGICAL_SAMPLES[moment];
  switch (type.kind) {
    case "null":
      return null;
    case "boolean":
      return true;
    case "long":
      return 1n;
    case "string":
      return logical ? "00000000-0000-4000-8000-000000000000" : "a";
    case "bytes":
      return new Uint8Array([97]);
    case "fixed":
      return new Uint8Array(type.size).fill(97);
    default:
      return 1;
  }
}
