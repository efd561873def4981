import {
  create,
  createFileRegistry,
  type DescMessage,
  type MessageInitShape,
  type UnknownField,
} from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import {
  type DescriptorProto,
  DescriptorProtoSchema,
  Edition,
  EnumDescriptorProtoSchema,
  FeatureSet_EnumType,
  FeatureSet_FieldPresence,
  FeatureSet_MessageEncoding,
  FeatureSet_RepeatedFieldEncoding,
  FeatureSet_Utf8Validation,
  type FieldDescriptorProto,
  FieldDescriptorProto_Label,
  FieldDescriptorProto_Type,
  FieldDescriptorProtoSchema,
  type FieldOptionsSchema,
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
  MessageOptionsSchema,
  OneofDescriptorProtoSchema,
} from "@bufbuild/protobuf/wkt";
import {
  type Declared,
  defaultJsonName,
  type EnumType,
  type FieldDeclaration,
  isMessageType,
  jsonNameOf,
  type MessageType,
  type ProtobufDocument,
  qualified,
  scalarTypes,
  shortName,
  type TypeTable,
  typeTable,
} from "./document.js";

export type Syntax = "proto2" | "proto3" | "editions";

/** How a document's types are laid out in one file. */
export interface Layout {
  readonly syntax: Syntax;
  readonly package?: string;
  /** The name of a type or an extension within the package, or nothing for a type that is imported. */
  place(fullName: string): string | undefined;
  /** Otherwise each extension becomes a field of the message that it extends. */
  readonly keepsExtensions: boolean;
}

const descriptors = new WeakMap<ProtobufDocument, DescMessage>();

/**
 * The event for the reference library. Types keep their full names and resolved features, but share one file, in which
 * packages are empty messages, and carry no custom options. An extension is a field whose `jsonName` is `[its.full.name]`.
 */
export function messageDescriptor({ document }: { readonly document: ProtobufDocument }): DescMessage {
  const known = descriptors.get(document);
  if (known) return known;
  const { file } = new FileBuilder(document, { syntax: "editions", place: (name) => name, keepsExtensions: false });
  const message = createFileRegistry(file, () => undefined).getMessage(document.messages[0].name) as DescMessage;
  descriptors.set(document, message);
  return message;
}

const { OPTIONAL, REQUIRED, REPEATED } = FieldDescriptorProto_Label;

/** `(pb.enumvalue.json).string`, of edition 2026. */
function jsonNameOption(name: string): UnknownField {
  const option = new BinaryWriter().fork().tag(1, WireType.LengthDelimited).string(name).join();
  return { no: 998, wireType: WireType.LengthDelimited, data: option.finish() };
}

/** Turns a document into one `FileDescriptorProto`. */
export class FileBuilder {
  readonly file: FileDescriptorProto;
  /** What each descriptor was made from. */
  readonly origins = new Map<object, Declared>();
  readonly #types: TypeTable;
  readonly #layout: Layout;
  readonly #messages = new Map<string, DescriptorProto>();

  constructor(document: ProtobufDocument, layout: Layout) {
    this.#types = typeTable(document);
    this.#layout = layout;
    this.file = create(FileDescriptorProtoSchema, {
      name: "event.proto",
      package: layout.package,
      syntax: layout.syntax,
      edition: layout.syntax === "editions" ? Edition.EDITION_2023 : undefined,
    });
    for (const type of this.#types.values()) {
      const name = layout.place(type.name);
      if (name === undefined) continue;
      if (isMessageType(type)) this.#addMessage(type, name);
      else this.#addEnum(type, name);
    }
  }

  /** The message of this name, which starts out empty. */
  #message(name: string): DescriptorProto {
    let message = this.#messages.get(name);
    if (!message) {
      message = create(DescriptorProtoSchema, { name: shortName(name) });
      this.#messages.set(name, message);
      (this.#parent(name)?.nestedType ?? this.file.messageType).push(message);
    }
    return message;
  }

