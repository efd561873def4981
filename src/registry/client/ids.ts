import { join } from "node:path";
import { formatRegistryIds, readRegistryIds, registryIdsPath } from "../../history/registry-ids.js";
import { exclusively } from "../../io/lock.js";
import { writeTogether } from "../../io/write.js";
import { canonicalJson } from "../../model/json.js";
import type { Project } from "../../model/settings.js";
import { compareText } from "../../model/words.js";

/** By event, then version. */
export type Ids = ReadonlyMap<string, Readonly<Record<string, number>>>;

export type FileText = readonly [path: string, text: string];

export function recordedIds(project: Project, url: string): Ids {
  return new Map(Object.entries(readRegistryIds(project)[url] ?? {}));
}

/** The project's file of ids with these events' replaced, or nothing if it would say the same. */
export function idsFile(project: Project, url: string, ids: Ids): FileText[] {
  const before = readRegistryIds(project);
  const events = sortedIds(new Map([...Object.entries(before[url] ?? {}), ...ids]));
  if (canonicalJson(events) === canonicalJson(before[url] ?? {})) return [];
  return [[registryIdsPath(project.settings), formatRegistryIds({ ...before, [url]: events })]];
}

/** Writes `files`, and then the ids beside those that any other run has recorded by now. */
export async function writeWithIds(
  project: Project,
  url: string,
  ids: Ids,
  files: readonly (readonly [path: string, text: string | undefined])[] = [],
): Promise<void> {
  await exclusively(join(project.root, ".outbox-schema.lock"), () =>
    writeTogether([...files, ...idsFile(project, url, ids)].map(([path, text]) => [join(project.root, path), text])),
  );
}

export function sortedIds(ids: Ids): Record<string, Record<string, number>> {
  const events = [...ids].filter(([, versions]) => Object.keys(versions).length > 0);
  return Object.fromEntries(events.sort(([a], [b]) => compareText(a, b)));
}
