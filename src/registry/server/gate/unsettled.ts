import { type Baseline, type CompareOptions, compareWithBaselines } from "../../../check/compare.js";
import { lint } from "../../../check/lint.js";
import type { Contract } from "../../../model/contract.js";
import { type Finding, isError } from "../../../model/finding.js";

/**
 * The errors of a schema against its baselines, newest first. A history may already hold a break, which an
 * administrator let in or an import brought along: what the newest version has wrong with older ones is not this
 * schema's doing.
 */
export async function unsettledChanges(
  contract: Contract,
  baselines: readonly Baseline[],
  options: CompareOptions,
): Promise<Finding[]> {
  const [newest, ...older] = baselines;
  const errors = (await compareWithBaselines(contract, baselines, options)).filter(({ finding }) => isError(finding));
  const inherits = newest?.guardsFields && errors.some(({ baseline }) => baseline !== newest);
  const inherited = inherits ? await compareWithBaselines(newest.contract, older, options) : [];
  const settled = new Set(inherited.map(({ finding }) => finding.id));
  return errors.flatMap(({ finding, baseline }) => (baseline !== newest && settled.has(finding.id) ? [] : finding));
}

/** The `schema/` errors that the version before did not have. */
export async function newFaults(contract: Contract, before: Contract | undefined): Promise<Finding[]> {
  const faults = (await lint(contract)).filter(isError);
  const known = new Set(before && faults.length > 0 ? (await lint(before)).map(({ id, message }) => id + message) : []);
  return faults.filter(({ id, message }) => !known.has(id + message));
}
