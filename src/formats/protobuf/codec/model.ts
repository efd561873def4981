import type { DescEnum, DescField, DescMessage } from "@bufbuild/protobuf";
import { type Code, js, local } from "../../../emit/code.js";
import { fieldAnnotations } from "../../../model/annotations.js";
import { allFields, heldShapes, type Shape } from "../../../model/shape.js";
import { type Scalar, scalars, WIRE, zeros } from "./scalars.js";
import { packableTypes } from "./well-known.js";

/** A message as the emitters see it: descriptors and annotations, resolved once. It may be cyclic. */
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
  readonly packed?: boolean;
  readonly key?: Scalar;
  readonly oneof?: string;
}

export type Element =
  | { readonly is: "scalar"; readonly scalar: Scalar }
  | EnumElement
  | { readonly is: "message"; readonly message: Message; readonly delimited: boolean };

export interface EnumElement {
  readonly is: "enum";
  readonly type: DescEnum;
  /** Unknown values read as `{ unknown }`. */
  readonly open: boolean;
}

const IMPLICIT_PRESENCE = 2;
const LEGACY_REQUIRED = 3;

export function messageModel(root: DescMessage, shape: Shape): Message {
  const messages = new Map<string, Message>();
  const queue: [DescMessage, Message][] = [];
  let opened: Set<string> | undefined;

  function messageOf(type: DescMessage): Message {
    let message = messages.get(type.typeName);
    if (!message) {
      message = { name: type.name, typeName: type.typeName, fields: [], merges: false };
      messages.set(type.typeName, message);
      queue.push([type, message]);
    }
    return message;
  }

  function elementOf(field: DescField): Element {
    if (field.enum) {
      if (!field.enum.open) opened ??= fieldsMarkedOpen(shape);
      const open = field.enum.open || opened?.has(`${field.parent.typeName}.${field.name}`) === true;
      return { is: "enum", type: field.enum, open };
    }
    if (!field.message) return { is: "scalar", scalar: scalars[field.scalar] as Scalar };
    const message = messageOf(field.message);
    if (field.fieldKind !== "list") message.merges = true;
    return { is: "message", message, delimited: field.delimitedEncoding };
  }

  function drain(): void {
    for (const [type, message] of queue) {
      const keys = jsonKeysOf(type.fields);
      for (const field of type.fields) message.fields.push(fieldModel(field, elementOf(field), keys(field)));
    }
    queue.length = 0;
  }

  const model = messageOf(root);
  drain();
  const any = messages.get("google.protobuf.Any");
  if (any) {
    packableTypes.forEach(messageOf);
    drain();
    any.packs = [...messages.values()];
  }
  return model;
}

function fieldModel(field: DescField, element: Element, jsonKeys: Field["jsonKeys"]): Field {
  const { name, number } = field;
  const common = { name, number, local: local("f", number), jsonKeys, element };
  if (field.fieldKind === "list") return { ...common, path: `${name}[]`, cardinality: "list", packed: field.packed };
  if (field.fieldKind === "map")
    return { ...common, path: `${name}{}`, cardinality: "map", key: scalars[field.mapKey] };
  const implicit = field.presence === IMPLICIT_PRESENCE && element.is !== "message";
  const cardinality = field.presence === LEGACY_REQUIRED ? "required" : implicit ? "implicit" : "optional";
  return { ...common, path: name, cardinality, oneof: field.oneof?.name };
}

/** proto2 lets two fields share a JSON name. Each then goes by its own name, so that neither is read as the other. */
function jsonKeysOf(fields: readonly DescField[]): (field: DescField) => Field["jsonKeys"] {
  const uses = new Map<string, number>();
  for (const { jsonName } of fields) uses.set(jsonName, (uses.get(jsonName) ?? 0) + 1);
  return ({ name, jsonName }) => {
    if (name === jsonName || uses.get(jsonName) !== 1) return [name];
    return uses.get(name) === 1 ? [jsonName] : [jsonName, name];
  };
}

function fieldsMarkedOpen(root: Shape): Set<string> {
  const open = allFields(root).filter(({ field }) =>
    [field, ...heldShapes(field.shape)].some((described) => fieldAnnotations(described).open),
  );
  return new Set(open.map(({ record, field }) => `${record.name}.${field.name}`));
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
