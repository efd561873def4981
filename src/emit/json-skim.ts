import { addTo } from "../model/groups.js";
import { canonicalJson } from "../model/json.js";
import { hasBytesAt } from "./byte-test.js";
import { type Code, join, js, literal, local } from "./code.js";
import { uniquePaths } from "./json-paths.js";
import type { ChoicePlan, JsonPlan, ListPlan, MapPlan, MemberPlan, RecordPlan, TuplePlan } from "./json-plan.js";
import { forItem, PlanWriter, returnRecord } from "./json-plan-writer.js";
import type { ModuleWriter } from "./module.js";

/**
 * Names a `Skimmer` that reads UTF-8 where it lies, by the plan of a `textDecoder`, if that says anything. A member
 * that is named in `unread` may come out as an empty string, whatever text it had.
 */
export function skimmerFor(module: ModuleWriter, plan: JsonPlan, unread: ReadonlySet<string>): Code | undefined {
  if (plan.kind === "any") return undefined;
  const paths = uniquePaths(plan);
  return new SkimWriter(module, paths, { unread, exact: new SkimWriter(module, paths) }).function(plan, "payload");
}

/** The engine does not optimise the function for a record of more, and the general path is then quicker. */
const MAX_MEMBERS = 250;

const UNREAD_TEXT: JsonPlan = { kind: "string" };

function withoutText(plan: JsonPlan): JsonPlan {
  if (plan.accepts || plan.convert) return plan;
  if (plan.kind === "choice") return { kind: "choice", branches: plan.branches.map(withoutText) };
  return plan.kind === "string" ? UNREAD_TEXT : plan;
}

const tokenReaders = {
  string: "skimString",
  integer: "skimInteger",
  bigint: "skimBigInt",
  number: "skimNumber",
  boolean: "skimBoolean",
  null: "skimNull",
};

/** Writes functions `(depth) => value`, which give `undefined` where they give up. */
class SkimWriter extends PlanWriter {
  constructor(
    module: ModuleWriter,
    private readonly paths: ReadonlyMap<JsonPlan, string | undefined>,
    /** `exact` reads all that a plan's own condition or conversion is given. */
    private readonly lean?: { readonly unread: ReadonlySet<string>; readonly exact: SkimWriter },
  ) {
    super(module, lean ? "skim" : "skimAll", js`depth`);
  }

  function(plan: JsonPlan, hint: string): Code {
    const container = !plan.accepts && !plan.convert && this.container(plan, hint);
    return (
      container || this.checked(plan, hint, () => js`let item;\n${this.#read(plan, js`item`, hint)}\nreturn item;`)
    );
  }

