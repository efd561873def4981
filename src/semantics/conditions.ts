import { type Field, heldShapes, isNumeric, type Shape } from "../model/shape.js";

/* A CEL condition in a form that is the same however it was spelt, so that one can be seen to follow from another. */

export interface Node {
  readonly op: string;
  readonly args: unknown;
}

/** An expression, and the shape of its value where it is a field or an item of one. */
interface Term {
  readonly text: string;
  readonly shape?: Shape;
}

export interface Scope {
  readonly root: Shape;
  /** The name that a field goes by in both versions. */
  readonly nameOf: (field: Field) => string;
  /** The variables of the macros around. */
  readonly bound: ReadonlyMap<string, Term>;
}

const MIRRORED: Readonly<Record<string, string>> = { ">": "<", ">=": "<=" };
const COMMUTATIVE = ["==", "!=", "&&", "||", "*"];
const MACROS = ["all", "exists", "exists_one", "map", "filter"];

function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null && "op" in value;
}

/** The operands of a chain such as `a && b && c`. */
export function chained(op: string, node: Node): Node[] {
  return node.op === op ? (node.args as Node[]).flatMap((operand) => chained(op, operand)) : [node];
}

function member({ text, shape }: Term, name: string, scope: Scope): Term {
  const fields = shape ? heldShapes(shape).flatMap((held) => (held.kind === "record" ? held.fields : [])) : [];
  const field = fields.find((candidate) => candidate.name === name);
  return { text: `${text}.${field ? scope.nameOf(field) : name}`, shape: field?.shape };
}

function termOf(part: unknown, scope: Scope): Term {
  if (Array.isArray(part)) return { text: `[${part.map((item) => termOf(item, scope).text)}]` };
  if (!isNode(part)) return { text: String(part) };
  const { op, args } = part;
  if (op === "value") return { text: `${typeof args}:${JSON.stringify(String(args))}` };
  if (op === "id") {
    const payload = { text: "", shape: scope.root };
    return scope.bound.get(String(args)) ?? (args === "this" ? payload : member(payload, String(args), scope));
  }
  const [first, second, third] = [args].flat();
  if (op === ".") return member(termOf(first, scope), String(second), scope);
  if (op === "[]") {
    const holder = termOf(first, scope);
    if (isNode(second) && second.op === "value" && typeof second.args === "string")
      return member(holder, second.args, scope);
    return { text: `${holder.text}[${termOf(second, scope).text}]`, shape: holder.shape };
  }
  if (op === "rcall" && first === "size") return termOf({ op: "call", args: [first, [second]] }, scope);
  if (op === "rcall" && MACROS.includes(String(first))) {
    const [list, [variable, ...bodies]] = [termOf(second, scope), third as Node[]];
    // The variable is also kept under its depth, so that one which hides another still counts.
    const item = { text: `$${scope.bound.size}`, shape: list.shape };
    const inner = { ...scope, bound: new Map(scope.bound).set(item.text, item).set(String(variable?.args), item) };
    const terms = bodies.map((body) => termOf(body, inner));
    const shape = first === "filter" ? list.shape : terms.at(-1)?.shape;
    return { text: `${first}(${list.text},${terms.map(({ text }) => text)})`, shape };
  }
  const operands = [args].flat().map((operand) => termOf(operand, scope).text);
  if (COMMUTATIVE.includes(op)) operands.sort();
  const mirror = MIRRORED[op];
  return { text: `${mirror ?? op}(${mirror ? operands.reverse() : operands})` };
}

/** A comparison of numbers, as `sum of terms + constant  op  0`. */
interface Bound {
  readonly terms: ReadonlyMap<string, number>;
  readonly constant: number;
  readonly op: string;
}

function boundOf({ op, args }: Node, scope: Scope): Bound | undefined {
  if (!["==", "<", "<=", ">", ">="].includes(op)) return undefined;
  const terms = new Map<string, number>();
  let constant = 0;
  // `+` joins text and lists too, where order counts; one number among the terms rules that out.
  let isOfNumbers = false;
  const add = (node: Node, sign: number): void => {
    const [left, right] = [node.args].flat() as [Node, Node];
    const number =
      node.op === "value" && ["number", "bigint"].includes(typeof node.args) ? Number(node.args) : Number.NaN;
    if (node.op === "-_") add(left, -sign);
    else if (node.op === "+" || node.op === "-") {
      add(left, sign);
      add(right, node.op === "+" ? sign : -sign);
    } else if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) {
      constant += sign * number;
      isOfNumbers = true;
    } else {
      const { text, shape } = termOf(node, scope);
      terms.set(text, (terms.get(text) ?? 0) + sign);
      isOfNumbers ||= (shape?.kind === "union" ? shape.branches : shape ? [shape] : []).some(isNumeric);
    }
  };
  const sign = op in MIRRORED ? -1 : 1;
  for (const [at, side] of (args as Node[]).entries()) add(side, at === 0 ? sign : -sign);
  return isOfNumbers ? { terms, constant, op: MIRRORED[op] ?? op } : undefined;
}

function isWithin(tight: Bound, loose: Bound): boolean {
  return (tight.op === "==" ? [1, -1] : [1]).some((sign) => {
    const isAlike =
      tight.terms.size === loose.terms.size &&
      [...tight.terms].every(([text, times]) => loose.terms.get(text) === sign * times);
    const slack = sign * tight.constant - loose.constant;
    if (!isAlike) return false;
    if (loose.op === "==") return tight.op === "==" && slack === 0;
    return slack > 0 || (slack === 0 && (loose.op === "<=" || tight.op === "<"));
  });
}

/** Its alternatives, of which one must hold. */
export type Condition = readonly { readonly text: string; readonly bound?: Bound }[];

/** `a in [1, 2]` is `a == 1 || a == 2`. */
function alternativesOf(node: Node): Node[] {
  const [item, list] = node.op === "in" ? (node.args as Node[]) : [];
  const values = list?.op === "list" ? (list.args as Node[]) : [];
  const isListed = values.length > 0 && values.every(({ op }) => op === "value");
  return isListed ? values.map((value) => ({ op: "==", args: [item, value] })) : [node];
}

export function conditionOf(node: Node, scope: Scope): Condition {
  return chained("||", node)
    .flatMap(alternativesOf)
    .map((one) => ({ text: termOf(one, scope).text, bound: boundOf(one, scope) }));
}

export function follows(conclusion: Condition, premise: Condition): boolean {
  return premise.every(({ text, bound }) =>
    conclusion.some((other) => other.text === text || (bound && other.bound && isWithin(bound, other.bound))),
  );
}
