import { join } from "node:path";
import { isVerifiedFile, versionIn } from "../../history/ledger.js";
import { writeTogether } from "../../io/write.js";
import { InputError } from "../../model/input-error.js";
import type { Workspace } from "../workspace.js";
import type { Outcome } from "./outcome.js";

/** Writes the files that differ, all or none. Refuses to overwrite a version that appeared while the gate ran. */
export function writeOutcomes({ project, tree, ledger }: Workspace, outcomes: readonly Outcome[]): void {
  const changed = outcomes.flatMap(({ writes }) => [...writes]).filter(([file, text]) => tree.read(file) !== text);
  const listed = new Set([...ledger.values()].flat());
  const isRival = (file: string): boolean =>
    versionIn(file) !== undefined && !listed.has(file) && tree.read(file) !== undefined;
  const [rival] = changed.find(([file]) => isRival(file)) ?? [];
  if (rival !== undefined)
    throw new InputError("another `release` wrote this version meanwhile, so nothing was written.", {
      file: rival,
      fix: "Run this again.",
    });
  // A version's file goes in after its upcaster, so that every prefix of the writes is a whole ledger.
  const rank = ([file]: readonly [string, unknown]): number =>
    file.endsWith(".ts") ? 0 : isVerifiedFile(file) ? 2 : 1;
  writeTogether(changed.sort((a, b) => rank(a) - rank(b)).map(([file, text]) => [join(project.root, file), text]));
}
