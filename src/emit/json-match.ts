// Copying text into the scanner's buffer has a fixed cost, which one regular expression undercuts. It takes a small, flat
// record as our own encoder writes it, and leaves any other text to the scan.
import { type Code, join, js, local } from "./code.js";
import type { JsonPlan } from "./json-plan.js";
import { returnRecord } from "./json-plan-writer.js";
import type { ModuleWriter } from "./module.js";

/** Past these, the fixed cost matters too little to be worth more code. */
const MAX_MEMBERS = 12;
const MAX_CONSTANTS = 12;

/** An expression's source with one group, and the value of what that group took. */
interface Token {
  readonly source: string;
  readonly value?: (taken: Code, module: ModuleWriter) => Code;
  readonly accepts?: (value: Code) => Code;
}

const tokens: Partial<Record<JsonPlan["kind"], Token>> = {
  string: { source: String.raw`"([^"\\\0-\x1f\ud800-\udfff]*)"` },
  integer: {
    source: String.raw`(0|-?[1-9]\d{0,15})`,
    value: (taken, module) => js`${module.runtime("json-scan", "matchedInteger")}(${taken})`,
    accepts: (value) => js`Number.isSafeInteger(${value})`,
  },
  number: { source: String.raw`(-?(?:0|[1-9]\d{0,14})(?:\.\d+)?)`, value: (taken) => js`+${taken}` },
  boolean: { source: "(true|false)", value: (taken) => js`${taken} === "true"` },
};

function spelling(text: string): string {
  return JSON.stringify(text).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}

function tokenOf(plan: JsonPlan): Token | undefined {
  if (plan.kind !== "constants") return tokens[plan.kind];
  const words = plan.values.flatMap(([written, decoded]) =>
    typeof written === "string" && decoded.text === `"${written}"` ? spelling(written).slice(1, -1) : [],
  );
  const areWords = words.length > 0 && words.length === plan.values.length && words.length <= MAX_CONSTANTS;
  return areWords ? { source: `"(${words.join("|")})"` } : undefined;
}

/** The other branch, if the plan is a choice between that and null. */
function besideNull(plan: JsonPlan): JsonPlan | undefined {
  if (plan.kind !== "choice" || plan.branches.length !== 2 || plan.accepts || plan.convert) return undefined;
  const others = plan.branches.filter(({ kind, accepts, convert }) => kind !== "null" || accepts || convert);
  return others.length === 1 ? others[0] : undefined;
}

/** An expression for the record that `text` holds, or `undefined`, if the plan is for one of a few scalars. */
export function matcher(module: ModuleWriter, plan: JsonPlan, text: Code): Code | undefined {
  if (plan.kind !== "record" || plan.accepts || plan.convert || plan.rest) return undefined;
  const members = plan.members().map((member, index) => ({ ...member, variable: local("f", index) }));
  if (members.length > MAX_MEMBERS || members[0]?.absent !== "give-up") return undefined;
  let source = "";
  const statements: Code[] = [];
  for (const [index, { keys, plan: written, absent, variable }] of members.entries()) {
    const inner = (absent === "give-up" && besideNull(written)) || written;
    const token = tokenOf(inner);
    if (!token || keys.length !== 1) return undefined;
    const member = `${index === 0 ? "" : ","}${spelling(keys[0] as string)}:${inner === written ? token.source : `(?:${token.source}|null)`}`;
    source += absent === "give-up" ? member : `(?:${member})?`;
    const conditions = join([token.accepts?.(variable), inner.accepts?.(variable)], " && ");
    const read = js`${[
      token.value && js`${variable} = ${token.value(variable, module)};`,
      conditions.text !== "" && js`if (!(${conditions})) return;`,
      inner.convert && js`${variable} = ${inner.convert(variable)};`,
    ]}`;
    statements.push(js`let ${variable} = found[${index + 1}];`);
    if (absent === "give-up" && inner === written) statements.push(read);
    else if (read.text !== "") statements.push(js`if (${variable} !== undefined) {\n${read}\n}`);
    if (inner !== written) statements.push(js`${variable} ??= null;`);
  }
  const expression = module.constant("usual", js`new RegExp(${`^\\{${source}\\}$`})`);
  const build = module.function(
    plan,
    `match_${plan.name}`,
    (name) => js`function ${name}(found) {\n${statements}\n${returnRecord(module, plan.name, members)}\n}`,
  );
  return js`${module.runtime("json-scan", "matchJson")}(${text}, ${expression}, ${build})`;
}
