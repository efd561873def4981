import { messageOf } from "../model/input-error.js";
import { didYouMean } from "../model/suggest.js";
import { celExpression } from "../runtime/cel.js";
import { asTime } from "./cel-operators.js";
import { derive, describe, type Scope, type Value, word } from "./cel-scope.js";
import { CelError, type CelType, innerType, isNumberKind, type Kind } from "./cel-types.js";
import { type Code, js } from "./code.js";

/** One call. A method's receiver is its first argument. */
interface Call {
  readonly scope: Scope;
  readonly name: string;
  readonly first: Value;
  readonly args: readonly Value[];
  /** An argument's code, held to a kind. */
  arg(index: number, kind: "string" | "int" | "list"): Code;
}

interface CelFunction {
  readonly arity: readonly number[];
  compile(call: Call): readonly [Code, CelType | Kind];
}

function refuse({ name, first }: Call): never {
  throw new CelError(`${name}() cannot take ${describe(first.type)}.`);
}

function accept(call: Call, ...kinds: Kind[]): Code {
  return call.first.type.kind === "dyn" || kinds.includes(call.first.type.kind) ? call.first.code : refuse(call);
}

function unary(compile: CelFunction["compile"]): CelFunction {
  return { arity: [1], compile };
}

function stringTest(method: string): CelFunction {
  return { arity: [2], compile: ({ arg }) => [js`${arg(0, "string")}.${word(method)}(${arg(1, "string")})`, "bool"] };
}

function search(method: string): CelFunction {
  const offset = ({ arg }: Call): Code => js`${arg(0, "string")}.${word(method)}(${arg(1, "string")})`;
  return { arity: [2], compile: (call) => [call.scope.call("celOffset", call.arg(0, "string"), offset(call)), "int"] };
}

/** A part of a timestamp, in UTC, or a duration's length in periods of `nanosEach`. */
function timePart(part: (date: Code) => Code, nanosEach?: bigint): CelFunction {
  return unary((call) => {
    const { scope, first } = call;
    if (nanosEach && (first.type.kind === "duration" || first.type.time?.kind === "duration"))
      return [js`(${asTime(scope, first, "duration")} / ${nanosEach})`, "int"];
    return [part(scope.call("celDate", asTime(scope, first, "timestamp") ?? refuse(call))), "int"];
  });
}

function integer(call: Call): Code {
  const { scope, first } = call;
  if (first.type.kind === "int") return first.code;
  if (first.type.kind === "timestamp") return scope.call("celPeriods", first.code, 1_000_000_000n);
  const code = accept(call, "double", "decimal", "string");
  return scope.call("celInt", first.type.kind === "decimal" ? scope.call("fractionOf", code) : code);
}

function pattern({ scope, args, arg }: Call): Code {
  const compiled = scope.call("celPattern", arg(1, "string"));
  const text = args[1]?.text;
  if (text === undefined) return compiled;
  try {
    new RegExp(...celExpression(text));
  } catch (error) {
    throw new CelError(`the pattern ${JSON.stringify(text)} is not valid: ${messageOf(error).split(": ").at(-1)}.`);
  }
  scope.patterns.push(text);
  return scope.module.constant("pattern", compiled);
}

