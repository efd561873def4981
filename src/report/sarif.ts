import { posix } from "node:path";
import { packageVersion } from "../io/package.js";
import type { Finding, Report, Rule } from "../model/finding.js";
import { detailLines, subjectOf } from "./wording.js";

function descriptor({ id, severity, summary, reason, example, fix }: Rule): object {
  return {
    id,
    shortDescription: { text: summary },
    fullDescription: { text: reason },
    help: { text: `${example}\n\n${fix}` },
    defaultConfiguration: { level: severity },
  };
}

function result(found: Finding, folder: string): object {
  const { id, rule, severity, location, waived } = found;
  // Code scanning drops a result that has no file, so one about the project as a whole points at its settings.
  const { file, line = 1, column } = location ?? { file: "outbox-schema.json" };
  const uri = posix.join(folder, file).split("/").map(encodeURIComponent).join("/");
  const text = [subjectOf(found), ...detailLines(found)].filter(Boolean).join("\n");
  return {
    ruleId: rule,
    level: severity,
    // In a message, `[a](b)` would be a link and `{0}` a placeholder.
    message: { text: text.replace(/[[\]\\]/g, "\\$&").replace(/[{}]/g, "$&$&") },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: line, startColumn: column } } }],
    partialFingerprints: { "findingId/v1": id },
    suppressions: waived && [{ kind: "external", status: "accepted", justification: waived.reason }],
  };
}

/** SARIF 2.1.0. `folder` is the project's, within the repository. */
export function renderSarif({ findings }: Report, rules: readonly Rule[], folder: string): string {
  const used = new Set(findings.map(({ rule }) => rule));
  const driver = {
    name: "outbox-schema",
    version: packageVersion(),
    rules: rules.filter(({ id }) => used.has(id)).map(descriptor),
  };
  const runs = [{ tool: { driver }, results: findings.map((found) => result(found, folder)) }];
  return `${JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs }, null, 2)}\n`;
}
