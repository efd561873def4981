import { type Finding, isError } from "../model/finding.js";

/** By rule: the rules that an error of it sets off as well, and that its fix silences. */
const CONSEQUENCES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    "schema/unknown-unit": ["semantics/unit-changed"],
    "structure/format-changed": ["replay/upcast-failed", "replay/ambiguous-version"],
    "semantics/number-reused": ["structure/json-name-changed"],
    "history/version-deleted": ["semantics/event-removed"],
  }),
);

/** Less the errors that only follow from another at the same place. Call it after weighing: a waived cause hides nothing. */
export function withoutConsequences(findings: readonly Finding[]): Finding[] {
  const keyOf = ({ event, path }: Finding, rule: string): string => JSON.stringify([event, path, rule]);
  const explained = new Set(
    findings.filter(isError).flatMap((cause) => (CONSEQUENCES.get(cause.rule) ?? []).map((rule) => keyOf(cause, rule))),
  );
  return findings.filter((found) => !(explained.size > 0 && isError(found) && explained.has(keyOf(found, found.rule))));
}
