import { didYouMean } from "../model/suggest.js";
import { celDuration, celTimestamp } from "../runtime/cel-time.js";
import { derive, describe, type Scope, type Value, word } from "./cel-scope.js";
import { CelError, type CelType, commonType, innerType, isNumberKind } from "./cel-types.js";
import { type Code, js } from "./code.js";

export type Arithmetic = "+" | "-" | "*" | "/" | "%";
export type Comparison = "==" | "<" | "<=" | ">" | ">=";
type Time = "timestamp" | "duration";

export const DECIMAL = /^-?\d+(?:\.\d+)?$/;

const ON_INTEGERS = { "+": "celAdd", "-": "celSubtract", "*": "celMultiply", "/": "celDivide", "%": "celRemainder" };
const ON_FRACTIONS = { "+": "plus", "-": "minus", "*": "times", "/": "over" };
const ON_TIMES: Record<string, Time> = {
  "timestamp - timestamp": "duration",
  "timestamp + duration": "timestamp",
  "timestamp - duration": "timestamp",
  "duration + timestamp": "timestamp",
  "duration + duration": "duration",
  "duration - duration": "duration",
};

function mismatch(operator: string, left: Value, right: Value): CelError {
  const hint = left.type.symbols || right.type.symbols ? ' An enum is its value\'s name, as in status == "DONE".' : "";
  return new CelError(`"${operator}" cannot take ${describe(left.type)} and ${describe(right.type)}.${hint}`);
}

function timeOf({ kind, time }: CelType): Time | undefined {
  return kind === "timestamp" || kind === "duration" ? kind : time?.kind;
}

/** The kind of time that a value is, unless it is a number, which counts as a time only beside one. */
function plainTime({ type }: Value): Time | undefined {
  return isNumberKind(type) ? undefined : timeOf(type);
}

/** Code for a value as nanoseconds; undefined if it is not this kind of time. */
export function asTime(scope: Scope, { code, type, text }: Value, kind: Time): Code | undefined {
  if (type.kind === kind) return code;
  // Zero is the same in every unit.
  if (/^0n?$/.test(code.text)) return js`0n`;
  if (text !== undefined) return js`${parseTime(text, kind)}`;
  if ((timeOf(type) ?? kind) !== kind) return undefined;
  if (type.time?.nanosEach !== undefined) return scope.call("celNanos", code, type.time.nanosEach);
  const readable = type.time || type.kind === "string" || type.kind === "dyn";
  return readable ? scope.call(kind === "timestamp" ? "celTimestamp" : "celDuration", code) : undefined;
}

function parseTime(text: string, kind: Time): bigint {
  try {
    return kind === "timestamp" ? celTimestamp(text) : celDuration(text);
  } catch {
    const example = kind === "timestamp" ? "2026-03-01T10:00:00Z" : "1h30m";
    throw new CelError(`${JSON.stringify(text)} is not a ${kind} such as "${example}".`);
  }
}

function numberOrDyn({ type }: Value): boolean {
  return isNumberKind(type) || type.kind === "dyn";
}

function fraction(scope: Scope, value: Value): Code {
  return scope.call("fractionOf", scope.expect(value, "number", "arithmetic"));
}

/** Text with a unit is a decimal beside a number or more such text. As text, "100.00" would be less than "20.00". */
function asCounts(...operands: [Value, Value]): [Value, Value] {
  const isCount = ({ type, text = "" }: Value): boolean =>
    type.counts === true || isNumberKind(type) || DECIMAL.test(text);
  if (!operands.some(({ type }) => type.counts) || !operands.every(isCount)) return operands;
  const asDecimal = (value: Value): Value =>
    // An empty one is unset, which in Protobuf is zero.
    value.type.kind === "string"
      ? { ...value, code: js`(${value.code} || "0")`, text: undefined, type: { ...value.type, kind: "decimal" } }
      : value;
  return [asDecimal(operands[0]), asDecimal(operands[1])];
}

