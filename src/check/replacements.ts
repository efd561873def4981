import type { Release } from "../history/ledger.js";
import { eventAnnotations } from "../model/annotations.js";
import type { Contract } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import { allFields, childPath, type Field, fieldAt } from "../model/shape.js";
import { semanticsRules } from "../semantics/rules.js";
import type { Baseline } from "./compare.js";

export interface Replacement {
  readonly old: string;
  readonly path: string;
}

/** Each deprecated field that an invariant equates with one sibling, which is not deprecated. */
function replacementsIn(contract: Contract): Replacement[] {
  const { invariants = [] } = eventAnnotations(contract);
  const equations = invariants.flatMap((invariant) => invariant.split("&&")).filter((part) => part.includes("=="));
  if (equations.length === 0) return [];
  return allFields(contract.shape).flatMap(({ field, path: old }) => {
    if (!field.deprecated) return [];
    const parent = old.slice(0, -field.name.length).replace(/\.$/, "");
    return equations.flatMap((equation) => {
      const named = new Set((equation.match(/[A-Za-z_]\w*/g) ?? []).map((word) => childPath(parent, word)));
      const [path, another] = [...named].filter((each) => fieldAt(contract.shape, each)?.deprecated === false);
      return named.has(old) && path !== undefined && another === undefined ? { old, path } : [];
    });
  });
}

function showsAbsence(field: Field): boolean {
  return field.default === undefined ? field.optional : field.default === null;
}

function hasOnlyOld({ shape }: Contract, { old, path }: Replacement): boolean {
  return fieldAt(shape, old) !== undefined && fieldAt(shape, path) === undefined;
}

/** The replacements in `contract` that came after some release, each with the newest version that has only the old field. */
export function lateReplacements(contract: Contract, releases: readonly Release[]): [Replacement, version: number][] {
  return replacementsIn(contract).flatMap((replacement) => {
    const earlier = releases.findLast((release) => hasOnlyOld(release.contract, replacement));
    return earlier ? [[replacement, earlier.version]] : [];
  });
}

/**
 * Older rows that hold a value only in a field that was replaced, and would be read without it. Only the change that
 * causes this is told, and not those after it is merged.
 */
export function unfilledReplacements(
  contract: Contract,
  baselines: readonly Baseline[],
  releases: readonly Release[],
): Finding[] {
  const merged = baselines.find(({ guardsFields }) => guardsFields);
  if (!merged) return [];
  const { event, shape } = contract;
  const report = ({ old, path }: Replacement, label: string, result: string, fix: string): Finding =>
    finding(semanticsRules.replacementUnfilled, {
      event,
      path,
      direction: "backward",
      change: `${old} ${result}`,
      message: `Rows of ${label} hold this value only as ${old}, ${result}.`,
      fix,
      location: fieldAt(shape, path)?.locate?.(),
    });

  const zeroed = replacementsIn(contract).flatMap((replacement) => {
    if (!hasOnlyOld(merged.contract, replacement) || showsAbsence(fieldAt(shape, replacement.path) as Field)) return [];
    const fix =
      "Make the field optional, or in Avro default it to null, so that readers can tell when to use the old one.";
    return report(replacement, merged.label, "and would read here as a default that nobody wrote", fix);
  });
  const lost = lateReplacements(merged.contract, releases).flatMap(([replacement, version]) => {
    const { old, path } = replacement;
    if (fieldAt(shape, old) || !fieldAt(shape, path)) return [];
    const fix = `If anyone replays them, keep ${old}, or drop it with \`release --breaking ${event}\` and carry its value over in the upcaster.`;
    return report(replacement, `v${version}`, "which this change drops", fix);
  });
  return [...zeroed, ...lost];
}
