import type { Json } from "../model/json.js";
import type { Code } from "./code.js";

/**
 * How the usual JSON text of a type is read. A plan only has to cover what is common, and be right where it succeeds:
 * any other text, valid or not, goes to the format's decoder of parsed JSON, which also words every error.
 */
export type JsonPlan = (TokenPlan | ConstantsPlan | ContainerPlan | AnyPlan) & {
  /** A condition on what was read, before `convert`. The scan gives up unless it holds. */
  readonly accepts?: (value: Code) => Code;
  /** The decoded value, which is never `undefined`. The scan gives up if this throws a `DecodeError`. */
  readonly convert?: (value: Code) => Code;
};

type ContainerPlan = ListPlan | TuplePlan | MapPlan | RecordPlan | ChoicePlan;

export interface TokenPlan {
  /** A `string` has no lone surrogate. `integer` is a safe integer and `bigint` any, both in plain digits. `number` is finite and rounds no integer. */
  readonly kind: "string" | "integer" | "bigint" | "number" | "boolean" | "null";
  /** For `integer` and `bigint`: the digits may stand in quotes, as in ProtoJSON. */
  readonly quotable?: boolean;
  /** For `string`: `accepts` takes nothing that JSON escapes. */
  readonly isPlain?: boolean;
}

/** One of a few strings, numbers, booleans or null, each with the primitive that it decodes to. */
export interface ConstantsPlan {
  readonly kind: "constants";
  readonly values: readonly (readonly [written: Json, decoded: Code])[];
}

export interface ListPlan {
  readonly kind: "list";
  readonly item: JsonPlan;
}

/** A list whose first items each have their own plan. It may end before any of them. */
export interface TuplePlan {
  readonly kind: "tuple";
  readonly prefix: readonly JsonPlan[];
  readonly item: JsonPlan;
}

/** An object whose keys are kept as they are. */
export interface MapPlan {
  readonly kind: "map";
  readonly value: JsonPlan;
}

/** A recursive type must come back to the same `members` function. */
export interface RecordPlan {
  readonly kind: "record";
  /** A hint for the names of generated functions. */
  readonly name: string;
  /** In the order that the format's encoder writes them. */
  readonly members: () => readonly MemberPlan[];
  /** What an unknown key does: `report` skips it and tells `undeclaredProperties`. */
  readonly unknown: "report" | "give-up";
  /** Other keys that are kept, each by the first entry that takes it. A writer may leave them to `unknown`. */
  readonly rest?: () => readonly RestPlan[];
}

export interface RestPlan {
  /** Absent, it takes every key. */
  readonly takes?: (key: Code) => Code;
  readonly plan: JsonPlan;
}

export interface MemberPlan {
  /** The property of the decoded value. */
  readonly name: string;
  /** The keys that it may be written under, the usual one first. */
  readonly keys: readonly string[];
  readonly plan: JsonPlan;
  /** Where it was not written: give up, leave the property out, or take an expression's value. */
  readonly absent: "give-up" | "omit" | Code;
}

/** The first branch that reads the value decides. */
export interface ChoicePlan {
  readonly kind: "choice";
  readonly branches: readonly JsonPlan[];
}

/** Any value, as `parseExactJson` gives it. With `convert`, it hands one rare part to a decoder of parsed JSON. */
export interface AnyPlan {
  readonly kind: "any";
}
