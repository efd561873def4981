import { type Finding, finding, type Rule } from "../../model/finding.js";
import { didYouMean, nearest } from "../../model/suggest.js";
import { FORMAT_LIMIT } from "./format-limits.js";
import { knownFormats } from "./formats.js";
import { knownKeywords, remarks } from "./keywords.js";
import type { LoadedContract } from "./load.js";
import { pathsOf } from "./paths.js";
import { jsonSchemaRules } from "./rules.js";
import { unreadAnnotations } from "./unread-annotations.js";

export function lint(contract: LoadedContract): Finding[] {
  const { event, root, graph } = contract;
  const unread = unreadAnnotations(contract);
  const findings: Finding[] = [];
  const foreign = new Set<string>();
  for (const [node, path] of pathsOf(root)) {
    const report = (rule: Rule, keyword: string, message: string, severity?: "note", shown = message): unknown =>
      findings.push(
        finding(rule, { event, path, change: message, message: shown, severity, location: node.locate?.(keyword) }),
      );
    /** What resembles nothing known is likely another tool's, and is mentioned once. */
    const unknown = (keyword: string, word: string, kind: string, known: Iterable<string>, advice = ""): void => {
      const message = `The ${kind} ${JSON.stringify(word)} is unknown, so it constrains nothing.`;
      if (foreign.has(message)) return;
      const guess = didYouMean(word, known);
      if (!guess) foreign.add(message);
      report(
        jsonSchemaRules.unknownKeyword,
        keyword,
        message + guess,
        guess ? undefined : "note",
        message + (advice || guess),
      );
    };
    for (const { keyword, why, reason } of graph.skipped.get(node) ?? []) {
      if (why === "malformed") report(jsonSchemaRules.malformedKeyword, keyword, `"${keyword}" ${reason}`);
      else report(jsonSchemaRules.ignoredKeyword, keyword, `"${keyword}" is ignored: it ${reason}`);
    }
    const why = unread.get(node);
    if (why) report(jsonSchemaRules.annotationUnread, "x-outbox", why);
    for (const keyword of node.extras ? Object.keys(node.extras) : []) {
      const deliberate =
        remarks.has(keyword) ||
        FORMAT_LIMIT.test(keyword) ||
        (keyword.startsWith("x-") && !nearest(keyword, ["x-outbox"]));
      if (deliberate) continue;
      const isOurs = ["unit", "currency", "currencyField", "sensitive"].includes(keyword);
      unknown(
        keyword,
        keyword,
        "keyword",
        knownKeywords,
        isOurs ? ' To have it checked, put it inside "x-outbox".' : "",
      );
    }
    if (node.format !== undefined && !knownFormats.has(node.format))
      unknown("format", node.format, "format", knownFormats);
  }
  return findings;
}
