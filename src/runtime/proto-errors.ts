import { type CodecError, type CodecErrorCode, DecodeError, EncodeError, MAX_DEPTH } from "./errors.js";

export type ProtoErrorClass = new (code: CodecErrorCode, path: string, reason: string) => CodecError;

/** For each kind of value: the `typeof` under which a wrong one is out of range, and what was expected. */
const EXPECTED = {
  int32: ["number", "an integer from -2147483648 to 2147483647"],
  uint32: ["number", "an integer from 0 to 4294967295"],
  int64: ["bigint", "a bigint from -2^63 to 2^63 - 1"],
  uint64: ["bigint", "a bigint from 0 to 2^64 - 1"],
  float: ["number", "a number that fits a 32-bit float"],
  double: ["", "a number"],
  bool: ["", "true or false"],
  string: ["", "a string"],
  bytes: ["", "a Uint8Array"],
  list: ["", "an array"],
  object: ["", "a plain object"],
} as const;

export type ProtoValueKind = keyof typeof EXPECTED;

export function refuseProtoValue(value: unknown, kind: ProtoValueKind, path: string): never {
  const [type, expected] = EXPECTED[kind];
  if (value === undefined) throw new EncodeError("required", path, `is missing; expected ${expected}`);
  const outOfRange = typeof value === type && (type === "bigint" || kind === "float" || Number.isInteger(value));
  throw new EncodeError(outOfRange ? "range" : "type", path, `expected ${expected}`);
}

export function protoTooDeep(Failure: ProtoErrorClass): never {
  throw new Failure("depth", "", `messages nest more than ${MAX_DEPTH} deep`);
}

export function protoOneofClash(Failure: ProtoErrorClass, oneof: string, members: [string, unknown][]): never {
  const [first, second = ""] = members.filter(([, value]) => value !== undefined).map(([name]) => name);
  throw new Failure("constraint", second, `cannot be set beside ${first}: both are in the oneof ${oneof}`);
}

export function missingProtoField(path: string): never {
  throw new DecodeError("required", path, "is missing");
}

export function undeclaredProtoEnum(Failure: ProtoErrorClass, path: string, name: string): never {
  throw new Failure("enum", path, `expected a value of the enum ${name}`);
}
