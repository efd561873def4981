import { posix } from "node:path";
import type { Definition, SchemaFiles } from "../formats/format.js";
import { formatNames, formatOfPath, loaderSettings, schemaFormat } from "../formats/index.js";
import { limitHeapFor } from "../io/heap.js";
import { packageVersion } from "../io/package.js";
import type { Contract, FormatName } from "../model/contract.js";
import { countBy, groupBy } from "../model/groups.js";
import { digest } from "../model/hash.js";
import { InputError } from "../model/input-error.js";
import { isInside, nameOf } from "../model/paths.js";
import type { Settings } from "../model/settings.js";
import { eventDefinitions, type HeldBack } from "./event-definitions.js";
import { SETTINGS_FILE } from "./project.js";
import type { Tree } from "./tree.js";

/** What an event's schema was built from. It is plain JSON, so a later run can tell that nothing changed. */
export interface SchemaRecord {
  readonly format: FormatName;
  readonly id: string;
  readonly file: string;
  readonly annotated: boolean;
  readonly uses: readonly string[];
  /** The tool's version and the settings that steer loading. */
  readonly loader: string;
  readonly files: Readonly<Record<string, FileRecord>>;
}

/**
 * A file's hash and, unless it was only imported, how many events it defines. That count rests on the `referrers`: the
 * hashes of other files, without which more of its types would be events.
 */
type FileRecord = readonly [hash: string, events?: number, referrers?: Readonly<Record<string, string>>];

export interface WorkingEvent {
  readonly record: SchemaRecord;
  /** Absent if its known record still holds and it was not `wanted`. */
  readonly contract?: Contract;
}

export interface Knowledge {
  /** Records from an earlier run, by event. Files that they account for are not compiled. */
  readonly known?: ReadonlyMap<string, SchemaRecord>;
  /** Events to load though their record holds. */
  readonly wanted?: ReadonlySet<string>;
  /** Events that stay events when another schema comes to refer to them. */
  readonly established?: ReadonlySet<string>;
  /** Called once compiling has begun, since a compiler in another process leaves this one free. */
  readonly meanwhile?: (format: FormatName) => void;
}

const NOT_SCHEMAS = [SETTINGS_FILE, "package.json", "package-lock.json", "tsconfig.json"];

export function schemaFiles(tree: Tree, { schemas, fixtures, contracts, generated }: Settings): SchemaFiles {
  const ownFiles = (folder: string): string[] => {
    const others = [fixtures, contracts, generated].filter((other) => other !== folder && isInside(folder, other));
    return tree
      .list(folder)
      .filter((path) => !NOT_SCHEMAS.includes(nameOf(path)) && !others.some((other) => isInside(other, path)));
  };
  const paths = new Set(schemas.flatMap(ownFiles));
  return { folders: schemas, paths: [...paths], read: (path) => tree.read(path) };
}

export function hasSameFiles(tree: Tree, { files }: SchemaRecord): boolean {
  for (const path in files) if (tree.hash(path) !== files[path]?.[0]) return false;
  return true;
}

