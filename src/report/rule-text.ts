import type { Rule } from "../model/finding.js";

export function explainRule({ id, severity, summary, reason, example, fix }: Rule): string {
  return `${id} (${severity})\n\n${summary}\n${reason}\n\nExample:\n${example.replace(/^/gm, "  ")}\n\nFix: ${fix}\n`;
}

export function listRules(rules: readonly Rule[]): string {
  const width = Math.max(...rules.map(({ id }) => id.length));
  return rules.map(({ id, summary }) => `${id.padEnd(width)}  ${summary}\n`).join("");
}

/** docs/rules.md. */
export function rulesPage(rules: readonly Rule[]): string {
  const sections = rules.map(({ id, severity, summary, reason, example, fix }, index) => {
    const prefix = id.slice(0, id.indexOf("/") + 1);
    const heading = rules[index - 1]?.id.startsWith(prefix) ? "" : `## ${prefix}\n\n`;
    return `${heading}### ${id}\n\n**${severity}.** ${summary} ${reason}\n\n\`\`\`diff\n${example}\n\`\`\`\n\nFix: ${fix}\n`;
  });
  const intro =
    "`outbox-schema explain RULE` prints each of these. `npm run docs` writes this page from the rules' declarations.";
  return `# Rules\n\n${intro}\n\n${sections.join("\n")}`;
}
