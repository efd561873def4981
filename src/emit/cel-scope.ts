import { CelError, type CelType, isNumberKind, type Kind } from "./cel-types.js";
import { Code, join, js, local, type Part } from "./code.js";
import type { ModuleWriter } from "./module.js";

/** A compiled expression. Its code has no effects, so it may be repeated. */
export interface Value {
  readonly code: Code;
  readonly type: CelType;
  /** Conditions to test, once and in order, before the code runs. If one is false, a field is absent. */
  readonly guards: readonly Code[];
  /** Set for a string literal. */
  readonly text?: string;
}

/** A value that needs all that its operands need. */
export function derive(code: Code, type: CelType | Kind, ...operands: Value[]): Value {
  const guards = [...new Set(operands.flatMap((operand) => operand.guards))];
  return { code, type: typeof type === "string" ? { kind: type } : type, guards };
}

/** An expression for the value, or for `undefined` where a field that it needs is absent. */
export function orAbsent({ code, guards }: Value): Code {
  return guards.length === 0 ? code : js`(${join(guards, " && ")} ? ${code} : undefined)`;
}

const TIME_HELPERS = new Set(["celTimestamp", "celDuration", "celNanos", "celPeriods", "celDate"]);

/** What the parts of one expression share while it is compiled. */
export class Scope {
  readonly temporaries: Code[] = [];
  readonly paths = new Set<string>();
  /** The literal patterns of `matches`. */
  readonly patterns: string[] = [];
  /** Counts helper calls, which alone can throw. */
  calls = 0;
  /** How many operations enclose the one being compiled. */
  depth = 0;
  /** Some arithmetic was done in floating point. */
  rounds = false;
  #locals = 0;

  /** With `exact`, arithmetic on doubles is done on the decimals that they print as. */
  constructor(
    readonly module: ModuleWriter,
    readonly exact: boolean,
  ) {}

  call(helper: string, ...args: Part[]): Code {
    this.calls++;
    const own = helper === "fractionOf" ? "fraction" : helper === "sameValue" ? "same" : "cel";
    return js`${this.module.runtime(TIME_HELPERS.has(helper) ? "cel-time" : own, helper)}(${join(args, ", ")})`;
  }

  local(stem: string): Code {
    return local(stem, this.#locals++);
  }

  /** The same value, for code that may give `undefined` or `null`. */
  maybe({ code, type, guards }: Value): Value {
    const temporary = this.local("t");
    this.temporaries.push(temporary);
    return { code: temporary, type, guards: [...guards, js`(${temporary} = ${code}) != null`] };
  }

  /** Code for a value that `what` needs to be of one kind. */
  expect(value: Value, kind: "bool" | "string" | "number" | "list" | "int", what: string): Code {
    const { type, code } = value;
    if (type.kind === "dyn") return this.call("celExpect", code, kind === "int" ? "number" : kind);
    if (kind === "number" ? isNumberKind(type) : type.kind === kind) return code;
    throw new CelError(`${what} needs ${article(kind)}, not ${describe(type)}.`);
  }
}

function article(kind: string): string {
  return `${kind === "int" ? "an" : kind === "bytes" || kind === "null" ? "" : "a"} ${kind}`.trim();
}

export function describe({ kind, path, symbols }: CelType): string {
  return `${symbols ? "an enum" : article(kind)}${path ? ` (${path})` : ""}`;
}

/** An operator or method name from a fixed table, never from a schema. */
export function word(text: string): Code {
  return new Code(text);
}
