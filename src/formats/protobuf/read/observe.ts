import { type DescField, ScalarType, toJsonString } from "@bufbuild/protobuf";
import type { ReflectMessage } from "@bufbuild/protobuf/reflect";
import type { MapPart, Route } from "./claim.js";
import { jsonForm, type Leaf, type Wire } from "./leaf.js";
import { lacksPresence } from "./samples.js";

/** A value as one side sees it. */
export interface Seen {
  readonly type: Leaf;
  readonly value: unknown;
  readonly key?: unknown;
}

export function valuesIn(message: ReflectMessage, field: DescField): unknown[] {
  if (field.fieldKind === "list" || field.fieldKind === "map") return [...message.get(field).values()];
  return message.isSet(field) || lacksPresence(field) ? [message.get(field)] : [];
}

export function keysIn(message: ReflectMessage, field: DescField): unknown[] | undefined {
  return field.fieldKind === "map" ? [...message.get(field).keys()] : undefined;
}

/** Every message at the end of the route, through all items of lists and maps. */
export function messagesAt(event: ReflectMessage, route: Route | undefined): ReflectMessage[] {
  if (!route) return [event];
  return messagesAt(event, route.outer).flatMap((message) => valuesIn(message, route.field) as ReflectMessage[]);
}

export function seenAt(event: ReflectMessage, { field, outer }: Route, part?: MapPart): Seen[] {
  return messagesAt(event, outer).flatMap((message): Seen[] => {
    if (field.fieldKind !== "map" || !part) return valuesIn(message, field).map((value) => ({ type: field, value }));
    return [...message.get(field)].map(([key, value]) =>
      part === "keys" ? { type: { scalar: field.mapKey }, value: key } : { type: field, value, key },
    );
  });
}

/** Whether the reader got what was written. What two messages hold is compared field by field, and not here. */
export function sameValue(written: Seen, read: Seen, wire: Wire): boolean {
  const [writer, reader] = [written.type, read.type];
  if (written.key !== read.key) return false;
  if (writer.message || reader.message)
    return (
      !!writer.message &&
      !!reader.message &&
      (wire === "binary" || jsonForm(writer.message) === jsonForm(reader.message))
    );
  const name = writer.enum?.value[Number(written.value)]?.name;
  if (reader.enum) {
    const namesake = reader.enum.values.find((value) => value.name === name);
    if (namesake) return namesake.number === read.value;
    if (!reader.enum.open && !reader.enum.value[Number(read.value)]) return false;
  }
  if (writer.enum && reader.scalar === ScalarType.STRING) return name === read.value;
  return essence(written) === essence(read);
}

/** Equal for equal numbers of any type, and for a string and its UTF-8. */
function essence({ type, value }: Seen): string {
  if (typeof value === "string" || value instanceof Uint8Array) return `x${Buffer.from(value).toString("hex")}`;
  if (typeof value === "bigint") return String(value);
  const number = type.scalar === ScalarType.FLOAT ? Math.fround(Number(value)) : Number(value);
  return String(Number.isInteger(number) ? BigInt(number) : number);
}

const SHOWN_CHARACTERS = 120;

export function shown(all: readonly Seen[]): string {
  const texts = all.map((seen) => (seen.key === undefined ? shownOne(seen) : `{${seen.key}: ${shownOne(seen)}}`));
  const text = texts.length > 1 ? `[${texts.join(", ")}]` : (texts[0] ?? "nothing");
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

function shownOne({ type, value }: Seen): string {
  if (type.enum) return type.enum.value[Number(value)]?.name ?? `the unknown value ${value}`;
  if (type.message) {
    try {
      return `${type.message.name} ${toJsonString(type.message, (value as ReflectMessage).message)}`;
    } catch {
      return `an invalid ${type.message.name}`;
    }
  }
  if (value instanceof Uint8Array) return value.length > 0 ? `0x${Buffer.from(value).toString("hex")}` : "no bytes";
  if (type.scalar === ScalarType.FLOAT) return String(Math.fround(Number(value)));
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}