/** A span of time and another number of time, counted in the greatest unit that makes both whole. */
function inCommonUnit(scope: Scope, operands: [Value, Value]): [Value, Value] {
  const months = operands.find(({ type }) => type.calendar);
  const isOtherTime = ({ type }: Value): boolean =>
    type.calendar ? type.calendar !== months?.type.calendar : timeOf(type) !== undefined;
  if (months && operands.some(isOtherTime))
    throw new CelError(
      `${months.type.path} counts months or years, which have no fixed length. Multiply it by one that you choose, in the other's unit.`,
    );
  const [a, b] = operands.map(({ type }) => (isNumberKind(type) ? type.time : undefined));
  const sizes = [a?.nanosEach ?? Number.NaN, b?.nanosEach ?? Number.NaN] as const;
  const hasSpan = a?.kind === "duration" || b?.kind === "duration";
  if (!hasSpan || sizes[0] === sizes[1] || !sizes.every(Number.isSafeInteger)) return operands;
  const divisor = (x: number, y: number): number => (y === 0 ? x : divisor(y, x % y));
  const nanosEach = divisor(...sizes);
  const recounted = (value: Value, size: number): Value => {
    if (size === nanosEach) return value;
    const product = arithmetic(scope, "*", value, derive(js`${size / nanosEach}`, "int"));
    return { ...product, type: { ...product.type, time: { kind: value.type.time?.kind ?? "duration", nanosEach } } };
  };
  return [recounted(operands[0], sizes[0]), recounted(operands[1], sizes[1])];
}

export function arithmetic(scope: Scope, operator: Arithmetic, ...operands: [Value, Value]): Value {
  const [left, right] =
    operator === "+" || operator === "-" ? inCommonUnit(scope, asCounts(...operands)) : asCounts(...operands);
  const kinds = [left.type.kind, right.type.kind];
  const both = (kind: string): boolean =>
    kinds.some((is) => is === kind) && kinds.every((is) => is === kind || is === "dyn");
  if (operator === "+" && both("string")) {
    return derive(
      js`(${scope.expect(left, "string", '"+"')} + ${scope.expect(right, "string", '"+"')})`,
      "string",
      left,
      right,
    );
  }
  if (operator === "+" && both("list")) {
    const joined = js`[...${scope.expect(left, "list", '"+"')}, ...${scope.expect(right, "list", '"+"')}]`;
    const inner = (): CelType => commonType([innerType(left.type), innerType(right.type)]);
    return derive(joined, { kind: "list", inner }, left, right);
  }
  if (plainTime(left) || plainTime(right) || (operator === "-" && differingUnits(left.type, right.type)))
    return timeArithmetic(scope, operator, left, right);
  if (!numberOrDyn(left) || !numberOrDyn(right)) throw mismatch(operator, left, right);
  const time = timeAfter(operator, left.type, right.type);
  if (
    kinds.every((kind) => kind === "int") ||
    (operator === "%" && kinds.every((kind) => kind === "int" || kind === "dyn"))
  ) {
    const code = scope.call(
      ON_INTEGERS[operator],
      scope.expect(left, "int", operator),
      scope.expect(right, "int", operator),
    );
    return derive(code, { kind: "int", time }, left, right);
  }
  if (operator === "%") throw mismatch(operator, left, right);
  if (scope.exact || kinds.includes("decimal") || kinds.includes("dyn")) {
    const code = js`${fraction(scope, left)}.${word(ON_FRACTIONS[operator])}(${fraction(scope, right)})`;
    return derive(code, { kind: "decimal", time }, left, right);
  }
  scope.rounds = true;
  return derive(
    js`(Number(${left.code}) ${word(operator)} Number(${right.code}))`,
    { kind: "double", time },
    left,
    right,
  );
}

/** A date plus 30 is still a count of days since 1970, and two dates are so many days apart. */
function timeAfter(operator: Arithmetic, { time: a }: CelType, { time: b }: CelType): CelType["time"] {
  const [isFirst, isSecond] = [a?.kind === "timestamp", b?.kind === "timestamp"];
  if (!isFirst && !isSecond) return operator === "+" || operator === "-" ? (a ?? b) : undefined;
  if (operator === "+") return isFirst === isSecond ? undefined : isFirst ? a : b;
  return operator === "-" && a && isFirst ? { ...a, kind: isSecond ? "duration" : "timestamp" } : undefined;
}

function timeArithmetic(scope: Scope, operator: Arithmetic, left: Value, right: Value): Value {
  const [first, second] = [timeOf(left.type) ?? "timestamp", timeOf(right.type) ?? "timestamp"];
  const result = ON_TIMES[`${first} ${operator} ${second}`];
  const [a, b] = [asTime(scope, left, first), asTime(scope, right, second)];
  if (!result || !a || !b) throw mismatch(operator, left, right);
  return derive(js`(${a} ${word(operator)} ${b})`, result, left, right);
}

