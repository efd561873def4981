import { git } from "../../history/git.js";
import { RETIRED_FILE, rolledBackTo, withdrawalPath } from "../../history/ledger.js";
import { formatMarkerFile } from "../../history/ledger-file.js";
import { contractsPath } from "../../history/project.js";
import type { Contract } from "../../model/contract.js";
import type { Project } from "../../model/settings.js";
import { compareWithBaselines } from "../compare.js";
import { compareOptions } from "../prove.js";
import { addUpcaster, type Intent, saysTheSame } from "./append.js";
import type { Plan } from "./plan.js";

/** Withdraws the versions since the one that the schema has gone back to. False if it has gone back to none. */
export async function withdrawVersions(
  plan: Plan,
  contract: Contract,
  reason: string,
  intent: Pick<Intent, "manual" | "renames">,
): Promise<boolean> {
  const standing = plan.ledger.releases.filter(({ withdrawn }) => withdrawn === undefined);
  const matches = await Promise.all(standing.map((release) => saysTheSame(release.contract, contract)));
  const restored = standing[matches.lastIndexOf(true)];
  const undone = standing.filter(({ version }) => restored && version > restored.version);
  if (!restored || undone.length === 0) return false;

  plan.ledger = {
    ...plan.ledger,
    releases: plan.ledger.releases.map((release) =>
      undone.includes(release) ? { ...release, withdrawn: reason } : release,
    ),
  };
  for (const release of plan.ledger.releases.filter(({ version }) => version > restored.version)) {
    const file = withdrawalPath(plan.ledger.folder, release.version);
    if (undone.some(({ version }) => version === release.version)) {
      plan.writes.set(file, formatMarkerFile(reason));
      plan.note(
        `Withdrew v${release.version}. Its rows still read, and producers write v${restored.version} again.`,
        file,
      );
    }
    if (!rolledBackTo(plan.ledger, release)) continue;
    const baseline = { label: `v${release.version}`, contract: release.contract };
    const changes = await compareWithBaselines(contract, [baseline], {
      ...compareOptions(plan.workspace, contract.event),
      mode: "backward",
    });
    await addUpcaster(
      plan,
      release,
      { ...restored, contract },
      changes.map(({ finding }) => finding),
      intent,
    );
  }
  return true;
}

/** A first release has no version to go back to, so undoing it ends the event. False unless its ledger was taken away. */
export function retireReverted(plan: Plan, reason: string): boolean {
  const { event, folder, releases, retired, pulled } = plan.ledger;
  const [first] = releases;
  if (!first || retired !== undefined || pulled || plan.workspace.ledger.get(event)?.includes(first.file)) return false;
  const file = `${folder}/${RETIRED_FILE}`;
  plan.writes.set(file, formatMarkerFile(reason));
  plan.ledger = { ...plan.ledger, retired: reason };
  plan.note("Retired the event, since its first release was undone. Its rows still read.", file);
  return true;
}

/** The commit that still has the version files that a `git revert` took away, committed or not. */
export async function commitBeforeRevert({ root, settings }: Project): Promise<string | undefined> {
  const deleted = ["--diff-filter=D", "--no-renames", "--", contractsPath(settings, "events")];
  if ((await git(root, ["diff", "--name-only", "HEAD", ...deleted])).output !== "") return "HEAD";
  const commit = (
    await git(root, ["log", "-1", "--first-parent", "--format=%h", "--no-patch", ...deleted])
  ).output.trim();
  return commit === "" ? undefined : `${commit}^`;
}
