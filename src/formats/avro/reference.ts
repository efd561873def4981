// Asks avsc, the reference library, what a reader does. It ignores logical types, so those are applied to its result.
import avsc from "avsc";
import { messageOf } from "../../model/input-error.js";
import { canonicalJson, type Json } from "../../model/json.js";
import { avroDecimalBytes, avroDecimalText } from "../../runtime/avro-decimal.js";
import { avroIsUuid, avroLogical } from "../../runtime/avro-types.js";
import type { Mismatch } from "./compare.js";
import { type Attributes, documentOf } from "./document.js";
import { logicalTypes } from "./logical.js";
import { avroRules } from "./rules.js";
import { label, type RecordType, type Type } from "./schema.js";
import { type Conversion, convertValue, type Value } from "./values.js";

const exactLong = avsc.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer(value: bigint): Buffer {
    const bytes = Buffer.alloc(8);
    bytes.writeBigInt64LE(value);
    return bytes;
  },
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === "bigint",
  compare: (a: bigint, b: bigint) => Number(a - b),
});

function compile(schema: Json): avsc.Type {
  return avsc.Type.forSchema(schema as avsc.Schema, { wrapUnions: true, registry: { long: exactLong } });
}

/** Field defaults are left out, since avsc refuses a whole schema for one that it dislikes. */
const structural: Attributes = (part) => {
  const type = part as Type;
  if (!("kind" in type && "aliases" in type)) return {};
  const aliases = type.aliases.map((alias) => (alias.includes(".") ? alias : `.${alias}`));
  if (type.kind === "enum") return { aliases, symbols: type.symbols, default: type.fallback };
  return { aliases, size: type.kind === "fixed" ? type.size : undefined };
};

const compiled = new WeakMap<Type, avsc.Type>();

function referenceOf(type: Type): avsc.Type {
  const reference = compiled.get(type) ?? compile(documentOf(type, structural));
  compiled.set(type, reference);
  return reference;
}

const forReference: Conversion = {
  namesBranch: () => true,
  scalar(type, value): unknown {
    const size = type.kind === "fixed" ? type.size : undefined;
    if (avroLogical(type)?.digits) return Buffer.from(avroDecimalBytes(value as string, size));
    return value instanceof Uint8Array ? Buffer.from(value) : value;
  },
};

/** Throws if the reference does not accept the value under its type. */
export function referenceBytes(type: Type, value: Value): Buffer {
  return referenceOf(type).toBuffer(convertValue(type, value, forReference));
}

/**
 * The reader's error on `value`, a value of the mismatch's written type, or the other value that it reads; nothing if
 * it reads the same. Only the types at fault are compared, since avsc stops at a schema's first fault.
 */
export function referenceOutcome(mismatch: Mismatch, value: Value | undefined): string | undefined {
  const { writer, reader } = mismatch.pair;
  const isRecordFault = mismatch.field || mismatch.rule === avroRules.nameChanged;
  const [written, read] =
    writer.kind === "record" && reader.kind === "record" && isRecordFault
      ? outlines(mismatch, writer, reader)
      : writer.kind === "enum" && reader.kind === "enum" && mismatch.shows
        ? [referenceOf({ ...writer, symbols: [value as string], fallback: undefined }), referenceOf(reader)]
        : [referenceOf(writer), referenceOf(reader)];
  let resolver: avsc.Resolver;
  try {
    resolver = read.createResolver(written, { ignoreNamespaces: mismatch.rule !== avroRules.nameChanged });
  } catch (error) {
    // avsc names only the types, which may well be called the same.
    const symbol = writer.kind === "enum" && mismatch.shows ? `, which has no symbol ${value}` : "";
    const size = writer.kind === "fixed" && reader.kind === "fixed" ? `, which has ${reader.size} bytes` : "";
    return `${messageOf(error).slice(0, 300)}${symbol}${size}`;
  }
  if (value === undefined) return undefined;
  const bytes = written.toBuffer(convertValue(writer, value, forReference));
  const resolved = read.fromBuffer(bytes, resolver);
  if (writer.kind === "string" && reader.kind === "bytes" && !avroLogical(reader)) {
    const fromJson = meaningOf(reader, read.fromString(written.toString(value)));
    return `reads ${fromJson} from JSON, and ${meaningOf(reader, resolved)} from binary`;
  }
  // avsc leaves a promoted number unrounded until it is written as the reader's type.
  const before = meaningOf(writer, written.fromBuffer(bytes));
  const after = meaningOf(reader, read.fromBuffer(read.toBuffer(resolved)));
  return before === after ? undefined : `reads ${after} where ${before} was written`;
}

/** The two records with only the fields at fault. */
function outlines({ field }: Mismatch, writer: RecordType, reader: RecordType): [avsc.Type, avsc.Type] {
  const names = field ? [field.name, ...field.aliases] : [];
  const written = writer.fields.filter(({ name }) => names.includes(name)).map(({ name }) => ({ name, type: "null" }));
  const read = field ? [{ name: field.name, aliases: field.aliases, type: "null" }] : [];
  return [
    compile({ type: "record", name: writer.name, fields: written }),
    compile({ type: "record", name: (field ? writer : reader).name, fields: read }),
  ];
}

const MILLISECONDS: Record<string, number> = { "epoch.d": 86_400e3, "epoch.ms": 1, "epoch.us": 1e-3, "epoch.ns": 1e-6 };

/** What a value of the underlying type says, in words. */
function meaningOf(type: Type, raw: unknown): string {
  const logical = avroLogical(type);
  if (Buffer.isBuffer(raw)) {
    const bytes = `hex ${raw.toString("hex") || "(none)"}${logical ? ` as ${logical.name}` : ""}`;
    if (!logical?.digits) return bytes;
    const { precision, scale } = logical.digits;
    return avroDecimalText(raw, 0, raw.length, precision, scale) ?? `more digits than ${label(type)} holds`;
  }
  if (typeof raw === "string") return logical && !avroIsUuid(raw) ? "an invalid UUID" : canonicalJson(raw);
  const number = typeof raw === "number" && Number.isInteger(raw) ? `${BigInt(raw)}` : canonicalJson(raw);
  const { unit = "", zone } = (logical && logicalTypes.get(logical.name)?.implied) ?? {};
  const moment = new Date(Number(raw) * (MILLISECONDS[unit] ?? Number.NaN));
  if (Number.isNaN(moment.getTime())) return logical ? `${number} as ${logical.name}` : number;
  const text = moment.toISOString();
  return unit === "epoch.d" ? text.replace(/T.*/, "") : zone ? text : `${text.slice(0, -1)} local time`;
}
