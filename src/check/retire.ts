import { join } from "node:path";
import { allConsumers } from "../history/consumers.js";
import { eventFolder, ledgerFiles, RETIRED_FILE } from "../history/ledger.js";
import { formatMarkerFile } from "../history/ledger-file.js";
import { WorkingTree } from "../history/tree.js";
import { loadChangedEvents } from "../history/unchanged.js";
import { writeAtomically } from "../io/write.js";
import { readersOf } from "../model/consumer.js";
import { InputError } from "../model/input-error.js";
import type { Project } from "../model/settings.js";
import { didYouMean } from "../model/suggest.js";

/** Records that an event is written no more, and gives the record's path. Its versions stay, so its rows still read. */
export async function retire(project: Project, event: string, reason: string): Promise<string> {
  const tree = new WorkingTree(project.root);
  const ledger = ledgerFiles(tree, project.settings);
  if (reason.trim() === "") throw new InputError("retiring an event needs a reason.");
  if (!ledger.has(event)) {
    throw new InputError(`no event "${event}" is released.${didYouMean(event, ledger.keys())}`, {
      fix: "Release it before you delete its schema, so that its rows still read. If `git revert` took its release away, run `release --revert`.",
    });
  }
  const readers = readersOf(event, await allConsumers(project));
  if (readers.length > 0) {
    throw new InputError(`${event} is still read by ${readers.map(({ name }) => name).join(", ")}.`, {
      fix: "Take it out of their consumer files once they have stopped.",
    });
  }
  const defined = (await loadChangedEvents(tree, project.settings, ledger)).get(event);
  if (defined)
    throw new InputError(`${event} is still defined here.`, {
      file: defined.record.file,
      fix: "Delete its schema first.",
    });
  const file = `${eventFolder(project.settings, event)}/${RETIRED_FILE}`;
  writeAtomically(join(project.root, file), formatMarkerFile(reason));
  return file;
}
