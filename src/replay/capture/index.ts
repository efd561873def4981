import { resolve } from "node:path";
import { writeTogether } from "../../io/write.js";
import { currentVersion, type EventHistory } from "../../model/contract.js";
import { type Finding, type Report, reportOf } from "../../model/finding.js";
import { addTo } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import { allFields, fieldsAlong } from "../../model/shape.js";
import { didYouMean } from "../../model/suggest.js";
import { capturedPath, readCaptured } from "../captured-file.js";
import { Causes } from "../causes.js";
import { eventNames, historyNamed, type ProjectEvents } from "../deferred.js";
import { stillApplies } from "../drift/distributions.js";
import { offer } from "../drift/sample.js";
import { MIN_ROWS } from "../drift/shift.js";
import { EventJudge } from "../judge.js";
import { isIdentifier, sitesAt } from "../privacy.js";
import { formatProfile, type Profile, profilePath, readProfile, type Sketch } from "../profile-file.js";
import { Pseudonyms } from "../pseudonym.js";
import { loadKey } from "../pseudonym-key.js";
import { isUnpublishable, pathOfSeries } from "../quantities.js";
import type { ReplaySetup } from "../replayer.js";
import { replayRules } from "../rules.js";
import { type HistoryOptions, openHistory } from "../setup.js";
import type { Site } from "../site.js";
import { Plan } from "../stream/plan.js";
import { scan } from "../stream/scan.js";
import { Tally } from "../tally.js";
import { keep, prune } from "./coverage.js";
import type { CoverageResult, EventCoverage } from "./coverage-job.js";
import { aloneWithFixtures } from "./lock.js";
import { Redactor } from "./redactor.js";
import { reviseLines } from "./select.js";
import { forgottenTags } from "./stored.js";

export interface CaptureOptions extends HistoryOptions {
  /** `Event.path` of fields to leave in the clear. It never applies to a key or a sensitive field. */
  readonly keep?: readonly string[] | undefined;
}

export interface CaptureReport extends Report {
  /** Each file of captured rows that the source had rows for, relative to the project. */
  readonly captured: readonly {
    readonly file: string;
    readonly added: number;
    /** Rows that held a value which is now sensitive, or a pseudonym that would now decide their version. */
    readonly removed: number;
    readonly rows: number;
  }[];
}

const NOT_EVENTS: readonly string[] = [
  replayRules.unknownEvent.id,
  replayRules.untypedRow.id,
  replayRules.unreadableRow.id,
  replayRules.noRows.id,
];

async function keptPaths(keeps: readonly string[], events: ProjectEvents): Promise<Map<string, string[]>> {
  const paths = new Map<string, string[]>();
  for (const given of keeps) {
    const event = eventNames(events).findLast((name) => given.startsWith(`${name}.`)) ?? "";
    const history = await historyNamed(events, event);
    const path = given.slice(event.length + 1);
    const shape = history && currentVersion(history).contract.shape;
    if (!shape || fieldsAlong(shape, path).length < path.split(".").length) {
      const meant = shape
        ? didYouMean(
            given,
            allFields(shape).map((field) => `${event}.${field.path}`),
          )
        : didYouMean(given.split(".")[0] ?? "", eventNames(events));
      throw new InputError(
        `--keep takes an event and one of its fields, such as OrderPlaced.lines[].sku; "${given}" is none.${meant}`,
      );
    }
    addTo(paths, event, path);
  }
  return paths;
}

function mergeSketch<S extends Sketch>(into: Map<string, S>, series: string, sketch: S): void {
  const sample = into.get(series)?.sample ?? [];
  for (const [hash, bin] of sketch.sample) offer(sample, hash, bin);
  into.set(series, { ...sketch, sample });
}

function mergeCoverage(into: EventCoverage, { coverage, sketches }: EventCoverage): void {
  for (const [feature, candidates] of coverage) keep(into.coverage, feature, candidates);
  prune(into.coverage);
  for (const [series, sketch] of sketches) mergeSketch(into.sketches, series, sketch);
}