export function negate(scope: Scope, value: Value): Value {
  const { kind } = value.type;
  if (kind === "int" || kind === "double" || kind === "duration") return derive(js`(-${value.code})`, kind, value);
  return arithmetic(scope, "-", derive(js`0`, "int"), value);
}

export function compare(scope: Scope, operator: Comparison, left: Value, right: Value): Value {
  return derive(js`(${comparison(scope, operator, left, right)})`, "bool", left, right);
}

function comparison(scope: Scope, operator: Comparison, ...operands: [Value, Value]): Code {
  const [left, right] = inCommonUnit(scope, asCounts(...operands));
  const kinds = [left.type.kind, right.type.kind];
  const sign = word(operator);
  const time = plainTime(left) ?? plainTime(right) ?? differingUnits(left.type, right.type) ?? besideText(left, right);
  if (time && !(operator === "==" && (left.text === "" || right.text === ""))) {
    const [a, b] = [asTime(scope, left, time), asTime(scope, right, time)];
    if (!a || !b) throw mismatch(operator, left, right);
    return js`${a} ${sign} ${b}`;
  }
  if (kinds.includes("decimal") && numberOrDyn(left) && numberOrDyn(right))
    return js`${fraction(scope, left)}.compare(${fraction(scope, right)}) ${sign} 0`;
  // JavaScript compares a number with a bigint exactly, as long as `==` is the loose one.
  if (isNumberKind(left.type) && isNumberKind(right.type)) return js`${left.code} ${sign} ${right.code}`;
  if (kinds[0] !== kinds[1] && !kinds.includes("dyn")) throw mismatch(operator, left, right);
  if (operator === "==") {
    checkSymbol(left.type, right.text);
    checkSymbol(right.type, left.text);
    const primitive = kinds.includes("string") || kinds.includes("bool");
    return primitive ? js`${left.code} === ${right.code}` : scope.call("sameValue", left.code, right.code);
  }
  if (kinds.every((kind) => kind === "bool")) return js`${left.code} ${sign} ${right.code}`;
  if (kinds.some((kind) => ["list", "map", "record", "null"].includes(kind))) throw mismatch(operator, left, right);
  return js`${scope.call("celCompare", left.code, right.code)} ${sign} 0`;
}

/** A number with a unit of time is compared with a literal such as "2026-03-01" as that time. */
function besideText(left: Value, right: Value): Time | undefined {
  return left.text !== undefined ? right.type.time?.kind : right.text !== undefined ? left.type.time?.kind : undefined;
}

/** Two instants that are counted in different units are compared as instants. */
function differingUnits({ time: a }: CelType, { time: b }: CelType): Time | undefined {
  return a?.kind === "timestamp" && b?.kind === "timestamp" && a.nanosEach !== b.nanosEach ? "timestamp" : undefined;
}

/** Two values that may stand for each other: as instants, if they count time in different units. */
export function inOneUnit(scope: Scope, a: Value, b: Value): [Value, Value] {
  if (!differingUnits(a.type, b.type)) return [a, b];
  const asInstant = (value: Value): Value =>
    derive(asTime(scope, value, "timestamp") ?? value.code, "timestamp", value);
  return [asInstant(a), asInstant(b)];
}

/** A misspelt enum value would make an invariant quietly always true, or always false. */
export function checkSymbol({ symbols, path }: CelType, text: string | undefined): void {
  if (!symbols || text === undefined || symbols.includes(text)) return;
  throw new CelError(`${path ?? "the enum"} has no value ${JSON.stringify(text)}.${didYouMean(text, symbols)}`);
}

export function membership(scope: Scope, item: Value, holder: Value): Value {
  const { kind } = holder.type;
  if (kind === "map" || kind === "record")
    return derive(js`(${scope.call("celIndex", holder.code, item.code)} !== undefined)`, "bool", item, holder);
  if (kind !== "list" && kind !== "dyn") throw mismatch("in", item, holder);
  const each = derive(scope.local("item"), innerType(holder.type));
  const items = kind === "list" ? holder.code : scope.call("celItems", holder.code);
  const sought = { ...item, code: scope.local("sought") };
  const found = js`${items}.some((${each.code}) => ${each.code} !== null && ${comparison(scope, "==", sought, each)})`;
  return derive(js`((${sought.code}) => ${found})(${item.code})`, "bool", item, holder);
}
