import { isJsonObject, type Json } from "../../../model/json.js";
import { childPath } from "../../../model/shape.js";
import { isNever, type JsonType, jsonTypes, type SchemaNode, typeAllows, typeOfValue } from "../node.js";
import { schemasOfProperty } from "./accepts.js";
import { givenBy, possibleLocals } from "./assumptions.js";
import { facetsOf, isLocal } from "./facets.js";
import { type Answer, type Demand, holds, type Literal, not } from "./goal.js";
import type { Solver } from "./solver.js";
import { nearestBranch, outlinesOf } from "./unions.js";
import { atOtherProperty, atProperty, type Nested, violationsOf } from "./violations.js";

/** A type that many fields share is reported at this many of them. */
const MAX_PLACES_OF_A_CHANGE = 16;
const MAX_CAUSES = 500;
/** How far down the walk goes to tell where an undecided part is. */
const MAX_UNDECIDED_DEPTH = 16;

/** A place in a payload. */
export interface Site {
  readonly path: string;
  /** The writer's schemas that are sure to apply here, and those that may. */
  readonly sure: readonly SchemaNode[];
  readonly possible: readonly SchemaNode[];
  /** On the way here, other branches of a reader's union must fail too. */
  readonly inUnion?: boolean;
  /** Asks for a payload whose value here meets `inner`. */
  demand(inner: Demand): Demand;
  /** That value in such a payload, and its JSON pointer. */
  find(payload: Json, inner: Demand): { readonly value: Json; readonly pointer: string };
}

/** One keyword of the reader that the writer can fail, or that could not be decided. */
export interface Cause {
  readonly site: Site;
  readonly reader: SchemaNode;
  /** `never`: the reader allows nothing here. `overlap`: two branches of a `oneOf` match. `schema`: no one keyword. */
  readonly keyword: keyof SchemaNode | "never" | "overlap" | "schema";
  readonly key?: string;
  /** What the value at the site is like. */
  readonly demand: Demand;
  readonly answer: Exclude<Answer, { is: "empty" }>;
}

const both = (...allOf: Demand[]): Demand => ({ allOf });

/** Walks down the reader, asking at each keyword whether the writer can write a whole payload that fails it. */
export class CauseFinder {
  readonly causes: Cause[] = [];
  readonly #numbers = new Map<SchemaNode, number>();
  readonly #visits = new Map<string, number>();
  readonly #above = new Set<string>();
  /** How many times the walk met a break, reported or not. */
  #met = 0;

  constructor(
    readonly solver: Solver,
    readonly writer: Literal,
  ) {}