const functions: Record<string, CelFunction> = {
  size: unary((call) =>
    call.first.type.kind === "list"
      ? [js`${call.first.code}.length`, "int"]
      : [call.scope.call("celSize", accept(call, "string", "bytes", "map", "record")), "int"],
  ),
  int: unary((call) => [integer(call), "int"]),
  uint: unary((call) => [call.scope.call("celUnsigned", integer(call)), "int"]),
  double: unary((call) => {
    const { scope, first } = call;
    if (scope.exact && isNumberKind(first.type)) return [first.code, "decimal"];
    if (first.type.kind === "decimal") return [js`${scope.call("fractionOf", first.code)}.toNumber()`, "double"];
    return [scope.call("celDouble", accept(call, "int", "double", "string")), "double"];
  }),
  string: unary((call) => [
    call.scope.call("celString", accept(call, "string", "bool", "int", "double", "decimal", "bytes")),
    "string",
  ]),
  bytes: unary(({ scope, arg }) => [scope.call("celBytes", arg(0, "string")), "bytes"]),
  dyn: unary(({ first }) => [first.code, first.type]),
  timestamp: unary((call) => {
    const { scope, first } = call;
    const seconds = first.type.kind === "int" && !first.type.time;
    return [
      seconds ? scope.call("celNanos", first.code, 1e9) : (asTime(scope, first, "timestamp") ?? refuse(call)),
      "timestamp",
    ];
  }),
  duration: unary((call) => [asTime(call.scope, call.first, "duration") ?? refuse(call), "duration"]),
  startsWith: stringTest("startsWith"),
  endsWith: stringTest("endsWith"),
  contains: stringTest("includes"),
  matches: { arity: [2], compile: (call) => [js`${pattern(call)}.test(${call.arg(0, "string")})`, "bool"] },
  indexOf: search("indexOf"),
  lastIndexOf: search("lastIndexOf"),
  lowerAscii: unary(({ scope, arg }) => [scope.call("celAsciiCase", arg(0, "string"), js`false`), "string"]),
  upperAscii: unary(({ scope, arg }) => [scope.call("celAsciiCase", arg(0, "string"), true), "string"]),
  trim: unary(({ arg }) => [js`${arg(0, "string")}.trim()`, "string"]),
  substring: {
    arity: [2, 3],
    compile: ({ scope, args, arg }) => [
      scope.call("celSubstring", arg(0, "string"), arg(1, "int"), args.length > 2 && arg(2, "int")),
      "string",
    ],
  },
  split: {
    arity: [2],
    compile: ({ arg }) => [
      js`${arg(0, "string")}.split(${arg(1, "string")})`,
      { kind: "list", inner: () => ({ kind: "string" }) },
    ],
  },
  join: {
    arity: [1, 2],
    compile: ({ args, arg }) => [js`${arg(0, "list")}.join(${args.length > 1 ? arg(1, "string") : ""})`, "string"],
  },
  sum: unary((call) => {
    const { scope, first, arg } = call;
    const item = innerType(first.type);
    const reduce = (step: Code, zero: Code): Code => js`${arg(0, "list")}.reduce((sum, term) => ${step}, ${zero})`;
    if (item.kind === "int") return [reduce(scope.call("celAdd", js`sum, term ?? 0`), js`0`), "int"];
    if (!isNumberKind(item) && item.kind !== "dyn" && !(item.kind === "string" && item.counts)) return refuse(call);
    if (item.kind !== "double" || scope.exact)
      return [reduce(js`sum.plus(${scope.call("fractionOf", js`term ?? 0`)})`, scope.call("fractionOf", 0)), "decimal"];
    scope.rounds = true;
    return [reduce(js`sum + Number(term)`, js`0`), "double"];
  }),
  getFullYear: timePart((date) => js`${date}.getUTCFullYear()`),
  getMonth: timePart((date) => js`${date}.getUTCMonth()`),
  getDate: timePart((date) => js`${date}.getUTCDate()`),
  getDayOfMonth: timePart((date) => js`(${date}.getUTCDate() - 1)`),
  getDayOfWeek: timePart((date) => js`${date}.getUTCDay()`),
  getHours: timePart((date) => js`${date}.getUTCHours()`, 3_600_000_000_000n),
  getMinutes: timePart((date) => js`${date}.getUTCMinutes()`, 60_000_000_000n),
  getSeconds: timePart((date) => js`${date}.getUTCSeconds()`, 1_000_000_000n),
  getMilliseconds: timePart((date) => js`${date}.getUTCMilliseconds()`, 1_000_000n),
};

export const MACROS = ["all", "exists", "exists_one", "filter", "map"];

export function callFunction(scope: Scope, name: string, args: readonly Value[]): Value {
  const known = Object.hasOwn(functions, name) ? functions[name] : undefined;
  if (!known)
    throw new CelError(`${name}() is not supported.${didYouMean(name, ["has", ...MACROS, ...Object.keys(functions)])}`);
  const [first] = args;
  if (!first || !known.arity.includes(args.length)) {
    const given = args.map(({ type }) => describe(type)).join(" and ");
    throw new CelError(`${name}() is not supported on ${given || "nothing"}.`);
  }
  const arg: Call["arg"] = (index, kind) => scope.expect(args[index] ?? first, kind, `${name}()`);
  const [code, type] = known.compile({ scope, name, first, args, arg });
  return derive(code, type, ...args);
}
