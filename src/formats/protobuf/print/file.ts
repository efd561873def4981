import { type DescMessage, type Registry, ScalarType } from "@bufbuild/protobuf";
import {
  type DescriptorProto,
  Edition,
  type EnumDescriptorProto,
  EnumOptionsSchema,
  EnumValueOptionsSchema,
  ExtensionRangeOptionsSchema,
  type FieldDescriptorProto,
  FieldDescriptorProto_Label,
  FieldDescriptorProto_Type,
  FieldOptionsSchema,
  type FileDescriptorProto,
  FileOptionsSchema,
  MessageOptionsSchema,
  MethodOptionsSchema,
  OneofOptionsSchema,
  type ServiceDescriptorProto,
  ServiceOptionsSchema,
  SymbolVisibility,
} from "@bufbuild/protobuf/wkt";
import { defaultJsonName, qualified, shortName } from "../document.js";
import { type Options, optionTexts, quoted } from "./options.js";

export interface PrintOptions {
  /** Declares the custom options that the file uses; others are left out. */
  readonly registry?: Registry;
  /** The comment to put above a message, field, enum, value, service or method. */
  readonly comment?: (descriptor: object) => string | undefined;
}

/** The `.proto` text of any file descriptor. Types are named in full, so that no scope can hide one. */
export function printFile(file: FileDescriptorProto, options: PrintOptions = {}): string {
  return `${new Printer(file, options).file().join("\n")}\n`;
}

type Lines = string[];

const MAX_FIELD_NUMBER = 536_870_911;
const MAX_ENUM_NUMBER = 2_147_483_647;

/** A message's or a file's messages that are written as part of a field, by the name that the field gives them. */
type Inlined = ReadonlyMap<string, DescriptorProto>;

class Printer {
  readonly #file: FileDescriptorProto;
  readonly #options: PrintOptions;
  readonly #editions: boolean;

  constructor(file: FileDescriptorProto, options: PrintOptions) {
    this.#file = file;
    this.#options = options;
    this.#editions = file.syntax === "editions";
  }

