import type { Field, Shape } from "../model/shape.js";
import { sideTable } from "../model/side-table.js";
import { leavesOf, type Meaning, meaningOf } from "../semantics/meaning.js";

const known = sideTable<Field, ReadonlyMap<Shape, Meaning>>();

/** The meaning of each value that a field holds. Types, docs and checks all ask, and reading descriptions is slow. */
export function fieldMeanings(field: Field): ReadonlyMap<Shape, Meaning> {
  let meanings = known.get(field);
  if (meanings) return meanings;
  meanings = new Map(leavesOf(field.shape).map((leaf) => [leaf.shape, meaningOf(field, leaf)]));
  known.set(field, meanings);
  return meanings;
}
