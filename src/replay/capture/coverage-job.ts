import { currentVersion } from "../../model/contract.js";
import { digest } from "../../model/hash.js";
import { remembered } from "../../model/remembered.js";
import type { Row } from "../../model/row.js";
import { sideTable } from "../../model/side-table.js";
import { type RowInPlace, readPart } from "../../rows/index.js";
import { MAX_DEPTH } from "../../runtime/errors.js";
import { type Place, plainOrigin } from "../causes.js";
import { unitLabel } from "../drift/distributions.js";
import { BINS_PER_DECADE } from "../drift/histogram.js";
import { hasRoomFor, offer, type RowSample } from "../drift/sample.js";
import type { Fault } from "../fault.js";
import { jsonOf } from "../json-payload.js";
import type { EventJudge } from "../judge.js";
import type { Sketch } from "../profile-file.js";
import { Pseudonyms } from "../pseudonym.js";
import { compileMagnitudes, isUnpublishable, type Magnitude } from "../quantities.js";
import { Counts, Replayer, type ReplaySetup } from "../replayer.js";
import type { Site } from "../site.js";
import type { Job } from "../stream/job.js";
import type { TallyData } from "../tally.js";
import { type Coverage, keep, prune, timeOf, wouldKeep } from "./coverage.js";
import { featuresOf, type Note, type NoteAll, notesFor, rowIdentity, type Writing, writingOf } from "./features.js";

export interface CoverageOptions {
  readonly key: string;
  /** Tags of aggregates whose rows are passed over. */
  readonly forgotten: ReadonlySet<string>;
}

export interface EventCoverage {
  readonly coverage: Coverage;
  /** `clear` says whether the series' values may be seen. */
  readonly sketches: Map<string, Sketch & { readonly clear: boolean }>;
}

export interface CoverageResult extends Omit<TallyData, "timelines"> {
  readonly events: Map<string, EventCoverage>;
}

/** No fixture should hold more, and finding pseudonyms for them takes long. */
const MAX_VALUES = 50_000;

function isUnwieldy(json: unknown): boolean {
  let level = [json];
  for (let depth = 0, values = 0; level.length > 0; depth++) {
    values += level.length;
    if (depth > 2 * MAX_DEPTH || values > MAX_VALUES) return true;
    level = level.flatMap((value) => (typeof value === "object" && value !== null ? Object.values(value) : []));
  }
  return false;
}

/** A row that holds on to nothing of its batch, and can go to another thread. Without its payload, it is not captured. */
function detached(row: Row): Row {
  const payload = row.payload && !isUnwieldy(jsonOf(row.payload)) ? row.payload : undefined;
  const own = payload?.kind === "bytes" ? { ...payload, bytes: Uint8Array.from(payload.bytes) } : payload;
  return structuredClone({ ...row, payload: own, origin: plainOrigin(row.origin) });
}

const noCoverage = (): EventCoverage => ({ coverage: new Map(), sketches: new Map() });

/** What places a row in a sketch. */
function hashOf(identity: string): number {
  return Number.parseInt(digest(identity).slice(0, 8), 16);
}

/** What one thread knows of an event: from all parts so far, and from the part that is being read. */
interface Knowledge {
  readonly seen: EventCoverage;
  found: EventCoverage;
}

/** What the rows since the last call added. */
function take(knowledge: Knowledge): EventCoverage {
  const { seen, found } = knowledge;
  knowledge.found = noCoverage();
  prune(seen.coverage);
  prune(found.coverage);
  const copyOf = remembered(detached);
  // What `seen` has of this part is the same objects.
  for (const candidate of new Set([...found.coverage.values()].flat())) candidate.row = copyOf(candidate.row);
  return found;
}

/** Watches the rows of one event. Nearly all add nothing to what this thread has seen, and those cost least. */
class Watcher {
  readonly #seen: EventCoverage;
  readonly #magnitudesOf: ReturnType<typeof compileMagnitudes>;
  readonly #noteAll: NoteAll;
  readonly #isSketched: (site: Site) => boolean;
  readonly #isPersonal: (site: Site) => boolean;
  #row!: Place;
  #time = 0;
  #addsFeature = false;

  constructor(
    private readonly judge: EventJudge,
    private readonly knowledge: Knowledge,
    private readonly isForgotten: (aggregate: string | undefined) => boolean,
    /** Keeps a sketch of personal values from being matched with the rows, whose event ids are in the clear. */
    private readonly salt: string,
  ) {
    this.#seen = knowledge.seen;
    this.#magnitudesOf = compileMagnitudes(judge);
    this.#isSketched = remembered((site) => !isUnpublishable(site, judge.privacy));
    this.#isPersonal = remembered((site) => judge.privacy.isPersonal(site));
    this.#noteAll = notesFor(judge);
  }

