import type { SchemaRecord } from "../history/schemas.js";
import { digest } from "../model/hash.js";
import { InputError } from "../model/input-error.js";
import type { Needs } from "./event-module.js";

export const MANIFEST_FILE = ".outbox-schema.json";

/** What an event's files were made from, and what the shared files need to know about them. */
export interface EventEntry {
  /** A hash of all that decides its files, but for its working schema and its name. */
  readonly inputs: string;
  readonly schema?: SchemaRecord;
  readonly identifier: string;
  readonly stem: string;
  readonly released: boolean;
  /** The CRC-32 of its files, one after the other. */
  readonly output: number;
  readonly needs: Needs;
}

/** The output folder's record of the last run. Losing it costs only time, and the removal of files that are no longer needed. */
export interface Manifest {
  readonly events: ReadonlyMap<string, EventEntry>;
  /** The other files that were written. */
  readonly shared: readonly string[];
}

/** Most entries are written back as they were read. */
const lines = new WeakMap<EventEntry, string>();

const checksumOf = (text: string): string => digest(text).slice(0, 12);

function lineOf(event: string, { needs, ...entry }: EventEntry): string {
  const text = JSON.stringify({ ...entry, needs });
  return `[${JSON.stringify(event)},"${checksumOf(text)}",${text}]`;
}

/** One line an event, with a checksum of its own, so that git merges the file and a bad merge is harmless. */
export function formatManifest({ events, shared }: Manifest): string {
  const all = Array.from(events, ([event, entry]) => lines.get(entry) ?? lineOf(event, entry));
  return `{"formatVersion": 1,\n"shared": ${JSON.stringify(shared)},\n"events": [\n\n${all.join(",\n\n")}\n\n]}\n`;
}

const STRING = String.raw`"(?:[^"\\\0-\x1f]|\\["\\bfnrt]|\\u[\da-f]{4})*"`;
const ENTRY_START = new RegExp(`^\\[(${STRING}),"(\\w+)",`);

/** Takes each line that is whole, whatever became of the others. */
export function parseManifest(file: string, text = ""): Manifest {
  if (Number(/^\s*\{\s*"formatVersion":\s*(\d+)/.exec(text)?.[1]) > 1)
    throw new InputError("a newer outbox-schema generated this folder.", {
      file,
      fix: "Upgrade outbox-schema, or delete the folder.",
    });
  const events = new Map<string, EventEntry>();
  const shared: string[] = [];
  const needsByText = new Map<string, Needs>();
  for (const written of text.split("\n")) {
    if (written.startsWith('"shared":')) shared.push(...(written.match(/[^"]+\.(?:js|ts|json)(?=")/g) ?? []));
    const [start, event = "", checksum] = ENTRY_START.exec(written) ?? [];
    if (start === undefined) continue;
    const line = written.slice(0, written.lastIndexOf("]") + 1);
    const json = line.slice(start.length, -1);
    if (checksumOf(json) !== checksum) continue;
    const entry = parseEntry(json, needsByText);
    events.set(JSON.parse(event), entry);
    lines.set(entry, line);
  }
  return { events, shared };
}

const NEEDS = ',"needs":';

/** Most events have the same needs, which come last and are parsed once. */
function parseEntry(json: string, needsByText: Map<string, Needs>): EventEntry {
  const at = json.lastIndexOf(NEEDS);
  if (at < 0) return JSON.parse(json);
  const text = json.slice(at + NEEDS.length, -1);
  if (!needsByText.has(text)) needsByText.set(text, JSON.parse(text));
  return Object.assign(JSON.parse(`${json.slice(0, at)}}`), { needs: needsByText.get(text) });
}

/** The paths of an event's code and types. */
export function filesOf({ stem }: Pick<EventEntry, "stem">): [source: string, types: string] {
  return [`events/${stem}.js`, `events/${stem}.d.ts`];
}
