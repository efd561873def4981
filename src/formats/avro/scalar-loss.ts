import { isUtf8 } from "node:buffer";
import type { Rule } from "../../model/finding.js";
import { type Encoding, structureRules } from "../../model/structure.js";
import { avroDecimalExact } from "../../runtime/avro-decimal.js";
import { avroIsUuid, avroLogical } from "../../runtime/avro-types.js";
import { avroRules } from "./rules.js";
import type { Type } from "./schema.js";
import type { Value } from "./values.js";

export interface Loss {
  readonly rule: Rule;
  /** Ends a sentence that names the two types. */
  readonly effect: string;
  readonly example?: Value;
  readonly shows?: (value: Value) => boolean;
}

/** How a value changes between two scalar types that the specification resolves, if any does. */
export function scalarLoss(writer: Type, reader: Type, encoding: Encoding): Loss | undefined {
  const loss = logicalLoss(writer, reader) ?? promotionLoss(writer, reader);
  if (loss || encoding === "binary" || writer.kind !== "string" || reader.kind !== "bytes") return loss;
  return {
    rule: structureRules.typeChanged,
    effect: "which JSON spells differently for text that is not ASCII",
    example: "é",
    shows: (value) => Buffer.byteLength(value as string) > (value as string).length,
  };
}

function logicalLoss(writer: Type, reader: Type): Loss | undefined {
  const [written, read] = [avroLogical(writer), avroLogical(reader)];
  const rule = avroRules.logicalTypeChanged;
  if (written?.digits && read?.digits && written.digits.scale === read.digits.scale) {
    const { precision, scale } = read.digits;
    if (precision >= written.digits.precision) return undefined;
    return {
      rule: structureRules.rangeNarrowed,
      effect: "which holds fewer digits",
      example: avroDecimalExact(`1${"0".repeat(precision - scale)}`, precision + 1, scale),
      shows: (value) => avroDecimalExact(value, precision, scale) === undefined,
    };
  }
  const differs = written && read && written.name !== read.name;
  if (
    differs ||
    written?.digits ||
    read?.digits ||
    (read?.name === "big-decimal") !== (written?.name === "big-decimal")
  ) {
    const shows = (value: Value): boolean => value instanceof Uint8Array || Number(value) !== 0;
    return { rule, effect: "so the same bytes give another value", shows };
  }
  // Naming or dropping any other logical type leaves the value as it is; the meaning rules judge its unit.
  if (reader.kind !== "string" || writer.kind !== "string" || !read || written) return undefined;
  return { rule, effect: "which refuses other text", example: "a", shows: (value) => !avroIsUuid(value as string) };
}

export function promotionLoss(writer: Type, reader: Type): Loss | undefined {
  if (writer.kind === "bytes" && reader.kind === "string") {
    return {
      rule: structureRules.typeChanged,
      effect: "which cannot hold bytes that are not UTF-8",
      example: new Uint8Array([0xff]),
      shows: (value) => !isUtf8(value as Uint8Array),
    };
  }
  const isWhole = writer.kind === "int" || writer.kind === "long";
  const bits = reader.kind === "float" ? 24 : reader.kind === "double" && writer.kind === "long" ? 53 : undefined;
  if (!isWhole || !bits) return undefined;
  const round = bits === 24 ? Math.fround : Number;
  return {
    rule: structureRules.rangeNarrowed,
    effect: `which rounds whole numbers above 2^${bits}`,
    example: writer.kind === "int" ? 2 ** bits + 1 : 2n ** BigInt(bits) + 1n,
    shows: (value) => BigInt(round(Number(value))) !== BigInt(value as number | bigint),
  };
}
