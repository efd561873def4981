import type { SchemaRecord } from "../history/schemas.js";
import type { FormatName } from "../model/contract.js";
import { digest } from "../model/hash.js";
import { InputError } from "../model/input-error.js";
import { isJsonObject } from "../model/json.js";
import type { Brand } from "./units.js";

export const MANIFEST_FILE = ".outbox-schema.json";

/** What an event's files were made from, and what the shared files need to know about them. */
export interface EventEntry {
  /** A hash of all that decides its files, but for its working schema and its name. */
  readonly inputs: string;
  readonly schema?: SchemaRecord;
  readonly identifier: string;
  readonly stem: string;
  readonly released: boolean;
  readonly format: FormatName;
  readonly runtime: readonly string[];
  readonly brands: readonly Brand[];
  /** The hash of each of its files, by path. */
  readonly files: Readonly<Record<string, string>>;
}

/** The output folder's record of the last run. Losing it costs only time, and the removal of files that are no longer needed. */
export interface Manifest {
  readonly events: ReadonlyMap<string, EventEntry>;
  /** The other files that were written. */
  readonly shared: readonly string[];
}

/** Most entries are written back as they were read. */
const printed = new WeakMap<EventEntry, readonly [checksum: string, text: string]>();

function print(entry: EventEntry): readonly [checksum: string, text: string] {
  const known = printed.get(entry);
  if (known) return known;
  const text = JSON.stringify(entry);
  const made = [digest(text).slice(0, 12), text] as const;
  printed.set(entry, made);
  return made;
}

type Stored = readonly [event: string, checksum: string, entry: EventEntry];

/** One line an event, with a checksum of its own, so that git merges the file and a bad merge is harmless. */
export function formatManifest({ events, shared }: Manifest): string {
  const lines = [...events].map(([event, entry]) => {
    const [checksum, text] = print(entry);
    return `[${JSON.stringify(event)},"${checksum}",${text}]`;
  });
  return `{"formatVersion": 1,\n"shared": ${JSON.stringify(shared)},\n"events": [\n\n${lines.join(",\n\n")}\n\n]}\n`;
}

export function parseManifest(file: string, text = ""): Manifest {
  let stored: unknown;
  try {
    stored = JSON.parse(text);
  } catch {
    stored = undefined;
  }
  const { formatVersion, shared, events } = isJsonObject(stored)
    ? stored
    : { formatVersion: 1, shared: [], events: [] };
  if (typeof formatVersion === "number" && formatVersion > 1)
    throw new InputError("a newer outbox-schema generated this folder.", {
      file,
      fix: "Upgrade outbox-schema, or delete the folder.",
    });
  const entries = (Array.isArray(events) ? events : []).filter(
    (line): line is Stored =>
      Array.isArray(line) && isJsonObject(line[2]) && print(line[2] as unknown as EventEntry)[0] === line[1],
  );
  return {
    events: new Map(entries.map(([event, , entry]) => [event, entry])),
    shared: Array.isArray(shared) ? shared.filter((path) => typeof path === "string") : [],
  };
}
