import { withdrawalPath } from "../../history/ledger.js";
import { upcasterPath } from "../../history/upcasters.js";
import { saysTheSame } from "../sameness.js";
import type { Plan } from "./plan.js";

/**
 * A withdrawal that the base lacks is a draft too. It lapses once the base has built on the withdrawn version, or the
 * schema is that version's again. True if any was dropped.
 */
export async function dropLapsedWithdrawals(plan: Plan): Promise<boolean> {
  const { surveyed, ledger, workspace } = plan;
  const merged = surveyed.merged?.releases.filter(({ withdrawn }) => withdrawn === undefined) ?? [];
  const own = ledger.releases.filter(
    ({ version, withdrawn }) => withdrawn !== undefined && merged.some((release) => release.version === version),
  );
  const newest = own.at(-1);
  if (!newest) return false;
  const restored = ledger.releases.findLast(
    ({ version, withdrawn }) => version < newest.version && withdrawn === undefined,
  );
  const isOvertaken = merged.some(({ version }) => version > newest.version);
  const isOf = async (release: typeof restored): Promise<boolean> =>
    release !== undefined && surveyed.contract !== undefined && saysTheSame(release.contract, surveyed.contract);
  if (!isOvertaken && (!(await isOf(newest)) || (await isOf(restored)))) return false;

  const why = isOvertaken ? `${workspace.base?.ref} has since built on it` : "the schema has gone back to it";
  for (const { version, file } of own) {
    plan.writes.set(withdrawalPath(ledger.folder, version), undefined);
    const rollback = upcasterPath(ledger.folder, version, restored?.version ?? 0);
    if (plan.read(rollback) !== undefined) plan.writes.set(rollback, undefined);
    plan.note(`Dropped this branch's withdrawal of v${version}, since ${why}.`, file);
  }
  return true;
}
