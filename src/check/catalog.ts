import { formatRules } from "../formats/index.js";
import { registryRules } from "../history/registry-rules.js";
import { historyRules } from "../history/rules.js";
import type { Rule } from "../model/finding.js";
import { structureRules } from "../model/structure.js";
import { auditRules } from "../replay/audit/rules.js";
import { driftRules, replayRules } from "../replay/rules.js";
import { schemaRules, semanticsRules } from "../semantics/rules.js";
import { consumerRules } from "./rules.js";

const PREFIXES = ["schema", "structure", "semantics", "replay", "drift", "delivery", "history"];

function prefixOf({ id }: Rule): string {
  return id.slice(0, id.indexOf("/"));
}

/** Every rule, grouped by prefix. */
export async function allRules(): Promise<Rule[]> {
  const groups: readonly Record<string, Rule>[] = [
    schemaRules,
    structureRules,
    ...(await formatRules()),
    semanticsRules,
    replayRules,
    driftRules,
    consumerRules,
    auditRules,
    historyRules,
    registryRules,
  ];
  return groups.flatMap(Object.values).sort((a, b) => PREFIXES.indexOf(prefixOf(a)) - PREFIXES.indexOf(prefixOf(b)));
}
