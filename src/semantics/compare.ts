import { eventAnnotations, fieldAnnotations } from "../model/annotations.js";
import type { Contract } from "../model/contract.js";
import { finding, particularOf, type Rule } from "../model/finding.js";
import { digest } from "../model/hash.js";
import { canonicalJson } from "../model/json.js";
import { structureRules } from "../model/structure.js";
import type { Alignment } from "./align.js";
import type { Labels, MeaningChange } from "./change.js";
import { compareField } from "./compare-fields.js";
import { exchangedFields } from "./exchanges.js";
import { semanticsRules as rules } from "./rules.js";

/** Everything that means something else in `newer`. Removed fields depend on history and consumers, so are not here. */
export async function compareMeaning(
  older: Contract,
  newer: Contract,
  alignment: Alignment,
  labels: Labels,
): Promise<MeaningChange[]> {
  const { event } = newer;
  const [before, after] = [eventAnnotations(older), eventAnnotations(newer)];
  const changes: MeaningChange[] = [];
  const report = (rule: Rule, was: string, is: string, particulars?: string[]): void => {
    const message = `${labels.older} ${was}; ${labels.newer} ${is}.`;
    changes.push({
      finding: finding(rule, {
        event,
        direction: "both",
        change: `${was} > ${is}`,
        message,
        particulars,
        location: newer.locate?.(),
      }),
    });
  };

  const isPartial = older.isShapePartial?.() || newer.isShapePartial?.();
  const [was, is] = isPartial ? [older, newer].map(({ document }) => digest(canonicalJson(document))) : [];
  if (was !== is) {
    const message = `Whether ${labels.newer} means what ${labels.older} means is not known, because the branches combine in too many ways to compare every field.`;
    const details = { event, change: `${was} > ${is}`, message, location: newer.locate?.() };
    changes.push({ finding: finding(structureRules.undecided, details) });
  }

  if (before.key !== undefined) {
    const key = alignment.pairs.find((pair) => pair.older.path === before.key)?.newer.path ?? before.key;
    if (after.key === undefined) report(rules.meaningRemoved, `is keyed by ${before.key}`, "does not say");
    else if (after.key !== key) report(rules.keyChanged, `is keyed by ${before.key}`, `is keyed by ${after.key}`);
  }
  const [oldKind, newKind] = [before.kind ?? "delta", after.kind ?? "delta"];
  if (oldKind !== newKind) report(rules.kindChanged, `is a ${oldKind}`, `is a ${newKind}`);
  if (fieldAnnotations(older).sensitive && !fieldAnnotations(newer).sensitive)
    report(rules.meaningRemoved, "says that it is sensitive", "does not say");

  const reworded = (before.invariants ?? []).filter((invariant) => !after.invariants?.includes(invariant));
  if (reworded.length > 0) {
    const { droppedInvariants } = await import("./invariants.js");
    const promised = { shape: older.shape, invariants: reworded };
    const inTheirPlace = (after.invariants ?? []).filter((invariant) => !before.invariants?.includes(invariant));
    for (const invariant of droppedInvariants(
      promised,
      { shape: newer.shape, invariants: after.invariants ?? [] },
      alignment,
    )) {
      report(rules.invariantRemoved, `promises \`${invariant}\``, "does not", [particularOf(...inTheirPlace.sort())]);
    }
  }
  const exchanges = exchangedFields(alignment.pairs);
  return changes.concat(
    alignment.pairs.flatMap((pair) => compareField(event, pair, labels, exchanges.get(pair))),
    alignment.overlaps
      .flatMap((pair) => compareField(event, pair, labels))
      .filter(({ finding }) => !OMISSIONS.includes(finding.rule)),
  );
}

const OMISSIONS: readonly string[] = [rules.meaningRemoved.id, rules.defaultChanged.id];