  #parent(name: string): DescriptorProto | undefined {
    return name.includes(".") ? this.#message(name.slice(0, name.lastIndexOf("."))) : undefined;
  }

  #reference(fullName: string): string {
    const name = this.#layout.place(fullName);
    return `.${name === undefined ? fullName : qualified(this.#layout.package, name)}`;
  }

  #addEnum(type: EnumType, name: string): void {
    const aliased = new Set(type.values.map((value) => value.number)).size < type.values.length;
    const closes = type.closed && this.#layout.syntax === "editions";
    const proto = create(EnumDescriptorProtoSchema, {
      name: shortName(name),
      value: type.values.map(({ name, number, deprecated }) => ({ name, number, options: { deprecated } })),
      reservedRange: type.reservedNumbers?.map(([start, end]) => ({ start, end })),
      reservedName: [...(type.reservedNames ?? [])],
      options: {
        deprecated: type.deprecated,
        allowAlias: aliased || undefined,
        features: closes ? { enumType: FeatureSet_EnumType.CLOSED } : undefined,
      },
    });
    this.origins.set(proto, type);
    for (const [index, value] of type.values.entries()) {
      const { options } = proto.value[index] ?? {};
      if (options && value.jsonName !== undefined) options.$unknown = [jsonNameOption(value.jsonName)];
      this.origins.set(proto.value[index] as object, value);
    }
    (this.#parent(name)?.enumType ?? this.file.enumType).push(proto);
  }

  #addMessage(type: MessageType, name: string): void {
    const message = this.#message(name);
    const { reservedRange, extensionRange } = create(DescriptorProtoSchema, {
      reservedRange: type.reservedNumbers?.map(([start, last]) => ({ start, end: last + 1 })),
      extensionRange: type.extensionNumbers?.map(([start, last]) => ({ start, end: last + 1 })),
    });
    Object.assign(message, { reservedRange, extensionRange, reservedName: [...(type.reservedNames ?? [])] });
    message.options = create(MessageOptionsSchema, { deprecated: type.deprecated });
    this.origins.set(message, type);

    const oneofs = new Map<string, number>();
    for (const field of type.fields) {
      const proto = field.mapKey ? this.#mapField(field, field.mapKey, name) : this.#field(field);
      this.origins.set(proto, field);
      if (field.oneof) {
        if (!oneofs.has(field.oneof)) oneofs.set(field.oneof, oneofs.size);
        proto.oneofIndex = oneofs.get(field.oneof) as number;
      }
      if (field.extension && this.#layout.keepsExtensions) this.#addExtension(proto, field.extension, type);
      else message.field.push(proto);
    }
    message.oneofDecl = [...oneofs.keys()].map((oneof) => create(OneofDescriptorProtoSchema, { name: oneof }));
  }

  #addExtension(proto: FieldDescriptorProto, fullName: string, extended: MessageType): void {
    const name = this.#layout.place(fullName) ?? fullName;
    Object.assign(proto, { name: shortName(name), jsonName: "", extendee: this.#reference(extended.name) });
    (this.#parent(name) ?? this.file).extension.push(proto);
  }

  #mapField(field: FieldDeclaration, keyType: string, owner: string): FieldDescriptorProto {
    const name = `${owner}.${defaultJsonName(`_${field.name}`)}Entry`;
    const entry = this.#message(name);
    entry.options = create(MessageOptionsSchema, { mapEntry: true });
    entry.field = [
      this.#field({ name: "key", number: 1, type: keyType, label: "optional" }),
      this.#field({ name: "value", number: 2, type: field.type, label: "optional" }),
    ];
    const typeName = `.${qualified(this.#layout.package, name)}`;
    const proto = this.#field({ ...field, type: "bytes", label: "repeated" });
    return Object.assign(proto, { type: FieldDescriptorProto_Type.MESSAGE, typeName });
  }

  #field(field: FieldDeclaration): FieldDescriptorProto {
    const { syntax } = this.#layout;
    const held = this.#types.get(field.type);
    const named = isMessageType(held) ? FieldDescriptorProto_Type.MESSAGE : FieldDescriptorProto_Type.ENUM;
    const required = field.label === "required" && syntax === "proto2";
    return create(FieldDescriptorProtoSchema, {
      name: field.name,
      number: field.number,
      label: field.label === "repeated" ? REPEATED : required ? REQUIRED : OPTIONAL,
      type: scalarTypes.get(field.type) ?? named,
      typeName: held && this.#reference(held.name),
      jsonName: jsonNameOf(field),
      defaultValue: field.default,
      proto3Optional: (syntax === "proto3" && field.label === "optional") || undefined,
      options: { deprecated: field.deprecated, ...this.#encodingOptions(field, isMessageType(held)) },
    });
  }

  #encodingOptions(field: FieldDeclaration, holdsMessage: boolean): MessageInitShape<typeof FieldOptionsSchema> {
    if (this.#layout.syntax === "proto3") return { packed: field.unpacked && false };
    if (this.#layout.syntax === "proto2") {
      const packable = field.label === "repeated" && !holdsMessage && !/^(string|bytes)$/.test(field.type);
      return { packed: (packable && !field.unpacked) || undefined };
    }
    const { IMPLICIT, LEGACY_REQUIRED } = FeatureSet_FieldPresence;
    const implicit = !field.label && !field.oneof && !holdsMessage;
    const features = {
      fieldPresence: field.label === "required" ? LEGACY_REQUIRED : implicit ? IMPLICIT : undefined,
      repeatedFieldEncoding: field.unpacked && FeatureSet_RepeatedFieldEncoding.EXPANDED,
      messageEncoding: field.delimited && FeatureSet_MessageEncoding.DELIMITED,
      utf8Validation: field.uncheckedUtf8 && FeatureSet_Utf8Validation.NONE,
    };
    return Object.values(features).some(Boolean) ? { features } : {};
  }
}
