import type { Contract, EventHistory } from "../model/contract.js";
import { type Field, heldShapes, type Shape } from "../model/shape.js";
import type { SourceOptions } from "./part.js";

/** The options that tell an event's own fields, in any of its versions, from an outbox's columns. */
export function eventFields(histories: readonly EventHistory[]): Pick<SourceOptions, "fields" | "textFields"> {
  const all = histories.map(
    ({ event, versions }) => [event, fieldsOf(versions.map(({ contract }) => contract))] as const,
  );
  return {
    fields: Object.fromEntries(all.map(([event, { fields }]) => [event, fields])),
    textFields: Object.fromEntries(all.map(([event, { textFields }]) => [event, textFields])),
  };
}

/** The same for the versions of one event. */
export function fieldsOf(versions: readonly Contract[]): Record<"fields" | "textFields", string[]> {
  const fields = versions.flatMap(({ shape }) => topFields(shape));
  const namesOf = (some: readonly Field[]): string[] => [...new Set(some.map(({ name }) => name))];
  return { fields: namesOf(fields), textFields: namesOf(fields.filter(({ shape }) => isText(shape))) };
}

function topFields(root: Shape): readonly Field[] {
  const shapes = root.kind === "union" ? heldShapes(root) : [root];
  return shapes.flatMap((shape) => (shape.kind === "record" ? shape.fields : []));
}

function isText(shape: Shape): boolean {
  if (shape.kind === "union") return shape.branches.some((branch) => branch.kind !== "union" && isText(branch));
  if (shape.kind === "enum") return shape.values.every(({ value }) => typeof value === "string");
  return shape.kind === "scalar" && ["string", "bytes", "decimal"].includes(shape.type);
}
