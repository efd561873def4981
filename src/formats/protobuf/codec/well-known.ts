import type { AnyType, FieldDeclaration, MessageType, TypeTable } from "../document.js";

const PACKAGE = "google.protobuf.";

/** Its fields are numbered from 1, in order. */
function builtIn(name: string, fields: Omit<FieldDeclaration, "number">[]): MessageType {
  return { name: PACKAGE + name, fields: fields.map((field, index) => ({ ...field, number: index + 1 })) };
}

const time = [
  { name: "seconds", type: "int64" },
  { name: "nanos", type: "int32" },
];

const wrappers = ["Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes"].map((scalar) =>
  builtIn(`${scalar}Value`, [{ name: "value", type: scalar.toLowerCase() }]),
);

const packable: AnyType[] = [
  builtIn("Timestamp", time),
  builtIn("Duration", time),
  builtIn("FieldMask", [{ name: "paths", type: "string", label: "repeated" }]),
  builtIn("Empty", []),
  builtIn("Struct", [{ name: "fields", type: `.${PACKAGE}Value`, mapKey: "string" }]),
  builtIn("ListValue", [{ name: "values", type: `.${PACKAGE}Value`, label: "repeated" }]),
  builtIn("Value", [
    { name: "null_value", type: `.${PACKAGE}NullValue`, oneof: "kind" },
    { name: "number_value", type: "double", oneof: "kind" },
    { name: "string_value", type: "string", oneof: "kind" },
    { name: "bool_value", type: "bool", oneof: "kind" },
    { name: "struct_value", type: `.${PACKAGE}Struct`, oneof: "kind" },
    { name: "list_value", type: `.${PACKAGE}ListValue`, oneof: "kind" },
  ]),
  { name: `${PACKAGE}NullValue`, values: [{ name: "NULL_VALUE", number: 0 }] },
  ...wrappers,
];

/** What an `Any` can hold in JSON, beside the messages that its event uses. */
export const packableTypes: TypeTable = new Map(packable.map((type) => [`.${type.name}`, type]));

/** How a well-known type stands in ProtoJSON. `bare`: as the value of its only field. */
export type JsonForm = "Timestamp" | "Duration" | "FieldMask" | "Any" | "Value" | "bare";

const forms = new Map<string, JsonForm>([
  ...(["Timestamp", "Duration", "FieldMask", "Any", "Value"] as const).map((name) => [PACKAGE + name, name] as const),
  [`${PACKAGE}Struct`, "bare"],
  [`${PACKAGE}ListValue`, "bare"],
  ...wrappers.map(({ name }) => [name, "bare"] as const),
]);

export function jsonForm({ typeName }: { readonly typeName: string }): JsonForm | undefined {
  return forms.get(typeName);
}

export function isNullValue({ name }: AnyType): boolean {
  return name === `${PACKAGE}NullValue`;
}
