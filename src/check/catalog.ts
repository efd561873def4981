import { avroRules } from "../formats/avro/rules.js";
import { jsonSchemaRules } from "../formats/json-schema/rules.js";
import { protobufRules } from "../formats/protobuf/rules.js";
import { registryRules } from "../history/registry-rules.js";
import { historyRules } from "../history/rules.js";
import type { Rule } from "../model/finding.js";
import { structureRules } from "../model/structure.js";
import { auditRules } from "../replay/audit/rules.js";
import { driftRules, replayRules } from "../replay/rules.js";
import { schemaRules, semanticsRules } from "../semantics/rules.js";
import { consumerRules } from "./rules.js";

const PREFIXES = ["schema", "structure", "semantics", "replay", "drift", "delivery", "history"];

const groups: readonly Record<string, Rule>[] = [
  schemaRules,
  structureRules,
  protobufRules,
  jsonSchemaRules,
  avroRules,
  semanticsRules,
  replayRules,
  driftRules,
  consumerRules,
  auditRules,
  historyRules,
  registryRules,
];

function prefixOf({ id }: Rule): string {
  return id.slice(0, id.indexOf("/"));
}

/** Every rule, grouped by prefix. */
export const allRules: readonly Rule[] = groups
  .flatMap(Object.values)
  .sort((a, b) => PREFIXES.indexOf(prefixOf(a)) - PREFIXES.indexOf(prefixOf(b)));
