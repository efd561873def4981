import { type DescEnum, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import { hasCustomJsonRepresentation } from "@bufbuild/protobuf/wkt";

export type Wire = "binary" | "json";

/** The type of one value of a field: exactly one of the first three is set. A `DescField` is one. */
export interface Leaf {
  readonly scalar?: ScalarType;
  readonly enum?: DescEnum;
  readonly message?: DescMessage;
  readonly delimitedEncoding?: boolean;
  readonly utf8Validation?: boolean;
}

export interface Integers {
  /** Types with the same layout spell a number that both can hold with the same bytes. */
  readonly layout: "varint" | "zigzag" | "fixed32" | "fixed64";
  readonly min: bigint;
  readonly max: bigint;
}

const signed = (layout: Integers["layout"], bits: bigint): Integers => ({
  layout,
  min: -(1n << (bits - 1n)),
  max: (1n << (bits - 1n)) - 1n,
});
const unsigned = (layout: Integers["layout"], bits: bigint): Integers => ({ layout, min: 0n, max: (1n << bits) - 1n });

const integerTypes = new Map([
  [ScalarType.BOOL, unsigned("varint", 1n)],
  [ScalarType.INT32, signed("varint", 32n)],
  [ScalarType.INT64, signed("varint", 64n)],
  [ScalarType.UINT32, unsigned("varint", 32n)],
  [ScalarType.UINT64, unsigned("varint", 64n)],
  [ScalarType.SINT32, signed("zigzag", 32n)],
  [ScalarType.SINT64, signed("zigzag", 64n)],
  [ScalarType.FIXED32, unsigned("fixed32", 32n)],
  [ScalarType.FIXED64, unsigned("fixed64", 64n)],
  [ScalarType.SFIXED32, signed("fixed32", 32n)],
  [ScalarType.SFIXED64, signed("fixed64", 64n)],
]);

/** An open enum holds any 32-bit number; a closed one only those that it declares. */
export function integersOf(leaf: Leaf): Integers | undefined {
  if (!leaf.enum || leaf.enum.open) return integerTypes.get(leaf.enum ? ScalarType.INT32 : (leaf.scalar as ScalarType));
  const numbers = leaf.enum.values.map(({ number }) => number).sort((a, b) => a - b);
  return { layout: "varint", min: BigInt(numbers[0] ?? 0), max: BigInt(numbers.at(-1) ?? 0) };
}

export function leafName(leaf: Leaf): string {
  if (leaf.scalar !== undefined) return ScalarType[leaf.scalar].toLowerCase();
  if (leaf.enum) return `enum ${leaf.enum.name}`;
  return `${leaf.delimitedEncoding ? "group" : "message"} ${leaf.message?.name}`;
}

/** Messages with the same form are spelt alike in ProtoJSON. */
export function jsonForm(message: DescMessage): string {
  return hasCustomJsonRepresentation(message) ? message.typeName : "object";
}

/** `fits` leaves the fields of two messages, and the values of two enums, still to be compared. */
export type Fit = "fits" | "range" | "type" | "utf8";

export function fitOf(writer: Leaf, reader: Leaf, wire: Wire): Fit {
  if (writer.message || reader.message) return messageFits(writer, reader, wire) ? "fits" : "type";
  if (writer.enum && reader.enum) {
    const [writesNull, readsNull] = [writer, reader].map((leaf) => leaf.enum?.typeName === "google.protobuf.NullValue");
    return wire === "json" && writesNull !== readsNull ? "type" : "fits";
  }
  if (writer.scalar === reader.scalar) {
    const checksMore = reader.scalar === ScalarType.STRING && reader.utf8Validation && !writer.utf8Validation;
    return wire === "binary" && checksMore ? "utf8" : "fits";
  }
  return wire === "binary" ? binaryFit(writer, reader) : jsonFit(writer, reader);
}

function messageFits(writer: Leaf, reader: Leaf, wire: Wire): boolean {
  if (!writer.message) return false;
  if (wire === "json") return reader.message !== undefined && jsonForm(writer.message) === jsonForm(reader.message);
  if (reader.message) return !writer.delimitedEncoding === !reader.delimitedEncoding;
  return reader.scalar === ScalarType.BYTES && !writer.delimitedEncoding;
}

function binaryFit(writer: Leaf, reader: Leaf): Fit {
  if (writer.scalar === ScalarType.STRING && reader.scalar === ScalarType.BYTES) return "fits";
  const layout = integersOf(writer)?.layout;
  return layout && layout === integersOf(reader)?.layout ? rangeFit(writer, reader) : "type";
}

function jsonFit(writer: Leaf, reader: Leaf): Fit {
  // An open enum writes a value that has no name as a number.
  const writesNames =
    writer.enum?.open === false && writer.enum.values.every(({ name, jsonName }) => name === jsonName);
  if (writer.enum) return writesNames && reader.scalar === ScalarType.STRING ? "fits" : "type";
  if (writer.scalar === ScalarType.BOOL || reader.scalar === ScalarType.BOOL) return "type";
  if (writer.scalar === ScalarType.FLOAT && reader.scalar === ScalarType.DOUBLE) return "fits";
  if (writer.scalar === ScalarType.DOUBLE && reader.scalar === ScalarType.FLOAT) return "range";
  const written = integersOf(writer);
  if (!written) return "type";
  if (reader.scalar === ScalarType.DOUBLE) return written.max <= Number.MAX_SAFE_INTEGER ? "fits" : "range";
  if (reader.scalar === ScalarType.FLOAT) return "range";
  return integersOf(reader) ? rangeFit(writer, reader) : "type";
}

function rangeFit(writer: Leaf, reader: Leaf): Fit {
  const [written, held] = [integersOf(writer), integersOf(reader)] as [Integers, Integers];
  if (written.min < held.min || written.max > held.max) return "range";
  const closed = reader.enum?.open === false ? reader.enum : undefined;
  return closed && undeclaredNumber(closed, Number(written.min)) <= written.max ? "range" : "fits";
}

/** The first number from `from` on that the enum does not declare. */
export function undeclaredNumber({ value }: DescEnum, from: number): number {
  let number = from;
  while (value[number]) number++;
  return number;
}
