import { canonicalJson, type Json } from "../../../model/json.js";
import { CodecError } from "../../../runtime/errors.js";
import { isWide } from "../formats.js";
import { Identities } from "../identity.js";
import { type JsonType, typeAllows, typeOfValue } from "../node.js";
import { Validator } from "./accepts.js";
import { findArray } from "./arrays.js";
import { Assumptions, type Choice, possibleLocals } from "./assumptions.js";
import { isLocal } from "./facets.js";
import {
  type Answer,
  cached,
  type Demand,
  EMPTY,
  firstFound,
  found,
  type Goal,
  type Literal,
  type Search,
  Undecidable,
  unknown,
} from "./goal.js";
import { findNumber } from "./numbers.js";
import { findObject } from "./objects.js";
import { findString } from "./strings.js";

/** Steps, not seconds, so that a verdict does not depend on the machine.  */
const STEPS_PER_QUESTION = 3_000_000;
const STEPS_IN_ALL = 12_000_000;
const MAX_VALUE_DEPTH = 250;
const MAX_WITNESS_SIZE = 40_000_000;

/** In the order that gives small, plain witnesses. `number` stands for numbers with a fraction. */
const TYPES: readonly JsonType[] = ["string", "integer", "boolean", "number", "null", "array", "object"];

export function demandIdentities(): Identities {
  const numbers = new Map<string, string>();
  const identities: Identities = new Identities({
    other(field, value): string | undefined {
      if (field !== "someItem" && field !== "someProperty")
        return /^not|^repeats/.test(field) ? canonicalJson(value) : undefined;
      return Object.values(value as Record<string, Demand | number>)
        .map((part) => (typeof part === "number" ? part : identities.of(part)))
        .join();
    },
    shorten(description): string {
      let id = numbers.get(description);
      if (id === undefined) {
        id = `#${numbers.size}`;
        numbers.set(description, id);
      }
      return id;
    },
  });
  return identities;
}

/**
 * Finds a value that meets a goal, or proves that there is none. It builds a value from the local schemas assumed so
 * far, and splits into cases only on a union, condition or negation that this value does not already satisfy.
 */
export class Solver implements Search {
  readonly validator = new Validator((steps) => this.spend(steps));
  readonly #answers = new Map<string, Answer>();
  /** Goals being solved, and whether each was taken to be empty on meeting itself. */
  readonly #open = new Map<string, boolean>();
  /** Goals that found nothing, perhaps only because an open one was taken to be empty. */
  readonly #provisional: string[] = [];
  #steps = 0;
  #limit = 0;

