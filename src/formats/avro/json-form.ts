import { avroIsTagged, avroValueKind } from "../../runtime/avro-types.js";
import type { Type, UnionType } from "./schema.js";

/** The kind of JSON value that a type is written as. */
export function jsonKind(type: Type): string {
  const kind = avroValueKind(type);
  return kind === "bigint" ? "number" : kind === "bytes" ? "string" : kind;
}

/** Whether plain JSON could not tell a union's branches apart, so that its values are `{ [branch name]: value }`. */
export function namesBranchInJson(union: UnionType): boolean {
  const { branches } = union;
  if (avroIsTagged(union) || new Set(branches.map(jsonKind)).size < branches.length) return true;
  // A map could hold what a NaN beside a string is written as.
  return hidesNaN(union) && branches.some(({ kind }) => kind === "map");
}

/** Whether the text "NaN" would be read as another branch, so that such numbers must name theirs. */
export function hidesNaN({ branches }: UnionType): boolean {
  return branches.some(isReal) && branches.some((branch) => jsonKind(branch) === "string");
}

export function isReal({ kind }: Type): boolean {
  return kind === "float" || kind === "double";
}
