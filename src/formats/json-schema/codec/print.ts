import { type Code, get, join, js, literal, local } from "../../../emit/code.js";
import type { ChoicePlan, JsonPlan, ListPlan, MapPlan, RecordPlan, TuplePlan } from "../../../emit/json-plan.js";
import { forItem, forRest, type HeldMember, PlanWriter } from "../../../emit/json-plan-writer.js";
import type { ModuleWriter } from "../../../emit/module.js";
import { forEachKey } from "../../../emit/record.js";
import { canonicalJson } from "../../../model/json.js";
import type { Planner } from "./plan.js";

const tokenPrinters = {
  string: "printString",
  integer: "printInteger",
  bigint: "printBigInt",
  number: "printNumber",
  boolean: "printBoolean",
  null: "printNull",
};

/** Its first half is in line, where the engine sees one type of object and not every type. */
export function isObject(module: ModuleWriter, value: Code): Code {
  return js`(${value}?.constructor === Object || ${module.runtime("json-equality", "isJsonMembers")}(${value}))`;
}

/** Statements that give up unless the record has only the members that were written. */
export function countsOthers(value: Code, members: readonly HeldMember[], giveUp: Code): Code {
  const optional = members.filter(({ absent }) => absent !== "give-up");
  const written = [
    members.length - optional.length,
    ...optional.map(({ variable }) => js`(${variable} !== undefined)`),
  ];
  return js`let count = 0;
for (const key in ${value}) if (${value}[key] !== undefined) count++;
if (count !== ${join(written, " + ")}) ${giveUp}`;
}

export function isMember(module: ModuleWriter, key: Code, members: readonly HeldMember[]): Code | undefined {
  if (members.length === 0) return undefined;
  return js`${module.constant("members", js`new Set(${literal(members.map(({ name }) => name))})`)}.has(${key})`;
}

/** Writes functions `(value, depth) => boolean`, which give `false` where the fast path gives up. */
export class PrintWriter extends PlanWriter {
  constructor(
    module: ModuleWriter,
    private readonly planner: Planner,
  ) {
    super(module, "print", js`value, depth`);
  }

  function(plan: JsonPlan, hint: string): Code {
    return (
      (!plan.accepts && this.container(plan, hint)) ||
      this.checked(plan, hint, () => js`return ${this.print(plan, js`value`, hint)};`)
    );
  }

  private helper(name: string): Code {
    return this.module.runtime(name === "printString" ? "json-print-string" : "json-print", name);
  }

  private token(hint: string, text: string): Code {
    return js`${this.helper("printToken")}(${this.module.constant(hint, js`${this.buffer("jsonToken")}(${text})`)})`;
  }

  /** The printer comes first, since it checks the type that the conditions rely on. */
  private print(plan: JsonPlan, value: Code, hint: string): Code {
    return join([this.call(plan, value, hint), plan.accepts?.(value)], " && ");
  }

  private call(plan: JsonPlan, value: Code, hint: string): Code {
    switch (plan.kind) {
      case "any":
        if (!plan.convert) return js`${this.module.runtime("json-print-any", "printAny")}(${value}, depth + 1)`;
        return js`${this.module.runtime("json-values", "printJsonPart")}(${this.planner.ruleOf(plan)}, ${value}, depth + 1)`;
      case "constants": {
        const pairs = plan.values.map(([written, decoded]) => js`[${decoded}, ${canonicalJson(written)}]`);
        const table = this.module.constant("spellings", js`${this.helper("jsonSpellings")}([${join(pairs, ", ")}])`);
        return js`${this.helper("printConstant")}(${table}, ${value})`;
      }
      case "list":
      case "tuple":
      case "map":
      case "record":
      case "choice":
        return js`${this.container(plan, hint)}(${value}, depth + 1)`;
      default:
        return js`${this.helper(tokenPrinters[plan.kind])}(${value})`;
    }
  }

  private guard(isRightType: Code): Code {
    return js`if (depth > ${this.buffer("MAX_FAST_DEPTH")} || !${isRightType}) return false;`;
  }

  private objectGuard(): Code {
    return this.guard(isObject(this.module, js`value`));
  }

  /** For items that each start with a comma. */
  private around(open: "[" | "{", items: Code): Code {
    return js`const start = ${this.buffer("jsonCursor")}.at;
${items}
return ${this.helper("printAround")}(start, ${this.mark(open)}, ${this.mark(open === "[" ? "]" : "}")});`;
  }

  private printMark(mark: "," | ":" | "}"): Code {
    return js`${this.helper("printMark")}(${this.mark(mark)})`;
  }

  private printItem(plan: JsonPlan, hint: string): Code {
    return js`if (!(${this.print(plan, js`item`, `${hint}_item`)})) return false;`;
  }

  protected list(plan: ListPlan | TuplePlan, hint: string): Code {
    const items = js`for (let index = 0; index < value.length; index++) {
const item = value[index];
${this.printMark(",")};
${forItem(plan, js`index`, (item) => this.printItem(item, hint))}
}`;
    return js`${this.guard(js`Array.isArray(value)`)}\n${this.around("[", items)}`;
  }

  /** Prints each key that is not `skipped`, and runs `each` for its `item`. */
  private entries(each: Code, skipped?: Code): Code {
    const entry = js`const item = value[key];
if (${join([js`item === undefined`, skipped], " || ")}) continue;
if (!(${this.printMark(",")} && ${this.helper("printString")}(key) && ${this.printMark(":")})) return false;
${each}`;
    return forEachKey(js`key`, js`value`, entry);
  }

  protected map({ value }: MapPlan, hint: string): Code {
    return js`${this.objectGuard()}\n${this.around("{", this.entries(this.printItem(value, hint)))}`;
  }

  protected choice({ branches }: ChoicePlan, hint: string): Code {
    const attempts = branches.map((branch, index) => {
      const attempt = this.print(branch, js`value`, hint);
      if (index === branches.length - 1) return js`return ${attempt};`;
      return js`if (${attempt}) return true;\nif (!${this.buffer("retryFrom")}(start)) return false;`;
    });
    return js`const start = ${this.buffer("jsonCursor")}.at;\n${attempts}`;
  }

  protected record(plan: RecordPlan): Code {
    const members = plan.members().map((member, index) => ({ ...member, variable: local("f", index) }));
    const hasFixedStart = members[0]?.absent === "give-up";
    const statements = members.map(({ name, plan: inner, absent, variable }, index) => {
      const key = this.token(`key_${name}`, `${hasFixedStart && index === 0 ? "{" : ","}${JSON.stringify(name)}:`);
      const isThere = absent !== "give-up" && js`${variable} !== undefined && `;
      return js`const ${variable} = ${get(js`value`, name)};
if (${isThere}!(${key} && ${this.print(inner, variable, name)})) return false;`;
    });
    const rest = plan.rest && forRest(plan.rest(), js`key`, (inner) => this.printItem(inner, plan.name));
    const others = rest
      ? this.entries(rest, isMember(this.module, js`key`, members))
      : plan.unknown === "give-up" && countsOthers(js`value`, members, js`return false;`);
    const body = js`${[statements, others]}`;
    return js`${this.objectGuard()}\n${hasFixedStart ? js`${body}\nreturn ${this.printMark("}")};` : this.around("{", body)}`;
  }
}
