import { addTo } from "../../../model/groups.js";
import type { Json } from "../../../model/json.js";
import { matches } from "../patterns.js";
import { schemasOfProperty, type Validator } from "./accepts.js";
import { requiredBy } from "./assumptions.js";
import { describesRest } from "./facets.js";
import {
  type Answer,
  type Demand,
  EMPTY,
  fails,
  firstFound,
  found,
  type Goal,
  holds,
  type Literal,
  limits,
  type Search,
} from "./goal.js";

const STRING: Demand = { types: ["string"] };
/** Up to here, asking each literal about each property is quicker than making an index. */
const FEW = 32;

/** The properties of an object so far, each with what its value must meet beyond the schemas of its name. */
type Chosen = ReadonlyMap<string, Goal>;

type Wanted = NonNullable<Demand["someProperty"]>;

const namesIn = (node: Demand): string[] => [...(node.properties?.keys() ?? []), ...(node.required ?? [])];
const patternsIn = (node: Demand): string[] => [...(node.patternProperties?.keys() ?? [])];

/** The nodes whose declared properties are all that a producer writes; `undefined` if it may write any. */
function declaringNodes(literals: Goal): Demand[] | undefined {
  const written = literals.filter(({ role }) => role === "writes").map(({ node }) => node);
  if (!written.some((node) => node.properties?.size || node.required?.length || node.patternProperties?.size))
    return undefined;
  const declaring = literals.filter(({ role }) => role !== "holds").map(({ node }) => node);
  if (declaring.some(describesRest)) return undefined;
  // An object that needs more properties than it names plainly has others.
  const [least] = limits(declaring, "minProperties", "maxProperties");
  const named =
    least > 1 && !written.some((node) => node.patternProperties?.size) ? new Set(written.flatMap(namesIn)).size : least;
  return named < least ? undefined : declaring;
}

class ObjectSearch {
  readonly nodes: Demand[];
  readonly declaring: Demand[] | undefined;
  readonly wanted: Wanted[];
  readonly least: number;
  readonly most: number;
  /** Set when a name may have been missed, so that finding none proves nothing. */
  #doubt = EMPTY;
  #asked = 0;
  #index: { readonly general: Literal[]; readonly byName: Map<string, Literal[]> } | undefined;

  constructor(
    readonly literals: Goal,
    readonly search: Search,
    readonly validator: Validator,
  ) {
    this.nodes = literals.filter(({ role }) => role !== "declares").map(({ node }) => node);
    this.declaring = declaringNodes(literals);
    this.wanted = this.nodes.flatMap((node) => node.someProperty ?? []);
    [this.least, this.most] = limits(this.nodes, "minProperties", "maxProperties");
  }

  find(): Answer {
    // What was demanded last is the likeliest to be impossible.
    const last = this.nodes.at(-1);
    const isImpossible = (name: string): boolean => this.#value(name, []).is === "empty";
    if (last?.required?.some(isImpossible)) return EMPTY;
    for (const name of last?.properties?.keys() ?? []) {
      this.search.spend(this.nodes.length >> 3);
      if (this.nodes.some((node) => node !== last && requiredBy(node).has(name)) && isImpossible(name)) return EMPTY;
    }
    const required = new Set(this.nodes.flatMap((node) => node.required ?? []));
    this.search.spend(required.size);
    if (Math.max(required.size, this.least) > this.most) return EMPTY;
    const answer = this.#place(new Map([...required].map((name) => [name, []])), 0);
    return answer.is === "empty" ? this.#doubt : answer;
  }

