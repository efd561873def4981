import { parse } from "@marcbachmann/cel-js";
import type { Contract } from "../model/contract.js";
import type { Field } from "../model/shape.js";
import type { Alignment } from "./align.js";
import { type Condition, chained, conditionOf, follows, type Node } from "./conditions.js";

function conditions(invariant: string): Node[] {
  try {
    return chained("&&", parse(invariant).ast);
  } catch {
    // One that does not parse promises nothing, and a `schema/` rule reports it.
    return [];
  }
}

type Promises = Pick<Contract, "shape"> & { readonly invariants: readonly string[] };

/** The older invariants that do not follow from the newer ones. One that names a removed field goes with that field. */
export function droppedInvariants(older: Promises, newer: Promises, { pairs, removed }: Alignment): string[] {
  const read = (node: Node, { shape }: Promises, nameOf: (field: Field) => string): Condition =>
    conditionOf(node, { root: shape, nameOf, bound: new Map() });
  const stated = newer.invariants.flatMap(conditions).map((node) => read(node, newer, ({ name }) => name));
  const successors = new Map(pairs.map((pair) => [pair.older.field, pair.newer.field]));
  const gone = new Set(removed.map(({ field }) => field));
  const isDropped = (node: Node): boolean => {
    let orphaned = false;
    const promised = read(node, older, (field) => {
      orphaned ||= gone.has(field);
      return (successors.get(field) ?? field).name;
    });
    return !orphaned && !stated.some((condition) => follows(promised, condition));
  };
  return older.invariants.filter((invariant) => conditions(invariant).some(isDropped));
}
