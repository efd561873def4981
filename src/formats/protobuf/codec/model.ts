import { type Code, js, local } from "../../../emit/code.js";
import { fieldAnnotations } from "../../../model/annotations.js";
import { countBy } from "../../../model/groups.js";
import {
  type EnumType,
  type FieldDeclaration,
  isMessageType,
  jsonNameOf,
  type MessageType,
  type ProtobufDocument,
  shortName,
  typeTable,
} from "../document.js";
import { type Scalar, scalars, WIRE, zeros } from "./scalars.js";
import { jsonForm, packableTypes } from "./well-known.js";

/** A message as the emitters see it: its types and annotations resolved once. It may be cyclic. */
export interface Message {
  readonly name: string;
  readonly typeName: string;
  readonly fields: Field[];
  /** It is the type of a singular field, so bytes may hold it in several pieces. */
  merges: boolean;
  /** For `Any`: the types that it can hold in JSON. */
  packs?: readonly Message[];
}

export interface Field {
  readonly name: string;
  readonly number: number;
  /** What it adds to the path of an error. */
  readonly path: string;
  /** The variable that holds it in generated code. */
  readonly local: Code;
  /** The keys that it may have in JSON; the first is the one that is written. */
  readonly jsonKeys: readonly [string, ...string[]];
  readonly cardinality: "implicit" | "optional" | "required" | "list" | "map";
  /** The type of the field, of a list's items, or of a map's values. */
  readonly element: Element;
  readonly packed: boolean;
  readonly key?: Scalar;
  readonly oneof?: string;
}

export type Element =
  | { readonly is: "scalar"; readonly scalar: Scalar }
  | EnumElement
  | { readonly is: "message"; readonly message: Message; readonly delimited: boolean };

export interface EnumElement {
  readonly is: "enum";
  readonly type: EnumType;
  /** Unknown values read as `{ unknown }`. */
  readonly open: boolean;
}

export function messageModel(document: ProtobufDocument): Message {
  const own = typeTable(document);
  const messages = new Map<MessageType, Message>();

  function messageOf(type: MessageType): Message {
    const message = messages.get(type) ?? {
      name: shortName(type.name),
      typeName: type.name,
      fields: [],
      merges: false,
    };
    messages.set(type, message);
    return message;
  }

  function elementOf(field: FieldDeclaration): Element {
    const type = own.get(field.type) ?? packableTypes.get(field.type);
    if (!type) return { is: "scalar", scalar: scalars[field.type] as Scalar };
    if (!isMessageType(type)) {
      const open = !type.closed || fieldAnnotations(field).open === true || fieldAnnotations(type).open === true;
      return { is: "enum", type, open };
    }
    const message = messageOf(type);
    if (field.label !== "repeated") message.merges = true;
    return { is: "message", message, delimited: field.delimited === true };
  }

  const root = messageOf(document.messages[0]);
  // The map grows while it is walked, so every type that is reached gets its fields.
  for (const [type, message] of messages) {
    const keys = jsonKeysOf(type.fields);
    for (const field of type.fields) message.fields.push(fieldModel(field, elementOf(field), keys(field)));
    if (jsonForm(message) === "Any")
      message.packs = [...new Map([...packableTypes, ...own]).values()].filter(isMessageType).map(messageOf);
  }
  return root;
}

function fieldModel(field: FieldDeclaration, element: Element, jsonKeys: Field["jsonKeys"]): Field {
  const { name, number, label, mapKey, oneof } = field;
  const plain = oneof || element.is === "message" ? "optional" : "implicit";
  const cardinality = mapKey ? "map" : label === "repeated" ? "list" : (label ?? plain);
  return {
    name,
    number,
    path: name + (cardinality === "map" ? "{}" : cardinality === "list" ? "[]" : ""),
    local: local("f", number),
    jsonKeys,
    cardinality,
    element,
    packed: cardinality === "list" && isPackable(element) && !field.unpacked,
    key: mapKey ? scalars[mapKey] : undefined,
    oneof,
  };
}

/** proto2 lets two fields share a JSON name. Each then goes by its own name, so that neither is read as the other. */
function jsonKeysOf(fields: readonly FieldDeclaration[]): (field: FieldDeclaration) => Field["jsonKeys"] {
  const uses = countBy(fields, jsonNameOf);
  return (field) => {
    const [name, jsonName] = [field.name, jsonNameOf(field)];
    if (name === jsonName || uses.get(jsonName) !== 1) return [name];
    return uses.get(name) === 1 ? [jsonName] : [jsonName, name];
  };
}

export function isPackable(element: Element): boolean {
  return element.is !== "message" && wireType(element) !== WIRE.length;
}

export function wireType(element: Element): number {
  if (element.is === "message") return element.delimited ? WIRE.startGroup : WIRE.length;
  return element.is === "enum" ? WIRE.varint : element.scalar.wire;
}

/** What a field that was not written decodes to. */
export function absentValue({ cardinality, element }: Field): Code {
  if (cardinality === "list") return js`[]`;
  if (cardinality === "map") return js`{}`;
  if (cardinality !== "implicit" || element.is === "message") return js`undefined`;
  return element.is === "enum" ? js`${element.type.values[0]?.name}` : zeros[element.scalar.kind];
}

/** The members of each oneof that has several. */
export function oneofsOf({ fields }: Message): Map<string, Field[]> {
  const oneofs = new Map<string, Field[]>();
  for (const field of fields) {
    if (!field.oneof) continue;
    if (!oneofs.has(field.oneof)) oneofs.set(field.oneof, []);
    oneofs.get(field.oneof)?.push(field);
  }
  return new Map([...oneofs].filter(([, members]) => members.length > 1));
}
