import type { Field, Shape } from "../model/shape.js";
import { sideTable } from "../model/side-table.js";
import { leavesOf, type Meaning, meaningOf } from "../semantics/meaning.js";

const known = sideTable<Field, ReadonlyMap<Shape, Meaning>>();

/** The meaning of each value that a field holds. Types, docs and checks all ask, and reading descriptions is slow. */
export function fieldMeanings(field: Field): ReadonlyMap<Shape, Meaning> {
  const made = known.get(field);
  if (made) return made;
  const meanings = new Map<Shape, Meaning>();
  for (const leaf of leavesOf(field.shape)) meanings.set(leaf.shape, meaningOf(field, leaf));
  known.set(field, meanings);
  return meanings;
}
