import { allFields, heldShapes, type Shape } from "../model/shape.js";
import { fieldMeanings } from "./field-meanings.js";

/** Whether a decoded value may hold an enum's `{ unknown }`. */
export function mayHoldUnknown(root: Shape): boolean {
  const isOpen = (shape: Shape, annotated: boolean | undefined): boolean =>
    shape.kind === "enum" && shape.fallback === undefined && Boolean(shape.keepsUnknown || annotated);
  return (
    heldShapes(root).some((shape) => isOpen(shape, true)) ||
    allFields(root).some(({ field }) => [...fieldMeanings(field)].some(([shape, { open }]) => isOpen(shape, open)))
  );
}
