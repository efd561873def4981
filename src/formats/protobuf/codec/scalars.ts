import { type Code, js } from "../../../emit/code.js";
import type { ProtoValueKind } from "../../../runtime/proto-errors.js";

export const WIRE = { varint: 0, fixed64: 1, length: 2, startGroup: 3, endGroup: 4, fixed32: 5 } as const;

export function tagBytes(number: number, wire: number): number[] {
  const bytes: number[] = [];
  let rest = number * 8 + wire;
  for (; rest > 127; rest >>>= 7) bytes.push((rest & 127) | 128);
  return [...bytes, rest];
}

/** What a scalar's decoded value is, whichever way it is written. */
export type ScalarKind = Exclude<ProtoValueKind, "list" | "object">;

export interface Scalar {
  readonly kind: ScalarKind;
  readonly wire: number;
  readonly zigzag?: boolean;
}

export const scalars: Readonly<Record<string, Scalar>> = {
  double: { kind: "double", wire: WIRE.fixed64 },
  float: { kind: "float", wire: WIRE.fixed32 },
  int64: { kind: "int64", wire: WIRE.varint },
  uint64: { kind: "uint64", wire: WIRE.varint },
  int32: { kind: "int32", wire: WIRE.varint },
  fixed64: { kind: "uint64", wire: WIRE.fixed64 },
  fixed32: { kind: "uint32", wire: WIRE.fixed32 },
  bool: { kind: "bool", wire: WIRE.varint },
  string: { kind: "string", wire: WIRE.length },
  bytes: { kind: "bytes", wire: WIRE.length },
  uint32: { kind: "uint32", wire: WIRE.varint },
  sfixed32: { kind: "int32", wire: WIRE.fixed32 },
  sfixed64: { kind: "int64", wire: WIRE.fixed64 },
  sint32: { kind: "int32", wire: WIRE.varint, zigzag: true },
  sint64: { kind: "int64", wire: WIRE.varint, zigzag: true },
};

export const zeros: Readonly<Record<ScalarKind, Code>> = {
  int32: js`0`,
  uint32: js`0`,
  int64: js`0n`,
  uint64: js`0n`,
  float: js`0`,
  double: js`0`,
  bool: js`false`,
  string: js`""`,
  bytes: js`new Uint8Array(0)`,
};
