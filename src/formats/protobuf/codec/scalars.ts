import { type Code, js } from "../../../emit/code.js";
import type { ProtoValueKind } from "../../../runtime/proto-errors.js";

export const WIRE = { varint: 0, fixed64: 1, length: 2, startGroup: 3, endGroup: 4, fixed32: 5 } as const;

/** What a scalar's decoded value is, whichever way it is written. */
export type ScalarKind = Exclude<ProtoValueKind, "list" | "object">;

export interface Scalar {
  readonly kind: ScalarKind;
  readonly wire: number;
  readonly zigzag?: boolean;
}

/** By the type's number in descriptor.proto. */
export const scalars: Readonly<Record<number, Scalar>> = {
  1: { kind: "double", wire: WIRE.fixed64 },
  2: { kind: "float", wire: WIRE.fixed32 },
  3: { kind: "int64", wire: WIRE.varint },
  4: { kind: "uint64", wire: WIRE.varint },
  5: { kind: "int32", wire: WIRE.varint },
  6: { kind: "uint64", wire: WIRE.fixed64 },
  7: { kind: "uint32", wire: WIRE.fixed32 },
  8: { kind: "bool", wire: WIRE.varint },
  9: { kind: "string", wire: WIRE.length },
  12: { kind: "bytes", wire: WIRE.length },
  13: { kind: "uint32", wire: WIRE.varint },
  15: { kind: "int32", wire: WIRE.fixed32 },
  16: { kind: "int64", wire: WIRE.fixed64 },
  17: { kind: "int32", wire: WIRE.varint, zigzag: true },
  18: { kind: "int64", wire: WIRE.varint, zigzag: true },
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
