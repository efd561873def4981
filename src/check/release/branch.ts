import { gitOutput } from "../../history/git.js";
import { versionIn } from "../../history/ledger.js";
import { contractsPath } from "../../history/project.js";
import { InputError } from "../../model/input-error.js";
import { isInside } from "../../model/paths.js";
import type { Workspace } from "../workspace.js";

/** Refuses to give out a version number that the `--against` ref has taken, in one of these events' folders, since the branch left it. */
export async function requireUpToDate({ base, project }: Workspace, folders: readonly string[]): Promise<void> {
  if (!base || folders.length === 0) return;
  const { commit, tip } = base.position;
  const listing = await gitOutput(project.root, [
    "diff",
    "--name-only",
    "-z",
    "--no-renames",
    "--relative",
    commit,
    tip,
    "--",
    contractsPath(project.settings, "events"),
  ]);
  const taken = listing
    .split("\0")
    .find((file) => versionIn(file) !== undefined && folders.some((folder) => isInside(folder, file)));
  if (taken === undefined) return;
  throw new InputError(`${base.ref} has released this version since the branch left it.`, {
    file: taken,
    fix: `Merge or rebase onto ${base.ref}, resolve the schema, and run this again; it resolves conflicts in the ledger itself.`,
  });
}
