import { CelError } from "../emit/cel-types.js";
import { type Code, get, join, js } from "../emit/code.js";
import type { ModuleWriter } from "../emit/module.js";
import { eventAnnotations } from "../model/annotations.js";
import type { Contract } from "../model/contract.js";
import { addTo } from "../model/groups.js";
import { InputError } from "../model/input-error.js";
import { once } from "../model/once.js";
import { type Field, heldShapes, innerShapes, type RecordShape, type Shape } from "../model/shape.js";
import { fieldMeanings } from "./field-meanings.js";

/** Statements that hold a well-typed `value` to what its format cannot say: currency codes and invariants. */
export async function emitValueChecks(module: ModuleWriter, contract: Contract): Promise<Code[]> {
  const currencies = new CurrencyChecks(module, contract.shape).statement(contract.shape, js`value`);
  return [...(currencies ? [currencies] : []), ...(await emitInvariants(module, contract))];
}

export const cel = once(() => import("../emit/cel.js"));

async function emitInvariants(module: ModuleWriter, contract: Contract): Promise<Code[]> {
  const { invariants = [] } = eventAnnotations(contract);
  if (invariants.length === 0) return [];
  const { emitPredicate } = await cel();
  return invariants.map((expression) => {
    try {
      const { test, paths } = emitPredicate(module, expression, contract.shape);
      const error = js`new ${module.runtime("errors", "EncodeError")}("invariant", ${paths[0] ?? ""}, ${`breaks the invariant ${expression}`})`;
      return js`if (${test}(value) === false) throw ${error};`;
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      throw new InputError(
        `${contract.event}'s invariant ${JSON.stringify(expression)}: ${error.message}`,
        contract.locate?.(),
      );
    }
  });
}

function holdsText(shape: Shape): boolean {
  return shape.kind === "scalar"
    ? shape.type === "string"
    : heldShapes(shape).some((held) => held.kind === "scalar" && holdsText(held));
}

/** Each field that holds a currency code, with the amounts that count in it. */
function currencyFields({ fields }: RecordShape): Map<Field, Field[]> {
  const found = new Map<Field, Field[]>();
  for (const field of fields) {
    for (const { currencyField } of fieldMeanings(field).values()) {
      const holder = currencyField !== undefined && fields.find(({ name }) => name === currencyField);
      if (!holder || !holdsText(holder.shape)) continue;
      addTo(found, holder, field);
      break;
    }
  }
  return found;
}

class CurrencyChecks {
  readonly #own = new Map<Shape, Map<Field, Field[]>>();
  /** The shapes that hold a currency code, however deep. */
  readonly #relevant = new Set<Shape>();

  constructor(
    readonly module: ModuleWriter,
    root: Shape,
  ) {
    // The map grows while it is walked, so every shape is reached.
    const holders = new Map<Shape, Shape[]>([[root, []]]);
    for (const shape of holders.keys()) {
      if (shape.kind === "scalar" || shape.kind === "enum") continue;
      const fields = shape.kind === "record" ? shape.fields.map((field) => field.shape) : [];
      for (const inner of [...fields, ...innerShapes(shape).map(([held]) => held)]) {
        if (!holders.has(inner)) holders.set(inner, []);
        holders.get(inner)?.push(shape);
      }
      const own = shape.kind === "record" ? currencyFields(shape) : undefined;
      if (!own?.size) continue;
      this.#own.set(shape, own);
      this.#relevant.add(shape);
    }
    for (const shape of this.#relevant) for (const holder of holders.get(shape) ?? []) this.#relevant.add(holder);
  }

  statement(shape: Shape, value: Code, path = ""): Code | undefined {
    if (!this.#relevant.has(shape)) return undefined;
    const check = this.module.function(
      shape,
      "checkCurrencies",
      (name) =>
        js`function ${name}(value) {\nif (typeof value !== "object" || value === null) return;\n${this.#body(shape)}\n}`,
    );
    if (path === "") return js`${check}(${value});`;
    return js`try {\n${check}(${value});\n} catch (error) {\nthrow ${this.module.runtime("errors", "within")}(error, ${path});\n}`;
  }

  #body(shape: Shape): (Code | undefined)[] {
    const value = js`value`;
    const each = (items: Code, held: Shape, step: string): Code | undefined => {
      const check = this.statement(held, js`item`, step);
      return check && js`for (const item of ${items}) {\n${check}\n}`;
    };
    switch (shape.kind) {
      case "record":
        return [
          ...[...(this.#own.get(shape) ?? [])].map(([holder, amounts]) => this.#code(holder, amounts)),
          ...shape.fields.map(({ name, shape: held }) => this.statement(held, get(value, name), name)),
          shape.rest && each(js`Object.values(value)`, shape.rest, "{}"),
        ];
      case "union":
        return shape.branches.map((branch, index) => {
          const tag = shape.tags?.[index];
          return this.statement(branch, tag === undefined ? value : get(value, tag));
        });
      case "list":
        return [js`if (!Array.isArray(value)) return;`, ...innerShapes(shape).map(([held]) => each(value, held, "[]"))];
      default:
        return innerShapes(shape).map(([held, step]) => each(js`Object.values(value)`, held, step));
    }
  }

  #code(holder: Field, amounts: readonly Field[]): Code {
    const code = get(js`value`, holder.name);
    const counted = join(
      amounts.map(({ name }) => get(js`value`, name)),
      ", ",
    );
    const refuse = js`${this.module.runtime("currency-check", "refuseCurrency")}(${code}, [${counted}], ${holder.name});`;
    return js`if (!${this.module.runtime("currencies", "isCurrency")}(${code})) ${refuse}`;
  }
}
