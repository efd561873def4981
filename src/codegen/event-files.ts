import { crc32 } from "node:zlib";
import { codecEmitter } from "../formats/index.js";
import { hasSameFiles } from "../history/schemas.js";
import { WorkingTree, withLineFeeds } from "../history/tree.js";
import { consumedEvent } from "../model/consumer.js";
import { InputError } from "../model/input-error.js";
import { once } from "../model/once.js";
import { didYouMean } from "../model/suggest.js";
import { EventInputs, type Plan } from "./event-inputs.js";
import type { Job } from "./event-job.js";
import { type EventEntry, filesOf } from "./manifest.js";
import { eventNames } from "./names.js";
import { emitEvents } from "./threads.js";
import { cel } from "./value-checks.js";

export interface EventFiles {
  /** Every event, sorted by type. */
  readonly entries: Map<string, EventEntry>;
  /** The files that had to be emitted again, by path. */
  readonly emitted: Map<string, Buffer>;
}

/** Is told how many events are about to be emitted. */
export type BeforeEmitting = (events: number) => Promise<void>;

/** Emits each event whose inputs or files are not as `before` records them, and compiles no schema for the others. */
export async function eventFiles(
  plan: Plan,
  before: ReadonlyMap<string, EventEntry>,
  beforeEmitting?: BeforeEmitting,
): Promise<EventFiles> {
  const inputs = new EventInputs(plan, before);
  const intact = new Map(before);
  // Only what decides which schemas to compile is looked at first. The rest is read while the compiler runs.
  before.forEach(({ schema, inputs: hash }, event) => {
    const changed = schema !== undefined && !hasSameFiles(inputs.tree, schema);
    if (changed ? hash !== inputs.hash(event) : !hash.startsWith(inputs.terms(event))) intact.delete(event);
  });
  const findStale = once(() => staleEvents(inputs, intact));
  let working = await inputs.working(intact, (format) => {
    // What fails here fails again where it is needed.
    Promise.all([codecEmitter(format), cel()])
      .then(findStale)
      .catch(() => {});
  });
  const stale = findStale();
  const isRetired = (event: string): boolean => !working.has(event) && inputs.isRetired(event);
  const events = chooseEvents(plan, [...new Set([...inputs.released(), ...working.keys()])].sort()).filter(
    (event) => plan.role !== "producer" || !isRetired(event),
  );
  const names = eventNames(events);
  const spoilt = [...intact].filter(([event, { identifier, stem }]) => {
    const name = names.get(event);
    return name && (stale.has(event) || name.identifier !== identifier || name.stem !== stem);
  });
  for (const [event] of spoilt) intact.delete(event);
  if (spoilt.length > 0) working = await inputs.working(intact);

  const jobs: Job[] = [];
  for (const [event, name] of names) {
    const [entry, now] = [intact.get(event), working.get(event)];
    if (entry && (now ? now.contract === undefined : entry.schema === undefined)) continue;
    intact.delete(event);
    // Nothing writes a retired event, but its rows are still there to be read.
    const role = isRetired(event) ? "consumer" : plan.role;
    jobs.push({ event, name, role, ledgerFiles: inputs.ledger.get(event), working: now?.contract });
  }
  await beforeEmitting?.(jobs.length);
  const { project, module, consumer, ids } = plan;
  const results = await emitEvents({ project, module, consumer, ids, vouched: inputs.vouched }, inputs.tree, jobs);
  const emitted = new Map<string, Buffer>();
  for (const [index, { event, name }] of jobs.entries()) {
    const result = results[index];
    if (!result) continue;
    const { source, types, ...facts } = result;
    const [sourcePath, typesPath] = filesOf(name);
    emitted.set(sourcePath, asBuffer(source)).set(typesPath, asBuffer(types));
    intact.set(event, { inputs: inputs.hash(event), schema: working.get(event)?.record, ...name, ...facts });
  }
  const entries = new Map<string, EventEntry>();
  for (const event of events) if (intact.has(event)) entries.set(event, intact.get(event) as EventEntry);
  return { entries, emitted };
}

/** The events whose inputs, the schema aside, or whose files are not as their entries say. */
function staleEvents(inputs: EventInputs, entries: ReadonlyMap<string, EventEntry>): Set<string> {
  const stale = new Set<string>();
  if (entries.size === 0) return stale;
  const output = new WorkingTree(inputs.plan.folder.root);
  const isWritten = (entry: EventEntry): boolean => {
    const bytes = output.concatenated(filesOf(entry));
    return crc32(bytes) === entry.output || crc32(withLineFeeds(bytes)) === entry.output;
  };
  entries.forEach((entry, event) => {
    if (entry.inputs !== inputs.hash(event) || !isWritten(entry)) stale.add(event);
  });
  return stale;
}

/** What another thread sends is a plain `Uint8Array`. */
function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

function chooseEvents({ consumer, project, released }: Plan, all: readonly string[]): readonly string[] {
  if (all.length === 0) {
    const { schemas, contracts } = project.settings;
    const places = [...(released ? [] : schemas), `${contracts}/events`]
      .map((folder) => `${folder || "."}/`)
      .join(" or ");
    throw new InputError(`there are no events in ${places}.`, {
      fix: released
        ? "Run `outbox-schema release`."
        : "Add a schema, or run `outbox-schema init` or `outbox-schema pull`.",
    });
  }
  if (!consumer) return all;
  const missing = Object.keys(consumer.events).find((event) => !all.includes(event));
  if (missing !== undefined)
    throw new InputError(`there is no event "${missing}".${didYouMean(missing, all)}`, { file: consumer.file });
  return all.filter((event) => consumedEvent(consumer, event));
}
