import { childPath, type Field, innerShapes, type RecordShape, type Shape } from "../model/shape.js";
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
  readonly removed: readonly LoneField[];
  readonly added: readonly LoneField[];
}

/** Pairs each field with itself in another version. A pair of records is visited once, at its shallowest path. */
export function align(older: Shape, newer: Shape): Alignment {
  const pairs: FieldPair[] = [{ older: { path: "" }, newer: { path: "" }, leaves: pairLeaves(older, newer) }];
  const removed: LoneField[] = [];
  const added: LoneField[] = [];
  const visited = new Map<Shape, Set<Shape>>();

  for (const pair of pairs) {
    // A record that became several branches keeps a field while any of them has it.
    const lost = new Map<Field, LoneField>();
    const kept = new Set<Field>();
    for (const [was, is] of [...pair.leaves, ...pair.leaves.flatMap(reshaped)]) {
      if (was.shape.kind !== "record" || is.shape.kind !== "record") continue;
      const partners = visited.get(was.shape) ?? new Set();
      if (partners.has(is.shape)) continue;
      visited.set(was.shape, partners.add(is.shape));

      const [olderPath, path] = [pair.older.path + was.step, pair.newer.path + is.step];
      const lone = (field: Field): LoneField => ({
        field,
        path: childPath(path, field.name),
        olderPath: childPath(olderPath, field.name),
      });
      const successorOf = successorsIn(is.shape);
      const unmatched = new Set(is.shape.fields);
      for (const field of was.shape.fields) {
        const successor = successorOf(field);
        if (!successor) {
          lost.set(field, lone(field));
          continue;
        }
        kept.add(field);
        unmatched.delete(successor);
        pairs.push({
          older: { field, record: was.shape, path: childPath(olderPath, field.name) },
          newer: { field: successor, record: is.shape, path: childPath(path, successor.name) },
          leaves: pairLeaves(field.shape, successor.shape),
        });
      }
      for (const field of unmatched) {
        const { path: place } = lone(field);
        added.push(lone(field));
        if (!was.shape.rest) continue;
        // Older rows may hold it, as one of the undeclared properties.
        const undeclared = { name: field.name, shape: was.shape.rest, optional: true, deprecated: false };
        pairs.push({
          older: { field: undeclared, record: was.shape, path: childPath(olderPath, field.name) },
          newer: { field, record: is.shape, path: place },
          leaves: pairLeaves(undeclared.shape, field.shape),
        });
      }
    }
    for (const [field, lone] of lost) if (!kept.has(field)) removed.push(lone);
  }
  return { pairs, removed: oncePerPath(removed), added: oncePerPath(added) };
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

/** The values of two shapes, and those of each case that both have. */
function pairLeaves(older: Shape, newer: Shape): LeafPair[] {
  const pairs = pairBranches(older, newer);
  let visited: Set<Shape> | undefined;
  for (const [was, is] of pairs) {
    for (const holder of was.chain) {
      if (!("cases" in holder) || visited?.has(holder)) continue;
      const partner = is.chain.find((shape) => "cases" in shape && stepTo(is, shape) === stepTo(was, holder));
      if (!partner || !("cases" in partner)) continue;
      visited = (visited ?? new Set()).add(holder);
      const others = partner.cases?.();
      for (const [name, shape] of holder.cases?.() ?? []) {
        const other = others?.get(name);
        for (const [a, b] of other ? pairBranches(shape, other) : [])
          pairs.push([within(was, holder, a), within(is, partner, b)]);
      }
    }
  }
  return pairs;
}

const records = new WeakMap<Shape, RecordShape>();

/** The objects that hold two values, where one is a map and the other has named properties too; both as records. */
function reshaped(pair: LeafPair): LeafPair[] {
  if (!pair[0].step.includes("{}")) return [];
  const [was = [], is = []] = pair.map(({ chain }) =>
    chain.slice(0, -1).filter(({ kind }) => kind === "map" || kind === "record"),
  );
  const asRecord = (leaf: Leaf, holder: Shape): Leaf => {
    if (holder.kind === "map" && !records.has(holder))
      records.set(holder, { kind: "record", fields: [], rest: holder.value });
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
