import { remembered } from "../../../model/remembered.js";
import type { Identities } from "../identity.js";
import { branchesOf } from "../keywords.js";
import { conjuncts, type JsonType, type SchemaNode, typeAllows } from "../node.js";
import { facetsOf, isLocal } from "./facets.js";
import { ANYTHING, cached, type Demand, fails, type Goal, holds, type Literal } from "./goal.js";
import { branchesFor, discriminatorsOf, indexesOf, listApart } from "./unions.js";
import { demandOf, type Given, violationsOf } from "./violations.js";

/** A literal that can be made true in several ways. */
export interface Choice {
  readonly literal: Literal;
  /** It need not be true: a further `anyOf` branch that the value may also match, and so take properties from. */
  readonly optional?: boolean;
}

/** The local schemas that may apply to a value through `node`. */
export const possibleLocals = cached((node: Demand): Demand[] => {
  const nodes = new Set([node]);
  for (const next of nodes)
    for (const inner of [next.allOf ?? [], branchesOf(next), next.condition ?? []].flat()) nodes.add(inner);
  const dependents = [...nodes].flatMap(({ dependentRequired = [] }) =>
    [...dependentRequired].map(([name, others]) => ({ required: [name, ...others] })),
  );
  return [...nodes, ...dependents];
});

const NO_NAMES: ReadonlySet<string> = new Set();
const setOf = cached((names: readonly string[]) => new Set(names));

export const requiredBy = ({ required }: Demand): ReadonlySet<string> => (required ? setOf(required) : NO_NAMES);

export function givenBy(nodes: readonly Demand[], identities: Identities): Given {
  return {
    requires: (name) => nodes.some((node) => requiredBy(node).has(name)),
    has: (keyword, key, schema) =>
      nodes.some((node) => {
        const own = node[keyword]?.get(key);
        return own !== undefined && identities.of(own) === identities.of(schema);
      }),
  };
}

/** What has been assumed about a value of one type, on the way down a search. */
export class Assumptions {
  /** Local schemas that hold, and those that only declare properties. */
  readonly locals: Literal[] = [];
  readonly choices: Choice[] = [];
  readonly #made = new Set<string>();
  readonly #trail: string[] = [];

  constructor(
    readonly type: JsonType,
    readonly identities: Identities,
    readonly spend: (steps: number) => void,
  ) {}

