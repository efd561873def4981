import { readRegistryIds } from "../history/registry-ids.js";
import { limitHeapFor } from "../io/heap.js";
import { eventAnnotations } from "../model/annotations.js";
import { currentVersion, type EventHistory } from "../model/contract.js";
import { InputError } from "../model/input-error.js";
import { BoundedMap } from "../model/remembered.js";
import type { Row } from "../model/row.js";
import { didYouMean } from "../model/suggest.js";
import type { RowBatch, RowInPlace, Skim, Take } from "../rows/index.js";
import { Causes, type Witness } from "./causes.js";
import type { ProjectEvents } from "./deferred.js";
import { EventTypes } from "./event-types.js";
import type { Fault } from "./fault.js";
import type { EventJudge, Meter, Suffices } from "./judge.js";
import { replayRules } from "./rules.js";

const MAX_TYPE_LENGTH = 200;
/** Skimming takes code of its own. Past so many events, one gets it only once it has shown some rows. */
const SKIMMING_AT_ONCE = 50;
const ROWS_BEFORE_SKIMMING = 500;
/**
 * A folder of files or topics brings its types one after another, so a judge is dropped once so many newer ones have
 * been made. If its event comes again it stays, so none is made more than twice.
 */
const NEWEST_JUDGES = 1000;

export interface ReplaySetup extends ProjectEvents {
  /** Known types that this run skips. */
  readonly otherEvents?: readonly string[];
  /** Is filled with this thread's judges, for a caller that needs them afterwards. */
  readonly judges?: Map<string, EventJudge>;
}

export interface ReplayHooks {
  readonly meter?: Meter;
  /** An invariant that does not compile stops the run, where it would else be left out. */
  readonly needsInvariants?: boolean;
  /** A row that it refuses is judged again, so it does not go with a meter. */
  readonly skimmed?: Suffices;
  /** Is told of each row whose type is missing or unknown. */
  stranger?(row: Row): void;
  /** Is told of each row of a known type; a skipped type has no judge. It gives the faults that count. */
  judged?(row: Row, event: string, faults: readonly Fault[], judge: EventJudge | undefined): readonly Fault[];
}

/** What some rows came to. */
export class Counts {
  rows = 0;
  /** Rows of a known type. */
  known = 0;
  readonly causes = new Causes();
}

/** Takes rows of any type to their event's judge, which it compiles when the first such row arrives. */
export class Replayer {
  readonly #types: EventTypes;
  readonly #histories: ReadonlyMap<string, EventHistory>;
  readonly #judges: Map<string, EventJudge>;
  /** One function for all parts, since compiled code that has called another is thrown away. */
  readonly #takes = new Map<EventJudge, Take>();
  /** Each event that has had a judge, in order. */
  readonly #met: string[] = [];
  readonly #dropped = new Set<string>();
  #skimmed: Counts | undefined;
  readonly #unknown = new BoundedMap<string, Fault>();

  constructor(
    private readonly setup: ReplaySetup,
    private readonly hooks: ReplayHooks,
  ) {
    const { project, histories, deferred, otherEvents = [] } = setup;
    this.#judges = setup.judges ?? new Map();
    this.#histories = new Map(histories.map((history) => [history.event, history]));
    this.#types = new EventTypes(
      [...this.#histories.keys(), ...(deferred?.keys() ?? []), ...otherEvents],
      readRegistryIds(project),
    );
  }

