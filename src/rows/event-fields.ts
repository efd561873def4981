import type { Contract, EventHistory } from "../model/contract.js";
import { type Field, heldShapes, isNull, type Shape } from "../model/shape.js";
import { plainName } from "../runtime/envelope-values.js";
import type { SourceOptions } from "./part.js";

export const FIELD_KINDS = ["fields", "textFields", "numberFields", "nullFields"] as const;
export type FieldOptions = Pick<SourceOptions, (typeof FIELD_KINDS)[number]>;

/** The options that tell an event's own fields, in any of its versions, from an outbox's columns. */
export function eventFields(histories: readonly EventHistory[]): FieldOptions {
  const all = histories.map(
    ({ event, versions }) => [event, fieldsOf(versions.map(({ contract }) => contract))] as const,
  );
  return Object.fromEntries(
    FIELD_KINDS.map((kind) => [kind, Object.fromEntries(all.map(([event, own]) => [event, own[kind]]))]),
  );
}

/** The same for the versions of one event. */
export function fieldsOf(versions: readonly Contract[]): Record<keyof FieldOptions, string[]> {
  const fields = versions.flatMap(({ shape }) => topFields(shape));
  const namesOf = (some: readonly Field[]): string[] => [...new Set(some.map(({ name }) => name))];
  // Where some version's rows may lack a field and cannot hold null, an empty cell has to stay absent.
  const absent = new Set(namesOf(fields.filter(({ optional, shape }) => optional && !isNullable(shape))));
  return {
    fields: namesOf(fields),
    textFields: namesOf(fields.filter(({ shape }) => isText(shape))),
    numberFields: namesOf(fields.filter(({ shape }) => isJsonNumber(shape))),
    nullFields: namesOf(fields.filter(({ name, shape }) => isNullable(shape) && !absent.has(name))),
  };
}

function topFields(root: Shape): readonly Field[] {
  const shapes = root.kind === "union" ? heldShapes(root) : [root];
  return shapes.flatMap((shape) => (shape.kind === "record" ? shape.fields : []));
}

/** One of the `FieldOptions` for an event, as `plainName` spells them. */
export function plainFieldsOf(byEvent: FieldOptions["fields"] = {}, event = ""): Set<string> {
  return new Set(Object.hasOwn(byEvent, event) ? byEvent[event]?.map(plainName) : []);
}

function isNullable(shape: Shape): boolean {
  if (shape.kind === "union") return shape.branches.some((branch) => branch.kind !== "union" && isNullable(branch));
  return (
    shape.kind === "unknown" ||
    isNull(shape) ||
    (shape.kind === "enum" && shape.values.some(({ value }) => value === null))
  );
}

function isText(shape: Shape): boolean {
  if (shape.kind === "union") return shape.branches.some((branch) => branch.kind !== "union" && isText(branch));
  if (shape.kind === "enum") return shape.values.every(({ value }) => typeof value === "string");
  return shape.kind === "scalar" && ["string", "bytes", "decimal"].includes(shape.type);
}

function isJsonNumber(shape: Shape): boolean {
  if (shape.kind === "union") return shape.branches.some((branch) => branch.kind !== "union" && isJsonNumber(branch));
  return shape.kind === "scalar" && ["integer", "int64", "float"].includes(shape.type);
}
