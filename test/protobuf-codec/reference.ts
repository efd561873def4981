import { deepStrictEqual, strictEqual } from "node:assert";
import { createRegistry, fromBinary, fromJsonString, ScalarType, toBinary, toJson } from "@bufbuild/protobuf";
import { reflect } from "@bufbuild/protobuf/reflect";
import * as wkt from "@bufbuild/protobuf/wkt";
import fc from "fast-check";

/** A message of the reference library, as docs/values.md has it. */
export function plainValue(message) {
  const element = (field, value) => {
    if (field.message) return plainValue(value);
    if (field.enum) return field.enum.values.find(({ number }) => number === value)?.name ?? { unknown: value };
    if (value instanceof Uint8Array) return new Uint8Array(value);
    return field.scalar === ScalarType.FLOAT ? Math.fround(value) : value;
  };
  const member = (field) => {
    const value = message.get(field);
    if (field.fieldKind === "list") return [...value].map((item) => element(field, item));
    if (field.fieldKind === "map")
      return Object.fromEntries([...value].map(([key, item]) => [key, element(field, item)]));
    return message.isSet(field) || (field.presence === 2 && !field.message) ? element(field, value) : undefined;
  };
  return withoutUnset(Object.fromEntries(message.fields.map((field) => [field.name, member(field)])));
}

export function withoutUnset(value) {
  if (Array.isArray(value)) return value.map(withoutUnset);
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  strictEqual(Object.getPrototypeOf(value), Object.prototype);
  const set = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(set.map(([name, member]) => [name, withoutUnset(member)]));
}

const near = (...edges) => fc.constantFrom(...edges);
const unicode = fc.oneof(
  fc.string(),
  fc.string({ unit: "binary", maxLength: 70, size: "max" }),
  fc.string({ maxLength: 700, size: "max" }),
  near("__proto__", "constructor", "\ufffd", "\ufeffa", "é".repeat(64), "Zürich 東京 🚀".repeat(60)),
);
const int32 = fc.oneof(fc.integer(), fc.integer({ min: -130, max: 17000 }));
const uint32 = fc.oneof(fc.integer({ min: 0, max: 2 ** 32 - 1 }), fc.nat(300));
const ofAnyWidth = (bigints) => fc.tuple(bigints, fc.nat(63)).map(([value, shift]) => value >> BigInt(shift));
const int64 = fc.oneof(ofAnyWidth(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)), near(-(2n ** 63n), 2n ** 63n - 1n));
const uint64 = fc.oneof(ofAnyWidth(fc.bigInt(0n, 2n ** 64n - 1n)), near(2n ** 64n - 1n));
// JSON.stringify, and so the reference, drops the sign of -0.
const unsignedZero = (number) => number + 0;

const scalarValues = {
  DOUBLE: fc.double().map(unsignedZero),
  FLOAT: fc.float().map(unsignedZero),
  BOOL: fc.boolean(),
  STRING: unicode,
  BYTES: fc.uint8Array({ maxLength: 140, size: "max" }),
  ...{ INT32: int32, SINT32: int32, SFIXED32: int32, UINT32: uint32, FIXED32: uint32 },
  ...{ INT64: int64, SINT64: int64, SFIXED64: int64, UINT64: uint64, FIXED64: uint64 },
};

const nanos = fc.oneof(near(0, 5e8, 1000, 120e6), fc.nat(999_999_999));
const wellKnownValues = {
  Timestamp: fc.tuple(fc.bigInt(-62135596800n, 253402300799n), nanos).map(([seconds, nanos]) => ({ seconds, nanos })),
  Duration: fc
    .tuple(fc.bigInt(0n, 315576000000n), nanos, fc.boolean())
    .map(([seconds, nanos, negative]) => (negative ? { seconds: -seconds, nanos: 0 - nanos } : { seconds, nanos })),
  FieldMask: fc.subarray(["a", "user.display_name", "x1_y"]).map((paths) => ({ paths })),
  Any: near(
    { type_url: "", value: new Uint8Array() },
    { type_url: "type.googleapis.com/google.protobuf.Duration", value: Uint8Array.of(8, 3) },
    { type_url: "type.googleapis.com/google.protobuf.StringValue", value: Uint8Array.of(10, 1, 65) },
  ),
};

