import { canonicalJson } from "../model/json.js";
import { type Code, join, js, literal, local } from "./code.js";
import { matcher } from "./json-match.js";
import { uniquePaths } from "./json-paths.js";
import type { ChoicePlan, JsonPlan, ListPlan, MapPlan, RecordPlan, TuplePlan } from "./json-plan.js";
import { forItem, forRest, PlanWriter, returnRecord } from "./json-plan-writer.js";
import type { ModuleWriter } from "./module.js";

/** Names `(text) => value`. `fromParsed` names the decoder of parsed JSON, which takes what the plan does not cover. */
export function textDecoder(module: ModuleWriter, hint: string, plan: JsonPlan, fromParsed: Code): Code {
  return module.function(plan, `${hint}FromText`, (name) => {
    if (plan.kind === "any")
      return js`function ${name}(text) {\nreturn ${fromParsed}(${module.runtime("json-read", "parseJsonPayload")}(text));\n}`;
    const scan = js`${module.runtime("json-scan", "scanJson")}(text, ${new ScanWriter(module, plan).function(plan, hint)}, ${fromParsed})`;
    const match = matcher(module, plan, js`text`);
    return js`function ${name}(text) {\nreturn ${match && js`${match} ?? `}${scan};\n}`;
  });
}

const tokenScanners = {
  string: "scanString",
  integer: "scanInteger",
  bigint: "scanBigInt",
  number: "scanNumber",
  boolean: "scanBoolean",
  null: "scanNull",
};

/** Writes functions `(depth) => value`, which give `undefined` where the scan gives up. */
class ScanWriter extends PlanWriter {
  #paths: Map<JsonPlan, string | undefined> | undefined;

  constructor(
    module: ModuleWriter,
    private readonly root: JsonPlan,
  ) {
    super(module, "scan", js`depth`);
  }

  function(plan: JsonPlan, hint: string): Code {
    const container = !plan.accepts && !plan.convert && this.container(plan, hint);
    return (
      container || this.checked(plan, hint, () => js`let value;\n${this.read(plan, js`value`, hint)}\nreturn value;`)
    );
  }

  private helper(name: string): Code {
    return this.module.runtime(name === "scanString" || name === "scanMapKey" ? "json-scan-string" : "json-scan", name);
  }

  private scanMark(mark: "{" | "}" | "[" | "]" | "," | ":"): Code {
    return js`${this.helper("scanMark")}(${this.mark(mark)})`;
  }

  /** Statements that put the decoded value in `target`, or return. */
  private read(plan: JsonPlan, target: Code, hint: string): Code {
    const refused = plan.accepts && js` || !(${plan.accepts(target)})`;
    const read = js`if ((${target} = ${this.expression(plan, hint)}) === undefined${refused}) return;`;
    return plan.convert ? js`${read}\n${target} = ${plan.convert(target)};` : read;
  }

  private expression(plan: JsonPlan, hint: string): Code {
    switch (plan.kind) {
      case "any":
        return js`${this.helper("scanAny")}(depth + 1)`;
      case "constants": {
        const pairs = plan.values.map(([written, decoded]) => js`[${canonicalJson(written)}, ${decoded}]`);
        const table = js`${this.module.runtime("json-tokens", "jsonTokens")}([${join(pairs, ", ")}])`;
        return js`${this.module.runtime("json-tokens", "scanConstant")}(${this.module.constant("constants", table)})`;
      }
      case "list":
      case "tuple":
      case "map":
      case "record":
      case "choice":
        return js`${this.container(plan, hint)}(depth + 1)`;
      default: {
        const scan = this.helper(tokenScanners[plan.kind]);
        return plan.quotable ? js`${this.helper("scanQuotable")}(${scan})` : js`${scan}()`;
      }
    }
  }

  /** Runs `each` for every item or member. */
  private loop(open: "[" | "{", variables: Code, each: Code): Code {
    const close = this.scanMark(open === "[" ? "]" : "}");
    return js`if (depth > ${this.buffer("MAX_FAST_DEPTH")} || !${this.scanMark(open)}) return;
${variables}
if (!${close}) {
do {
${each}
} while (${this.scanMark(",")});
if (!${close}) return;
}`;
  }

