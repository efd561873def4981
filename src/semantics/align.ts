import {
  childPath,
  type Field,
  innerShapes,
  type ListShape,
  type MapShape,
  type RecordShape,
  type Shape,
} from "../model/shape.js";
import { type LeafPair, pairBranches } from "./branches.js";
import type { Leaf } from "./meaning.js";

/** One side of a comparison. `field` and `record` are absent for the payload as a whole. */
export interface Side {
  readonly field?: Field;
  readonly record?: RecordShape;
  readonly path: string;
}

export interface FieldPair {
  readonly older: Side;
  readonly newer: Side;
  /** The values that the field holds, paired. */
  readonly leaves: readonly (readonly [Leaf, Leaf])[];
}

export interface LoneField {
  readonly field: Field;
  /** By the newer version's names, as far as it has them. */
  readonly path: string;
  readonly olderPath: string;
}

export interface Alignment {
  readonly pairs: readonly FieldPair[];
  /**
   * Values that one version describes and the other only takes in, as under a new condition or as an undeclared
   * property. Either may say less than the other, but they may not disagree.
   */
  readonly overlaps: readonly FieldPair[];
  readonly removed: readonly LoneField[];
  readonly added: readonly LoneField[];
}

/** Pairs each field with itself in another version. A pair of records is visited once, at its shallowest path. */
export function align(older: Shape, newer: Shape): Alignment {
  const overlaps: FieldPair[] = [];
  const visited = new Map<Shape, Set<Shape>>();

  function pairOf(was: Side, is: Side, shapes: readonly [Shape, Shape]): FieldPair {
    const { leaves, unmatched } = pairLeaves(...shapes);
    if (unmatched.length > 0) overlaps.push({ older: was, newer: is, leaves: unmatched });
    return { older: was, newer: is, leaves };
  }

  /** Adds the pairs of all the fields inside those of `pairs`. */
  function descend(pairs: FieldPair[]): Pick<Alignment, "removed" | "added"> {
    const removed: LoneField[] = [];
    const added: LoneField[] = [];
    for (const pair of pairs) {
      // A record that became several branches keeps a field while any of them has it.
      const lost = new Map<Field, LoneField>();
      const kept = new Set<Field>();
      for (const [{ shape: was, step: olderStep }, { shape: is, step }] of [
        ...pair.leaves,
        ...pair.leaves.flatMap(reshaped),
      ]) {
        if (was.kind !== "record" || is.kind !== "record") continue;
        const partners = visited.get(was) ?? new Set();
        if (partners.has(is)) continue;
        visited.set(was, partners.add(is));

        const [olderPath, path] = [pair.older.path + olderStep, pair.newer.path + step];
        const lone = (field: Field): LoneField => ({
          field,
          path: childPath(path, field.name),
          olderPath: childPath(olderPath, field.name),
        });
        const paired = (field: Field, successor: Field): FieldPair =>
          pairOf(
            { field, record: was, path: childPath(olderPath, field.name) },
            { field: successor, record: is, path: childPath(path, successor.name) },
            [field.shape, successor.shape],
          );
        const successorOf = successorsIn(is);
        const unmatched = new Set(is.fields);
        for (const field of was.fields) {
          const successor = successorOf(field);
          if (successor) {
            kept.add(field);
            unmatched.delete(successor);
            pairs.push(paired(field, successor));
            continue;
          }
          lost.set(field, lone(field));
          const heir = undeclared(is, field);
          if (heir) overlaps.push(paired(field, heir));
        }
        for (const field of unmatched) {
          added.push(lone(field));
          const forerunner = undeclared(was, field);
          if (forerunner) pairs.push(paired(forerunner, field));
        }
      }
      for (const [field, lone] of lost) if (!kept.has(field)) removed.push(lone);
    }
    return { removed: oncePerPath(removed), added: oncePerPath(added) };
  }

  const pairs = [pairOf({ path: "" }, { path: "" }, [older, newer])];
  const lone = descend(pairs);
  descend(overlaps);
  return { pairs, overlaps, ...lone };
}

/** What the other version's field is to a record that does not name it: one of its undeclared properties. */
function undeclared(record: RecordShape, { name }: Field): Field | undefined {
  const shape = record.restFor?.(name);
  return shape && { name, shape, optional: true, deprecated: false, locate: shape.locate };
}