  constructor(readonly identities: Identities) {}

  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > this.#limit) throw new Undecidable("the schemas combine in too many ways to try them all");
  }

  /** Runs one question with an allowance of its own, which is small once the comparison has used up its total. */
  afresh<Result>(question: () => Result): Result {
    this.#limit = Math.min(
      this.#steps + STEPS_PER_QUESTION,
      Math.max(STEPS_IN_ALL, this.#steps + STEPS_PER_QUESTION / 300),
    );
    return question();
  }

  /** Runs one question, and answers `unknown` if it meets a limit. */
  bounded<Result>(question: () => Result): Result | Answer {
    try {
      return this.afresh(question);
    } catch (error) {
      for (const key of this.#provisional) this.#answers.delete(key);
      if (error instanceof RangeError) return unknown("the schemas nest too deeply");
      if (error instanceof CodecError) return unknown("a pattern takes too long to match");
      if (error instanceof Undecidable) return unknown(error.message);
      throw error;
    } finally {
      this.#open.clear();
      this.#provisional.length = 0;
    }
  }

  solve(goal: Goal): Answer {
    this.spend(1 + goal.length);
    const key = goal
      .map(({ node, role }) => role.charAt(0) + this.identities.of(node))
      .sort()
      .join("");
    const known = this.#answers.get(key);
    if (known) return known;
    // Values are finite, so a smallest one never needs another of its own kind inside it.
    if (this.#open.has(key)) {
      this.#open.set(key, true);
      return EMPTY;
    }
    if (this.#open.size > MAX_VALUE_DEPTH) throw new Undecidable(`values nest deeper than ${MAX_VALUE_DEPTH} levels`);
    const mark = this.#provisional.length;
    this.#open.set(key, false);
    let answer = firstFound(TYPES, (type) => {
      if (goal.some(({ node, role }) => (role === "writes" || role === "holds") && !typeAllows(node, type)))
        return EMPTY;
      const assumed = new Assumptions(type, this.identities, this.validator.spend);
      return assumed.with(goal, () => this.#search(goal, assumed, new Set())) ?? EMPTY;
    });
    if (answer.is === "found" && sizeOf(answer.value) > MAX_WITNESS_SIZE) {
      answer = unknown(`a payload that shows the difference would hold over ${MAX_WITNESS_SIZE} values and characters`);
    }
    if (answer.is !== "empty" && this.#open.get(key))
      for (const stale of this.#provisional.splice(mark)) this.#answers.delete(stale);
    this.#open.delete(key);
    this.#answers.set(key, answer);
    if (answer.is !== "found") this.#provisional.push(key);
    return answer;
  }

  #isTrue({ node, role }: Literal, value: Json): boolean {
    return role === "declares" || this.validator.accepts(node, value) === (role !== "fails");
  }

  #search(goal: Goal, assumed: Assumptions, settled: Set<Choice>): Answer {
    const answer = this.#build(goal, assumed, settled);
    if (answer.is === "empty" || (answer.is === "found" && listedValues(assumed))) return answer;
    const pending = assumed.choices.filter((choice) => !settled.has(choice));
    const unmet = pending.filter(
      ({ literal, optional }) => !optional && (answer.is === "unknown" || !this.#isTrue(literal, answer.value)),
    );
    // Which properties a producer may write is known only when all of the writer's branches are chosen.
    const nested = assumed.type === "object" || assumed.type === "array";
    const choice =
      unmet.length > 0
        ? this.#narrowest(goal, assumed, settled, unmet)
        : pending.find(({ literal }) => nested && literal.role === "writes");
    if (!choice) return answer;
    settled.add(choice);
    const result = firstFound(
      assumed.options(choice),
      (option) => assumed.with(option, () => this.#search(goal, assumed, settled)) ?? EMPTY,
    );
    settled.delete(choice);
    return result;
  }

  /** A choice with at most one way left; else one that splits a negated schema, then a union, then any. */
  #narrowest(goal: Goal, assumed: Assumptions, settled: Set<Choice>, choices: readonly Choice[]): Choice | undefined {
    if (choices.length === 1) return choices[0];
    const forced = choices.find((choice) => {
      let ways = 0;
      for (const option of assumed.options(choice)) {
        if (assumed.with(option, () => this.#build(goal, assumed, settled).is !== "empty") && ++ways > 1) return false;
      }
      return true;
    });
    const splitting = ({ literal }: Choice): boolean =>
      literal.role === "fails" && !isLocal(literal.node) && !literal.node.oneOf;
    return forced ?? choices.find(splitting) ?? choices.find(({ literal }) => literal.role !== "fails") ?? choices[0];
  }

  /** A value for the local schemas alone. Out of an `enum`, it is one for the whole goal. */
  #build(goal: Goal, assumed: Assumptions, settled: ReadonlySet<Choice>): Answer {
    const { type, locals, choices } = assumed;
    this.spend(locals.length + choices.length);
    const listed = listedValues(assumed);
    if (listed) {
      const wide = locals.some(({ node }) => isWide(node.format));
      return firstFound(listed, (exact) => {
        const value = typeof exact === "bigint" && !wide ? Number(exact) : exact;
        return typeOfValue(value) === type && goal.every((literal) => this.#isTrue(literal, value))
          ? found(value)
          : EMPTY;
      });
    }
    if (type === "array" || type === "object") {
      const undecided = choices.filter((choice) => choice.literal.role === "writes" && !settled.has(choice));
      const declaring = undecided.flatMap(({ literal }) =>
        possibleLocals(literal.node).map((node): Literal => ({ node, role: "declares" })),
      );
      const literals = declaring.length > 0 ? [...declaring, ...locals] : [...locals];
      return type === "array" ? findArray(literals, this) : findObject(literals, this, this.validator);
    }
    const nodes = locals.flatMap(({ node, role }) => (role === "declares" ? [] : node));
    const accepts = (value: Json): boolean => nodes.every((node) => this.validator.accepts(node, value));
    if (type === "string") return findString(nodes, accepts, this);
    if (type === "integer" || type === "number") return findNumber(nodes, type === "integer", accepts, this);
    return firstFound(type === "null" ? [null] : [true, false], (value) => (accepts(value) ? found(value) : EMPTY));
  }
}

/** A witness shares its parts, so it can be far larger than the work of building it. */
function sizeOf(value: Json | undefined): number {
  return typeof value === "object" && value !== null
    ? sizeOfContainer(value)
    : 1 + (typeof value === "string" ? value.length : 0);
}

const sizeOfContainer = cached((container: object): number =>
  Object.values(container).reduce((sum, inner) => sum + sizeOf(inner), 1),
);

function listedValues({ locals }: Assumptions): readonly Json[] | undefined {
  return locals.find(({ node, role }) => node.enum && role !== "declares")?.node.enum;
}