  file(): Lines {
    const file = this.#file;
    const edition = Edition[file.edition]?.replace("EDITION_", "");
    const imports = file.dependency.map((path, index) => {
      const kind = file.publicDependency.includes(index)
        ? "public "
        : file.weakDependency.includes(index)
          ? "weak "
          : "";
      return `import ${kind}${quoted(path)};`;
    });
    const inlined = inlinedTypes(file.package, file.messageType, file.extension);
    return paragraphs([
      [this.#editions ? `edition = "${edition}";` : `syntax = ${quoted(file.syntax || "proto2")};`],
      file.package ? [`package ${file.package};`] : [],
      [...imports, ...file.optionDependency.map((path) => `import option ${quoted(path)};`)],
      this.#statements(FileOptionsSchema, file.options),
      ...this.#messages(file.package, file.messageType, inlined),
      ...file.enumType.map((each) => this.#enum(each)),
      ...this.#extensions(file.extension, inlined),
      ...file.service.map((service) => this.#service(service)),
    ]);
  }

  #commented(descriptor: object, lines: Lines): Lines {
    const comment = this.#options.comment?.(descriptor)?.split(/\r\n?|\n/) ?? [];
    return [...comment.map((line) => `// ${line}`.trimEnd()), ...lines];
  }

  #statements(schema: DescMessage, options: Options | undefined): Lines {
    return optionTexts(schema, options, this.#options.registry).map((text) => `option ${text};`);
  }

  #brackets(schema: DescMessage, options: Options | undefined, first: string[] = []): string {
    const all = [...first, ...optionTexts(schema, options, this.#options.registry)];
    return all.length > 0 ? ` [${all.join(", ")}]` : "";
  }

  #messages(scope: string, messages: readonly DescriptorProto[], inlined: Inlined): Lines[] {
    return messages
      .filter(({ name }) => !inlined.has(`.${qualified(scope, name)}`))
      .map((message) => {
        const body = this.#messageBody(qualified(scope, message.name), message);
        return this.#commented(message, block(`${visibilityOf(message)}message ${message.name}`, body));
      });
  }

  #messageBody(name: string, message: DescriptorProto): Lines {
    const inlined = inlinedTypes(name, message.nestedType, [...message.field, ...message.extension]);
    const oneofs = new Map<number, FieldDescriptorProto[]>();
    for (const field of message.field.filter(isInOneof)) {
      const members = oneofs.get(field.oneofIndex) ?? [];
      oneofs.set(field.oneofIndex, members);
      members.push(field);
    }
    const fields = message.field.flatMap((field) => {
      if (!isInOneof(field)) return this.#field(field, inlined);
      const [oneof, members = []] = [message.oneofDecl[field.oneofIndex], oneofs.get(field.oneofIndex)];
      if (!oneof || members[0] !== field) return [];
      const body = members.flatMap((member) => this.#field(member, inlined));
      return this.#commented(
        oneof,
        block(`oneof ${oneof.name}`, [...this.#statements(OneofOptionsSchema, oneof.options), ...body]),
      );
    });
    const reserved = message.reservedRange.map(({ start, end }) => range(start, end - 1, MAX_FIELD_NUMBER));
    const extensible = message.extensionRange.map(
      ({ start, end, options }) =>
        `extensions ${range(start, end - 1, MAX_FIELD_NUMBER)}${this.#brackets(ExtensionRangeOptionsSchema, options)};`,
    );
    return paragraphs([
      this.#statements(MessageOptionsSchema, message.options),
      fields,
      [...this.#reserved(reserved, message.reservedName), ...extensible],
      ...this.#messages(name, message.nestedType, inlined),
      ...message.enumType.map((each) => this.#enum(each)),
      ...this.#extensions(message.extension, inlined),
    ]);
  }

  #reserved(ranges: readonly string[], names: readonly string[]): Lines {
    const lists = [ranges, this.#editions ? names : names.map(quoted)];
    return lists.filter((list) => list.length > 0).map((list) => `reserved ${list.join(", ")};`);
  }

  #field(field: FieldDescriptorProto, inlined: Inlined): Lines {
    const named = field.jsonName !== "" && field.jsonName !== defaultJsonName(field.name) && !field.extendee;
    const tail = `= ${field.number}${this.#brackets(FieldOptionsSchema, field.options, [
      ...(Object.hasOwn(field, "defaultValue") ? [`default = ${defaultText(field)}`] : []),
      ...(named ? [`json_name = ${quoted(field.jsonName)}`] : []),
    ])}`;
    const held = inlined.get(field.typeName);
    if (held?.options?.mapEntry)
      return this.#commented(field, [`map<${held.field.map(typeText).join(", ")}> ${field.name} ${tail};`]);
    const label = this.#label(field);
    if (!held) return this.#commented(field, [`${label}${typeText(field)} ${field.name} ${tail};`]);
    const body = this.#messageBody(field.typeName.slice(1), held);
    return this.#commented(field, block(`${label}group ${held.name} ${tail}`, body));
  }

  #label(field: FieldDescriptorProto): string {
    if (field.label === FieldDescriptorProto_Label.REPEATED) return "repeated ";
    if (this.#editions || isInOneof(field)) return "";
    if (field.label === FieldDescriptorProto_Label.REQUIRED) return "required ";
    return this.#file.syntax !== "proto3" || field.proto3Optional ? "optional " : "";
  }

  #enum(type: EnumDescriptorProto): Lines {
    const values = type.value.flatMap((value) =>
      this.#commented(value, [
        `${value.name} = ${value.number}${this.#brackets(EnumValueOptionsSchema, value.options)};`,
      ]),
    );
    const reserved = type.reservedRange.map(({ start, end }) => range(start, end, MAX_ENUM_NUMBER));
    const body = [
      this.#statements(EnumOptionsSchema, type.options),
      values,
      this.#reserved(reserved, type.reservedName),
    ];
    return this.#commented(type, block(`${visibilityOf(type)}enum ${type.name}`, paragraphs(body)));
  }

  #extensions(fields: readonly FieldDescriptorProto[], inlined: Inlined): Lines[] {
    return fields.map((field) => block(`extend ${field.extendee}`, this.#field(field, inlined)));
  }

  #service(service: ServiceDescriptorProto): Lines {
    const methods = service.method.flatMap((method) => {
      const input = `${method.clientStreaming ? "stream " : ""}${method.inputType}`;
      const output = `${method.serverStreaming ? "stream " : ""}${method.outputType}`;
      const head = `rpc ${method.name}(${input}) returns (${output})`;
      const options = this.#statements(MethodOptionsSchema, method.options);
      return this.#commented(method, method.options ? block(head, options) : [`${head};`]);
    });
    const body = paragraphs([this.#statements(ServiceOptionsSchema, service.options), methods]);
    return this.#commented(service, block(`service ${service.name}`, body));
  }
}

/** Map entries, and the messages of proto2 groups. */
function inlinedTypes(
  scope: string,
  messages: readonly DescriptorProto[],
  fields: readonly FieldDescriptorProto[],
): Inlined {
  const groups = fields.filter(({ type }) => type === FieldDescriptorProto_Type.GROUP);
  const groupNames = new Set(groups.map(({ typeName }) => shortName(typeName)));
  const inlined = messages.filter(({ name, options }) => options?.mapEntry || groupNames.has(name));
  return new Map(inlined.map((message) => [`.${qualified(scope, message.name)}`, message]));
}

function isInOneof(field: FieldDescriptorProto): boolean {
  return Object.hasOwn(field, "oneofIndex") && !field.proto3Optional;
}

function typeText({ typeName, type }: FieldDescriptorProto): string {
  return typeName || String(ScalarType[type]).toLowerCase();
}

/** Descriptors hold a default of bytes with its escapes, and a string's without. */
function defaultText({ type, defaultValue }: FieldDescriptorProto): string {
  if (type === FieldDescriptorProto_Type.BYTES) return `"${defaultValue}"`;
  return type === FieldDescriptorProto_Type.STRING ? quoted(defaultValue) : defaultValue;
}

function visibilityOf({ visibility }: { readonly visibility: SymbolVisibility }): string {
  if (visibility === SymbolVisibility.VISIBILITY_LOCAL) return "local ";
  return visibility === SymbolVisibility.VISIBILITY_EXPORT ? "export " : "";
}

function range(first: number, last: number, max: number): string {
  return first === last ? `${first}` : `${first} to ${last === max ? "max" : last}`;
}

function block(head: string, body: Lines): Lines {
  return body.length > 0 ? [`${head} {`, ...body.map((line) => line && `  ${line}`), "}"] : [`${head} {}`];
}

/** With an empty line between each two that are not empty. */
function paragraphs(parts: readonly Lines[]): Lines {
  return parts.filter((part) => part.length > 0).flatMap((part, index) => (index > 0 ? ["", ...part] : part));
}
