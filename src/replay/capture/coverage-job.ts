import { currentVersion } from "../../model/contract.js";
import { digest } from "../../model/hash.js";
import type { Row } from "../../model/row.js";
import { readPart } from "../../rows/index.js";
import { plainOrigin } from "../causes.js";
import { unitLabel } from "../drift/distributions.js";
import { BINS_PER_DECADE } from "../drift/histogram.js";
import { offer } from "../drift/sample.js";
import type { Fault } from "../fault.js";
import type { EventJudge } from "../judge.js";
import type { Sketch } from "../profile-file.js";
import { Pseudonyms } from "../pseudonym.js";
import { compileMagnitudes, isUnpublishable } from "../quantities.js";
import { remembered } from "../remembered.js";
import { Counts, Replayer, type ReplaySetup } from "../replayer.js";
import type { Job } from "../stream/job.js";
import type { TallyData } from "../tally.js";
import { type Coverage, keep, prune, wouldKeep } from "./coverage.js";
import { compileFeatures, rowIdentity } from "./features.js";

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

/** A row that holds on to nothing of its batch, and can go to another thread. */
function detached(row: Row): Row {
  const { payload } = row;
  const own = payload?.kind === "bytes" ? { ...payload, bytes: Uint8Array.from(payload.bytes) } : payload;
  return structuredClone({ ...row, payload: own, origin: plainOrigin(row.origin) });
}

/** Finds the rows that cover a part, and sketches its quantities. */
export function coverageJob(setup: ReplaySetup, { key, forgotten }: CoverageOptions): Job<CoverageResult> {
  const pseudonyms = new Pseudonyms(key);
  let events = new Map<string, EventCoverage>();

  const watch = (judge: EventJudge): ((row: Row, faults: readonly Fault[]) => void) => {
    const [featuresOf, magnitudesOf] = [compileFeatures(judge), compileMagnitudes(judge)];
    const { version } = currentVersion(judge.history);
    return (row, faults) => {
      const aggregate = forgotten.size > 0 ? judge.aggregateId : undefined;
      if (aggregate !== undefined && forgotten.has(pseudonyms.aggregateTag(aggregate))) return;
      const found: EventCoverage = events.get(judge.event) ?? { coverage: new Map(), sketches: new Map() };
      events.set(judge.event, found);
      for (const [feature, score] of featuresOf(row, faults))
        if (wouldKeep(found.coverage, feature, { score, row })) keep(found.coverage, feature, [{ score, row }]);
      const hash = Number.parseInt(digest(row.eventId ?? rowIdentity(row, judge.value)).slice(0, 8), 16);
      for (const [series, { site, log }] of magnitudesOf(judge.value)) {
        if (isUnpublishable(site, judge.privacy)) continue;
        if (!found.sketches.has(series))
          found.sketches.set(series, {
            unit: unitLabel(site.meaning),
            version,
            clear: judge.privacy.shows(site),
            sample: [],
          });
        offer(found.sketches.get(series)?.sample ?? [], hash, Math.round(log * BINS_PER_DECADE) | 0);
      }
    };
  };

  const watcherOf = remembered(watch);
  const replayer = new Replayer(setup, {
    judged(row, _, faults, judge) {
      if (judge) watcherOf(judge)(row, faults);
      return faults;
    },
  });

  return async (part) => {
    const counts = new Counts();
    events = new Map();
    for await (const batch of readPart(part)) await replayer.replay(batch, counts);
    const copyOf = remembered(detached);
    for (const { coverage } of events.values()) {
      prune(coverage);
      for (const [feature, candidates] of coverage)
        coverage.set(
          feature,
          candidates.map(({ score, row }) => ({ score, row: copyOf(row) })),
        );
    }
    return { rows: counts.rows, known: counts.known, causes: counts.causes.list(), events };
  };
}
