import { create } from "@bufbuild/protobuf";
import {
  Edition,
  EnumValueOptionsSchema,
  FeatureSet_EnforceNamingStyle,
  FeatureSet_VisibilityFeature_DefaultSymbolVisibility,
  type FileDescriptorProto,
  FileOptionsSchema,
  UninterpretedOptionSchema,
} from "@bufbuild/protobuf/wkt";
import { canonicalJson, isJsonObject, type Json } from "../../../model/json.js";
import { FileBuilder, type Syntax } from "../descriptor.js";
import {
  type AnyType,
  type FieldDeclaration,
  isMessageType,
  type ProtobufDocument,
  shortName,
  snakeCase,
  type TypeTable,
  typeTable,
  type ValueDeclaration,
} from "../document.js";
import { printFile } from "./file.js";
import type { Options } from "./options.js";

const ANNOTATIONS = "outbox/v1/annotations.proto";

const optionNames: Readonly<Record<string, string>> = {
  "google.protobuf.MessageOptions": "outbox.v1.event",
  "google.protobuf.FieldOptions": "outbox.v1.field",
  "google.protobuf.EnumValueOptions": "outbox.v1.value",
};

/** One file in the event's package, with the event as its first message, that imports only built-in files. */
export function printEvent(document: ProtobufDocument, enclosed = false): string {
  const table = typeTable(document);
  const [event] = document.messages;
  const own = [...table.values()].filter((type) => !type.import || type === event);
  const places = placesOf(own, enclosed);
  const { file, origins } = new FileBuilder(document, {
    syntax: syntaxOf(own, table),
    package: document.package,
    place: (name) => places.get(name),
    keepsExtensions: true,
  });
  const used = own.filter(isMessageType).flatMap(({ fields }) => fields.map((field) => table.get(field.type)));
  const imports = new Set(used.flatMap((type) => (type !== event && type?.import) || []));
  for (const [descriptor, declared] of origins) {
    const { options } = descriptor as { options?: Options };
    const { annotations, jsonName } = declared as ValueDeclaration;
    const annotation = options && optionNames[options.$typeName];
    if (annotation && annotations !== undefined) {
      addOption(options, annotation, annotations);
      imports.add(ANNOTATIONS);
    }
    if (options?.$typeName === EnumValueOptionsSchema.typeName && jsonName !== undefined) {
      addOption(options, "pb.enumvalue.json", { string: jsonName });
      useEdition2026(file);
    }
  }
  file.dependency = [...imports].sort();
  return printFile(file, { comment: (descriptor) => origins.get(descriptor)?.doc });
}

function addOption(options: Options, namePart: string, value: Json): void {
  const option = { name: [{ namePart, isExtension: true }], aggregateValue: aggregateText(value) };
  Object.assign(options, {
    uninterpretedOption: [...options.uninterpretedOption, create(UninterpretedOptionSchema, option)],
  });
}

/** Only this edition gives enum values JSON names. Its stricter rules of style are turned off. */
function useEdition2026(file: FileDescriptorProto): void {
  file.edition = Edition.EDITION_2026;
  file.optionDependency = ["google/protobuf/json_enumvalue_options.proto"];
  file.options = create(FileOptionsSchema, {
    features: {
      enforceNamingStyle: FeatureSet_EnforceNamingStyle.STYLE_LEGACY,
      defaultSymbolVisibility: FeatureSet_VisibilityFeature_DefaultSymbolVisibility.EXPORT_ALL,
    },
  });
}

function aggregateText(annotations: Json): string {
  const entries = isJsonObject(annotations) ? Object.entries(annotations) : [];
  return entries.map(([key, value]) => `${snakeCase(key)}: ${canonicalJson(value)}`).join(", ");
}

/** The plainest syntax that can say it all; not every registry knows editions. */
function syntaxOf(types: readonly AnyType[], table: TypeTable): Syntax {
  const messages = types.filter(isMessageType);
  const enums = types.filter((type) => "values" in type);
  const fields = messages.flatMap((type) => type.fields);
  const respelt = enums.some((type) => type.values.some((value) => value.jsonName !== undefined));
  if (respelt || fields.some((field) => field.delimited)) return "editions";
  const fitsProto3 = (field: FieldDeclaration): boolean =>
    field.label !== "required" && field.default === undefined && !field.uncheckedUtf8;
  const fitsProto2 = ({ label, oneof, mapKey, type, uncheckedUtf8 }: FieldDeclaration): boolean =>
    Boolean(label || oneof || mapKey || isMessageType(table.get(type))) &&
    (uncheckedUtf8 || ![type, mapKey].includes("string"));
  if (fields.every(fitsProto3) && !enums.some((type) => type.closed) && !messages.some((type) => type.extensionNumbers))
    return "proto3";
  return fields.every(fitsProto2) && enums.every((type) => type.closed) ? "proto2" : "editions";
}

/**
 * Gives each type and extension a name within the one package. An outermost type keeps its short name and all that is
 * nested in it, unless that name or one of its enum values is taken; it then goes into a message of its own.
 * If `enclosed`, all of that is within the event.
 */
function placesOf(types: readonly AnyType[], enclosed: boolean): Map<string, string> {
  const event = types[0]?.name ?? "";
  const values = new Map(
    types.map((type) => [type.name, isMessageType(type) ? [] : type.values.map(({ name }) => name)]),
  );
  const extensions = types.flatMap((type) =>
    isMessageType(type) ? type.fields.flatMap((f) => f.extension ?? []) : [],
  );
  const outermostOf = (name: string): string => {
    if (`${name}.`.startsWith(`${event}.`)) return event;
    const scopes = name.split(".").map((_, index, parts) => parts.slice(0, index + 1).join("."));
    // Packages are not stored with each type, but by convention they are in lower case.
    return scopes.find((scope) => values.has(scope) || /^[A-Z]/.test(shortName(scope))) ?? name;
  };
  const taken = new Set(enclosed ? symbolsWithin(types, values) : []);
  const outerPlaces = new Map([...(enclosed ? [[event, shortName(event)] as const] : [])]);
  const home = enclosed ? `${shortName(event)}.` : "";
  const placeOutermost = (name: string): string => {
    const symbols = [shortName(name), ...(values.get(name) ?? [])];
    const clashes = symbols.some((symbol) => taken.has(symbol));
    let holder = `${name.replaceAll(".", "_")}_`;
    while (taken.has(holder)) holder += "_";
    for (const symbol of clashes ? [holder] : symbols) taken.add(symbol);
    return home + (clashes ? `${holder}.${shortName(name)}` : shortName(name));
  };
  return new Map(
    [...values.keys(), ...extensions].map((name) => {
      const outermost = outermostOf(name);
      if (!outerPlaces.has(outermost)) outerPlaces.set(outermost, placeOutermost(outermost));
      return [name, outerPlaces.get(outermost) + name.slice(outermost.length)];
    }),
  );
}

/** The names that the event's own message already uses. */
function symbolsWithin(
  [event, ...others]: readonly AnyType[],
  values: ReadonlyMap<string, readonly string[]>,
): string[] {
  const fields = isMessageType(event) ? event.fields : [];
  const nested = others.filter(({ name }) => name === `${event?.name}.${shortName(name)}`);
  return [
    ...fields.flatMap(({ name, oneof }) => (oneof ? [name, oneof] : name)),
    ...nested.flatMap(({ name }) => [shortName(name), ...(values.get(name) ?? [])]),
  ];
}