  readonly #note: Note = (feature, score) => {
    this.#addsFeature ||= wouldKeep(this.#seen.coverage, feature, score, this.#time, this.#row);
  };

  addsNothing(row: RowInPlace, value: unknown, faults: readonly Fault[]): boolean {
    const identity = (): string => row.eventId ?? rowIdentity(row.row(), value);
    const writing = { version: row.schemaVersion, layout: row.writerLayout, isBinary: false };
    return !this.#mayCover(row, value, faults, writing) && this.#samplesOf(value, identity).length === 0;
  }

  /** Is given the row that was judged last. */
  add(row: Row, faults: readonly Fault[]): void {
    const { judge } = this;
    const mayCover = this.#mayCover(row, judge.value, faults, writingOf(judge, row));
    const samples = this.#samplesOf(judge.value, () => row.eventId ?? rowIdentity(row, judge.value));
    if ((!mayCover && samples.length === 0) || this.isForgotten(judge.aggregateId)) return;
    const both = [this.#seen, this.knowledge.found];
    const time = this.#time;
    const scoring = remembered((score: number) => [{ score, time, row }]);
    for (const [feature, score] of mayCover ? featuresOf(judge, row, faults) : [])
      if (wouldKeep(this.#seen.coverage, feature, score, time, row))
        for (const { coverage } of both) keep(coverage, feature, scoring(score));
    for (const { series, site, hash, log } of samples)
      for (const { sketches } of both) {
        const bin = Math.round(log * BINS_PER_DECADE) | 0;
        const sketch = sketches.get(series);
        if (sketch) offer(sketch.sample, hash, bin);
        else sketches.set(series, this.#newSketch(site, [[hash, bin]]));
      }
  }

  #mayCover(row: Place, value: unknown, faults: readonly Fault[], writing: Writing): boolean {
    this.#row = row;
    this.#time = timeOf(row);
    this.#addsFeature = false;
    this.#noteAll(value, faults, writing, this.#note);
    return this.#addsFeature;
  }

  /** The row's magnitudes that a sketch has room for. */
  #samplesOf(value: unknown, identity: () => string): (Magnitude & { series: string; hash: number })[] {
    const samples = [];
    let plain: number | undefined;
    let salted: number | undefined;
    for (const [series, magnitude] of this.#magnitudesOf(value)) {
      if (!this.#isSketched(magnitude.site)) continue;
      const isPersonal = this.#isPersonal(magnitude.site);
      if (isPersonal) salted ??= hashOf(this.salt + identity());
      else plain ??= hashOf(identity());
      const hash = (isPersonal ? salted : plain) as number;
      const sketch = this.#seen.sketches.get(series);
      if (!sketch || hasRoomFor(sketch.sample, hash)) samples.push({ ...magnitude, series, hash });
    }
    return samples;
  }

  #newSketch(site: Site, sample: RowSample): Sketch & { readonly clear: boolean } {
    const { history, privacy } = this.judge;
    const { version } = currentVersion(history);
    return { unit: unitLabel(site.meaning), version, clear: privacy.shows(site), sample };
  }
}

/** Finds the rows that cover a part, and sketches its quantities. It leaves out what this thread's earlier parts outdid. */
export function coverageJob(setup: ReplaySetup, { key, forgotten }: CoverageOptions): Job<CoverageResult> {
  const pseudonyms = new Pseudonyms(key);
  const isForgotten = (aggregate: string | undefined): boolean =>
    forgotten.size > 0 && aggregate !== undefined && forgotten.has(pseudonyms.aggregateTag(aggregate));
  const knowledgeOf = remembered((_event: string): Knowledge => ({ seen: noCoverage(), found: noCoverage() }));
  // A watcher goes when the replayer drops its judge.
  const watchers = sideTable<EventJudge, Watcher>();
  const watcherOf = (judge: EventJudge): Watcher => {
    const known = watchers.get(judge);
    if (known) return known;
    const watcher = new Watcher(judge, knowledgeOf(judge.event), isForgotten, pseudonyms.tag("sketch"));
    watchers.set(judge, watcher);
    return watcher;
  };
  const watched = new Set<string>();
  const replayer = new Replayer(setup, {
    needsInvariants: true,
    skimmed: (row, value, faults, judge) => watcherOf(judge).addsNothing(row, value, faults),
    judged(row, _, faults, judge) {
      if (!judge) return faults;
      watched.add(judge.event);
      watcherOf(judge).add(row, faults);
      return faults;
    },
  });

  return async (part) => {
    const counts = new Counts();
    watched.clear();
    for await (const batch of readPart(part, replayer.skimInto(counts))) await replayer.replay(batch, counts);
    const events = new Map([...watched].map((event) => [event, take(knowledgeOf(event))]));
    return { rows: counts.rows, known: counts.known, causes: counts.causes.list(), events };
  };
}
