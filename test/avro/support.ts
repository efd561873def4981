import avsc from "avsc";
import { evaluate } from "../../src/codegen/evaluate.js";
import { js } from "../../src/emit/code.js";
import { ModuleWriter } from "../../src/emit/module.js";
import { emitter } from "../../src/formats/avro/codec/index.js";
import { format } from "../../src/formats/avro/index.js";
import { memoryFiles } from "../../src/formats/memory-files.js";

export const record = (name, fields, rest = {}) => ({
  type: "record",
  name,
  ...rest,
  fields: Array.isArray(fields) ? fields : Object.entries(fields).map(([name, type]) => ({ name, type })),
});
export const enumOf = (name, symbols, rest = {}) => ({ type: "enum", name, symbols, ...rest });
export const arrayOf = (items) => ({ type: "array", items });
export const mapOf = (values) => ({ type: "map", values });
export const logical = (type, logicalType) => ({ type, logicalType });
export const decimal = (precision, scale) => ({ type: "bytes", logicalType: "decimal", precision, scale });

/** An event whose one field is `a`. */
export const holding = (type, rest = {}) => record("E", [{ name: "a", type, ...rest }]);

export const contractOf = (schema) => format.open("E", schema);

export function load(files) {
  const texts = Object.entries(files).map(([path, schema]) => [
    path,
    typeof schema === "string" ? schema : JSON.stringify(schema, null, 2),
  ]);
  return format.load(memoryFiles(Object.fromEntries(texts)), Object.keys(files));
}

export function breaks(writer, reader, options = {}) {
  return format.read(contractOf(writer), contractOf(reader), {
    objects: "declared",
    encoding: "both",
    labels: { writer: "v1", reader: "v2" },
    newer: "reader",
    ...options,
  });
}

/** Every generated function for a writer and a reader. */
export async function codec(writerSchema, readerSchema = writerSchema) {
  const writer = contractOf(writerSchema);
  const reader = readerSchema === writerSchema ? writer : contractOf(readerSchema);
  const module = new ModuleWriter();
  const [read, write] = [emitter.decoders(module, writer, reader), emitter.encoders(module, writer)];
  const layout = emitter.layouts.describe(writer);
  const made = await evaluate(
    module,
    js`{ encode: ${write.binary}, toText: ${write.text}, decode: ${read.binary}, fromText: ${read.text},
      fromValue: ${read.value}, withLayout: ${emitter.layouts.decoder(module, reader)} }`,
  );
  return { ...made, layout, interpret: (bytes) => made.withLayout(bytes, layout) };
}

const long = avsc.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === "bigint",
  compare: (a, b) => Number(a - b),
});

/** avsc's type, with exact longs and every union wrapped. */
export const reference = (schema) => avsc.Type.forSchema(schema, { wrapUnions: true, registry: { long } });

const KINDS = { int: "number", float: "number", double: "number", enum: "string", fixed: "bytes", map: "record" };

/** One of avsc's values as docs/values.md spells it, worked out apart from the code under test. */
export function expected(type, value) {
  const each = (inner) => Object.entries(value).map(([key, item]) => [key, expected(inner(key), item)]);
  switch (type.typeName) {
    case "union:wrapped": {
      if (value === null) return null;
      const kinds = type.types.map(({ typeName }) => KINDS[typeName] ?? typeName);
      const [entry] = each((name) => type.types.find(({ branchName }) => branchName === name));
      return new Set(kinds).size < kinds.length ? Object.fromEntries([entry]) : entry[1];
    }
    case "record":
      return Object.fromEntries(each((name) => type.field(name).type));
    case "map":
      return Object.fromEntries(each(() => type.valuesType));
    case "array":
      return value.map((item) => expected(type.itemsType, item));
    default:
      return Buffer.isBuffer(value) ? new Uint8Array(value) : value;
  }
}
