import { formatOfPath } from "../formats/index.js";
import { BaseTree } from "../history/base-tree.js";
import { allConsumers } from "../history/consumers.js";
import { ledgerFiles } from "../history/ledger.js";
import { contractsPath } from "../history/project.js";
import { PULLED_FILE } from "../history/pulled.js";
import { readRegistryIds } from "../history/registry-ids.js";
import { WorkingTree } from "../history/tree.js";
import { readWaivers, type Waiver } from "../history/waivers.js";
import { type Consumer, consumedEvent, readersOf } from "../model/consumer.js";
import { digest } from "../model/hash.js";
import { once } from "../model/once.js";
import { eventSettings, type Project } from "../model/settings.js";

/** A project's files as they are now and, under `--against`, as they were. Nothing is compiled yet. */
export interface Workspace {
  readonly project: Project;
  readonly tree: WorkingTree;
  readonly base?: BaseTree;
  readonly consumers: readonly Consumer[];
  readonly waivers: readonly Waiver[];
  /** The ledger's files by event, now and in the base. */
  readonly ledger: ReadonlyMap<string, readonly string[]>;
  readonly baseLedger: ReadonlyMap<string, readonly string[]>;
}

/** Adds the consumers that a registry knows to those that the project declares. */
export type MoreConsumers = (declared: readonly Consumer[]) => readonly Consumer[];

export async function openWorkspace(
  project: Project,
  against: string | undefined,
  more?: MoreConsumers,
): Promise<Workspace> {
  const { settings } = project;
  const tree = new WorkingTree(project.root);
  // The tree remembers these, and git takes about as long to find what changed.
  const readAhead = (): void => {
    tree.list(contractsPath(settings, "events"));
    for (const path of settings.schemas.flatMap((folder) => tree.list(folder))) if (formatOfPath(path)) tree.hash(path);
  };
  const [base, consumers] = await Promise.all([
    against === undefined ? undefined : BaseTree.open(tree, settings, against, readAhead),
    allConsumers(project),
  ]);
  const ledger = ledgerFiles(tree, settings);
  return {
    project,
    tree,
    base,
    consumers: more?.(consumers) ?? consumers,
    waivers: readWaivers(tree, settings),
    ledger,
    baseLedger: base ? mergedFiles(project, base, ledger) : new Map(),
  };
}

/** The base's ledger, with what came from a registry since: those versions are in use, and so are no drafts. */
function mergedFiles(project: Project, base: BaseTree, ledger: Workspace["ledger"]): Workspace["baseLedger"] {
  const { contracts, schemas } = project.settings;
  const merged = ledgerFiles(base, project.settings);
  base.requireReadable(merged.size > 0 ? [contracts] : [contracts, ...schemas]);
  const isPulled = (files: readonly string[]): boolean => files.some((file) => file.endsWith(`/${PULLED_FILE}`));
  // Another project's event may be let go.
  for (const [event, files] of merged) if (!ledger.has(event) && isPulled(files)) merged.delete(event);
  const registries = once(() => Object.values(readRegistryIds(project)));
  for (const [event, files] of ledger) {
    const had = merged.get(event) ?? [];
    if (!isPulled(files) && had.length > 0) continue;
    const newest = isPulled(files)
      ? Number.POSITIVE_INFINITY
      : Math.max(0, ...registries().flatMap((ids) => Object.keys(ids[event] ?? {}).map(Number)));
    const taken = files.filter((file) => Number(/v(\d+)[.\w]*$/.exec(file)?.[1]) <= newest && !had.includes(file));
    base.adopt(taken);
    if (taken.length > 0) merged.set(event, [...had, ...taken].sort());
  }
  return merged;
}

/** Hashes all that decides an event's findings, beside its schema and fixtures. It ends in the ledger files' `contents` hash. */
export function inputsHash(workspace: Workspace, event: string, files: readonly string[], contents: string): string {
  const { settings } = workspace.project;
  const { objects, mode, rules } = settings;
  const consumers = readersOf(event, workspace.consumers).map((consumer) => ({
    ...consumer,
    events: consumedEvent(consumer, event),
  }));
  const waivers = workspace.waivers.filter((waiver) => waiver.event === event);
  const inputs = JSON.stringify([objects, mode, rules, eventSettings(settings, event), consumers, waivers, files]);
  return `${digest(inputs)} ${contents}`;
}
