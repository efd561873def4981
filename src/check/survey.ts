import { codecEmitter, schemaFormat } from "../formats/index.js";
import { type Ledger, readLedger } from "../history/ledger.js";
import { historyRules } from "../history/rules.js";
import { hasSameFiles, type Knowledge, loadEvents, type SchemaRecord, type WorkingEvent } from "../history/schemas.js";
import type { Tree } from "../history/tree.js";
import type { Verified } from "../history/verified.js";
import type { Contract, FormatName } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import { InputError } from "../model/input-error.js";
import type { Settings } from "../model/settings.js";
import { type Memory, recall } from "./skipping.js";
import type { Workspace } from "./workspace.js";

/** An event that has to be checked. */
export interface SurveyedEvent {
  readonly event: string;
  /** Absent when no schema defines it any more. */
  readonly contract?: Contract;
  readonly record?: SchemaRecord;
  /** Under `--against`: its ledger there. */
  readonly merged?: Ledger;
  /** Its schema there, where that may differ from both its last release and the working one. */
  readonly mergedSchema?: Contract;
}

/** What is known of such an event for the whole run. */
export interface ListedEvent {
  readonly event: string;
  readonly isDefined: boolean;
  /** The base has it, made of the same schema files. */
  readonly sameSchemaFiles: boolean;
}

export interface Survey {
  readonly workspace: Workspace;
  readonly memory: Memory;
  /** Sorted by type. */
  readonly events: readonly ListedEvent[];
  /** The schemas of those that `takeEvent` has not given out yet. */
  readonly waiting: Map<string, SurveyedEvent>;
  /** Events of which nothing changed since they last passed. */
  readonly skipped: ReadonlyMap<string, Verified>;
  readonly findings: readonly Finding[];
}

/** Loads the code that will compare the schemas and replay the fixtures. If that fails, it fails again where it is needed. */
function warmUp(format: FormatName, replays: boolean): void {
  const replaying = replays
    ? [import("../replay/fixtures.js"), import("../replay/judge.js"), codecEmitter(format)]
    : [];
  void Promise.allSettled([schemaFormat(format).then((loaded) => loaded.warmUp?.()), ...replaying]);
}

interface SurveyOptions {
  /** Events to load though they have not changed. */
  readonly also?: ReadonlySet<string>;
  /** The events of a project with no ledger, if the caller has just loaded them. The survey empties it. */
  readonly compiled?: Map<string, WorkingEvent>;
}

/** Compiles again only those whose files or settings differ now. */
async function reusing(
  { tree, project }: Workspace,
  compiled: ReadonlyMap<string, WorkingEvent>,
): Promise<Map<string, WorkingEvent>> {
  const known = new Map([...compiled].map(([event, { record }]) => [event, record]));
  const events = await loadEvents(tree, project.settings, { known });
  return new Map(
    [...events].map(([event, loaded]) => [event, loaded.contract ? loaded : (compiled.get(event) ?? loaded)]),
  );
}