  /** Runs `next` with the goal assumed, and takes that back. Gives `undefined` for a plain contradiction. */
  with<Result>(goal: Goal, next: () => Result): Result | undefined {
    const [locals, choices, trail] = [this.locals.length, this.choices.length, this.#trail.length];
    const result = goal.every((literal) => this.#assume(literal)) ? next() : undefined;
    this.locals.length = locals;
    this.choices.length = choices;
    for (const key of this.#trail.splice(trail)) this.#made.delete(key);
    return result;
  }

  #assume(literal: Literal & { readonly optional?: boolean }): boolean {
    const { node, role } = literal;
    this.spend(1);
    if (!typeAllows(node, this.type)) return role === "fails" || role === "declares" || literal.optional === true;
    if (literal.optional) return this.choices.push({ literal: { node, role }, optional: true }) > 0;
    const facets = role === "declares" ? [] : facetsOf(node);
    // A wrapper has the identity of what it wraps.
    if (facets[0] && facets[0] !== node && facets.length === 1) return this.#assume({ node: facets[0], role });
    const id = this.identities.of(node);
    if (this.#made.has(role + id)) return true;
    if (
      role === "fails"
        ? this.#made.has(`holds${id}`) || this.#made.has(`writes${id}`)
        : role !== "declares" && this.#made.has(`fails${id}`)
    )
      return false;
    this.#made.add(role + id);
    this.#trail.push(role + id);

    if (role === "declares")
      return this.locals.push(...possibleLocals(node).map((local) => ({ node: local, role }))) > 0;
    if (role !== "fails") {
      if (facets[0] !== node) return facets.every((facet) => this.#assume({ node: facet, role }));
      if (node.not) return this.#assume(fails(node.not));
      if (isLocal(node)) return this.locals.push(literal) > 0;
    } else if (facets[0] === node) {
      if (node.not) return this.#assume(holds(node.not));
      // A wide union waits until its tag is known, when few of its branches are left.
      const branches = node.anyOf && branchesFor(node.anyOf)(this.type);
      if (branches && indexesOf(branches).length === 0) return branches.every((branch) => this.#assume(fails(branch)));
    }
    return this.choices.push({ literal }) > 0;
  }

  /** Whether the value itself, or a property that it must have, tells the branches apart, so that no two can match. */
  #isDiscriminated(branches: readonly SchemaNode[]): boolean {
    if (listApart(branches)) return true;
    if (this.type !== "object") return false;
    const sure = this.#sure();
    const requires = (nodes: readonly SchemaNode[], name: string): boolean =>
      nodes.some((node) => requiredBy(node).has(name));
    return discriminatorsOf(branches).some(
      (name) => requires(sure, name) || branches.every((branch) => requires(conjuncts(branch), name)),
    );
  }

  /** The branches that the value may still match, and perhaps more. */
  #candidates(all: readonly SchemaNode[]): readonly SchemaNode[] {
    const branches = branchesFor(all)(this.type);
    for (const { tag, listing } of indexesOf(branches)) {
      const sure = this.#sure();
      if (tag !== undefined && (this.type !== "object" || !sure.some((node) => requiredBy(node).has(tag)))) continue;
      const schemas = tag === undefined ? sure : sure.flatMap((node) => node.properties?.get(tag) ?? []);
      const lists = schemas.flatMap(conjuncts).flatMap((node) => (node.enum ? [node.enum] : []));
      if (lists[0]) return listing(lists.reduce((one, other) => (other.length < one.length ? other : one)));
    }
    return branches;
  }

  #sure(): Demand[] {
    return this.locals.flatMap(({ node, role }) => (role === "declares" ? [] : node));
  }

  /** The ways to make a choice true. Together they lose no value. */
  *options({ literal, optional }: Choice): Generator<Goal> {
    const { node, role } = literal;
    const { condition, consequent = ANYTHING, alternative = ANYTHING } = node;
    const [anyOf, oneOf] = [node.anyOf, node.oneOf].map((branches) => branches && this.#candidates(branches));
    const union = anyOf ?? oneOf;
    const as = (inner: SchemaNode): Literal => ({ node: inner, role });
    const declaring = role === "writes" && (this.type === "object" || this.type === "array");
    const facets = facetsOf(node);
    if (optional) yield* [[], [literal]];
    else if (facets[0] !== node) yield* facets.map((facet) => [fails(facet)]);
    else if (condition) {
      yield [holds(condition), ...(declaring ? [{ node: condition, role: "declares" } as const] : []), as(consequent)];
      yield [fails(condition), as(alternative)];
    } else if (union && ((anyOf && role === "fails") || this.#isDiscriminated(union))) {
      yield* role === "fails" ? [union.map(fails)] : union.map((branch) => [as(branch)]);
    } else if (anyOf) {
      for (const [index, branch] of anyOf.entries()) {
        if (declaring) this.spend((anyOf.length - index) >> 2);
        yield [
          as(branch),
          ...(declaring ? anyOf.slice(index + 1).map((other) => ({ ...as(other), optional: true })) : []),
        ];
      }
    } else if (oneOf && role !== "fails") {
      for (const [index, branch] of oneOf.entries()) {
        this.spend(oneOf.length >> 2);
        yield [as(branch), ...oneOf.toSpliced(index, 1).map(fails)];
      }
    } else if (oneOf) {
      yield oneOf.map(fails);
      for (const [index, branch] of oneOf.slice(0, -1).entries()) {
        this.spend(oneOf.length - index);
        yield [holds(branch), holds(laterBranches(oneOf)(index))];
      }
    } else {
      const given = givenBy(this.#sure(), this.identities);
      for (const violation of violationsOf(node, this.type, given)) yield [holds(demandOf(violation))];
    }
  }
}

/** For each branch, the union of those after it. */
const laterBranches = cached((branches: readonly SchemaNode[]) =>
  remembered((index: number): Demand => ({ anyOf: branches.slice(index + 1) })),
);
