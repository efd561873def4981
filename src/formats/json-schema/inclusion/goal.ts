import type { Json } from "../../../model/json.js";
import type { Numeric, SchemaNode } from "../node.js";

/** A schema that can also say the opposite of each keyword, which JSON Schema itself cannot. What is added here is never negated, and stands only in a schema that combines no others. */
export interface Demand extends SchemaNode {
  readonly notEnum?: readonly Json[];
  readonly notPattern?: string;
  readonly notFormat?: string;
  readonly notMultipleOf?: Numeric;
  readonly repeatsItem?: boolean;
  readonly someItem?: { readonly from: number; readonly value: Demand };
  readonly someProperty?: { readonly name: Demand; readonly value: Demand };
}

/**
 * How a value stands to a schema. `writes` is `holds` for a producer that writes only declared properties; `declares`
 * constrains nothing, and only adds to the properties that such a producer may write.
 */
export type Role = "writes" | "holds" | "fails" | "declares";

export interface Literal {
  readonly node: Demand;
  readonly role: Role;
}

/** A value is wanted for which all of these are true. */
export type Goal = readonly Literal[];

export type Answer =
  | { readonly is: "found"; readonly value: Json }
  | { readonly is: "empty" }
  | { readonly is: "unknown"; readonly reason: string };

export const EMPTY: Answer = { is: "empty" };
export const found = (value: Json): Answer => ({ is: "found", value });
export const unknown = (reason: string): Answer => ({ is: "unknown", reason });

export const holds = (node: Demand): Literal => ({ node, role: "holds" });
export const fails = (node: Demand): Literal => ({ node, role: "fails" });

export const ANYTHING: Demand = {};
export const NOTHING: Demand = { types: [] };

/** What the parts that build arrays, objects and strings need from the search. */
export interface Search {
  solve(goal: Goal): Answer;
  /** Counts work, and throws `Undecidable` when there has been too much. */
  spend(steps: number): void;
}

/** Ends one question. The message is the reason, and follows "because". */
export class Undecidable extends Error {}

/** The first value found; else empty only if every answer is. */
export function firstFound<Option>(options: Iterable<Option>, attempt: (option: Option) => Answer): Answer {
  let result = EMPTY;
  for (const option of options) {
    const answer = attempt(option);
    if (answer.is === "found") return answer;
    if (result.is === "empty") result = answer;
  }
  return result;
}

/** Remembers a function of an object for as long as the object lives. */
export function cached<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    let value = values.get(key);
    if (value === undefined) {
      value = compute(key);
      values.set(key, value);
    }
    return value;
  };
}

export const not = cached((node: Demand): Demand => ({ not: node }));

type Limit = "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties";

/** The tightest lower and upper limit that the nodes set. */
export function limits(nodes: readonly Demand[], lower: Limit, upper: Limit): [number, number] {
  let [least, most] = [0, Number.POSITIVE_INFINITY];
  for (const node of nodes) {
    least = Math.max(least, node[lower] ?? least);
    most = Math.min(most, node[upper] ?? most);
  }
  return [least, most];
}
