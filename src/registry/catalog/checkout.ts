import { allConsumers } from "../../history/consumers.js";
import { ledgerFiles, readLedger, versionIn } from "../../history/ledger.js";
import { WorkingTree } from "../../history/tree.js";
import { loadUnchangedHistories } from "../../history/unchanged.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { type CatalogEvent, type CatalogSource, marksOf } from "./source.js";

/** A project's events, released or not, and its consumers. */
export async function checkoutSource(project: Project): Promise<CatalogSource> {
  const { root, settings } = project;
  const tree = new WorkingTree(root);
  const files = ledgerFiles(tree, settings);
  const events = new Map<string, CatalogEvent>();
  for (const history of await loadUnchangedHistories(project)) {
    // Only the ledger has the reasons for withdrawing and retiring.
    const isMarked = history.versions.some(({ withdrawn }) => withdrawn);
    const own = files.get(history.event)?.filter((file) => isMarked || versionIn(file) === undefined);
    events.set(history.event, { ...history, ...marksOf(await readLedger(tree, settings, history.event, own)) });
  }
  if (events.size === 0)
    throw new InputError("the project has no events to show.", {
      fix: "Run `outbox-schema init`, or run this in the project's folder.",
    });
  return {
    events: [...events.keys()],
    history: (event) => events.get(event) as CatalogEvent,
    consumers: await allConsumers(project),
    objects: settings.objects,
    mode: settings.mode,
  };
}