/** A valid value. `pick` draws from an arbitrary. */
export function randomValue(type, pick, depth = 0) {
  const wellKnown = type.typeName.startsWith("google.protobuf.");
  if (wellKnown && wellKnownValues[type.name]) return pick(wellKnownValues[type.name]);
  const element = (field) => {
    if (field.message) return randomValue(field.message, pick, depth + 1);
    if (field.name === "number_value") return pick(fc.double({ noNaN: true, noDefaultInfinity: true })) + 0;
    if (!field.enum) return pick(scalarValues[ScalarType[field.scalar]]);
    const { number } = pick(near(...field.enum.values));
    const unknown =
      field.enum.open && !field.enum.value[-77] && field.enum.name !== "NullValue" && pick(fc.nat(9)) === 5;
    return unknown ? { unknown: -77 } : field.enum.values.find((value) => value.number === number).name;
  };
  const several = (field, make) => Array.from({ length: field.message && depth > 2 ? 0 : pick(fc.nat(3)) }, make);
  const chosen = new Set(type.oneofs.map(({ fields }) => pick(near(...fields))));
  const members = type.fields.flatMap((field) => {
    if (field.fieldKind === "list") return [[field.name, several(field, () => element(field))]];
    if (field.fieldKind === "map") {
      const entries = several(field, () => [String(pick(scalarValues[ScalarType[field.mapKey]])), element(field)]);
      return [[field.name, Object.fromEntries(entries)]];
    }
    const needed = field.presence === 3 || (field.presence === 2 && !field.message) || (wellKnown && chosen.has(field));
    const wanted = (field.oneof ? chosen.has(field) : pick(fc.boolean())) && !(field.message && depth > 2);
    return needed || wanted ? [[field.name, element(field)]] : [];
  });
  return Object.fromEntries(members);
}

/** Draws from arbitraries, the same way for the same seed. */
export function picker(seed) {
  let draws = seed * 1_000_003;
  return (arbitrary) => fc.sample(arbitrary, { seed: draws++, numRuns: 1, unbiased: draws % 4 > 0 })[0];
}

export const packableTypes = [
  ...[wkt.TimestampSchema, wkt.DurationSchema, wkt.FieldMaskSchema, wkt.EmptySchema],
  ...wkt.file_google_protobuf_struct.messages,
  ...wkt.file_google_protobuf_wrappers.messages,
];
const registry = createRegistry(...packableTypes);

/** Keys by length, then by bytes, and a space after each separator: how PostgreSQL prints jsonb. */
function jsonbText(json) {
  if (Array.isArray(json)) return `[${json.map(jsonbText).join(", ")}]`;
  if (typeof json !== "object" || json === null) return JSON.stringify(json);
  const members = Object.entries(json).sort(([a], [b]) => a.length - b.length || (a < b ? -1 : 1));
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}: ${jsonbText(member)}`).join(", ")}}`;
}

/** The reference reads what we write, and we read what it writes, in both encodings. */
export function expectAgreement({ type, ...codec }, value) {
  const same = (actual) => deepStrictEqual(withoutUnset(actual), value);
  const reference = fromBinary(type, codec.encode(value));
  same(plainValue(reflect(type, reference)));
  same(plainValue(reflect(type, fromJsonString(type, codec.encodeText(value), { registry }))));
  same(codec.decode(toBinary(type, reference)));
  for (const options of [{}, { useProtoFieldName: true, enumAsInteger: true, alwaysEmitImplicit: true }]) {
    const json = toJson(type, reference, { registry, ...options });
    same(codec.decodeValue(json));
    same(codec.decodeText(JSON.stringify(json)));
    same(codec.decodeText(jsonbText(json)));
  }
}
