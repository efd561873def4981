import { formatNames, schemaFormat } from "../formats/index.js";
import { historiesOf, readHistory } from "../history/events.js";
import { isVerifiedFile, ledgerFiles, versionIn } from "../history/ledger.js";
import { parseVersionFile } from "../history/ledger-file.js";
import { loadEvents } from "../history/schemas.js";
import { type Tree, WorkingTree } from "../history/tree.js";
import { releasedRecords } from "../history/unchanged.js";
import type { Contract, EventHistory } from "../model/contract.js";
import { canonicalJson } from "../model/json.js";
import { remembered } from "../model/remembered.js";
import type { Project } from "../model/settings.js";
import { eventFields, FIELD_KINDS, type FieldOptions, fieldsOf } from "../rows/index.js";
import { COLUMN_NAMES } from "../runtime/envelope-layouts.js";

/** So many events load in about the time that the command takes to start. */
const ALWAYS_LOADED = 100;

/** An event with such a field changes how rows of any type are read, so it must be known from the start. */
const PAYLOAD_NAME = new RegExp(
  COLUMN_NAMES.payload.map((name) => ['"', ...name, '"'].join('[^a-z\\d"]*')).join("|"),
  "i",
);

/** A project's events. Those that are `deferred` are as they were released, and are read when a row needs them. */
export interface ProjectEvents {
  readonly project: Project;
  readonly histories: readonly EventHistory[];
  /** Each one's files in the ledger. */
  readonly deferred?: ReadonlyMap<string, readonly string[]>;
}

/** The event that is `wanted` is not deferred. */
export async function openEvents(project: Project, wanted?: string): Promise<ProjectEvents> {
  const { settings } = project;
  const tree = new WorkingTree(project.root);
  const ledger = ledgerFiles(tree, settings);
  const known = releasedRecords(tree, ledger);
  const working = await loadEvents(tree, settings, { known, established: new Set(ledger.keys()) });
  const loaded = new Map<string, Contract | undefined>();
  const deferred = new Map<string, readonly string[]>();
  for (const event of new Set([...ledger.keys(), ...working.keys()])) {
    const contract = working.get(event)?.contract;
    const files = ledger.get(event) ?? [];
    if (known.has(event) && !contract && event !== wanted && canWait(ledger.size, tree, files))
      deferred.set(event, files);
    else loaded.set(event, contract);
  }
  return { project, histories: await historiesOf(tree, settings, loaded), deferred };
}

/** Whether one of so many `events`, with these `files` in the ledger, need not be opened before any row is read. */
export function canWait(events: number, tree: Tree, files: readonly string[], working?: Contract): boolean {
  if (events <= ALWAYS_LOADED) return false;
  const texts = versionFiles(files).map((file) => tree.read(file) ?? "");
  return ![...texts, canonicalJson(working?.document ?? null)].some((text) => PAYLOAD_NAME.test(text));
}

function versionFiles(files: readonly string[]): string[] {
  return files.filter((file) => versionIn(file) !== undefined);
}

export function eventNames({ histories, deferred }: ProjectEvents): string[] {
  return [...histories.map(({ event }) => event), ...(deferred?.keys() ?? [])].sort();
}

export async function historyNamed(events: ProjectEvents, event: string): Promise<EventHistory | undefined> {
  const { project, histories, deferred } = events;
  if (!deferred?.has(event)) return histories.find((history) => history.event === event);
  const tree = new WorkingTree(project.root);
  return readHistory(tree, project.settings, event, { files: deferred.get(event), working: undefined });
}

/** Tells one state of the deferred events from another. */
export function deferredHash({ project, deferred }: ProjectEvents): string {
  const files = [...(deferred?.values() ?? [])].flat().filter((file) => !isVerifiedFile(file));
  return files.length === 0 ? "" : new WorkingTree(project.root).hashAll(files);
}

/**
 * `eventFields`, in which a deferred event's are read on first use. They are not enumerable, so that neither a search of
 * all fields nor a copy for another thread reads them.
 */
export async function projectFields(
  events: ProjectEvents,
  workingOf?: (event: string) => Contract | undefined,
): Promise<FieldOptions> {
  const { project, histories, deferred = new Map() } = events;
  const known = eventFields(histories);
  if (deferred.size === 0) return known;
  const formats = new Map(
    await Promise.all(formatNames.map(async (name) => [name, await schemaFormat(name)] as const)),
  );
  const tree = new WorkingTree(project.root);
  const read = remembered((event: string) =>
    fieldsOf([
      ...versionFiles(deferred.get(event)).flatMap((file) => {
        const { format, schema } = parseVersionFile(file, tree.read(file) ?? "").entry;
        return formats.get(format)?.open(event, schema) ?? [];
      }),
      ...[workingOf?.(event) ?? []].flat(),
    ]),
  );
  for (const event of deferred.keys())
    for (const kind of FIELD_KINDS) Object.defineProperty(known[kind], event, { get: () => read(event)[kind] });
  return known;
}
