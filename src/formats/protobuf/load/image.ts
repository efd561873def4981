import type {
  DescriptorProtoJson,
  EnumDescriptorProtoJson,
  FeatureSetJson,
  FieldDescriptorProtoJson,
  FileDescriptorProtoJson,
  SourceCodeInfo_LocationJson,
} from "@bufbuild/protobuf/wkt";
import type { Json } from "../../../model/json.js";
import type { SourceLocation } from "../../../model/location.js";
import {
  type AnyType,
  type Declared,
  defaultJsonName,
  type EnumType,
  type FieldDeclaration,
  type MessageType,
  mergeRanges,
  type NamedType,
  type NumberRange,
  qualified,
} from "../document.js";
import { placeIn, type Source } from "./sources.js";

/** The field numbers in descriptor.proto that make up the path of a source position. */
const Tag = {
  fileMessage: 4,
  fileEnum: 5,
  fileExtension: 7,
  field: 2,
  nestedMessage: 3,
  nestedEnum: 4,
  nestedExtension: 6,
  enumValue: 2,
} as const;

const PROTO2: FeatureSetJson = {
  fieldPresence: "EXPLICIT",
  enumType: "CLOSED",
  repeatedFieldEncoding: "EXPANDED",
  utf8Validation: "NONE",
};
const PROTO3: FeatureSetJson = { fieldPresence: "IMPLICIT" };

/** The packages that every compiler and registry has, so that their types are imported and never copied. */
const BUILT_IN = /^(google\.protobuf|google\.type|confluent\.type)$/;

interface Element {
  readonly options?: { readonly deprecated?: boolean; readonly features?: FeatureSetJson };
}

/** Where an element is declared, and the features that it inherits. */
interface Scope {
  readonly name: string;
  readonly path: string;
  readonly features: FeatureSetJson;
}

/** The declarations of one compiled file, read from its descriptor as JSON, in which options come resolved. */
export class CompiledFile {
  readonly path: string;
  readonly package: string | undefined;
  /** In declaration order, each before those nested in it. */
  readonly types: AnyType[] = [];
  readonly extensions: { readonly extendee: string; readonly field: FieldDeclaration }[] = [];
  /** What its services take and give. */
  readonly serviceTypes: readonly string[];
  readonly #spans = new Map<Declared, readonly number[]>();
  readonly #locations = new Map<string, SourceCodeInfo_LocationJson>();
  readonly #import: string | undefined;
  readonly #source: Source | undefined;

  /** The compiler's own files have no `source`. */
  constructor(proto: FileDescriptorProtoJson, source: Source | undefined) {
    const path = source?.path ?? proto.name ?? "";
    this.path = path;
    this.#source = source;
    this.package = proto.package;
    const folder = BUILT_IN.exec(proto.package ?? "")?.[0].replace(".", "/");
    this.#import = folder && new RegExp(`(?:^|/)(${folder}/[^/]+)$`).exec(path)?.[1];
    // A built-in type's comments differ from copy to copy, and would be read for units.
    for (const location of this.#import ? [] : (proto.sourceCodeInfo?.location ?? [])) {
      if (location.path && location.path.length % 2 === 0) this.#locations.set(`,${location.path.join()}`, location);
    }
    const defaults = proto.syntax === "editions" ? {} : proto.syntax === "proto3" ? PROTO3 : PROTO2;
    const scope = { name: proto.package ?? "", path: "", features: inherit(defaults, proto) };
    for (const [index, message] of entries(proto.messageType))
      this.#message(message, at(scope, Tag.fileMessage, index));
    for (const [index, each] of entries(proto.enumType)) this.#enum(each, at(scope, Tag.fileEnum, index));
    for (const [index, each] of entries(proto.extension)) this.#extension(each, at(scope, Tag.fileExtension, index));
    const methods = (proto.service ?? []).flatMap((service) => service.method ?? []);
    this.serviceTypes = methods.flatMap(({ inputType = "", outputType = "" }) => [inputType, outputType]);
    this.#locations.clear();
  }