  find(reader: SchemaNode): Cause[] {
    const { node } = this.writer;
    this.#explore(
      { path: "", sure: [node], possible: [node], demand: (inner) => inner, find: (value) => ({ value, pointer: "" }) },
      reader,
    );
    return this.causes;
  }

  #ask(site: Site, inner: Demand): Answer {
    return this.solver.bounded(() => this.solver.solve([this.writer, holds(site.demand(inner))]));
  }

  #try(site: Site, reader: SchemaNode, keyword: Cause["keyword"], demand: Demand, key?: string): boolean {
    const answer = this.#ask(site, demand);
    if (answer.is === "empty") return false;
    this.#met++;
    this.causes.push({ site, reader, keyword, key, demand, answer });
    return answer.is === "found";
  }

  #pairKey(site: Site, reader: SchemaNode): string {
    const nodes = [reader, ...new Set(site.possible)];
    for (const node of nodes) if (!this.#numbers.has(node)) this.#numbers.set(node, this.#numbers.size);
    return nodes.map((node) => this.#numbers.get(node)).join();
  }

  #explore(site: Site, reader: SchemaNode): void {
    const { identities } = this.solver;
    if (site.sure.some((node) => identities.of(node) === identities.of(reader))) return;
    if (isNever(reader)) return void this.#try(site, reader, "never", not(reader));
    const pair = this.#pairKey(site, reader);
    const visits = this.#visits.get(pair) ?? 0;
    if (this.#above.has(pair) || visits >= MAX_PLACES_OF_A_CHANGE || this.causes.length >= MAX_CAUSES) {
      if (this.causes.length > 0 || this.#above.has(pair)) return void this.#met++;
    }
    const answer = this.#ask(site, not(reader));
    if (answer.is === "empty") return;

    if (answer.is === "unknown" && this.#above.size >= MAX_UNDECIDED_DEPTH)
      return void this.#try(site, reader, "schema", not(reader));

    const [met, reported] = [this.#met, this.causes.length];
    this.#visits.set(pair, visits + 1);
    this.#above.add(pair);
    const stopped = this.solver.bounded(() => {
      const sure = site.sure.flatMap(facetsOf);
      const shared = new Set(sure.map((facet) => identities.of(facet)));
      for (const facet of facetsOf(reader))
        if (!shared.has(identities.of(facet))) this.#facet({ ...site, sure }, facet);
    });
    this.#above.delete(pair);
    // Where the parts were each proven, the whole is, even if it was too much to prove at once.
    const unexplained =
      this.#above.size === 0
        ? this.causes.length === reported && (answer.is === "found" || this.#met > met)
        : answer.is === "found" && this.#met === met;
    if (stopped || unexplained) this.causes.push({ site, reader, keyword: "schema", demand: not(reader), answer });
    if (this.causes.length > reported) this.#met++;
  }

  #facet(site: Site, facet: Demand): void {
    const { anyOf, oneOf, condition, consequent, alternative } = facet;
    if (isLocal(facet)) this.#local(site, facet);
    else if (facet.not) this.#try(site, facet, "not", facet.not);
    else if (condition) {
      if (consequent) this.#explore(narrowed(site, condition), consequent);
      if (alternative) this.#explore(narrowed(site, not(condition)), alternative);
    } else {
      this.#union(site, facet, anyOf ?? oneOf ?? []);
      if (oneOf) this.#try(site, facet, "overlap", both({ anyOf: oneOf }, not(facet)));
    }
  }

  #local(site: Site, reader: Demand): void {
    const { types } = reader;
    const sure = site.sure.filter(isLocal);
    const writable = jsonTypes.filter((type) => sure.every((node) => typeAllows(node, type)));
    if (writable.some((type) => !typeAllows(reader, type))) this.#try(site, reader, "types", not({ types }));
    if (reader.enum) this.#try(site, reader, "enum", { types, not: { enum: reader.enum } });
    const given = givenBy(sure, this.solver.identities);
    const shown = new Set<string>();
    for (const type of writable.filter((one) => typeAllows(reader, one))) {
      for (const violation of violationsOf({ ...reader, enum: undefined }, type, given)) {
        const { keyword, key } = violation;
        if (!("demand" in violation))
          for (const nested of this.#byName(site, reader, violation)) this.#descend(site, type, nested);
        else if (
          !shown.has(keyword + key) &&
          this.#try(site, reader, keyword, both(only(type), violation.demand), key as string)
        )
          shown.add(keyword + key);
      }
    }
  }

  /** Each property that only the writer declares is a cause of its own. */
  #byName(site: Site, reader: Demand, violation: Nested): Nested[] {
    if (violation.keyword !== "additionalProperties") return [violation];
    const declared = site.possible
      .flatMap(possibleLocals)
      .flatMap((node) => [...(node.properties?.keys() ?? []), ...(node.required ?? [])]);
    const listed = { ...reader, additionalProperties: undefined };
    const names = [...new Set(declared)].filter((name) => schemasOfProperty(listed, name).length === 0);
    return [
      ...names.map((name) => atProperty(violation.keyword, name, violation.child)),
      atOtherProperty(reader, names),
    ];
  }

  #descend(site: Site, type: JsonType, { keyword, key, child, around }: Nested): void {
    const exactly = (node: SchemaNode): SchemaNode[] => {
      if (typeof key === "string") return schemasOfProperty(node, key);
      const item =
        key === undefined ? (node.prefixItems ? undefined : node.items) : (node.prefixItems?.[key] ?? node.items);
      return type === "array" && item ? [item] : [];
    };
    const perhaps = (node: SchemaNode): SchemaNode[] => {
      if (key !== undefined) return exactly(node);
      return (
        type === "array"
          ? [node.prefixItems ?? [], node.items ?? []]
          : [[...(node.patternProperties?.values() ?? [])], node.additionalProperties ?? []]
      ).flat();
    };
    const outer = (inner: Demand): Demand => ({ ...around(inner), types: [type] });
    const inside: Site = {
      path: typeof key === "string" ? childPath(site.path, key) : site.path + (type === "array" ? "[]" : "{}"),
      inUnion: site.inUnion,
      sure: site.sure.flatMap(exactly),
      possible: site.possible.flatMap(possibleLocals).flatMap(perhaps),
      demand: (inner) => site.demand(outer(inner)),
      find: (payload, inner) => {
        const demand = outer(inner);
        const { value, pointer } = site.find(payload, demand);
        const entries = Object.entries(value as Record<string, Json>).slice(demand.someItem?.from ?? 0);
        const { validator } = this.solver;
        const fits = ([name, item]: [string, Json]): boolean =>
          key === undefined
            ? validator.accepts(demand.someProperty?.name, name) && validator.accepts(inner, item)
            : name === String(key);
        const [name = "", item = null] = entries.find(fits) ?? [];
        return { value: item, pointer: `${pointer}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}` };
      },
    };
    if (isNever(child))
      this.#try(inside, child, type === "array" ? "items" : keyword === "properties" ? "never" : keyword, not(child));
    else this.#explore(inside, child);
  }

  /** Takes one kind of rejected value at a time, and looks for its cause in the branch that it was meant for. */
  #union(site: Site, reader: Demand, branches: readonly SchemaNode[]): void {
    const { validator, identities } = this.solver;
    const outlines = outlinesOf(branches, identities);
    const written = site.possible.flatMap(possibleLocals).flatMap((node) => node.oneOf ?? node.anyOf ?? []);
    const rest = [not({ anyOf: branches })];
    while (this.causes.length < MAX_CAUSES) {
      const rejected = both(...rest);
      const answer = this.#ask(site, rejected);
      if (answer.is === "empty") return;
      if (answer.is === "unknown") return void this.#try(site, reader, "anyOf", rejected);
      const { value } = site.find(answer.value, rejected);
      const own = written.filter((branch) => validator.accepts(branch, value));
      const fitting = branches.filter((_, index) => validator.accepts(outlines[index], value));
      const meant = isJsonObject(value) ? nearestBranch(fitting, value) : fitting[0];
      const kind = both(
        only(typeOfValue(value)),
        ...own,
        meant ? (outlines[branches.indexOf(meant)] as Demand) : not({ anyOf: outlines }),
      );
      const here = narrowed(
        own.length > 0
          ? { ...site, sure: [...site.sure, ...own], possible: [...own, ...site.sure.filter(isLocal)] }
          : site,
        both(rejected, kind),
      );
      if (meant) this.#explore({ ...here, inUnion: true }, meant);
      else this.#try(here, reader, "anyOf", rejected);
      rest.push(not(kind));
    }
  }
}

function only(type: JsonType): Demand {
  return type === "number" ? { types: [type], not: { types: ["integer"] } } : { types: [type] };
}

function narrowed(site: Site, condition: Demand): Site {
  return {
    ...site,
    demand: (inner) => site.demand(both(condition, inner)),
    find: (payload, inner) => site.find(payload, both(condition, inner)),
  };
}
