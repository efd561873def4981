import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import { type ReflectMessage, reflect, scalarZeroValue } from "@bufbuild/protobuf/reflect";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import type { Assignment, Route } from "./claim.js";
import { integersOf, type Leaf, undeclaredNumber } from "./leaf.js";

/** Required fields can nest without end, or double at each level. */
const MAX_REQUIRED_MESSAGES = 1000;

/** Small first; then one past each width, and past what a float and a double hold exactly. */
const INTEGERS = [1n, -1n, 2n, 2n ** 24n + 1n, 2n ** 31n, 2n ** 32n, 2n ** 53n + 1n, 2n ** 63n, 0n];

export function isRequired(field: DescField): boolean {
  return field.presence === FeatureSet_FieldPresence.LEGACY_REQUIRED;
}

export function isSingle(field: DescField): boolean {
  return field.fieldKind !== "list" && field.fieldKind !== "map";
}

/** A single field that is never written while it holds its zero value. */
export function lacksPresence(field: DescField): boolean {
  return isSingle(field) && field.presence === FeatureSet_FieldPresence.IMPLICIT;
}

/** Values of a type, among which is one that any narrower or other type misreads. The first is not the zero value. */
export function samplesOf(leaf: Leaf, reader?: Leaf): unknown[] {
  if (leaf.message) return [smallestMessage(leaf.message)];
  if (leaf.enum) {
    const declared = leaf.enum.values.map(({ number }) => number).filter((number) => number !== 0);
    const ends = declared.toSorted((a, b) => a - b).filter((_, index) => index === 0 || index === declared.length - 1);
    return leaf.enum.open ? [...ends, undeclaredNumber(leaf.enum, 2), -1, 0] : [...ends, leaf.enum.values[0]?.number];
  }
  if (leaf.scalar === ScalarType.BOOL) return [true, false];
  if (leaf.scalar === ScalarType.STRING) return ["a", "text"];
  if (leaf.scalar === ScalarType.BYTES) return [Uint8Array.of(0xff), Uint8Array.of(1)];
  const range = integersOf(leaf);
  if (!range) return leaf.scalar === ScalarType.FLOAT ? [1.5, 2.5] : [0.1, 1.5];
  const candidates = reader?.enum ? [...INTEGERS, BigInt(undeclaredNumber(reader.enum, 0))] : INTEGERS;
  const held = candidates.filter((value) => value >= range.min && value <= range.max);
  return range.max < 2n ** 32n ? held.map(Number) : held;
}

function zeroOf(leaf: Leaf): unknown {
  return leaf.scalar === undefined ? leaf.enum?.values[0]?.number : scalarZeroValue(leaf.scalar, false);
}

/** What a single scalar or enum field stands for while it is not set. */
export function defaultOf(field: DescField): unknown {
  const stated = field.fieldKind === "scalar" || field.fieldKind === "enum" ? field.getDefaultValue() : undefined;
  return stated ?? zeroOf(field);
}

function smallestMessage(type: DescMessage, budget = { left: MAX_REQUIRED_MESSAGES }): ReflectMessage {
  if (budget.left-- === 0) throw new Error(`${type.typeName} requires too many nested messages to write one`);
  const message = reflect(type);
  // A Value must be of some kind.
  const needed = type.typeName === "google.protobuf.Value" ? type.fields.slice(0, 1) : type.fields.filter(isRequired);
  for (const field of needed)
    message.set(field, field.message ? smallestMessage(field.message, budget) : zeroOf(field));
  return message;
}

function assign(message: ReflectMessage, { field, values, keys }: Assignment): void {
  for (const [index, value] of values.entries()) {
    if (field.fieldKind === "list") message.get(field).add(value);
    else if (field.fieldKind !== "map") message.set(field, value);
    else message.get(field).set((keys ?? samplesOf({ scalar: field.mapKey }))[index], value);
  }
}

/** The smallest event in which the message at the end of `within` has these fields set. */
export function eventWith(
  event: DescMessage,
  within: Route | undefined,
  assignments: readonly Assignment[],
): ReflectMessage {
  let message = smallestMessage(within?.field.message ?? event);
  for (const assignment of assignments) assign(message, assignment);
  for (let route = within; route; route = route.outer) {
    const outer = smallestMessage(route.field.parent);
    assign(outer, { field: route.field, values: [message] });
    message = outer;
  }
  return message;
}
