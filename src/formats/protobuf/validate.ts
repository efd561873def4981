import { InputError } from "../../model/input-error.js";
import { isJsonObject, type Json } from "../../model/json.js";
import { type ProtobufDocument, scalarTypes, typeTable } from "./document.js";

/** Gives the path to the first fault, which is "" for the value itself. */
type Check = (value: unknown) => string | undefined;

const holds =
  (test: (value: unknown) => boolean): Check =>
  (value) =>
    test(value) ? undefined : "";
const matches = (pattern: RegExp): Check => holds((value) => typeof value === "string" && pattern.test(value));

function listOf(item: Check, least = 0): Check {
  return (value) => {
    if (!Array.isArray(value) || value.length < least) return "";
    const index = value.findIndex((inner) => item(inner) !== undefined);
    return index < 0 ? undefined : `[${index}]${item(value[index])}`;
  };
}

function objectOf(required: Record<string, Check>, optional: Record<string, Check>): Check {
  const checks = new Map(Object.entries({ ...required, ...optional }));
  const requiredKeys = Object.keys(required);
  return (value) => {
    if (!isJsonObject(value)) return "";
    for (const key of requiredKeys) if (value[key] === undefined) return `.${key}`;
    for (const key in value) {
      const check = checks.get(key);
      const fault = value[key] === undefined ? undefined : check ? check(value[key]) : "";
      if (fault !== undefined) return `.${key}${fault}`;
    }
    return undefined;
  };
}

const text = holds((value) => typeof value === "string");
const flag = holds((value) => value === true);
const number = holds((value) => typeof value === "number" && (value | 0) === value);
const name = matches(/^[A-Za-z_]\w*$/);
const fullName = matches(/^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/);
const ranges = listOf(listOf(number, 2));
const declared = { deprecated: flag, annotations: holds(isJsonObject), doc: text };
const namedType = { ...declared, import: text, reservedNumbers: ranges, reservedNames: listOf(text) };

const field = objectOf(
  { number: holds((value) => number(value) === undefined && Number(value) > 0), name, type: text },
  {
    ...declared,
    label: matches(/^(optional|required|repeated)$/),
    mapKey: matches(/^(string|bool|([su]?int|s?fixed)(32|64))$/),
    oneof: name,
    jsonName: text,
    default: text,
    unpacked: flag,
    delimited: flag,
    uncheckedUtf8: flag,
    extension: fullName,
  },
);
const message = objectOf({ name: fullName, fields: listOf(field) }, { ...namedType, extensionNumbers: ranges });
const values = listOf(objectOf({ number, name }, { ...declared, jsonName: text }), 1);
const enumeration = objectOf({ name: fullName, values }, { ...namedType, closed: flag });
const whole = objectOf({ messages: listOf(message, 1) }, { package: fullName, enums: listOf(enumeration) });

/** Throws `InputError` unless `json` is a whole document. */
export function validDocument(json: Json): ProtobufDocument {
  const fault = whole(json);
  if (fault !== undefined) throw new InputError(`the stored Protobuf schema is not valid at schema${fault}.`);
  const document = json as ProtobufDocument;
  const types = typeTable(document);
  for (const { name: owner, fields } of document.messages) {
    const lost = fields.find(({ type }) => !scalarTypes.has(type) && !types.has(type));
    if (lost) throw new InputError(`the stored Protobuf schema lacks ${lost.type}, the type of ${owner}.${lost.name}.`);
    if (new Set(fields.map((each) => each.number)).size < fields.length)
      throw new InputError(`the stored Protobuf schema uses a field number twice in ${owner}.`);
  }
  return document;
}