/** The cases of a record repeat its common fields. */
function oncePerPath(fields: readonly LoneField[]): LoneField[] {
  const paths = new Set<string>();
  return fields.filter(({ path }) => paths.size < paths.add(path).size);
}

/** Finds an older field in `record`: by its Protobuf number, else its name, else an Avro alias. */
export function successorsIn(record: RecordShape): (older: Field) => Field | undefined {
  const known = new Map<string | number, Field>();
  for (const field of record.fields) for (const alias of field.aliases ?? []) known.set(alias, field);
  for (const field of record.fields) known.set(field.name, field).set(field.number ?? field.name, field);
  return ({ number, name, aliases = [] }) =>
    known.get(number ?? name) ?? known.get(name) ?? record.fields.find((field) => aliases.includes(field.name));
}

/**
 * The values of two shapes, and those of each case that both have. A case that only one has is `unmatched`, and is
 * paired with what the other holds in its place.
 */
function pairLeaves(older: Shape, newer: Shape): { leaves: LeafPair[]; unmatched: LeafPair[] } {
  const leaves = pairBranches(older, newer);
  const unmatched: LeafPair[] = [];
  let visited: Set<Shape> | undefined;
  for (const [was, is] of leaves) {
    if (!was.chain.some(hasCases) && !is.chain.some(hasCases)) continue;
    for (const holder of was.chain.filter(isHolder)) {
      const partner = is.chain.filter(isHolder).find((shape) => stepTo(is, shape) === stepTo(was, holder));
      if (!partner || visited?.has(holder)) continue;
      visited = (visited ?? new Set()).add(holder);
      const [before, after] = [holder.cases?.(), partner.cases?.()];
      for (const name of new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])) {
        const [one, other] = [before?.get(name), after?.get(name)];
        const shapes = [
          one ?? holder.otherwise?.(name) ?? holder,
          other ?? partner.otherwise?.(name) ?? partner,
        ] as const;
        for (const [a, b] of pairBranches(...shapes)) {
          const pair = [within(was, holder, a), within(is, partner, b)] as const;
          if (one && other) leaves.push(pair);
          else if (a.step === b.step) unmatched.push(pair);
        }
      }
    }
  }
  return { leaves, unmatched };
}

const hasCases = (shape: Shape): boolean => "cases" in shape;
const isHolder = (shape: Shape): shape is RecordShape | MapShape | ListShape =>
  shape.kind === "record" || shape.kind === "map" || shape.kind === "list";

const records = new WeakMap<Shape, RecordShape>();

/** The objects that hold two values, where one is a map and the other has named properties too; both as records. */
function reshaped(pair: LeafPair): LeafPair[] {
  if (!pair[0].step.includes("{}")) return [];
  const [was = [], is = []] = pair.map(({ chain }) =>
    chain.slice(0, -1).filter(({ kind }) => kind === "map" || kind === "record"),
  );
  const asRecord = (leaf: Leaf, holder: Shape): Leaf => {
    if (holder.kind === "map" && !records.has(holder))
      records.set(holder, {
        kind: "record",
        fields: [],
        rest: holder.value,
        restFor: holder.restFor ?? (() => holder.value),
      });
    return { ...leaf, shape: records.get(holder) ?? holder, step: stepTo(leaf, holder) };
  };
  return was.flatMap((holder, depth): LeafPair[] => {
    const other = is[depth];
    return other && other.kind !== holder.kind ? [[asRecord(pair[0], holder), asRecord(pair[1], other)]] : [];
  });
}

function stepTo({ chain }: Leaf, holder: Shape): string {
  const outer = chain.slice(0, chain.indexOf(holder));
  return outer.map((shape) => innerShapes(shape)[0]?.[1]).join("");
}

/** A leaf of one of `holder`'s cases, as the field sees it. */
function within(outer: Leaf, holder: Shape, leaf: Leaf): Leaf {
  const around = outer.chain.slice(0, outer.chain.indexOf(holder));
  return { ...leaf, step: stepTo(outer, holder) + leaf.step, chain: [...around, ...leaf.chain] };
}
