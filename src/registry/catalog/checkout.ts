import { allConsumers } from "../../history/consumers.js";
import { loadHistories } from "../../history/events.js";
import { ledgerFiles, readLedger, versionIn } from "../../history/ledger.js";
import { WorkingTree } from "../../history/tree.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import type { CatalogEvent, CatalogSource } from "./source.js";

/** A project's events, released or not, and its consumers. */
export async function checkoutSource(project: Project): Promise<CatalogSource> {
  const { root, settings } = project;
  const tree = new WorkingTree(root);
  const files = ledgerFiles(tree, settings);
  const events = new Map<string, CatalogEvent>();
  for (const history of await loadHistories(project)) {
    // Only the ledger has the reasons for withdrawing and retiring.
    const isMarked = history.versions.some(({ withdrawn }) => withdrawn);
    const own = files.get(history.event)?.filter((file) => isMarked || versionIn(file) === undefined);
    const { releases, retired } = await readLedger(tree, settings, history.event, own);
    const withdrawals = releases.flatMap(({ version, withdrawn }) =>
      withdrawn ? [[version, withdrawn] as const] : [],
    );
    events.set(history.event, { ...history, retired, withdrawals: new Map(withdrawals) });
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
