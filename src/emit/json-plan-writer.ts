import { Code, join, js, literal, set } from "./code.js";
import type {
  ChoicePlan,
  JsonPlan,
  ListPlan,
  MapPlan,
  MemberPlan,
  RecordPlan,
  RestPlan,
  TuplePlan,
} from "./json-plan.js";
import type { ModuleWriter } from "./module.js";
import { newList, newRecord } from "./record.js";

const marks = {
  "{": "OPEN_BRACE",
  "}": "CLOSE_BRACE",
  "[": "OPEN_BRACKET",
  "]": "CLOSE_BRACKET",
  ",": "COMMA",
  ":": "COLON",
};

/** A member, with the local variable that holds its value. */
export interface HeldMember extends MemberPlan {
  readonly variable: Code;
}

/** Returns the record: what it always has, then the properties that may be left out, then what `addRest` gives `record`. */
export function returnRecord(module: ModuleWriter, hint: string, members: readonly HeldMember[], addRest?: Code): Code {
  const fixed = members
    .filter(({ absent }) => absent !== "omit")
    .map(({ name, absent, variable }) => {
      return [
        name,
        absent instanceof Code ? js`${variable} === undefined ? ${absent} : ${variable}` : variable,
      ] as const;
    });
  const optional = members
    .filter(({ absent }) => absent === "omit")
    .map(({ name, variable }) => js`if (${variable} !== undefined) ${set(js`record`, name, variable)}`);
  const record = newRecord(module, hint, fixed);
  if (optional.length === 0 && !addRest) return js`return ${record};`;
  return js`const record = ${record};\n${[optional, addRest]}\nreturn record;`;
}

/** What a record's `unknown: "report"` does, for the decoder of parsed JSON. It needs `json` and `depth`. */
export function reportUndeclared(module: ModuleWriter, known: readonly string[]): Code {
  const keys = module.constant("declaredKeys", js`new Set(${literal(known)})`);
  return js`${module.runtime("json-read", "reportUndeclaredKeys")}(json, ${keys}, depth);`;
}

/** Tells `reportUndeclared` of a step, such as `.lines[]`, towards the records below. */
export function enterStep(module: ModuleWriter, step: string): Code {
  return js`${module.runtime("json-read", "enterJsonStep")}(depth, ${step});`;
}

/** An expression that gives all of `json` to `decode`, a `(json, depth) => value` that uses those two. */
export function decodeWhole(module: ModuleWriter, decode: Code): Code {
  const helper = (name: string): Code => module.runtime("json-read", name);
  return js`${helper("undeclaredProperties")}.paths ? ${helper("reportingUndeclared")}(${decode}, json) : ${decode}(json, 0)`;
}

/** The statements for the item at `index` of a list, given those for any one plan. */
export function forItem(plan: ListPlan | TuplePlan, index: Code, each: (item: JsonPlan) => Code): Code {
  if (plan.kind === "list") return each(plan.item);
  const first = plan.prefix.map((item, at) => js`if (${index} === ${at}) {\n${each(item)}\n}`);
  return join([...first, js`{\n${each(plan.item)}\n}`], " else ");
}

/** The statements for the value under a `key` that names no member, given those for any one plan. */
export function forRest(rest: readonly RestPlan[], key: Code, each: (value: JsonPlan) => Code): Code {
  const branches = rest.map(({ takes, plan }) => js`${takes && js`if (${takes(key)}) `}{\n${each(plan)}\n}`);
  return join([...branches, rest.at(-1)?.takes && js`return;`], " else ");
}

/** Declares one function for each list, map, choice and record of a plan. A subclass writes their bodies. */
export abstract class PlanWriter {
  /** The first hint names a plan's function, so that a recursive plan comes back to it. */
  readonly #hints = new Map<unknown, string>();

  constructor(
    protected readonly module: ModuleWriter,
    private readonly verb: string,
    private readonly parameters: Code,
  ) {}

  protected abstract list(plan: ListPlan | TuplePlan, hint: string): Code;
  protected abstract map(plan: MapPlan, hint: string): Code;
  protected abstract choice(plan: ChoicePlan, hint: string): Code;
  protected abstract record(plan: RecordPlan): Code;

  protected newList(plan: ListPlan | TuplePlan): Code {
    return newList(this.module, plan.kind === "list" && (plan.item.kind === "number" || plan.item.kind === "integer"));
  }

  protected buffer(name: string): Code {
    return this.module.runtime("json-buffer", name);
  }

  protected mark(mark: keyof typeof marks): Code {
    return this.buffer(marks[mark]);
  }

  /** Names the function for the plan's structure, which leaves `accepts` and `convert` to its caller. */
  protected container(plan: JsonPlan, hint: string): Code | undefined {
    switch (plan.kind) {
      case "list":
      case "tuple":
        return this.#declare(plan, hint, "", () => this.list(plan, hint));
      case "map":
        return this.#declare(plan, hint, "", () => this.map(plan, hint));
      case "choice":
        return this.#declare(plan, hint, "", () => this.choice(plan, hint));
      case "record":
        return this.#declare(plan.members, plan.name, "", () => this.record(plan));
      default:
        return undefined;
    }
  }

  /** Names a function for the whole plan. */
  protected checked(plan: JsonPlan, hint: string, body: () => Code): Code {
    return this.#declare(plan, hint, "_checked", body);
  }

  #declare(subject: unknown, hint: string, ending: string, body: () => Code): Code {
    const first = this.#hints.get(subject) ?? hint.slice(0, 60);
    this.#hints.set(subject, first);
    const build = (name: Code): Code => js`function ${name}(${this.parameters}) {\n${body()}\n}`;
    return this.module.function(subject, `${this.verb}_${first}${ending}`, build);
  }
}
