import type { ASTNode } from "@marcbachmann/cel-js";
import { didYouMean } from "../model/suggest.js";
import { callFunction, MACROS } from "./cel-functions.js";
import { arithmetic, checkSymbol, compare, DECIMAL, inOneUnit, membership, negate } from "./cel-operators.js";
import { derive, describe, orAbsent, type Scope, type Value } from "./cel-scope.js";
import { CelError, type CelType, commonType, DYN, fieldType, innerType, typeOf } from "./cel-types.js";
import { type Code, get, join, js, literal } from "./code.js";

type Variables = ReadonlyMap<string, Value>;

/** A chain such as `a + b + c` nests too. Far past this, JavaScript's own parser runs out of stack. */
const MAX_DEPTH = 500;
const MAX_CODE_LENGTH = 1_000_000;

export function tooDeep(): CelError {
  return new CelError(`it chains or nests more than ${MAX_DEPTH} operations; split it into several.`);
}

/** The operands of `a && b && c`, in order. */
function termsOf(chain: ASTNode): ASTNode[] {
  const terms: ASTNode[] = [];
  let node = chain;
  for (; (node.op === "&&" || node.op === "||") && node.op === chain.op; node = node.args[0]) terms.push(node.args[1]);
  return [node, ...terms.reverse()];
}

/** Turns a parsed expression into JavaScript, checking its types on the way. */
export class Compiler {
  /** Any name that is not a variable is a field of `root`. */
  constructor(
    readonly scope: Scope,
    readonly root: Value,
    readonly variables: Variables = new Map(),
  ) {}

  condition(node: ASTNode, what: string): Value {
    const value = this.compile(node);
    return derive(this.scope.expect(value, "bool", what), "bool", value);
  }

  compile(node: ASTNode): Value {
    if (++this.scope.depth > MAX_DEPTH) throw tooDeep();
    const value = this.#operation(node);
    this.scope.depth--;
    // Each use of a `cel.bind` variable repeats its code.
    if (value.code.text.length > MAX_CODE_LENGTH) throw new CelError("it is too large; split it into several.");
    return value;
  }

  #operation(node: ASTNode): Value {
    const { scope } = this;
    switch (node.op) {
      case "value":
        return constant(node.args);
      case "id":
        return this.#identifier(node.args);
      case ".":
        return this.#select(this.compile(node.args[0]), node.args[1]);
      case "[]":
        return this.#index(this.compile(node.args[0]), this.compile(node.args[1]));
      case "list": {
        const items = node.args.map((item) => this.compile(item));
        const inner = (): CelType => commonType(items.map(({ type }) => type));
        return derive(
          js`[${join(
            items.map(({ code }) => code),
            ", ",
          )}]`,
          { kind: "list", inner },
          ...items,
        );
      }
      case "map": {
        const pairs = node.args.map(([name, value]) => [this.compile(name), this.compile(value)] as const);
        const inner = (): CelType => commonType(pairs.map(([, { type }]) => type));
        const members = pairs.map(([name, value]) => js`[${name.code}]: ${value.code}`);
        return derive(js`({ ${join(members, ", ")} })`, { kind: "map", inner }, ...pairs.flat());
      }
      case "!_":
        return not(this.condition(node.args, '"!"'));
      case "-_":
        return negate(scope, this.compile(node.args));
      case "&&":
      case "||":
        return this.#logical(node.op, termsOf(node));
      case "?:":
        return this.#choice(...node.args);
      case "==":
        return this.#equal(...node.args);
      case "!=":
        return not(this.#equal(...node.args));
      case "<":
      case "<=":
      case ">":
      case ">=":
        return compare(scope, node.op, this.compile(node.args[0]), this.compile(node.args[1]));
      case "+":
      case "-":
      case "*":
      case "/":
      case "%":
        return arithmetic(scope, node.op, this.compile(node.args[0]), this.compile(node.args[1]));
      case "in":
        return this.#in(...node.args);
      case "call":
        return this.#call(node.args[0], node.args[1]);
      case "rcall":
        return this.#method(...node.args);
      default:
        throw new CelError(`"${node.op}" is not supported.`);
    }
  }

