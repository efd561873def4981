import { Args, defineCommand, Flags } from "../cli/command.js";
import { InputError } from "../model/input-error.js";
import { didYouMean } from "../model/suggest.js";

export default defineCommand({
  summary: "Show a rule's reason, example and fix, or list the rules.",
  examples: ["explain semantics/unit-changed", "explain replay/", "explain"],
  args: { rule: Args.string({ description: "A rule's id, its last part, or a prefix such as drift/." }) },
  flags: {
    format: Flags.option({ options: ["text", "json", "markdown"] as const, summary: "How to print the rules." })(),
  },
  async run({ args: { rule: wanted = "" }, flags: { format } }) {
    const [{ allRules }, { explainRule, listRules, rulesPage }] = await Promise.all([
      import("../check/catalog.js"),
      import("../report/rule-text.js"),
    ]);
    const all = await allRules();
    const named = all.filter(({ id }) => id === wanted || id.endsWith(`/${wanted}`));
    const rules = named.length > 0 ? named : all.filter(({ id }) => id.startsWith(wanted));
    if (rules.length === 0) {
      const ids = all.flatMap(({ id }) => id.split("/").slice(1).concat(id));
      throw new InputError(`there is no rule "${wanted}".${didYouMean(wanted, ids)}`, {
        fix: "`outbox-schema explain` lists them.",
      });
    }
    const text = named.length > 0 ? rules.map(explainRule).join("\n") : listRules(rules);
    process.stdout.write(
      format === "json" ? `${JSON.stringify(rules, null, 2)}\n` : format === "markdown" ? rulesPage(rules) : text,
    );
    return 0;
  },
});
