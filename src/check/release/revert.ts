import { git } from "../../history/git.js";
import { RETIRED_FILE, type Release, rolledBackTo, withdrawalPath } from "../../history/ledger.js";
import { formatMarkerFile } from "../../history/ledger-file.js";
import { contractsPath } from "../../history/project.js";
import type { Contract } from "../../model/contract.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { compareWithBaselines } from "../compare.js";
import { compareOptions } from "../prove.js";
import { saysTheSame } from "../sameness.js";
import { addUpcaster, type Intent } from "./append.js";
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
  const alike = standing.filter((_, index) => matches[index]);
  // A break that no rule sees has the schema of the version before it, so only its deleted file shows it undone.
  const unseen = deletedUnseenBreak(plan);
  const restored = alike.findLast(({ version }) => !unseen || version < unseen.version);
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
      {
        ...intent,
        manual: intent.manual || undone.some((one) => isUnseenBreak(one) && one.version <= release.version),
      },
    );
  }
  return true;
}

function isUnseenBreak({ kind, accepted }: Release): boolean {
  return kind === "breaking" && !accepted?.length;
}

function deletedUnseenBreak({ ledger, workspace }: Plan): Release | undefined {
  const present = workspace.ledger.get(ledger.event) ?? [];
  return ledger.releases.find(
    (one) => isUnseenBreak(one) && one.withdrawn === undefined && !present.includes(one.file),
  );
}

/** If the code went back with the file, restoring it would stamp the older meaning with the newer version. */
export function refuseUnseenRevert(plan: Plan): void {
  const release = deletedUnseenBreak(plan);
  if (!release) return;
  const { event, version, reason, file } = release;
  throw new InputError(
    `v${version} of ${event} (breaking: ${reason}) is deleted, and no schema shows whether it is undone.`,
    {
      file,
      fix: `If it is, run \`release --revert\` or, to keep later versions, add \`--breaking ${event}\`. If not, restore its files from git.`,
    },
  );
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
  if (commit === "") return undefined;
  // Reverting a range makes a commit for each, and only the one before them all has the ledger as it was merged.
  const isUndoing = async (ref: string): Promise<boolean> => {
    const added = [
      "--diff-filter=A",
      "--no-renames",
      "--name-only",
      `${ref}^`,
      ref,
      "--",
      contractsPath(settings, "events"),
    ];
    const { output: message } = await git(root, ["log", "-1", "--format=%B", ref]);
    return /^This reverts commit /m.test(message) && !/\/v\d/.test((await git(root, ["diff", ...added])).output);
  };
  let steps = 1;
  while (await isUndoing(`${commit}~${steps}`)) steps++;
  return `${commit}~${steps}`;
}