/** Every event that the schemas define, by type, compiling only what `knowledge` does not account for. */
export async function loadEvents(
  tree: Tree,
  settings: Settings,
  knowledge: Knowledge = {},
): Promise<Map<string, WorkingEvent>> {
  const { known = new Map<string, SchemaRecord>(), wanted = new Set(), established = new Set() } = knowledge;
  const files = schemaFiles(tree, settings);
  const steering = steeringFiles(files).flatMap((path) => (tree.hash(path) ? [path, tree.hash(path)] : []));
  const loader = digest(JSON.stringify([packageVersion(), settings.schemas, steering]));
  const kept = new Map<string, SchemaRecord>();
  known.forEach((record, event) => {
    if (record.loader === loader && !wanted.has(event) && hasSameFiles(tree, record)) kept.set(event, record);
  });

  const roots = unaccounted(tree, files.paths, known, kept);
  await limitHeapFor(roots.length);
  const definitions = (await Promise.all(formatNames.map((name) => loadFormat(name, files, roots, knowledge)))).flat();
  const { events, disturbed, heldBack } = eventDefinitions(definitions, kept, established);
  if (disturbed.length > 0)
    return loadEvents(tree, settings, { ...knowledge, wanted: new Set([...wanted, ...disturbed]) });

  const eventsIn = countBy([...kept.values(), ...events], ({ file }) => file);
  const heldIn = groupBy(heldBack, ({ file }) => file);
  const loaded = new Set(roots);
  const found = new Map<string, WorkingEvent>([...kept].map(([event, record]) => [event, { record }]));
  const spellings = new Map([...kept].map(([event, record]) => [event.toLowerCase(), record]));
  for (const definition of events) {
    const { format, id, event, file, annotated, uses } = definition;
    const hashes = definition.files.toSorted().map((path) => {
      const count = loaded.has(path) ? [eventsIn.get(path) ?? 0] : [];
      const referrers = outsideReferrers(definition, heldIn.get(path)).map((other) => [other, tree.hash(other)]);
      return [path, [tree.hash(path), ...count, ...(referrers.length > 0 ? [Object.fromEntries(referrers)] : [])]];
    });
    const record = { format, id, file, annotated, uses: uses.toSorted(), loader, files: Object.fromEntries(hashes) };
    const contract = definition.contract();
    const rival = spellings.get(event.toLowerCase());
    if (rival) {
      const fix = "Give one of them another `type` in its event annotation.";
      throw new InputError(
        `the event type "${event}" is also defined ${rival.id === rival.file ? "" : `by ${rival.id} `}in ${rival.file}.`,
        {
          file,
          ...contract.locate?.(),
          fix,
        },
      );
    }
    spellings.set(event.toLowerCase(), record);
    found.set(event, { record, contract });
  }
  return found;
}

/** The files, beside an event's own, that keep some types from being events. */
function outsideReferrers({ uses, files }: Definition, heldBack: readonly HeldBack[] = []): string[] {
  const used = new Set(uses);
  const referrers = new Set(heldBack.flatMap(({ id, by }) => (used.has(id) ? [] : by)));
  return [...referrers].filter((path) => !files.includes(path)).sort();
}

/** Where a loader's own settings may be: in, above or below a schema folder. */
function steeringFiles({ folders, paths }: SchemaFiles): string[] {
  const above = folders.flatMap((folder) =>
    folder.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/")),
  );
  return [
    ...above.flatMap((folder) => loaderSettings.map((name) => posix.join(folder, name))),
    ...paths.filter((path) => path.includes("/") && loaderSettings.includes(nameOf(path))),
  ];
}

async function loadFormat(
  format: FormatName,
  files: SchemaFiles,
  paths: readonly string[],
  { meanwhile }: Knowledge,
): Promise<(Definition & { format: FormatName })[]> {
  const roots = paths.filter((path) => formatOfPath(path) === format);
  if (roots.length === 0) return [];
  const loading = (await schemaFormat(format)).load(files, roots);
  meanwhile?.(format);
  const definitions = await loading;
  return definitions.filter(({ whole }) => !whole).map((definition) => Object.assign(definition, { format }));
}

/** The files that may define an event other than the `kept` ones. */
function unaccounted(
  tree: Tree,
  paths: readonly string[],
  known: ReadonlyMap<string, SchemaRecord>,
  kept: ReadonlyMap<string, SchemaRecord>,
): string[] {
  const keptIn = countBy(kept.values(), ({ file }) => file);
  const accounted = new Set<string>();
  const areUnchanged = (hashes: Readonly<Record<string, string>>): boolean =>
    Object.keys(hashes).every((path) => tree.hash(path) === hashes[path]);
  for (const { files } of kept.values()) {
    for (const path of Object.keys(files)) {
      const record = files[path];
      if (record?.[1] === (keptIn.get(path) ?? 0) && (!record[2] || areUnchanged(record[2]))) accounted.add(path);
    }
  }
  // A type that a changed event used to refer to may now be an event itself.
  for (const [event, { files }] of known)
    if (!kept.has(event)) for (const path of Object.keys(files)) accounted.delete(path);
  return paths.filter((path) => !accounted.has(path));
}
