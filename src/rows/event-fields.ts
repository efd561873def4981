import type { EventHistory } from "../model/contract.js";
import { type Field, heldShapes, type Shape } from "../model/shape.js";
import type { SourceOptions } from "./part.js";

/** The options that tell an event's own fields, in any of its versions, from an outbox's columns. */
export function eventFields(histories: readonly EventHistory[]): Pick<SourceOptions, "fields" | "textFields"> {
  const namesOf = (keep: (field: Field) => boolean): Record<string, string[]> =>
    Object.fromEntries(
      histories.map(({ event, versions }) => {
        const fields = versions.flatMap(({ contract }) => topFields(contract.shape));
        return [event, [...new Set(fields.filter(keep).map(({ name }) => name))]];
      }),
    );
  return { fields: namesOf(() => true), textFields: namesOf(({ shape }) => isText(shape)) };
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