  locate(declared: Declared): SourceLocation | undefined {
    const [line, column = 0] = this.#spans.get(declared) ?? [];
    if (line === undefined || !this.#source || this.#source.supplied) return undefined;
    return placeIn(this.#source, line + 1, column + 1);
  }

  /** Adds what any declaration may have, and leaves out all that is not set. */
  #declare<T extends Declared>(facts: T, { options }: Element, { path }: Scope, annotation?: string): T {
    const location = this.#locations.get(path);
    const annotations = annotation && (options as Record<string, Json> | undefined)?.[`[outbox.v1.${annotation}]`];
    const all = { ...facts, deprecated: options?.deprecated || undefined, annotations, doc: docOf(location) };
    const declared: Record<string, unknown> = {};
    for (const key in all) if (all[key as keyof T] !== undefined) declared[key] = all[key as keyof T];
    if (location?.span) this.#spans.set(declared as T, location.span);
    return declared as T;
  }

  #namedType(name: string, numbers: NumberRange[], names: string[] | undefined): NamedType {
    return { name, import: this.#import, reservedNumbers: someRanges(numbers), reservedNames: names?.toSorted() };
  }

  #message(proto: DescriptorProtoJson, outer: Scope): void {
    if (proto.options?.mapEntry) return;
    const name = qualified(outer.name, proto.name ?? "");
    const scope = { name, path: outer.path, features: inherit(outer.features, proto) };
    const mapEntries = new Map(
      proto.nestedType?.filter((type) => type.options?.mapEntry).map((type) => [`.${name}.${type.name}`, type]),
    );
    const fields = (proto.field ?? []).map((field, index) => {
      const oneof = field.proto3Optional ? undefined : proto.oneofDecl?.[field.oneofIndex ?? -1];
      const features = oneof ? inherit(scope.features, oneof) : scope.features;
      const entry = mapEntries.get(field.typeName ?? "");
      const facts = entry ? mapFacts(field, entry, features) : fieldFacts(field, features, oneof?.name);
      return this.#declare(facts, field, at(scope, Tag.field, index), "field");
    });
    const inclusive = (ranges: DescriptorProtoJson["reservedRange"] = []): NumberRange[] =>
      ranges.map(({ start = 0, end = 0 }) => [start, end - 1]);
    const named = this.#namedType(name, inclusive(proto.reservedRange), proto.reservedName);
    const facts = { ...named, extensionNumbers: someRanges(inclusive(proto.extensionRange)) };
    this.types.push(Object.assign(this.#declare(facts, proto, scope, "event"), { fields }) satisfies MessageType);
    for (const [index, each] of entries(proto.nestedType)) this.#message(each, at(scope, Tag.nestedMessage, index));
    for (const [index, each] of entries(proto.enumType)) this.#enum(each, at(scope, Tag.nestedEnum, index));
    for (const [index, each] of entries(proto.extension)) this.#extension(each, at(scope, Tag.nestedExtension, index));
  }

  #enum(proto: EnumDescriptorProtoJson, scope: Scope): void {
    const values = (proto.value ?? []).map((value, index) => {
      const json = (value.options as Record<string, { string?: string }> | undefined)?.["[pb.enumvalue.json]"];
      const facts = { number: value.number ?? 0, name: value.name ?? "", jsonName: json?.string };
      return this.#declare(facts, value, at(scope, Tag.enumValue, index), "value");
    });
    const reserved = (proto.reservedRange ?? []).map(({ start = 0, end = 0 }): NumberRange => [start, end]);
    const named = this.#namedType(qualified(scope.name, proto.name ?? ""), reserved, proto.reservedName);
    const facts = { ...named, closed: inherit(scope.features, proto).enumType === "CLOSED" || undefined };
    this.types.push(Object.assign(this.#declare(facts, proto, scope), { values }) satisfies EnumType);
  }

  #extension(proto: FieldDescriptorProtoJson, scope: Scope): void {
    const facts = fieldFacts(proto, { ...scope.features, fieldPresence: "EXPLICIT" });
    const extension = qualified(scope.name, facts.name);
    const field = this.#declare({ ...facts, extension }, proto, scope, "field");
    this.extensions.push({ extendee: proto.extendee ?? "", field });
  }
}

function entries<T>(list: readonly T[] = []): Iterable<[number, T]> {
  return list.entries();
}

function at(scope: Scope, tag: number, index: number): Scope {
  return { ...scope, path: `${scope.path},${tag},${index}` };
}

function inherit(features: FeatureSetJson, { options }: Element): FeatureSetJson {
  return options?.features ? { ...features, ...options.features } : features;
}

function someRanges(ranges: NumberRange[]): NumberRange[] | undefined {
  return ranges.length > 0 ? mergeRanges(ranges) : undefined;
}

function docOf({ leadingComments = "", trailingComments = "" }: SourceCodeInfo_LocationJson = {}): string | undefined {
  if (!leadingComments && !trailingComments) return undefined;
  const tidy = (comment: string): string =>
    comment
      .replace(/^[*/]+(?=\s)/gm, "")
      .replace(/^ |[ \t]+$/gm, "")
      .trim();
  return `${tidy(leadingComments)}\n${tidy(trailingComments)}`.trim() || undefined;
}

function typeOf({ typeName, type }: FieldDescriptorProtoJson = {}): string {
  return typeName ?? String(type).slice("TYPE_".length).toLowerCase();
}

function identity(proto: FieldDescriptorProtoJson): Pick<FieldDeclaration, "number" | "name" | "jsonName"> {
  const { number = 0, name = "", jsonName } = proto;
  return { number, name, jsonName: jsonName === defaultJsonName(name) ? undefined : jsonName };
}

function mapFacts(
  proto: FieldDescriptorProtoJson,
  entry: DescriptorProtoJson,
  inherited: FeatureSetJson,
): FieldDeclaration {
  const [mapKey, type] = [typeOf(entry.field?.[0]), typeOf(entry.field?.[1])];
  const unchecked = [mapKey, type].includes("string") && inherit(inherited, proto).utf8Validation === "NONE";
  return { ...identity(proto), mapKey, type, uncheckedUtf8: unchecked || undefined };
}

function fieldFacts(proto: FieldDescriptorProtoJson, inherited: FeatureSetJson, oneof?: string): FieldDeclaration {
  const features = inherit(inherited, proto);
  const type = typeOf(proto);
  const holdsMessage = proto.type === "TYPE_MESSAGE" || proto.type === "TYPE_GROUP";
  const label = labelOf(proto, features, holdsMessage || oneof !== undefined);
  const packable = label === "repeated" && !holdsMessage && type !== "string" && type !== "bytes";
  const packed = proto.options?.packed ?? features.repeatedFieldEncoding !== "EXPANDED";
  return {
    ...identity(proto),
    label,
    type,
    oneof,
    default: proto.defaultValue,
    unpacked: (packable && !packed) || undefined,
    delimited: proto.type === "TYPE_GROUP" || (holdsMessage && features.messageEncoding === "DELIMITED") || undefined,
    uncheckedUtf8: (type === "string" && features.utf8Validation === "NONE") || undefined,
  };
}

function labelOf(
  proto: FieldDescriptorProtoJson,
  { fieldPresence }: FeatureSetJson,
  alwaysOptional: boolean,
): FieldDeclaration["label"] {
  if (proto.label === "LABEL_REPEATED") return "repeated";
  if (proto.label === "LABEL_REQUIRED" || fieldPresence === "LEGACY_REQUIRED") return "required";
  return !alwaysOptional && (proto.proto3Optional || fieldPresence !== "IMPLICIT") ? "optional" : undefined;
}