/** Loads what changed since `verified.json` or, if not `skipping`, everything. */
export async function survey(
  workspace: Workspace,
  skipping: boolean,
  { also, compiled }: SurveyOptions = {},
): Promise<Survey> {
  const { tree, base, project, ledger, baseLedger } = workspace;
  const { settings } = project;
  const memory = await recall(workspace, skipping, also);
  const { known, stale } = memory;
  const released = new Set([...ledger.keys(), ...baseLedger.keys()]);
  const findings: Finding[] = [];

  // The base's schema may say more than its last release, in words that took no new version.
  const reworded = [...memory.verified].flatMap(([event, { schema, identicalTo }]) =>
    !base || identicalTo || hasSameFiles(tree, schema) ? [] : event,
  );
  const loadBase = async (): Promise<Loaded | undefined> =>
    base && !base.isUnchanged
      ? loadWhatLoads(base, base.settingsOr(settings), {
          known,
          wanted: new Set(reworded),
          established: new Set(baseLedger.keys()),
        })
      : undefined;
  const loadWorking = (established: ReadonlySet<string>): Promise<Map<string, WorkingEvent>> =>
    loadEvents(tree, settings, {
      known,
      wanted: stale,
      established,
      meanwhile: (format) => warmUp(format, memory.fixtures.length > 0),
    });
  const [{ events: loadedBase, failure } = {}, first] = await Promise.all([
    loadBase(),
    compiled && released.size === 0 ? reusing(workspace, compiled) : loadWorking(released),
  ]);
  compiled?.clear();
  if (failure) {
    const message = `The schemas in ${base?.ref} do not load: ${failure.message}`;
    findings.push(finding(historyRules.baselineUnreadable, { message }));
    // A type that only a broken file refers to looks like an event.
    for (const event of loadedBase?.keys() ?? []) if (!first.has(event)) loadedBase?.delete(event);
  }
  // An event of the base that has no ledger stays an event when another schema comes to refer to it.
  const lost = [...(loadedBase?.keys() ?? [])].filter((event) => !first.has(event) && !released.has(event));
  const working = lost.length === 0 ? first : await loadWorking(new Set([...released, ...lost]));
  const before = base && (loadedBase ?? working);

  const loaded = [...working.values()].flatMap(({ contract, record }) => (contract ? Object.keys(record.files) : []));
  const untracked = await base?.untracked(loaded, settings.schemas);
  const isSame = (file: string): boolean => !base?.differs(file) && !untracked?.has(file);

  const events: ListedEvent[] = [];
  const waiting = new Map<string, SurveyedEvent>();
  const skipped = new Map<string, Verified>();
  for (const event of [...new Set([...released, ...working.keys(), ...lost])].sort()) {
    const { contract, record } = working.get(event) ?? {};
    const verified = memory.verified.get(event);
    const earlier = before?.get(event);
    if (record && !contract && verified && !earlier?.contract) {
      skipped.set(event, verified);
      continue;
    }
    // The schema is back to what was verified, and the base's is not.
    if (record && !contract) return survey(workspace, false);
    const files = [record, earlier?.record].flatMap((side) => Object.keys(side?.files ?? {}));
    events.push({
      event,
      isDefined: contract !== undefined,
      sameSchemaFiles: base !== undefined && Boolean(earlier) === Boolean(record) && files.every(isSame),
    });
    waiting.set(event, { event, contract, record, mergedSchema: earlier?.contract });
  }
  return { workspace, memory, events, waiting, skipped, findings };
}

/** Gives one of the `events` out, once. The survey lets go of it, since a schema grows as it is used. */
export async function takeEvent({ workspace, waiting }: Survey, event: string): Promise<SurveyedEvent> {
  const { base, baseLedger, project } = workspace;
  const surveyed = waiting.get(event) as SurveyedEvent;
  waiting.delete(event);
  const shortcuts = { working: surveyed.contract };
  const merged = base && (await readLedger(base, project.settings, event, baseLedger.get(event), shortcuts));
  return { ...surveyed, merged };
}

interface Loaded {
  readonly events: Map<string, WorkingEvent>;
  /** The first reason why some are missing. */
  readonly failure?: InputError;
}

const MAX_BROKEN_FILES = 20;

/** One broken file in the base must not take away every other event's baseline. */
async function loadWhatLoads(tree: Tree, settings: Settings, knowledge: Knowledge): Promise<Loaded> {
  const broken = new Set<string>();
  const rest: Tree = {
    list: (folder) => tree.list(folder).filter((path) => !broken.has(path)),
    read: (path) => (broken.has(path) ? undefined : tree.read(path)),
    hash: (path) => (broken.has(path) ? undefined : tree.hash(path)),
  };
  let failure: InputError | undefined;
  for (;;) {
    try {
      return { events: await loadEvents(rest, settings, knowledge), failure };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      failure ??= error;
      const { file } = error;
      if (file === undefined || broken.has(file) || broken.size === MAX_BROKEN_FILES)
        return { events: new Map(), failure };
      broken.add(file);
    }
  }
}
