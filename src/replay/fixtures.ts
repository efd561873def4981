import { currentVersion, type EventHistory } from "../model/contract.js";
import type { Finding } from "../model/finding.js";
import { addTo } from "../model/groups.js";
import { once } from "../model/once.js";
import type { Row } from "../model/row.js";
import type { Project } from "../model/settings.js";
import type { FieldOptions } from "../rows/event-fields.js";
import { readAllRows } from "../rows/index.js";
import { CAPTURED_SUFFIX, type CaptureNote, readCaptured } from "./captured-file.js";
import { currencyReader } from "./currency.js";
import { compileExposures } from "./exposure.js";
import { type Fault, faultLabel } from "./fault.js";
import type { EventJudge } from "./judge.js";
import { isUnpublishable } from "./quantities.js";
import type { Replayed } from "./replayed.js";
import { addFaults, Counts, emptyFault, Replayer, withoutStackTraces } from "./replayer.js";
import { replayRules } from "./rules.js";
import { compileLeaves } from "./walk.js";

export interface FixtureOptions {
  readonly project: Project;
  /** Every type that the project knows. */
  readonly events: readonly string[];
  readonly fields?: FieldOptions;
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

/** An event's stored rows, and the values that they hold at a path. */
export interface Stored {
  readonly rows: readonly Row[];
  /** The first value that each row has there. None where it is sensitive, personal or a pseudonym. */
  valuesAt(path: string): readonly StoredValue[];
}

type Waiting = Omit<Replayed, "value">;

const PLAUSIBILITY: readonly unknown[] = [
  replayRules.currencyUnknown,
  replayRules.amountTooPrecise,
  replayRules.epochUnit,
  replayRules.localTimeInvalid,
];
const ON_A_PSEUDONYM =
  "This value is a pseudonym, made before the schema asked this of it. Run `replay` on the real rows; if they pass, delete the captured file and `capture` again.";

const OF_A_FAULT =
  "This row holds a pseudonym of the value, so once the real rows are mended, delete the captured file and `capture` again.";

/** A pseudonym was only made to behave as its original under the schema of its day. */
function onCapturedRow(faults: readonly Fault[], note: CaptureNote, { reader }: EventJudge): Fault[] {
  const { redacted, faults: original = [] } = note;
  return faults.flatMap((fault) => {
    const invariant = reader.invariants.find(({ expression }) => expression === fault.change);
    if (!(invariant?.paths ?? [fault.path ?? ""]).some((path) => redacted.includes(path))) return fault;
    if (original.includes(faultLabel(fault))) return { ...fault, fix: `${fault.fix ?? fault.rule.fix} ${OF_A_FAULT}` };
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

/** The fixtures and any samples, sorted by event, so that each event's code is needed only while it is replayed. */
export class Fixtures {
  /** Every fixture row: by its event, else by the type that it names, else under "". */
  readonly rowsByFile = new Map<string, Map<string, number>>();
  /** The events whose samples were replayed. */
  readonly sampled = new Set<string>();
  readonly #stored = new Map<string, Waiting[]>();
  readonly #samples = new Map<string, Waiting[]>();
  readonly #counts = new Counts();
  readonly #drift: Finding[] = [];

  private constructor(private readonly project: Project) {}

  /** An unreadable row throws `InputError`. */
  static async read({ project, events, fields, files, samples = [] }: FixtureOptions): Promise<Fixtures> {
    const fixtures = new Fixtures(project);
    const counts = fixtures.#counts;
    let reading: { perEvent?: Map<string, number>; notes?: (CaptureNote | undefined)[] } = {};
    const count = (type: string): unknown => reading.perEvent?.set(type, (reading.perEvent.get(type) ?? 0) + 1);
    const sorter = new Replayer(
      { project, histories: [], otherEvents: events },
      {
        stranger: ({ eventType = "" }) => count(eventType),
        judged(row, event, faults) {
          count(event);
          const note = reading.notes?.[(row.origin.line ?? 0) - 1];
          addTo(reading.perEvent ? fixtures.#stored : fixtures.#samples, event, { row, note });
          return faults;
        },
      },
    );
    const options = { cwd: project.root, events, ...fields };
    const read = async (source: string): Promise<void> =>
      sorter.replay({ rows: await readAllRows(source, options), unreadable: [] }, counts);

    for (const file of files) {
      const notes = file.endsWith(CAPTURED_SUFFIX) ? readCaptured(project, file).map(({ note }) => note) : [];
      const perEvent = new Map<string, number>();
      fixtures.rowsByFile.set(file, perEvent);
      reading = { perEvent, notes };
      await read(file);
    }
    reading = {};
    for (const source of samples) {
      const before = counts.known;
      await read(source);
      if (counts.known === before) throw (await import("./drift/index.js")).noSamples(source);
    }
    return fixtures;
  }

  /** Fixture rows and samples. */
  get rows(): number {
    return this.#counts.rows;
  }

  /** Judges an event's rows, looks for drift in its samples, and lets go of both. Undefined if it has neither. */
  async replay(history: EventHistory): Promise<Stored | undefined> {
    const { event } = history;
    const [fixtures = [], samples = []] = [this.#stored.get(event), this.#samples.get(event)];
    this.#stored.delete(event);
    this.#samples.delete(event);
    if (fixtures.length + samples.length === 0) return undefined;
    const judge = await (await import("./judge.js")).EventJudge.of(history, this.project.settings.objects);
    const exposures = once(() => compileExposures(judge));
    const stored = this.#judge(judge, fixtures, (faults, note) =>
      note ? [...onCapturedRow(faults, note, judge), ...exposures()(note)] : faults,
    );
    const sampled = this.#judge(judge, this.#withoutMisdated(judge, samples), (faults) => faults.map(onSample));
    if (sampled.length > 0) {
      this.sampled.add(event);
      this.#drift.push(...(await import("./drift/index.js")).findDrift(this.project, judge, stored, sampled));
    }
    const finder = once(() => valueFinder(judge, stored));
    return { rows: stored.map(({ row }) => row), valuesAt: (path) => finder()(path) };
  }

  /** About the rows of no known event, and those that were replayed. */
  findings(): Finding[] {
    return [...this.#counts.causes.findings(), ...this.#drift];
  }

  /** New output that `assignVersions` puts before a break would be converted once more, by consumers as it is here. */
  #withoutMisdated(judge: EventJudge, samples: readonly Waiting[]): Waiting[] {
    const { event, history, reader } = judge;
    const today = currentVersion(history).version;
    const lastBreak = history.versions.findLast(({ upcaster, withdrawn }) => upcaster && !withdrawn)?.version ?? 0;
    return samples.filter(({ row }) => {
      const assigned = row.schemaVersion === undefined && row.payload ? reader.versionOf(row.payload, row) : undefined;
      if (assigned === undefined || assigned >= lastBreak) return true;
      const message = `The sample names no version, so \`assignVersions\` takes it for v${assigned}, and it would be converted.`;
      const fix = `Have the producer write "schemaVersion": ${today} in its rows, as \`toRow\` does.`;
      addFaults(
        this.#counts,
        [onSample({ rule: replayRules.ambiguousVersion, event, change: "assigned", message, fix })],
        row,
        undefined,
      );
      return false;
    });
  }

  /** Gives the rows that have a payload. */
  #judge(
    judge: EventJudge,
    rows: readonly Waiting[],
    counting: (faults: readonly Fault[], note: CaptureNote | undefined) => readonly Fault[],
  ): Replayed[] {
    const replay = ({ row, note }: Waiting): Replayed | [] => {
      const { payload } = row;
      const faults = payload ? counting(judge.judge(row, payload), note) : [emptyFault(row, judge.event)];
      addFaults(this.#counts, faults, row, payload && judge);
      return payload ? { row, value: judge.value, note } : [];
    };
    return withoutStackTraces(() => rows.flatMap(replay));
  }
}

/** Walks an event's rows once, however many of its paths are then asked for. */
function valueFinder(judge: EventJudge, rows: readonly Replayed[]): (path: string) => StoredValue[] {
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
      if (!leaf || note?.redacted.includes(path)) return [];
      if (isUnpublishable(leaf.site, judge.privacy) || judge.privacy.isPersonal(leaf.site)) return [];
      return { row, value: leaf.value, currency: currencyReader(leaf.site)(leaf.record).code || undefined };
    });
}
