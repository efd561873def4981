import type { Finding } from "../model/finding.js";
import { remembered } from "../model/remembered.js";
import type { Row } from "../model/row.js";
import { eventFields, readAllRows } from "../rows/index.js";
import { CAPTURED_SUFFIX, type CaptureNote, readCaptured } from "./captured-file.js";
import { currencyReader } from "./currency.js";
import { type Fault, faultLabel } from "./fault.js";
import type { EventJudge } from "./judge.js";
import { isUnpublishable } from "./quantities.js";
import type { Replayed } from "./replayed.js";
import { Counts, Replayer, type ReplaySetup } from "./replayer.js";
import { replayRules } from "./rules.js";
import { compileLeaves } from "./walk.js";

export interface FixtureOptions extends ReplaySetup {
  /** Relative to the project. */
  readonly files: readonly string[];
  /** Sources of new producer output, to compare with the fixtures. */
  readonly samples?: readonly string[];
}

export interface StoredValue {
  readonly row: Row;
  readonly value: unknown;
  readonly currency?: string;
}

export interface FixtureReplay {
  readonly findings: Finding[];
  /** Fixture rows and samples. */
  readonly rows: number;
  /** Every fixture row: by its event, else by the type that it names, else under "". */
  readonly rowsByFile: Map<string, Map<string, number>>;
  /** The events that have samples. */
  readonly sampled: ReadonlySet<string>;
  rowsOf(event: string): Row[];
  /** The first value that each fixture row has at a path. None where it is sensitive or a pseudonym. */
  valuesAt(event: string, path: string): StoredValue[];
}

const PLAUSIBILITY: readonly unknown[] = [
  replayRules.currencyUnknown,
  replayRules.amountTooPrecise,
  replayRules.epochUnit,
  replayRules.localTimeInvalid,
];
const ON_A_PSEUDONYM =
  "This value is a pseudonym, made before the schema asked this of it. Run `replay` on the real rows; if they pass, delete the captured file and `capture` again.";

/** A pseudonym was only made to behave as its original under the schema of its day. */
function onCapturedRow(faults: readonly Fault[], { redacted, faults: original = [] }: CaptureNote): Fault[] {
  return faults.flatMap((fault) => {
    if (original.includes(faultLabel(fault)) || !redacted.includes(fault.path ?? "")) return fault;
    return PLAUSIBILITY.includes(fault.rule) ? [] : { ...fault, fix: ON_A_PSEUDONYM };
  });
}

/** A waiver for what is stored must not cover what new code writes. */
function onSample(fault: Fault): Fault {
  return {
    ...fault,
    change: `${fault.change} (samples)`,
    fix: fault.fix ?? "Fix the producer that wrote the samples.",
  };
}

/** Replays the fixtures and any samples, and looks for drift between them. An unreadable row throws `InputError`. */
export async function replayFixtures(options: FixtureOptions): Promise<FixtureReplay> {
  const { project, histories, files, samples = [] } = options;
  const [stored, sampled] = [new Map<string, Replayed[]>(), new Map<string, Replayed[]>()];
  const rowsByFile = new Map(files.map((file) => [file, new Map<string, number>()]));
  const judges = new Map<string, EventJudge>();
  let reading: { perEvent?: Map<string, number> | undefined; notes?: (CaptureNote | undefined)[] } = {};

  const count = (type: string): unknown => reading.perEvent?.set(type, (reading.perEvent.get(type) ?? 0) + 1);
  const replayer = new Replayer(options, {
    stranger: ({ eventType = "" }) => count(eventType),
    judged(row, event, faults, judge) {
      const { perEvent, notes } = reading;
      const note = notes?.[(row.origin.line ?? 0) - 1];
      const all = perEvent ? stored : sampled;
      count(event);
      if (!judge) return faults;
      judges.set(event, judge);
      if (!all.has(event)) all.set(event, []);
      all.get(event)?.push({ row, value: judge.value, note });
      return !perEvent ? faults.map(onSample) : note ? onCapturedRow(faults, note) : faults;
    },
  });
  const counts = new Counts();
  const sourceOptions = { cwd: project.root, ...eventFields(histories) };
  const read = async (source: string): Promise<void> =>
    replayer.replay({ rows: await readAllRows(source, sourceOptions), unreadable: [] }, counts);

  for (const file of files) {
    const notes = file.endsWith(CAPTURED_SUFFIX) ? readCaptured(project, file).map(({ note }) => note) : [];
    reading = { perEvent: rowsByFile.get(file), notes };
    await read(file);
  }
  reading = {};
  const drift: Finding[] = [];
  if (samples.length > 0) {
    const { findDrift, noSamples } = await import("./drift/index.js");
    for (const source of samples) {
      const before = counts.known;
      await read(source);
      if (counts.known === before) throw noSamples(source);
    }
    for (const [event, rows] of sampled)
      drift.push(...findDrift(project, judges.get(event) as EventJudge, stored.get(event) ?? [], rows));
  }

  const finderOf = remembered((event: string) => valueFinder(judges.get(event), stored.get(event) ?? []));
  return {
    findings: [...counts.causes.findings(), ...drift],
    rows: counts.rows,
    rowsByFile,
    sampled: new Set(sampled.keys()),
    rowsOf: (event) => stored.get(event)?.map(({ row }) => row) ?? [],
    valuesAt: (event, path) => finderOf(event)(path),
  };
}

/** Walks an event's rows once, however many of its paths are then asked for. */
function valueFinder(judge: EventJudge | undefined, rows: readonly Replayed[]): (path: string) => StoredValue[] {
  if (!judge) return () => [];
  const leavesOf = compileLeaves(judge.root);
  const firstLeaves = rows.map(
    ({ value }) =>
      new Map(
        leavesOf(value)
          .reverse()
          .map((leaf) => [leaf.site.path, leaf]),
      ),
  );
  return (path) =>
    rows.flatMap(({ row, note }, index) => {
      const leaf = firstLeaves[index]?.get(path);
      if (!leaf || isUnpublishable(leaf.site, judge.privacy) || note?.redacted.includes(path)) return [];
      return { row, value: leaf.value, currency: currencyReader(leaf.site)(leaf.record).code || undefined };
    });
}