  async judgeOf(history: EventHistory): Promise<EventJudge> {
    const { objects } = this.setup.project.settings;
    const { EventJudge } = await import("./judge.js");
    const { event } = history;
    const known = this.#judges.get(event);
    if (known) return known;
    const judge = await EventJudge.of(history, objects, this.hooks.meter);
    if (this.hooks.needsInvariants) requireInvariants(judge);
    this.#judges.set(event, judge);
    if (!this.#dropped.has(event)) this.#meet(event);
    await limitHeapFor(this.#met.length);
    return judge;
  }

  #meet(event: string): void {
    const old = this.#met[this.#met.push(event) - 1 - NEWEST_JUDGES];
    if (old === undefined) return;
    this.#takes.delete(this.#judges.get(old) as EventJudge);
    this.#judges.delete(old);
    this.#dropped.add(old);
  }

  async replay({ rows, unreadable }: RowBatch, counts: Counts): Promise<void> {
    counts.rows += rows.length + unreadable.length;
    for (const { origin, reason } of unreadable) {
      const message = `A record could not be read: ${reason}.`;
      counts.causes.add({ rule: replayRules.unreadableRow, change: reason.replace(/\d+/g, "N"), message }, { origin });
    }
    const runFrom = (start: number): number => withoutStackTraces(() => this.#run(rows, start, counts));
    for (let index = runFrom(0); index < rows.length; index = runFrom(index)) {
      const { eventType = "" } = this.#types.completed(rows[index] as Row);
      const event = this.#types.named(eventType) ?? "";
      const history =
        this.#histories.get(event) ?? (await (await import("./deferred.js")).historyNamed(this.setup, event));
      await this.judgeOf(history as EventHistory);
    }
  }

  /**
   * Judges rows where they lie, into `counts`, with no word to the hooks but `meter` and `skimmed`. `replay` gets the others.
   */
  skimInto(counts: Counts): Skim {
    this.#skimmed = counts;
    return (eventType) => {
      const judge = eventType === undefined ? undefined : this.#judges.get(this.#types.named(eventType) ?? "");
      if (!judge) return undefined;
      const isWorthIt = this.#takes.size < SKIMMING_AT_ONCE || judge.judged >= ROWS_BEFORE_SKIMMING;
      if (isWorthIt && !this.#takes.has(judge)) this.#takes.set(judge, this.#takeFor(judge));
      return this.#takes.get(judge);
    };
  }

  #takeFor(judge: EventJudge): Take {
    return (row) => {
      const faults = judge.skim(row, this.hooks.skimmed);
      if (faults === undefined) return false;
      const counts = this.#skimmed as Counts;
      counts.rows++;
      counts.known++;
      if (faults.length > 0) addSkimmedFaults(counts, faults, row, judge);
      return true;
    };
  }

  /** Stops at the first row whose judge is not compiled yet, and gives its index. */
  #run(rows: readonly Row[], start: number, counts: Counts): number {
    for (let index = start; index < rows.length; index++) {
      const row = this.#types.completed(rows[index] as Row);
      const { eventType, payload } = row;
      const event = eventType === undefined ? undefined : this.#types.named(eventType);
      if (event === undefined) {
        counts.causes.add(this.#strangerFault(row), row);
        this.hooks.stranger?.(row);
        continue;
      }
      const judge = this.#judges.get(event);
      if (!judge && (this.#histories.has(event) || this.setup.deferred?.has(event))) return index;
      counts.known++;
      let faults: readonly Fault[] = !judge ? [] : payload ? judge.judge(row, payload) : [emptyFault(row, event)];
      faults = this.hooks.judged?.(row, event, faults, payload && judge) ?? faults;
      if (faults.length > 0) addFaults(counts, faults, row, payload && judge);
    }
    return rows.length;
  }

  #strangerFault(row: Row): Fault {
    const { eventType, schemaId } = row;
    if (eventType === undefined) {
      if (!row.payload) return emptyFault(row, undefined);
      const id = schemaId === undefined ? "" : `, and schema id ${schemaId} is not known`;
      return { rule: replayRules.untypedRow, change: "untyped", message: `The row names no event type${id}.` };
    }
    const known = this.#unknown.get(eventType);
    if (known) return known;
    const type = structuredClone(eventType);
    const event = type.slice(0, MAX_TYPE_LENGTH);
    const message = `No schema declares the event type "${event}".${didYouMean(event, this.#types.known)}`;
    const fault = { rule: replayRules.unknownEvent, event, change: "unknown", message };
    this.#unknown.set(type, fault);
    return fault;
  }
}

function requireInvariants({ history, reader }: EventJudge): void {
  const { contract } = currentVersion(history);
  const { invariants = [] } = eventAnnotations(contract);
  const lost = invariants.find((text) => !reader.invariants.some(({ expression }) => expression === text));
  if (lost === undefined) return;
  throw new InputError(`the invariant \`${lost}\` of ${history.event} is not valid, so no row can be held to it.`, {
    ...contract.locate?.(),
    fix: "Run `outbox-schema check`, which says why.",
  });
}

function witnessOf(row: Row, judge: EventJudge | undefined): Witness {
  const { eventId, occurredAt, origin, kafka, payload } = row;
  return { eventId, aggregateId: (judge ?? row).aggregateId, occurredAt, origin, kafka, payload };
}

export function addFaults({ causes }: Counts, faults: readonly Fault[], row: Row, judge: EventJudge | undefined): void {
  if (judge) judge.row = row;
  for (const fault of faults) causes.add(fault, witnessOf(row, judge));
}

function addSkimmedFaults({ causes }: Counts, faults: readonly Fault[], row: RowInPlace, judge: EventJudge): void {
  for (const fault of faults) {
    if (!causes.count(fault, row)) continue;
    const built = row.row();
    judge.recall(built);
    causes.addExample(fault, witnessOf(built, judge));
  }
}

/** Most of the cost of a row that a decoder refuses is the error's stack trace. */
export function withoutStackTraces<T>(work: () => T): T {
  const limit = Error.stackTraceLimit;
  if (!process.env.OUTBOX_SCHEMA_DEBUG) Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = limit;
  }
}

export function emptyFault({ kafka }: Row, event: string | undefined): Fault {
  const rule = replayRules.noPayload;
  if (!kafka) return { rule, event, change: "null", message: "The row has no payload." };
  return { rule, event, change: "tombstone", severity: "note", message: "The record is a tombstone." };
}
