import { posix } from "node:path";
import type { Contract, EventHistory } from "../model/contract.js";
import type { Project, Settings } from "../model/settings.js";
import { historiesOf } from "./events.js";
import { isVerifiedFile, ledgerFiles, versionIn, withdrawalPath } from "./ledger.js";
import { loadEvents, type SchemaRecord, schemaFiles, type WorkingEvent } from "./schemas.js";
import { type Tree, WorkingTree } from "./tree.js";
import { parseVerified } from "./verified.js";

/** An event's newest version `file` and the `schema` files that it was released from, if its ledger `files` know them. */
export function asReleased(tree: Tree, files: readonly string[]): { file: string; schema: SchemaRecord } | undefined {
  const path = files.find(isVerifiedFile);
  const verified = path === undefined ? undefined : parseVerified(tree.read(path));
  const [file = "", hash] = Array.isArray(verified?.identicalTo) ? verified.identicalTo.map(String) : [];
  const version = versionIn(file);
  if (version === undefined || !files.includes(file) || tree.hash(file) !== hash) return undefined;
  const withdrawal = withdrawalPath(posix.dirname(file), version);
  return files.some((other) => other === withdrawal || (versionIn(other) ?? 0) > version)
    ? undefined
    : verified && { file, schema: verified.schema };
}

/** `asReleased`, for each event of a ledger that has such a record. */
export function releasedRecords(tree: Tree, ledger: ReadonlyMap<string, readonly string[]>): Map<string, SchemaRecord> {
  const known = new Map<string, SchemaRecord>();
  for (const [event, files] of ledger) {
    const record = asReleased(tree, files)?.schema;
    if (record) known.set(event, record);
  }
  return known;
}

/** Every event that the schemas define. One that is still as it was released is not compiled, and has no `contract`. */
export function loadChangedEvents(
  tree: Tree,
  settings: Settings,
  ledger: ReadonlyMap<string, readonly string[]>,
): Promise<Map<string, WorkingEvent>> {
  return loadEvents(tree, settings, { known: releasedRecords(tree, ledger), established: new Set(ledger.keys()) });
}

/**
 * As `loadHistories`, but a schema that is still as it was released is not compiled, so its contract has no positions.
 * With `word`, an event may be left out if no file of it has that word.
 */
export async function loadUnchangedHistories({ root, settings }: Project, word?: string): Promise<EventHistory[]> {
  const tree = new WorkingTree(root);
  const ledger = ledgerFiles(tree, settings);
  const hasWord = (file: string): boolean => word === undefined || tree.read(file)?.includes(word) === true;
  const events = new Map<string, Contract | undefined>();
  for (const [event, files] of ledger)
    if (word === undefined || files.some((file) => versionIn(file) && hasWord(file))) events.set(event, undefined);
  if (events.size === 0 && !schemaFiles(tree, settings).paths.some(hasWord)) return [];
  for (const [event, { contract }] of await loadChangedEvents(tree, settings, ledger))
    if (contract) events.set(event, contract);
  return historiesOf(tree, settings, events);
}