  protected list(plan: ListPlan | TuplePlan, hint: string): Code {
    const read = forItem(plan, js`list.length`, (item) => this.read(item, js`item`, `${hint}_item`));
    const each = js`${read}\nlist.push(item);`;
    return js`${this.loop("[", js`const list = ${this.newList(plan)};\nlet item;`, each)}\nreturn list;`;
  }

  protected map({ value }: MapPlan, hint: string): Code {
    const each = js`const key = ${this.helper("scanMapKey")}();
if (key === undefined || !${this.scanMark(":")}) return;
${this.read(value, js`item`, `${hint}_item`)}
${this.module.runtime("json-read", "setJsonMember")}(map, key, item);`;
    return js`${this.loop("{", js`const map = {};\nlet item;`, each)}\nreturn map;`;
  }

  protected choice({ branches }: ChoicePlan, hint: string): Code {
    const attempts = branches.map((branch, index) => {
      const isPlain = !branch.accepts && !branch.convert;
      const attempt = isPlain ? this.expression(branch, hint) : js`${this.function(branch, hint)}(depth)`;
      if (index === branches.length - 1) return js`return ${attempt};`;
      return js`if ((value = ${attempt}) !== undefined || !${this.buffer("retryFrom")}(start)) return value;`;
    });
    return js`const start = ${this.buffer("jsonCursor")}.at;\nlet value;\n${attempts}`;
  }

  private skipUnknown(plan: RecordPlan): Code {
    const skip = js`${this.helper("skipJsonValue")}(depth + 1)`;
    this.#paths ??= uniquePaths(this.root);
    return js`${this.module.runtime("json-tokens", "reportUnknownKey")}(${this.#paths.get(plan)}) && ${skip}`;
  }

  protected record(plan: RecordPlan): Code {
    const members = plan.members().map((member, index) => ({ ...member, variable: local("f", index) }));
    const spellings = members.map(({ keys }) => literal(keys.length === 1 ? keys[0] : keys));
    const table = js`${this.module.runtime("json-tokens", "jsonKeys")}(${join(spellings, ", ")})`;
    const keys = this.module.constant("keys", table);
    const cases = members.map(({ name, keys, plan: inner, variable }, index) => {
      const once = keys.length > 1 && js`if (${variable} !== undefined) return;\n`;
      return js`case ${index}:\n${once}${this.read(inner, variable, name)}\nbreak;`;
    });
    const missing = members
      .filter(({ absent }) => absent === "give-up")
      .map(({ variable }) => js`${variable} === undefined`);
    const tokens = (name: string): Code => this.module.runtime("json-tokens", name);
    const skip = plan.unknown !== "give-up" && js`if (key === ${keys}.unknown && ${this.skipUnknown(plan)}) break;\n`;
    const keep =
      plan.rest &&
      js`if (key !== ${keys}.unknown) return;
name = ${tokens("unknownJsonKey")}();
${forRest(plan.rest(), js`name`, (inner) => this.read(inner, js`item`, `${plan.name}_item`))}
rest.push(name, item);`;
    const addRest = keep && js`${this.module.runtime("json-read", "setJsonMembers")}(record, rest);`;
    return js`if (depth > ${this.buffer("MAX_FAST_DEPTH")}) return;
let ${join([js`key = ${keys}.opening`, ...members.map(({ variable }) => variable), keep && js`rest = [], name, item`], ", ")};
while ((key = ${tokens("scanKey")}(${keys}, key)) !== ${tokens("NO_MORE_KEYS")}) {
switch (key.value) {
${[cases, js`default:\n${keep ?? js`${skip}return;`}`]}
}
}
${missing.length > 0 && js`if (${join(missing, " || ")}) return;\n`}${returnRecord(this.module, plan.name, members, addRest)}`;
  }
}