  #helper(name: string): Code {
    return this.module.runtime("json-skim", name);
  }

  #keys(name: string): Code {
    return this.module.runtime("json-skim-keys", name);
  }

  #pastMark(mark: "{" | "}" | "[" | "]" | "," | ":"): Code {
    return js`${this.#helper("skimMark")}(${this.mark(mark)})`;
  }

  /** Statements that put the decoded value in `target`, or return. */
  #read(plan: JsonPlan, target: Code, hint: string): Code {
    const { accepts, convert } = plan;
    const writer = this.lean && (accepts || convert) ? this.lean.exact : this;
    return js`${target} = ${writer.#expression(plan, hint)};
if (${target} === undefined${accepts && js` || !(${accepts(target)})`}) return;
${convert && js`${target} = ${convert(target)};`}`;
  }

  #expression(plan: JsonPlan, hint: string): Code {
    if (plan === UNREAD_TEXT) return js`${this.#helper("skimPastString")}()`;
    const container = this.container(plan, hint);
    if (container) return js`${container}(depth + 1)`;
    if (plan.kind === "any") return js`${this.#helper("skimAny")}(depth + 1)`;
    if (plan.kind === "constants") {
      const pairs = plan.values.map(([written, decoded]) => js`[${canonicalJson(written)}, ${decoded}]`);
      const table = js`${this.#keys("skimConstants")}([${join(pairs, ", ")}])`;
      return js`${this.#keys("skimConstant")}(${this.module.constant("constants", table)})`;
    }
    const skim = this.#helper(tokenReaders[plan.kind as keyof typeof tokenReaders]);
    return "quotable" in plan && plan.quotable ? js`${this.#helper("skimQuotable")}(${skim})` : js`${skim}()`;
  }

  /** Fills `result` by running `each` for every item or member. A list is no literal, for the reason that `newRecord` gives. */
  #fill(open: "[" | "{", each: Code): Code {
    const close = this.#pastMark(open === "[" ? "]" : "}");
    return js`if (depth > ${this.buffer("MAX_FAST_DEPTH")} || !${this.#pastMark(open)}) return;
const result = ${open === "[" ? js`${this.module.constant("noItems", js`[]`)}.slice()` : js`{}`};
if (${close}) return result;
do {
let item;
${each}
} while (${this.#pastMark(",")});
return ${close} ? result : undefined;`;
  }

  protected list(plan: ListPlan | TuplePlan, hint: string): Code {
    const read = forItem(plan, js`result.length`, (item) => this.#read(item, js`item`, `${hint}_item`));
    return this.#fill("[", js`${read}\nresult.push(item);`);
  }

  protected map({ value }: MapPlan, hint: string): Code {
    const each = js`const key = ${this.#helper("skimString")}();
if (key === undefined || !${this.#pastMark(":")}) return;
${this.#read(value, js`item`, `${hint}_item`)}
${this.module.runtime("json-read", "setJsonMember")}(result, key, item);`;
    return this.#fill("{", each);
  }

  protected choice({ branches }: ChoicePlan, hint: string): Code {
    const attempts = branches.map((branch) => {
      const isPlain = !branch.accepts && !branch.convert;
      const attempt = isPlain ? this.#expression(branch, hint) : js`${this.function(branch, hint)}(depth)`;
      return js`if ((item = ${attempt}) !== undefined || !${this.#helper("skimAgainFrom")}(start)) return item;`;
    });
    return js`const start = ${this.#helper("skimCursor")}.at;\nlet item;\n${attempts}`;
  }

  /** Keys are told apart by their first four bytes and then compared whole, so their order costs nothing. */
  protected record(plan: RecordPlan): Code {
    const members = plan.members().map((member, index) => ({ ...member, variable: local("f", index) }));
    if (members.length > MAX_MEMBERS) return js`return;`;
    const cursor = js`${this.#helper("skimCursor")}.at`;
    const byFirstWord = new Map<number, Code[]>();
    for (const { name, keys, plan: inner, variable } of members) {
      const read = this.#read(this.lean?.unread.has(name) ? withoutText(inner) : inner, variable, name);
      for (const text of keys.filter(Boolean).map((key) => Buffer.from(`${JSON.stringify(key)}:`))) {
        const branch = js`if (${hasBytesAt(text, 4)}) {
if (${variable} !== undefined) return;
${cursor} = at + (chunkBytes[at + ${text.length}] === 32 ? ${text.length + 1} : ${text.length});
${read}
at = ${cursor};
break member;
}`;
        addTo(byFirstWord, text.readInt32LE(), branch);
      }
    }
    const missing = members
      .filter(({ absent }) => absent === "give-up")
      .map(({ variable }) => js`${variable} === undefined`);
    this.module.runtime("json-bytes", "chunkBytes");
    return js`let ${join([js`at = ${cursor}`, ...members.map(({ variable }) => variable)], ", ")};
if (depth > ${this.buffer("MAX_FAST_DEPTH")} || chunkBytes[at] !== 123) return;
if (chunkBytes[at + 1] === 125) at++;
else do {
at += chunkBytes[at + 1] === 32 ? 2 : 1;
member: {
switch (${this.module.runtime("json-bytes", "chunkWords")}.getInt32(at, true)) {
${[...byFirstWord].map(([word, branches]) => js`case ${word}:\n${branches}\nbreak;`)}
}
${this.#skipUnknown(plan, members)}
}
if (chunkBytes[at] === 32) at++;
} while (chunkBytes[at] === 44);
if (${join([js`chunkBytes[at] !== 125`, ...missing], " || ")}) return;
${cursor} = at + 1;
${returnRecord(this.module, plan.name, members)}`;
  }

  #skipUnknown(plan: RecordPlan, members: readonly MemberPlan[]): Code {
    const path = plan.unknown === "report" ? this.paths.get(plan) : undefined;
    if (path === undefined) return js`return;`;
    const known = literal(members.flatMap(({ keys }) => keys));
    const table = this.module.constant("unknown", js`${this.#keys("unknownKeys")}(${known}, ${path})`);
    return js`if ((at = ${this.#keys("unknownMemberEnd")}(${table}, at, depth + 1)) < 0) return;`;
  }
}
