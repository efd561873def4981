import { type ASTNode, ParseError, parse } from "@marcbachmann/cel-js";
import { remembered } from "../model/remembered.js";
import type { Field, Shape } from "../model/shape.js";
import { celExpression } from "../runtime/cel.js";
import { backtracksExponentially, boundPatterns } from "./bounded-pattern.js";
import { Compiler, tooDeep } from "./cel-compile.js";
import { derive, orAbsent, Scope } from "./cel-scope.js";
import { CelError, typeOf } from "./cel-types.js";
import { type Code, join, js } from "./code.js";
import { ModuleWriter } from "./module.js";

boundPatterns();

export interface Predicate {
  /** Names `(value) => boolean | undefined`, which never throws. It gives `undefined` if it needs an absent field. */
  readonly test: Code;
  /** The deepest fields that it reads, such as `lines[].price`. */
  readonly paths: readonly string[];
  readonly patterns: readonly string[];
}

/** Compiles CEL over a value of `shape` to plain JavaScript. Throws `CelError`. */
export function emitPredicate(module: ModuleWriter, expression: string, shape: Shape): Predicate {
  const ast = parseCel(expression);
  const scope = new Scope(module, false);
  const asWritten = emitFunction(scope, ast, shape);
  const read = [...scope.paths];
  const paths = read.filter(
    (path) => !read.some((other) => /^[.[{]/.test(other.slice(path.length)) && other.startsWith(path)),
  );
  const { patterns } = scope;
  if (!scope.rounds) return { test: asWritten, paths, patterns };
  // 0.1 + 0.2 is not 0.3 in floating point, so what fails there is tried again on the decimals that were written.
  const exactly = emitFunction(new Scope(module, true), ast, shape);
  const either = (name: Code): Code =>
    js`function ${name}(value) {\nreturn ${asWritten}(value) || ${exactly}(value);\n}`;
  return { test: module.function(scope, "holdsEither", either), paths, patterns };
}

function emitFunction(scope: Scope, ast: ASTNode, shape: Shape): Code {
  const root = derive(js`value`, typeOf(shape, ""));
  const result = new Compiler(scope, root).condition(ast, "the expression");
  const temporaries = scope.temporaries.length > 0 && js`let ${join(scope.temporaries, ", ")};`;
  const body = [temporaries, js`try {\nreturn ${orAbsent(result)};\n} catch {\nreturn false;\n}`];
  return scope.module.function(scope, "holds", (name) => js`function ${name}(value) {\n${body}\n}`);
}

// Each rule, codec and version asks for the same few.
const parsed = remembered((expression: string) => parse(expression).ast, 1000);

function parseCel(expression: string): ASTNode {
  try {
    return parsed(expression);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    if (!(error instanceof ParseError)) throw error;
    const reserved = /^Reserved identifier: (\w+)/.exec(error.summary)?.[1];
    if (reserved) throw new CelError(`"${reserved}" is a reserved word in CEL; write this.${reserved}.`);
    throw new CelError(`not valid CEL at character ${(error.range?.start ?? 0) + 1}: ${error.summary}.`);
  }
}

/** Why an invariant cannot be compiled, as a sentence: its syntax, a field, a type or a function. */
export function celProblem(expression: string, shape: Shape): string | undefined {
  try {
    emitPredicate(new ModuleWriter(), expression, shape);
    return undefined;
  } catch (error) {
    if (error instanceof CelError) return error.message;
    throw error;
  }
}

/** Why an invariant may not be declared: it cannot be compiled, or it could hang the generated code that runs it. */
export function invariantProblem(expression: string, shape: Shape): string | undefined {
  const problem = celProblem(expression, shape);
  if (problem || !expression.includes("matches")) return problem;
  const { patterns } = emitPredicate(new ModuleWriter(), expression, shape);
  const slow = patterns.find((pattern) => backtracksExponentially(...celExpression(pattern)));
  return (
    slow &&
    `the pattern ${JSON.stringify(slow)} can take exponential time in JavaScript. Let each loop match a text in only one way: a+ for (a+)+.`
  );
}

function column(name: string, shape: Shape): Field {
  return { name, shape, optional: true, deprecated: false };
}

const text: Shape = { kind: "scalar", type: "string" };

/** What an `assignVersions` predicate can read. */
export const assignmentShape: Shape = {
  kind: "record",
  fields: [
    column("payload", { kind: "unknown" }),
    column("occurredAt", { ...text, label: "date-time" }),
    ...["eventId", "aggregateId", "aggregateType"].map((name) => column(name, text)),
    column("aggregateVersion", { kind: "scalar", type: "int64" }),
  ],
};

export function assignmentProblem(when: string): string | undefined {
  return celProblem(when, assignmentShape);
}
