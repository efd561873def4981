import { addTo, groupBy } from "../model/groups.js";
import { canonicalJson } from "../model/json.js";
import { remembered } from "../model/remembered.js";
import { isNull, type Shape } from "../model/shape.js";
import { isQuantity, type Leaf, leavesOf } from "./meaning.js";

export type LeafPair = readonly [Leaf, Leaf];

/** Pairs each value that the older shape holds with those of the newer that it may be read as. */
export function pairBranches(older: Shape, newer: Shape): LeafPair[] {
  const [before = [], after = []] = [older, newer].map((shape) =>
    leavesOf(shape).filter((leaf) => !isNull(leaf.shape)),
  );
  if (before[0] && after[0] && before.length + after.length === 2) return [[before[0], after[0]]];
  const families = groupBy(distinct(after), ({ shape }) => familyOf(shape));
  const candidatesIn = remembered((family: string) => new Candidates(families.get(family) ?? []));
  const pairs = distinct(before).flatMap((was) => {
    let best = candidatesIn(familyOf(was.shape)).notDiscriminatedFrom(was.shape);
    for (const likeness of LIKENESSES) if (best.leaves.length > 1) best = best.narrowedBy(likeness, was);
    return best.leaves.map((is) => [was, is] as const);
  });
  const paired = new Set(pairs.map(([, is]) => is));
  const unpaired = (families.get("number") ?? []).filter((is) => !paired.has(is) && is.shape.annotations !== undefined);
  return pairs.concat(
    unpaired.flatMap((is) => {
      const was = before.find((leaf) => takesFor(leaf, is));
      return was ? [[was, is] as const] : [];
    }),
  );
}

const WIDTHS: readonly string[] = ["integer", "int64", "float"];

/** Whether an old reader takes the number in a new branch or tuple item for one that it knows. */
function takesFor(was: Leaf, is: Leaf): boolean {
  const [older = -1, newer = -1] = [was, is].map(({ shape }) =>
    shape.kind === "scalar" ? WIDTHS.indexOf(shape.type) : -1,
  );
  const isInPlace = was.step === is.step && (was.position === "" || was.position === is.position);
  // Two branches of one type are told apart by their constraints, which the structural rules compare.
  return isInPlace && newer >= 0 && (newer < older || (newer === older && was.position !== is.position));
}

/** Scalars that stand side by side and say the same, as under many `patternProperties`, would pair each with each. */
function distinct(leaves: readonly Leaf[]): Leaf[] {
  const seenIn = remembered((_holder: Shape | undefined) => new Set<string>());
  return leaves.filter(({ shape, position, chain }) => {
    if (shape.kind !== "scalar") return true;
    const seen = seenIn(chain.at(-2));
    return seen.size < seen.add(canonicalJson([position, { ...shape, locate: undefined }])).size;
  });
}

function familyOf(shape: Shape): string {
  if (shape.kind === "record") return "record";
  return isQuantity(shape) ? "number" : shape.kind === "scalar" && shape.type === "boolean" ? "boolean" : "text";
}

/** A newer branch is like an older one if the key that the older `seeks` is among those that it `has`. */
interface Likeness {
  seeks(older: Leaf): unknown;
  has(newer: Leaf): readonly unknown[];
}

const same = (key: (leaf: Leaf) => unknown): Likeness => ({ seeks: key, has: (leaf) => [key(leaf)] });
const nameOf = ({ shape }: Leaf): string | undefined => ("name" in shape ? shape.name : undefined);

/** From the most telling. */
const LIKENESSES: readonly Likeness[] = [
  same(({ step }) => step),
  same(({ position }) => position),
  same(nameOf),
  same(({ shape }) => shape),
  { seeks: nameOf, has: ({ shape }) => (shape.kind === "record" ? [...new Set(shape.aliases)] : []) },
  same((leaf) => nameOf(leaf)?.split(".").at(-1)),
  same(({ shape }) => {
    if (shape.kind === "enum") return canonicalJson(shape.values.map(({ value }) => value));
    return shape.kind === "record" ? canonicalJson([...constantsOf(shape)].sort()) : undefined;
  }),
  same(({ shape }) => {
    if (shape.kind === "scalar") return shape.type;
    return shape.kind === "record" ? String(shape.fields.map(({ name }) => name).sort()) : undefined;
  }),
  same(({ shape }) => (shape.kind === "scalar" ? shape.label : undefined)),
  same(({ shape }) => canonicalJson([shape.annotations, shape.doc])),
];

/** The fields that always hold one value, and so tell the branches of a union apart. */
function constantsOf(shape: Shape): [name: string, value: string][] {
  return (shape.kind === "record" ? shape.fields : []).flatMap(({ name, shape: held }) =>
    held.kind === "enum" && held.values.length === 1 ? [[name, canonicalJson(held.values[0]?.value)]] : [],
  );
}

/** Some of the newer branches. Each way to divide them is worked out once, however many older branches ask. */
class Candidates {
  constructor(readonly leaves: readonly Leaf[]) {}

  readonly #by = remembered((likeness: Likeness) => {
    const groups = new Map<unknown, Leaf[]>();
    for (const leaf of this.leaves) for (const key of likeness.has(leaf)) addTo(groups, key, leaf);
    return remembered((key: unknown) => groups.has(key) && new Candidates(groups.get(key) ?? []));
  });

  readonly #byConstant = remembered((name: string) => {
    const groups = groupBy(this.leaves, ({ shape }) => constantsOf(shape).find(([own]) => own === name)?.[1]);
    const silent = groups.get(undefined) ?? [];
    return remembered((value: string) => new Candidates([...(groups.get(value) ?? []), ...silent]));
  });

  /** Those that are like `was`, if there are any. */
  narrowedBy(likeness: Likeness, was: Leaf): Candidates {
    return this.#by(likeness)(likeness.seeks(was)) || this;
  }

  /** Less those that hold another value in one of its constant fields. */
  notDiscriminatedFrom(shape: Shape): Candidates {
    return constantsOf(shape).reduce((left: Candidates, [name, value]) => left.#byConstant(name)(value), this);
  }
}