function addSketches({ sketches }: Profile, found: EventCoverage["sketches"], judge: EventJudge): void {
  // A field may have been marked since it was sketched.
  const isUnfit = (site: Site): boolean =>
    isUnpublishable(site, judge.privacy) || (site.isNumber && isIdentifier(site));
  for (const series of sketches.keys())
    if (sitesAt(judge.root, pathOfSeries(series)).some(isUnfit)) sketches.delete(series);
  for (const [series, { clear, ...sketch }] of found) {
    const known = sketches.get(series);
    if (known && !stillApplies(known, sketch.unit, judge)) sketches.delete(series);
    // A sketch of a few hidden numbers would come close to showing them.
    if (clear || sketches.has(series) || sketch.sample.length >= MIN_ROWS) mergeSketch(sketches, series, sketch);
  }
}

async function store(
  events: ReplaySetup,
  coverages: Map<string, EventCoverage>,
  kept: ReadonlyMap<string, readonly string[]>,
  pseudonyms: Pseudonyms,
  omitted: Causes,
): Promise<CaptureReport["captured"]> {
  const { project } = events;
  // An aggregate may have been forgotten while the history was being read.
  const forgotten = forgottenTags(project, pseudonyms);
  const files: [path: string, text: string][] = [];
  const captured: CaptureReport["captured"][number][] = [];
  for (const event of [...coverages.keys()].sort()) {
    const found = coverages.get(event) as EventCoverage;
    const judge =
      events.judges?.get(event) ??
      (await EventJudge.of((await historyNamed(events, event)) as EventHistory, project.settings.objects));
    // A judge grows as it redacts.
    events.judges?.delete(event);
    coverages.delete(event);
    const redactor = await Redactor.of(judge, pseudonyms, kept.get(event) ?? []);
    const file = capturedPath(project, event);
    const before = readCaptured(project, file);
    const revised = reviseLines(found.coverage, before, { judge, redactor, pseudonyms, forgotten, omitted });
    const { added } = revised;
    const removed = before.length - revised.kept.length;
    const lines = [...revised.kept, ...added].map(({ text }) => text);
    if (added.length + removed > 0) files.push([file, lines.map((line) => `${line}\n`).join("")]);
    captured.push({ file, added: added.length, removed, rows: lines.length });
    const profile = readProfile(project, event);
    const hadSketches = profile.sketches.size > 0;
    addSketches(profile, found.sketches, judge);
    if (hadSketches || profile.sketches.size + profile.forgotten.size > 0)
      files.push([profilePath(project, event), formatProfile(event, profile)]);
  }
  writeTogether(files.map(([file, text]) => [resolve(project.root, file), text]));
  return captured;
}

/** Adds to the fixtures the few redacted rows, and the sketches, that cover a history. Writes nothing if it throws. */
export async function capture(options: CaptureOptions): Promise<CaptureReport> {
  const { reading, ...opened } = await openHistory(options);
  const setup = { ...opened, judges: new Map<string, EventJudge>() };
  const { project } = setup;
  const kept = await keptPaths(options.keep ?? [], setup);
  const key = loadKey(project.root);
  const pseudonyms = new Pseudonyms(key);
  const forgotten = forgottenTags(project, pseudonyms);

  const tally = new Tally();
  const events = new Map<string, EventCoverage>();
  const plan = await Plan.of(options.sources, reading);
  await scan<CoverageResult>({ kind: "capture", key, forgotten }, setup, plan, options, (result) => {
    tally.add({ ...result, timelines: [] });
    for (const [event, found] of result.events) {
      const known = events.get(event);
      if (known) mergeCoverage(known, found);
      else events.set(event, found);
    }
  });

  const omitted = new Causes();
  const captured = await aloneWithFixtures(project.root, () => store(setup, events, kept, pseudonyms, omitted));

  const { findings, summary } = tally.report(eventNames(setup).length, true);
  // A row that fails is worth capturing, and `check` will fail on it. Only rows that are no events fail this command.
  const weigh = (found: Finding): Finding =>
    NOT_EVENTS.includes(found.rule) || found.severity !== "error" ? found : { ...found, severity: "warning" };
  return { ...reportOf([...findings.map(weigh), ...omitted.findings()], summary), captured };
}
