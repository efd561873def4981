import type { Json } from "../../model/json.js";
import type { SourceLocation } from "../../model/location.js";
import type { Described, Field, ScalarShape, ScalarType, Shape } from "../../model/shape.js";
import { type Declared, type FieldDeclaration, jsonNameOf, type ProtobufDocument } from "./document.js";

export type Locator = (declared: Declared) => SourceLocation | undefined;

const impliedMeanings = new Map<string, ScalarShape["implied"]>([
  ["google.protobuf.Timestamp.seconds", { unit: "epoch.s" }],
  ["google.protobuf.Timestamp.nanos", { unit: "ns" }],
  ["google.protobuf.Duration.seconds", { unit: "s" }],
  ["google.protobuf.Duration.nanos", { unit: "ns" }],
  ["google.type.Money.units", { unit: "money.major", currencyField: "currency_code" }],
  ["google.type.Money.nanos", { unit: "money.major", scale: 9, currencyField: "currency_code" }],
]);

export function shapeOf({ messages, enums = [] }: ProtobufDocument, locate?: Locator): Shape {
  const described = (declared: Declared): Described => ({
    doc: declared.doc,
    annotations: declared.annotations,
    locate: locate && (() => locate(declared)),
  });
  const shapes = new Map<string, Shape>();
  for (const type of enums) {
    const values = type.values.map((value) => ({ value: value.name, number: value.number, ...described(value) }));
    const { name, closed } = type;
    shapes.set(`.${name}`, { kind: "enum", name, values, keepsUnknown: !closed, ...described(type) });
  }
  // Every record exists before any gets its fields, so that types can refer to each other.
  const records = messages.map((type) => {
    const fields: Field[] = [];
    // A message's annotation is about the event, and is the contract's.
    const shape: Shape = { kind: "record", name: type.name, fields, ...described(type), annotations: undefined };
    shapes.set(`.${type.name}`, shape);
    return { type, fields, shape };
  });
  for (const { type, fields } of records) {
    for (const field of type.fields) {
      const held = shapes.get(field.type) ?? scalarShape(field.type, `${type.name}.${field.name}`);
      const shape = containerShape(field, held);
      fields.push({
        name: field.name,
        number: field.number,
        jsonName: jsonNameOf(field),
        shape,
        optional: field.label ? field.label === "optional" : field.oneof !== undefined || shape.kind === "record",
        default: field.default === undefined ? undefined : defaultValue(field.default, held),
        deprecated: field.deprecated === true,
        oneof: field.oneof,
        ...described(field),
      });
    }
  }
  return shapes.get(`.${messages[0].name}`) as Shape;
}

function containerShape({ label, mapKey }: FieldDeclaration, held: Shape): Shape {
  if (mapKey) return { kind: "map", value: held };
  return label === "repeated" ? { kind: "list", item: held } : held;
}

function scalarShape(label: string, fieldName: string): ScalarShape {
  return { kind: "scalar", type: decodedType(label), label, implied: impliedMeanings.get(fieldName) };
}

function decodedType(scalar: string): ScalarType {
  if (scalar === "string" || scalar === "bytes") return scalar;
  if (scalar === "bool") return "boolean";
  if (scalar.endsWith("32")) return "integer";
  return scalar.endsWith("64") ? "int64" : "float";
}

/** Enum names, strings, escaped bytes, `inf` and `nan` stay text. */
function defaultValue(text: string, shape: Shape): Json {
  if (shape.kind !== "scalar" || shape.type === "string" || shape.type === "bytes") return text;
  if (shape.type === "boolean") return text === "true";
  const number = Number(text);
  if (shape.type === "int64" && !Number.isSafeInteger(number) && /^-?\d+$/.test(text)) return BigInt(text);
  return Number.isFinite(number) ? number : text;
}