  /** The literals that may have something to say about a property. */
  #about(name: string): Goal {
    const { literals, search } = this;
    if (literals.length <= FEW || ++this.#asked <= FEW) return literals;
    if (!this.#index) {
      this.#index = { general: [], byName: new Map() };
      for (const literal of literals) {
        const { node } = literal;
        const isGeneral = node.patternProperties ?? node.additionalProperties ?? node.propertyNames;
        const names = isGeneral ? [] : [...new Set(namesIn(node))];
        search.spend(2 + names.length);
        if (isGeneral) this.#index.general.push(literal);
        for (const one of names) addTo(this.#index.byName, one, literal);
      }
    }
    return [...this.#index.general, ...(this.#index.byName.get(name) ?? [])];
  }

  #isAllowed(name: string, literals: Goal): boolean {
    const declares = (node: Demand): boolean =>
      Boolean(
        node.properties?.has(name) ||
          requiredBy(node).has(name) ||
          patternsIn(node).some((pattern) => matches(pattern, name)),
      );
    return (
      (!this.declaring || literals.some(({ node, role }) => role !== "holds" && declares(node))) &&
      literals.every(({ node, role }) => role === "declares" || this.validator.accepts(node.propertyNames, name))
    );
  }

  #value(name: string, more: Goal): Answer {
    const literals = this.#about(name);
    this.search.spend(literals.length >> 1);
    if (!this.#isAllowed(name, literals)) return EMPTY;
    const goal: Literal[] = [...more];
    for (const { node, role } of literals)
      for (const schema of schemasOfProperty(node, name)) goal.push({ node: schema, role });
    return this.search.solve(goal);
  }

  /** Finds a property for each `someProperty` from `index` on. */
  #place(chosen: Chosen, index: number): Answer {
    const wanted = this.wanted[index];
    if (!wanted) return this.#complete(chosen);
    const names = chosen.size < this.most ? this.#names(chosen, holds(wanted.name)) : chosen.keys();
    return firstFound(names, (name) => {
      if (!this.validator.accepts(wanted.name, name)) return EMPTY;
      const more = [...(chosen.get(name) ?? []), holds(wanted.value)];
      return this.#value(name, more).is === "empty" ? EMPTY : this.#place(new Map(chosen).set(name, more), index + 1);
    });
  }

  #complete(chosen: Chosen): Answer {
    const values = new Map<string, Json>();
    let doubt: Answer | undefined;
    const add = (name: string, answer: Answer): void => {
      if (answer.is === "unknown") doubt = answer;
      if (answer.is !== "empty") values.set(name, answer.is === "found" ? answer.value : null);
    };
    for (const [name, more] of chosen) add(name, this.#value(name, more));
    if (values.size < chosen.size) return EMPTY;
    for (let before = -1; values.size < this.least; ) {
      if (values.size === before) return EMPTY;
      before = values.size;
      for (const name of this.#names(values)) {
        if (!values.has(name)) add(name, this.#value(name, []));
        if (values.size === this.least) break;
      }
    }
    return doubt ?? found(Object.fromEntries(values));
  }

  /** Every name that is taken or that a schema mentions, then one new name of each kind that the schemas tell apart. */
  *#names(taken: ReadonlyMap<string, unknown>, ...only: Literal[]): Generator<string> {
    const known = new Set([...taken.keys(), ...this.literals.flatMap(({ node }) => namesIn(node))]);
    this.search.spend(known.size >> 2);
    yield* known;
    const declared = this.declaring?.flatMap(patternsIn);
    if (declared?.length === 0) return;
    this.search.spend(2 * taken.size);
    const goal = [
      holds(STRING),
      fails({ enum: [...known] }),
      ...only,
      ...this.nodes.flatMap((node) => (node.propertyNames ? holds(node.propertyNames) : [])),
    ];
    if (declared) goal.push(holds({ anyOf: declared.map((pattern) => ({ pattern })) }));
    const patterns = new Set(this.literals.flatMap(({ node }) => patternsIn(node)));
    yield* this.#newNames(goal, [
      ...[...patterns].map((pattern) => ({ pattern })),
      ...this.wanted.map(({ name }) => name),
    ]);
  }

  *#newNames(goal: Goal, [test, ...tests]: readonly Demand[]): Generator<string> {
    const answer = this.search.solve(goal);
    if (answer.is === "empty") return;
    if (test) for (const side of [fails, holds]) yield* this.#newNames([...goal, side(test)], tests);
    else if (answer.is === "found") yield answer.value as string;
    else this.#doubt = answer;
  }
}

export function findObject(literals: Goal, search: Search, validator: Validator): Answer {
  return new ObjectSearch(literals, search, validator).find();
}
