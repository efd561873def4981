import type { SchemaRecord } from "../history/schemas.js";
import { digest } from "../model/hash.js";
import { InputError } from "../model/input-error.js";
import { remembered } from "../model/remembered.js";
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

/**
 * One line an event, with a checksum of its own, so that git merges the file and a bad merge is harmless. Most events
 * have the same needs, so each kind has a line too, and an event names it by its checksum.
 */
export function formatManifest({ events, shared }: Manifest): string {
  const kinds = new Map<string, string>();
  const kindOf = remembered((needs: Needs) => {
    const text = JSON.stringify(needs);
    const checksum = checksumOf(text);
    kinds.set(checksum, `"${checksum}": ${text}`);
    return checksum;
  });
  const all = Array.from(events, ([event, entry]) => {
    const needs = kindOf(entry.needs);
    const known = lines.get(entry);
    if (known !== undefined) return known;
    const text = JSON.stringify({ ...entry, needs });
    return `[${JSON.stringify(event)},"${checksumOf(text)}",${text}]`;
  });
  const apart = (parts: readonly string[]): string => `\n\n${parts.join(",\n\n")}\n\n`;
  const needs = apart([...kinds.values()].sort());
  return `{"formatVersion": 1,\n"shared": ${JSON.stringify(shared)},\n"needs": {${needs}},\n"events": [${apart(all)}]}\n`;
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
  const kinds = new Map<unknown, Needs>();
  for (const written of text.split("\n")) {
    if (written.startsWith('"')) {
      if (written.startsWith('"shared":')) shared.push(...(written.match(/[^"]+\.(?:js|ts|json)(?=")/g) ?? []));
      const [, checksum, json = ""] = /^"(\w+)": (\{.*\})/.exec(written) ?? [];
      if (checksumOf(json) === checksum) kinds.set(checksum, JSON.parse(json));
    }
    const start = ENTRY_START.exec(written);
    if (!start) continue;
    const line = written.slice(0, written.lastIndexOf("]") + 1);
    const json = line.slice(start[0].length, -1);
    if (checksumOf(json) !== start[2]) continue;
    const entry = JSON.parse(json) as { -readonly [Key in keyof EventEntry]: EventEntry[Key] };
    const needs = kinds.get(entry.needs);
    // Without its needs, an entry still tells which files are ours.
    if (needs) entry.needs = needs;
    else entry.inputs = "";
    events.set(JSON.parse(start[1] as string), entry);
    lines.set(entry, line);
  }
  return { events, shared };
}

/** The paths of an event's code and types. */
export function filesOf({ stem }: Pick<EventEntry, "stem">): [source: string, types: string] {
  return [`events/${stem}.js`, `events/${stem}.d.ts`];
}