  #with(name: ASTNode | undefined, value: Value): Compiler {
    return new Compiler(this.scope, this.root, new Map(this.variables).set(String(name?.args), value));
  }

  #identifier(name: string): Value {
    const variable = this.variables.get(name);
    if (variable) return this.#asWritten(variable.type.nullable ? this.scope.maybe(variable) : variable);
    const whole = name === "this" && !this.root.type.fields?.some((field) => field.name === name);
    return whole ? this.root : this.#select(this.root, name);
  }

  #read(code: Code, type: CelType, optional: boolean, ...operands: Value[]): Value {
    if (type.path) this.scope.paths.add(type.path);
    const value = derive(code, type, ...operands);
    return this.#asWritten(optional || type.nullable ? this.scope.maybe(value) : value);
  }

  #asWritten(value: Value): Value {
    const isList = value.type.kind === "list";
    if (!(isList ? innerType(value.type) : value.type).single) return value;
    this.scope.rounds = true;
    if (!this.scope.exact) return value;
    const shortest = this.scope.call("celShortest", isList ? js`item` : value.code);
    return { ...value, code: isList ? js`${value.code}.map((item) => item && ${shortest})` : shortest };
  }

  #select(holder: Value, name: string): Value {
    const { kind, fields, rest, path } = holder.type;
    const field = fields?.find((candidate) => candidate.name === name);
    if (field) return this.#read(get(holder.code, name), fieldType(holder.type, field), field.optional, holder);
    // A bare name must be declared even where undeclared properties are allowed: it is more likely a slip.
    const undeclared = rest !== undefined && (holder !== this.root || fields?.length === 0);
    if (kind === "map" || kind === "dyn" || undeclared) return this.#entry(holder, derive(js`${name}`, "string"));
    const owner = holder === this.root ? "there is" : `${path ?? describe(holder.type)} has`;
    const known = [...(fields ?? []).map((candidate) => candidate.name), ...this.variables.keys()];
    throw new CelError(`${owner} no field ${JSON.stringify(name)}.${didYouMean(name, known)}`);
  }

  #index(holder: Value, key: Value): Value {
    const { kind, fields, rest } = holder.type;
    if (kind === "record" && key.text !== undefined && (!rest || fields?.some(({ name }) => name === key.text)))
      return this.#select(holder, key.text);
    if (kind === "list") this.scope.expect(key, "int", "an index");
    else if (kind !== "map" && kind !== "dyn" && !rest) throw new CelError(`${describe(holder.type)} has no items.`);
    return this.#entry(holder, key);
  }

  #entry(holder: Value, key: Value): Value {
    const { kind, rest, path } = holder.type;
    const type = rest ? typeOf(rest, `${path}{}`) : innerType(holder.type);
    return this.#read(this.scope.call("celIndex", holder.code, key.code), type, kind !== "list", holder, key);
  }

  /** Joined by halves, so that a long chain does not nest a function for each term. */
  #logical(operator: "&&" | "||", terms: readonly ASTNode[]): Value {
    if (terms.length === 1) return this.condition(terms[0] as ASTNode, `"${operator}"`);
    const { scope } = this;
    const half = Math.ceil(terms.length / 2);
    const before = scope.calls;
    const left = this.#logical(operator, terms.slice(0, half));
    const safe = scope.calls === before && left.guards.length === 0;
    const right = this.#logical(operator, terms.slice(half));
    if (safe)
      return this.#settle(js`(${join([left.code, orAbsent(right)], ` ${operator} `)})`, { kind: "bool" }, [right]);
    const code = scope.call(
      "celEither",
      literal(operator === "||"),
      js`() => ${orAbsent(left)}`,
      js`() => ${orAbsent(right)}`,
    );
    return this.#settle(code, { kind: "bool" }, [left, right]);
  }

  /** A value whose code gives `undefined` when one of `parts` does. */
  #settle(code: Code, type: CelType, parts: readonly Value[], ...operands: Value[]): Value {
    const value = derive(code, type, ...operands);
    return parts.some(({ guards }) => guards.length > 0) ? this.scope.maybe(value) : value;
  }

  #choice(testNode: ASTNode, yesNode: ASTNode, noNode: ASTNode): Value {
    const test = this.condition(testNode, '"?"');
    const [yes, no] = inOneUnit(this.scope, this.compile(yesNode), this.compile(noNode));
    const code = js`(${test.code} ? ${orAbsent(yes)} : ${orAbsent(no)})`;
    return this.#settle(code, commonType([yes.type, no.type]), [yes, no], test);
  }

  #equal(leftNode: ASTNode, rightNode: ASTNode): Value {
    const [left, right] = [this.compile(leftNode), this.compile(rightNode)];
    if (left.type.kind !== "null" && right.type.kind !== "null") return compare(this.scope, "==", left, right);
    return derive(js`(${orAbsent(left.type.kind === "null" ? right : left)} == null)`, "bool");
  }

  #in(itemNode: ASTNode, holderNode: ASTNode): Value {
    const [item, holder] = [this.compile(itemNode), this.compile(holderNode)];
    if (holderNode.op === "list") for (const each of holderNode.args) checkSymbol(item.type, textOf(each));
    checkSymbol(innerType(holder.type), holder.type.kind === "list" ? item.text : undefined);
    // Each literal is an amount, as it is beside `==`.
    const texts = holderNode.op === "list" ? holderNode.args.map(textOf) : [];
    if (item.type.counts && texts.length > 0 && texts.every((text) => text === "" || DECIMAL.test(text ?? ""))) {
      const matches = texts.map((text) => compare(this.scope, "==", item, constant(text)).code);
      return derive(js`(${join(matches, " || ")})`, "bool", item, holder);
    }
    return membership(this.scope, item, holder);
  }

  #call(name: string, args: readonly ASTNode[]): Value {
    if (name !== "has")
      return callFunction(
        this.scope,
        name,
        args.map((arg) => this.compile(arg)),
      );
    const [node] = args;
    if (args.length !== 1 || !(node?.op === "id" || node?.op === "." || node?.op === "[]"))
      throw new CelError("has() takes one field, as in has(refund.reason).");
    const value = this.compile(node);
    const written = value.type.implicit ? this.#nonZero(value) : js`true`;
    return derive(js`(${join([...value.guards, written], " && ")})`, "bool");
  }

  #nonZero({ code, type: { kind, symbols } }: Value): Code {
    if (symbols) return js`${code} !== ${symbols[0]}`;
    return ["list", "map", "bytes"].includes(kind) ? js`${this.scope.call("celSize", code)} > 0` : js`Boolean(${code})`;
  }

  #method(name: string, receiver: ASTNode, args: readonly ASTNode[]): Value {
    const [variable, first, second] = args;
    if (name === "bind" && receiver.args === "cel" && first && second)
      return this.#with(variable, this.compile(first)).compile(second);
    if (!MACROS.includes(name))
      return callFunction(
        this.scope,
        name,
        [receiver, ...args].map((arg) => this.compile(arg)),
      );
    if (!first || args.length > (name === "map" ? 3 : 2))
      throw new CelError(`${name}() takes a name and an expression, as in lines.${name}(line, line.price > 0).`);
    const holder = this.compile(receiver);
    const { kind } = holder.type;
    if (kind !== "list" && kind !== "map" && kind !== "dyn")
      throw new CelError(`${name}() needs a list or a map, not ${describe(holder.type)}.`);
    const items =
      kind === "list"
        ? holder
        : derive(this.scope.call("celItems", holder.code), { kind: "list", inner: () => DYN }, holder);
    const item = derive(this.scope.local("item"), innerType(items.type));
    if (item.type.path) this.scope.paths.add(item.type.path);
    return this.#with(variable, item).#macro(name, items, item.code, first, second);
  }

  #macro(name: string, items: Value, item: Code, first: ASTNode, second?: ASTNode): Value {
    if (name === "map" && !second) return this.#map(items, item, this.compile(first));
    const test = this.condition(first, `${name}()`);
    const predicate = js`(${item}) => ${orAbsent(test)}`;
    if (name === "all" || name === "exists") {
      const code = this.scope.call("celDecide", literal(name === "exists"), items.code, predicate);
      return this.#settle(code, { kind: "bool" }, [test], items);
    }
    const kept = derive(js`${items.code}.filter(${predicate})`, { kind: "list", inner: items.type.inner }, items);
    if (name === "exists_one") return derive(js`(${kept.code}.length === 1)`, "bool", kept);
    return second ? this.#map(kept, item, this.compile(second)) : kept;
  }

  #map(items: Value, item: Code, result: Value): Value {
    const code = this.scope.call("celMap", items.code, js`(${item}) => ${orAbsent(result)}`);
    return this.#settle(code, { kind: "list", inner: () => result.type }, [result], items);
  }
}

function not(value: Value): Value {
  return derive(js`(!${value.code})`, "bool", value);
}

function textOf(node: ASTNode): string | undefined {
  return node.op === "value" && typeof node.args === "string" ? node.args : undefined;
}

function constant(value: unknown): Value {
  if (typeof value === "string") return { ...derive(literal(value), "string"), text: value };
  if (value === null) return derive(js`null`, "null");
  if (typeof value === "boolean") return derive(literal(value), "bool");
  if (typeof value === "number") return derive(literal(value), "double");
  if (value instanceof Uint8Array) return derive(literal(value), "bytes");
  const integer = (value as bigint).valueOf();
  return derive(literal(Number.isSafeInteger(Number(integer)) ? Number(integer) : integer), "int");
}
