import { historiesOf } from "../history/events.js";
import { ledgerFiles, RETIRED_FILE, VERIFIED_FILE, versionIn } from "../history/ledger.js";
import { loadEvents, type SchemaRecord, type WorkingEvent } from "../history/schemas.js";
import { hashOf, WorkingTree } from "../history/tree.js";
import { type Consumer, consumedEvent } from "../model/consumer.js";
import { digest } from "../model/hash.js";
import { InputError } from "../model/input-error.js";
import { eventSettings, type Project } from "../model/settings.js";
import { didYouMean } from "../model/suggest.js";
import type { Role } from "./event-module.js";
import type { EventEntry } from "./manifest.js";
import { type EventName, eventNames } from "./names.js";
import type { OutputFolder } from "./output-folder.js";
import type { SchemaIds } from "./selection.js";
import type { ModuleFormat } from "./source-file.js";

export interface Plan {
  readonly project: Project;
  readonly folder: OutputFolder;
  readonly role: Role | undefined;
  readonly module: ModuleFormat;
  readonly consumer: Consumer | undefined;
  /** Working schemas are left out. */
  readonly released: boolean;
  readonly ids: SchemaIds;
  /** Tells this build of the tool from any other. */
  readonly build: string;
}

export interface EventFiles {
  /** Every event, sorted by type. */
  readonly entries: Map<string, EventEntry>;
  /** The text of the files that had to be emitted again, by path. */
  readonly emitted: Map<string, string>;
}

/** Emits each event whose inputs or files are not as `before` records them, and compiles no schema for the others. */
export async function eventFiles(plan: Plan, before: ReadonlyMap<string, EventEntry>): Promise<EventFiles> {
  const { project, folder, consumer } = plan;
  const tree = new WorkingTree(project.root);
  const ledger = ledgerFiles(tree, project.settings);
  const inputsOf = (event: string): string => {
    const files = (ledger.get(event) ?? []).filter((path) => !path.endsWith(`/${VERIFIED_FILE}`));
    const own = [
      eventSettings(project.settings, event).assignVersions,
      plan.ids.get(event),
      consumer && consumedEvent(consumer, event),
    ];
    return digest(
      JSON.stringify([
        plan.build,
        plan.role,
        plan.module,
        plan.released,
        own,
        files.map((path) => [path, tree.hash(path)]),
      ]),
    );
  };
  const intact = new Map(
    [...before].filter(
      ([event, { inputs, files }]) =>
        inputs === inputsOf(event) && Object.entries(files).every(([path, hash]) => folder.hash(path) === hash),
    ),
  );
  const load = async (): Promise<Map<string, WorkingEvent>> => {
    if (plan.released) return new Map();
    const known = new Map<string, SchemaRecord>();
    for (const [event, { schema }] of intact) if (schema) known.set(event, schema);
    return loadEvents(tree, project.settings, { known, established: new Set(ledger.keys()) });
  };

  let working = await load();
  const isRetired = (event: string): boolean =>
    !working.has(event) && (ledger.get(event)?.some((path) => path.endsWith(`/${RETIRED_FILE}`)) ?? false);
  const inLedger = [...ledger].filter(([, files]) => files.some(versionIn)).map(([event]) => event);
  const events = chooseEvents(plan, [...new Set([...inLedger, ...working.keys()])].sort()).filter(
    (event) => plan.role !== "producer" || !isRetired(event),
  );
  const names = eventNames(events);
  const renamed = [...intact].filter(([event, { identifier, stem }]) => {
    const name = names.get(event);
    return name && (name.identifier !== identifier || name.stem !== stem);
  });
  for (const [event] of renamed) intact.delete(event);
  if (renamed.length > 0) working = await load();

  const isCurrent = (event: string): boolean => {
    const [entry, now] = [intact.get(event), working.get(event)];
    return entry !== undefined && (now ? now.contract === undefined : entry.schema === undefined);
  };
  const stale = events.filter((event) => !isCurrent(event));
  const fresh = new Map<string, EventEntry>();
  const emitted = new Map<string, string>();
  const contracts = new Map(stale.map((event) => [event, working.get(event)?.contract]));
  for (const whole of await historiesOf(tree, project.settings, contracts)) {
    const [{ emitEventModule }, { consumerView }] = await Promise.all([
      import("./event-module.js"),
      import("./consumer-view.js"),
    ]);
    const { event } = whole;
    const name = names.get(event) as EventName;
    const view = consumer ? consumerView(consumer, whole) : { history: whole };
    // Nothing writes a retired event, but its rows are still there to be read.
    const role = isRetired(event) ? "consumer" : plan.role;
    const { source, types, ...facts } = await emitEventModule({
      ...view,
      ...name,
      role,
      module: plan.module,
      ids: plan.ids.get(event) ?? {},
    });
    const texts = Object.entries({ [`events/${name.stem}.js`]: source, [`events/${name.stem}.d.ts`]: types });
    for (const [path, text] of texts) emitted.set(path, text);
    const files = Object.fromEntries(texts.map(([path, text]) => [path, hashOf(Buffer.from(text))]));
    const schema = working.get(event)?.record;
    fresh.set(event, { inputs: inputsOf(event), schema, ...name, released: view.history.released, ...facts, files });
  }
  const entryOf = (event: string): [string, EventEntry][] => {
    const entry = isCurrent(event) ? intact.get(event) : fresh.get(event);
    return entry ? [[event, entry]] : [];
  };
  return { entries: new Map(events.flatMap(entryOf)), emitted };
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
