import type { Json } from "../../model/json.js";

/**
 * What the ledger stores of a Protobuf event: the types that it reaches, with syntax and edition features resolved, so
 * that proto2, proto3 and editions that say the same thing are stored the same.
 */
export type ProtobufDocument = {
  readonly package?: string;
  /** The event, then the others by name. */
  readonly messages: readonly [MessageType, ...MessageType[]];
  readonly enums?: readonly EnumType[];
};

export type Declared = {
  /** A type's full name, without a leading dot. */
  readonly name: string;
  readonly deprecated?: true;
  readonly annotations?: Json;
  readonly doc?: string;
};

/** Both ends are included. */
export type NumberRange = readonly [number, number];

export type NamedType = Declared & {
  /** Set on a built-in type: the import that declares it. */
  readonly import?: string;
  readonly reservedNumbers?: readonly NumberRange[];
  readonly reservedNames?: readonly string[];
};

export type MessageType = NamedType & {
  readonly fields: readonly FieldDeclaration[];
  readonly extensionNumbers?: readonly NumberRange[];
};

export type FieldDeclaration = Declared & {
  readonly number: number;
  /** A scalar type, or a full name with a leading dot. Of a map, the type of its values. */
  readonly type: string;
  /** `optional` is left out where it goes without saying: on messages and in a oneof. A map has no label. */
  readonly label?: "optional" | "required" | "repeated";
  readonly mapKey?: string;
  readonly oneof?: string;
  /** Only where it is not the default. */
  readonly jsonName?: string;
  /** As descriptors spell it. */
  readonly default?: string;
  readonly unpacked?: true;
  readonly delimited?: true;
  readonly uncheckedUtf8?: true;
  /** The full name of an extension. */
  readonly extension?: string;
};

export type EnumType = NamedType & {
  readonly closed?: true;
  readonly values: readonly ValueDeclaration[];
};

export type ValueDeclaration = Declared & { readonly number: number; readonly jsonName?: string };

/** Each scalar type, with its number in descriptors. */
export const scalarTypes: ReadonlyMap<string, number> = new Map(
  Object.entries({
    double: 1,
    float: 2,
    int64: 3,
    uint64: 4,
    int32: 5,
    fixed64: 6,
    fixed32: 7,
    bool: 8,
    string: 9,
    bytes: 12,
    uint32: 13,
    sfixed32: 15,
    sfixed64: 16,
    sint32: 17,
    sint64: 18,
  }),
);

export type AnyType = MessageType | EnumType;

/** Types by the name that fields call them by. */
export type TypeTable = ReadonlyMap<string, AnyType>;

export function typeTable({ messages, enums = [] }: ProtobufDocument): TypeTable {
  return new Map([...messages, ...enums].map((type) => [`.${type.name}`, type]));
}

export function isMessageType(type: AnyType | undefined): type is MessageType {
  return type !== undefined && "fields" in type;
}

export function shortName(fullName: string): string {
  return fullName.slice(fullName.lastIndexOf(".") + 1);
}

export function qualified(scope: string | undefined, name: string): string {
  return scope ? `${scope}.${name}` : name;
}

export function defaultJsonName(fieldName: string): string {
  let name = "";
  let start = 0;
  for (let end = fieldName.indexOf("_"); end >= 0; end = fieldName.indexOf("_", start)) {
    name += fieldName.slice(start, end);
    while (fieldName[end] === "_") end++;
    name += fieldName.charAt(end).toUpperCase();
    start = end + 1;
  }
  return name + fieldName.slice(start);
}

/** Sorted, with ranges that touch joined. */
export function mergeRanges(ranges: readonly NumberRange[]): NumberRange[] {
  const merged: [number, number][] = [];
  for (const [from, to] of ranges.toSorted(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  return merged;
}

/** `root` and each type that it reaches, nearest first and then by field number. */
export function reachedTypes(root: MessageType, typeOf: (reference: string) => AnyType | undefined): AnyType[] {
  const reached = new Set<AnyType>([root]);
  for (const type of reached) {
    if (!isMessageType(type)) continue;
    for (const field of type.fields.toSorted(byNumber)) {
      const held = typeOf(field.type);
      if (held) reached.add(held);
    }
  }
  return [...reached];
}

export function byNumber(a: { readonly number: number }, b: { readonly number: number }): number {
  return a.number - b.number;
}

export function snakeCase(camelCase: string): string {
  return camelCase.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** The key that ProtoJSON writes a field under. */
export function jsonNameOf({ name, jsonName, extension }: FieldDeclaration): string {
  return extension ? `[${extension}]` : (jsonName ?? defaultJsonName(name));
}
