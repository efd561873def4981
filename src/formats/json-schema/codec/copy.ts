import { type Code, get, join, js, literal, local } from "../../../emit/code.js";
import type { ChoicePlan, JsonPlan, ListPlan, MapPlan, RecordPlan, TuplePlan } from "../../../emit/json-plan.js";
import { forItem, forRest, PlanWriter, returnRecord } from "../../../emit/json-plan-writer.js";
import type { ModuleWriter } from "../../../emit/module.js";
import type { Planner } from "./plan.js";
import { countsOthers, isMember } from "./print.js";

/** Writes functions `(json, depth) => value` for parsed JSON, which give `undefined` where the fast path gives up. */
export class CopyWriter extends PlanWriter {
  constructor(
    module: ModuleWriter,
    private readonly planner: Planner,
  ) {
    super(module, "copy", js`json, depth`);
  }

  function(plan: JsonPlan, hint: string): Code {
    const container = !plan.accepts && this.container(plan, hint);
    return (
      container || this.checked(plan, hint, () => js`return ${this.copy(plan, js`json`, hint)} ? json : undefined;`)
    );
  }

  private helper(name: string): Code {
    return this.module.runtime("json-copy", name);
  }

  /** A condition that also puts the decoded value in `variable`, in place of the parsed one. */
  private copy(plan: JsonPlan, variable: Code, hint: string): Code {
    return join([this.typed(plan, variable, hint), plan.accepts?.(variable)], " && ");
  }

  private copyItem(plan: JsonPlan, hint: string): Code {
    return js`if (!(${this.copy(plan, js`item`, `${hint}_item`)})) return;`;
  }

  private typed(plan: JsonPlan, variable: Code, hint: string): Code {
    const becomes = (value: Code): Code => js`(${variable} = ${value}) !== undefined`;
    switch (plan.kind) {
      case "string":
      case "boolean":
        return js`typeof ${variable} === ${plan.kind}`;
      case "null":
        return js`${variable} === null`;
      case "number":
        return js`Number.isFinite(${variable})`;
      case "integer":
        return js`${this.helper("isPlainInteger")}(${variable})`;
      case "bigint":
        return becomes(js`${this.helper("copyBigInt")}(${variable})`);
      case "constants": {
        const pairs = plan.values.map(([written, decoded]) => js`[${literal(written)}, ${decoded}]`);
        return becomes(js`${this.module.constant("decoded", js`new Map([${join(pairs, ", ")}])`)}.get(${variable})`);
      }
      case "any":
        if (!plan.convert) return becomes(js`${this.helper("copyAny")}(${variable}, depth + 1)`);
        return becomes(
          js`${this.module.runtime("json-values", "decodeJsonPart")}(${this.planner.ruleOf(plan)}, ${variable}, depth + 1)`,
        );
      default:
        return becomes(js`${this.container(plan, hint)}(${variable}, depth + 1)`);
    }
  }

  private guard(isWrongType: Code = js`json?.constructor !== Object`): Code {
    return js`if (depth > ${this.buffer("MAX_FAST_DEPTH")} || ${isWrongType}) return;`;
  }

  protected list(plan: ListPlan | TuplePlan, hint: string): Code {
    return js`${this.guard(js`!Array.isArray(json)`)}
const list = ${this.newList(plan)};
for (let item of json) {
${forItem(plan, js`list.length`, (item) => this.copyItem(item, hint))}
list.push(item);
}
return list;`;
  }

  protected map({ value }: MapPlan, hint: string): Code {
    return js`${this.guard()}
const map = {};
for (const key of Object.keys(json)) {
let item = json[key];
${this.copyItem(value, hint)}
${this.module.runtime("json-read", "setJsonMember")}(map, key, item);
}
return map;`;
  }

  protected choice({ branches }: ChoicePlan, hint: string): Code {
    const attempts = branches.map(
      (branch) => js`value = json;\nif (${this.copy(branch, js`value`, hint)}) return value;`,
    );
    return js`if (!${this.helper("mayChoose")}()) return;\nlet value;\n${attempts}`;
  }

  protected record(plan: RecordPlan): Code {
    const members = plan.members().map((member, index) => ({ ...member, variable: local("f", index) }));
    const variables = members.map(({ name, variable }) => js`${variable} = ${get(js`json`, name)}`);
    // Tags come first, so that the wrong branch of a union is left at once.
    const checks = members
      .toSorted((a, b) => Number(b.plan.kind === "constants") - Number(a.plan.kind === "constants"))
      .map(({ name, plan: inner, absent, variable }) => {
        const isThere = absent !== "give-up" && js`${variable} !== undefined && `;
        return js`if (${isThere}!(${this.copy(inner, variable, name)})) return;`;
      });
    const noOthers = countsOthers(js`json`, members, js`return;`);
    const whenReporting = (): Code =>
      js`if (${this.module.runtime("json-read", "undeclaredProperties")}.paths) {\n${noOthers}\n}`;
    const isDeclared = isMember(this.module, js`key`, members);
    const addRest =
      plan.rest &&
      js`for (const key of Object.keys(json)) {
${isDeclared && js`if (${isDeclared}) continue;\n`}let item = json[key];
${forRest(plan.rest(), js`key`, (inner) => this.copyItem(inner, plan.name))}
${this.module.runtime("json-read", "setJsonMember")}(record, key, item);
}`;
    return js`${[
      this.guard(),
      members.length > 0 && js`let ${join(variables, ", ")};`,
      checks,
      !addRest && (plan.unknown === "give-up" ? noOthers : whenReporting()),
      returnRecord(this.module, plan.name, members, addRest),
    ]}`;
  }
}
