import { nextVersion } from "../../history/ledger.js";
import type { VersionEntry } from "../../history/ledger-file.js";
import { isHandWritten, renamesIn, upcasterPath } from "../../history/upcasters.js";
import type { Finding } from "../../model/finding.js";
import { InputError } from "../../model/input-error.js";
import type { Policy } from "../policy.js";
import { prove } from "../prove.js";
import type { SurveyedEvent } from "../survey.js";
import type { Workspace } from "../workspace.js";
import type { Intent } from "./append.js";
import { Plan } from "./plan.js";

const FLAGS = { breaking: "--breaking", correction: "--correct" } as const;

function described({ version, kind, reason }: VersionEntry): string {
  return `v${version} (${kind}: ${reason})`;
}

/**
 * A plan that replaces the branch's drafts, less those that one version cannot stand for: a correction converts nothing
 * and a break does, so taking one for the other would misread every older row.
 */
export async function planOverDrafts(
  workspace: Workspace,
  surveyed: SurveyedEvent,
  policy: Policy,
  asked: Intent | undefined,
): Promise<Plan> {
  const plan = await Plan.start(workspace, surveyed);
  const marked = plan.drafts.filter(({ kind }) => kind).sort((a, b) => a.version - b.version);
  const { contract } = surveyed;
  for (const draft of marked) refuseContradiction(plan, draft);
  if (!contract || marked.length === 0 || (marked.length === 1 && (!asked || asked.kind === marked[0]?.kind)))
    return plan;

  const proofs = await prove(workspace, { surveyed, contract, ledger: plan.ledger });
  const changes = proofs.flatMap(({ settled, finding }) => (settled ? [] : finding));
  const isMade = ({ path }: Pick<Finding, "path">): boolean => changes.some((change) => change.path === path);
  const standing = marked.filter(({ accepted }) => accepted?.some(isMade) ?? true);
  const isNew = (change: Finding): boolean =>
    policy.fails(policy.weigh(change)) &&
    !standing.some(({ accepted }) => accepted?.some(({ path }) => path === change.path));
  const last = lastToKeep(plan, standing, asked, changes.some(isNew));
  if (!last) return plan;

  const kept = marked.filter(({ version }) => version <= last.version);
  const isOvertaken = plan.drafts.some(({ version }) => version < nextVersion(plan.ledger));
  if (isOvertaken || !kept.every(({ accepted = [] }) => accepted.every(isMade))) {
    const why = isOvertaken ? `${workspace.base?.ref} has since taken its number` : "the schema undoes some of it";
    throw new InputError(`the draft ${described(last)} of ${last.event} must stay a version of its own, and ${why}.`, {
      file: plan.ledger.folder,
      fix: `Save any upcaster that you wrote, and make this folder as ${workspace.base?.ref} has it. Then make each change in turn, and release it with its own ${Object.values(FLAGS).join(" or ")}.`,
    });
  }
  const keeping = await Plan.start(workspace, surveyed, last.version);
  for (const draft of kept)
    keeping.note(`Kept the draft ${described(draft)}.`, `${plan.ledger.folder}/v${draft.version}.json`);
  return keeping;
}

/** Two branches made one change, and disagree on whether the stored values change with it. */
function refuseContradiction({ ledger, workspace }: Plan, draft: VersionEntry): void {
  const rival = ledger.releases.find(
    ({ version, kind, withdrawn, accepted = [] }) =>
      version >= draft.version &&
      kind !== undefined &&
      kind !== draft.kind &&
      withdrawn === undefined &&
      accepted.some(({ id }) => draft.accepted?.some((own) => own.id === id)),
  );
  if (!rival) return;
  const ref = workspace.base?.ref;
  throw new InputError(
    `the draft ${described(draft)} of ${draft.event} makes the same change as ${ref}'s ${described(rival)}, and only one of them converts stored values.`,
    { file: rival.file, fix: `Settle which is right. To go by ${ref}, make the event's folder as it has it.` },
  );
}

/** Says so if a break or a correction of the branch has no successor. */
export function noteDroppedDrafts(plan: Plan): void {
  for (const draft of plan.drafts)
    if (draft.kind && !plan.pending.some(({ kind }) => kind))
      plan.note(`Dropped the draft ${described(draft)}, since no change needs it now.`, plan.ledger.folder);
}

/** Of the marked drafts whose changes still stand, the newest that the next version does not take the place of. */
function lastToKeep(
  { workspace, ledger }: Plan,
  standing: readonly VersionEntry[],
  asked: Intent | undefined,
  changesMore: boolean,
): VersionEntry | undefined {
  const newest = standing.at(-1);
  if (newest?.kind && asked && asked.kind !== newest.kind) {
    if (changesMore) return newest;
    const flag = FLAGS[asked.kind];
    if (!asked.named)
      throw new InputError(`${flag} would also take the place of the draft ${described(newest)} of ${newest.event}.`, {
        fix: `Name the events that it is for, as in \`release --against ${workspace.base?.ref} ${flag} EVENT\`.`,
      });
  }
  const wasWritten = ({ version }: VersionEntry): boolean => {
    const source = workspace.tree.read(upcasterPath(ledger.folder, version - 1, version)) ?? "";
    return isHandWritten(source) || renamesIn(source).length > 0;
  };
  const foldsIntoOne = standing.every((draft) => draft.kind === (asked ?? newest)?.kind && !wasWritten(draft));
  return foldsIntoOne ? undefined : standing.at(-2);
}
