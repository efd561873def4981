// Turning the print buffer into a string has a fixed cost, which a few concatenations undercut.
import { Code, get, join, js, local } from "../../../emit/code.js";
import type { JsonPlan, RecordPlan } from "../../../emit/json-plan.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { countsOthers, isObject } from "./print.js";

/** Past this many values the buffer is the quicker. */
const MAX_VALUES = 12;
const MAX_COMPARED_CONSTANTS = 6;

/** The text whose condition holds first, or else the last. */
interface Choice {
  readonly conditions: readonly Code[];
  readonly texts: readonly string[];
}

/** Fixed text, an expression, or a choice between fixed texts. */
type Piece = string | Code | Choice;

interface Printed {
  readonly test: Code;
  readonly pieces: readonly Piece[];
}

/** Folds fixed text into its neighbours, since each `+` allocates. */
function concatenation(pieces: readonly Piece[]): Code {
  const folded: Piece[] = [];
  for (const piece of pieces) {
    const last = folded.at(-1);
    const merged = last === undefined ? undefined : merge(last, piece);
    if (merged === undefined) folded.push(piece);
    else folded[folded.length - 1] = merged;
  }
  const terms = folded.map((piece) => (typeof piece === "string" || piece instanceof Code ? piece : chosen(piece)));
  return join(terms, " + ");
}

function chosen({ conditions, texts }: Choice): Code {
  const last = js`${texts.at(-1)}`;
  return js`(${texts.slice(0, -1).reduceRight((other, text, at) => js`${conditions[at]} ? ${text} : ${other}`, last)})`;
}

function merge(left: Piece, right: Piece): Piece | undefined {
  if (left instanceof Code || right instanceof Code) return undefined;
  if (typeof left !== "string")
    return typeof right === "string" ? { ...left, texts: left.texts.map((text) => text + right) } : undefined;
  return typeof right === "string" ? left + right : { ...right, texts: right.texts.map((text) => left + text) };
}

class Concatenator {
  readonly statements: Code[] = [];
  #values = 0;

  constructor(private readonly module: ModuleWriter) {}

  /** Adds the statements that check the record, and gives its pieces; `undefined` if it is not small and flat. */
  record(plan: JsonPlan & RecordPlan, value: Code): Piece[] | undefined {
    const members = plan.members().map((member) => ({ ...member, variable: local("f", this.#values++) }));
    if (this.#values > MAX_VALUES || plan.rest || members[0]?.absent !== "give-up") return undefined;
    this.statements.push(js`if (!${isObject(this.module, value)}) return;`);
    const pieces: Piece[] = [];
    for (const [index, { name, plan: inner, absent, variable }] of members.entries()) {
      const key = `${index === 0 ? "{" : ","}${JSON.stringify(name)}:`;
      this.statements.push(js`const ${variable} = ${get(value, name)};`);
      const own = absent === "give-up" ? this.#required(inner, variable, key) : this.#optional(inner, variable, key);
      if (!own) return undefined;
      pieces.push(...own);
    }
    if (plan.unknown === "give-up") this.statements.push(js`{\n${countsOthers(value, members, js`return;`)}\n}`);
    if (plan.accepts) this.statements.push(js`if (!(${plan.accepts(value)})) return;`);
    return [...pieces, "}"];
  }

  #required(plan: JsonPlan, value: Code, key: string): Piece[] | undefined {
    if (plan.kind === "record") {
      const pieces = this.record(plan, value);
      return pieces && [key, ...pieces];
    }
    const printed = this.#scalar(plan, value);
    if (printed) this.statements.push(js`if (!(${printed.test})) return;`);
    return printed && [key, ...printed.pieces];
  }

  #optional(plan: JsonPlan, value: Code, key: string): Piece[] | undefined {
    const printed = this.#scalar(plan, value);
    if (printed) this.statements.push(js`if (${value} !== undefined && !(${printed.test})) return;`);
    return printed && [js`(${value} === undefined ? "" : ${concatenation([key, ...printed.pieces])})`];
  }

  #scalar(plan: JsonPlan, value: Code): Printed | undefined {
    const printed = this.#typed(plan, value);
    return printed && { ...printed, test: join([printed.test, plan.accepts?.(value)], " && ") };
  }

  #typed(plan: JsonPlan, value: Code): Printed | undefined {
    const write = (helper: string, file = "json-write"): Code => js`${this.module.runtime(file, helper)}(${value})`;
    switch (plan.kind) {
      case "string":
        return {
          test: js`typeof ${value} === "string"`,
          pieces: ['"', plan.isPlain ? value : write("escapeJson", "json-print-string"), '"'],
        };
      case "integer":
        return { test: js`Number.isSafeInteger(${value})`, pieces: [value] };
      case "bigint":
        return { test: js`typeof ${value} === "bigint"`, pieces: [write("jsonBigInt")] };
      case "number":
        return { test: js`Number.isFinite(${value})`, pieces: [write("jsonNumber")] };
      case "boolean":
        return { test: js`typeof ${value} === "boolean"`, pieces: [{ conditions: [value], texts: ["true", "false"] }] };
      case "constants": {
        const texts = plan.values.map(([written]) => written);
        if (
          texts.length === 0 ||
          !texts.every((text) => typeof text === "string" && JSON.stringify(text) === `"${text}"`)
        )
          return undefined;
        const decoded = plan.values.map(([, one]) => one);
        if (texts.length > MAX_COMPARED_CONSTANTS) {
          const values = this.module.constant("values", js`new Set([${join(decoded, ", ")}])`);
          return { test: js`${values}.has(${value})`, pieces: ['"', value, '"'] };
        }
        const conditions = decoded.map((one) => js`${value} === ${one}`);
        const quoted = texts.map((text) => `"${text}"`);
        return { test: js`(${join(conditions, " || ")})`, pieces: [{ conditions, texts: quoted }] };
      }
      case "choice": {
        const [other, nothing, ...more] = plan.branches;
        const printed =
          other && nothing?.kind === "null" && !nothing.accepts && more.length === 0 && this.#scalar(other, value);
        if (!printed) return undefined;
        return {
          test: js`(${value} === null || ${printed.test})`,
          pieces: [js`(${value} === null ? "null" : ${concatenation(printed.pieces)})`],
        };
      }
      default:
        return undefined;
    }
  }
}

/** Names `(value) => string | undefined`, if the plan is a record of a few scalars. */
export function concatenator(module: ModuleWriter, plan: JsonPlan): Code | undefined {
  const writer = new Concatenator(module);
  const pieces = plan.kind === "record" && writer.record(plan, js`value`);
  if (!pieces) return undefined;
  return module.function(
    plan,
    `join_${plan.name}`,
    (name) => js`function ${name}(value) {\n${writer.statements}\nreturn ${concatenation(pieces)};\n}`,
  );
}
