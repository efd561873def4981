import { currentVersion } from "../../model/contract.js";
import { type Finding, finding } from "../../model/finding.js";
import { isEpoch, isMoney } from "../../model/units.js";
import { compareText } from "../../model/words.js";
import type { Meaning } from "../../semantics/meaning.js";
import { factorBetween } from "../../semantics/same-unit.js";
import type { EventJudge } from "../judge.js";
import { isIdentifier, sitesAt } from "../privacy.js";
import type { Profile, Sketch } from "../profile-file.js";
import { compileMagnitudes, isUnpublishable, type Magnitude, pathOfSeries } from "../quantities.js";
import { driftRules } from "../rules.js";
import { Site } from "../site.js";
import { BINS_PER_DECADE } from "./histogram.js";
import { describeQuantiles, describeShift, MIN_ROWS, quantilesOf, shiftBetween } from "./shift.js";

export function unitLabel({ unit, scale }: Meaning): string | undefined {
  return unit !== undefined && scale ? `${unit} scale ${scale}` : unit;
}

/** A sketch holds values as they were read when it was captured. Across a break, only its unit vouches for it. */
export function stillApplies(
  { version, unit }: Sketch,
  unitToday: string | undefined,
  { history }: EventJudge,
): boolean {
  const today = currentVersion(history);
  return (version >= today.minReader && version <= today.version) || (unit !== undefined && unit === unitToday);
}

type Series = Omit<Magnitude, "log"> & { readonly logs: number[] };

/** A sketch's magnitudes in today's unit. None if it is from before a break, and no factor converts them. */
function sketchedLogs(sketch: Sketch, { site, currency }: Series, judge: EventJudge): number[] {
  const logs = sketch.sample.map(([, bin]) => bin / BINS_PER_DECADE);
  if (stillApplies(sketch, unitLabel(site.meaning), judge)) return logs;
  // Some of its rows may have been given to a later version since.
  if (judge.history.assignVersions.some(({ version }) => version > sketch.version)) return [];
  const standing = judge.history.versions.filter(({ withdrawn }) => !withdrawn);
  const own = standing.find(({ version }) => version === sketch.version);
  // The last version before the break has any corrections.
  const shape = own && standing.findLast(({ minReader }) => minReader <= own.version)?.contract.shape;
  const was = shape && sitesAt(Site.root(shape, [shape]), site.path).find(({ isNumber }) => isNumber);
  const move = was ? Math.log10(factorBetween(was.meaning, site.meaning, currency)) : Number.NaN;
  return Number.isFinite(move) ? logs.map((log) => log + move) : [];
}

function seriesOf(judge: EventJudge, values: readonly unknown[]): Map<string, Series> {
  const magnitudesOf = compileMagnitudes(judge);
  const all = new Map<string, Series>();
  for (const value of values)
    for (const [key, { site, currency, log }] of magnitudesOf(value)) {
      const series = all.get(key) ?? { site, currency, logs: [] };
      all.set(key, series);
      series.logs.push(log);
    }
  return all;
}

/** Compares each field's magnitudes in the samples, by currency, with those of the fixtures and the sketches. */
export function shiftedScales(
  judge: EventJudge,
  { fixtures, profile, samples }: { fixtures: readonly unknown[]; profile: Profile; samples: readonly unknown[] },
): { findings: Finding[]; tooFewRows: boolean } {
  const sampled = seriesOf(judge, samples);
  let compared = false;
  const stored = seriesOf(judge, fixtures);
  const { minReader } = currentVersion(judge.history);
  const predatesBreak = [...profile.sketches.values()].some(({ version }) => version < minReader);
  const lapsed = new Set<string>();
  const causes = new Map<string, { first: Series; direction: string; lines: string[]; count: number }>();
  for (const [key, series] of [...sampled].sort(([a], [b]) => compareText(a, b))) {
    const { site, currency, logs } = series;
    const sketch = profile.sketches.get(key);
    const history = [...(stored.get(key)?.logs ?? []), ...(sketch ? sketchedLogs(sketch, series, judge) : [])];
    if (predatesBreak && history.length < MIN_ROWS && logs.length >= MIN_ROWS) lapsed.add(site.path);
    if (history.length < MIN_ROWS || logs.length < MIN_ROWS) continue;
    compared = true;
    const [before, after] = [quantilesOf(history), quantilesOf(logs)];
    const shift = shiftBetween(before, after, isMoney(site.meaning.unit));
    if (!shift) continue;
    const hidden = isUnpublishable(site, judge.privacy);
    const shown = !hidden && (judge.privacy.shows(site) || isEpoch(site.meaning.unit));
    const subject = currency === "" || hidden ? "values" : `${currency} values`;
    const id = `${site.path} ${shift.direction}`;
    const cause = causes.get(id) ?? { first: series, direction: shift.direction, lines: [], count: 0 };
    causes.set(id, cause);
    cause.count += logs.length;
    cause.lines.push(
      `The samples' ${subject} are ${describeShift(shift)} than history's${shown ? `: ${describeQuantiles(before, after)}` : ""}.`,
    );
  }
  const findings = [...causes.values()].map(({ first: { site }, direction, lines, count }) =>
    finding(driftRules.scaleShifted, {
      event: judge.event,
      path: site.path,
      change: direction,
      severity: site.meaning.unit === undefined ? "warning" : "error",
      message: [...new Set(lines)].join("\n"),
      location: site.field?.locate?.(),
      count,
    }),
  );
  for (const path of lapsed) {
    const message = "History was captured before a break, and has too few values of this field as it is now.";
    findings.push(finding(driftRules.notCompared, { event: judge.event, path, message, fix: "Run `capture` again." }));
  }
  const sampledPaths = new Set([...sampled.values()].map(({ site }) => site.path));
  const usualPaths = [
    ...[...stored.values()].flatMap(({ site, logs }) => (logs.length >= MIN_ROWS ? site.path : [])),
    ...[...profile.sketches].flatMap(([series, { sample }]) => (sample.length >= MIN_ROWS ? pathOfSeries(series) : [])),
  ];
  for (const path of samples.length < MIN_ROWS ? [] : new Set(usualPaths)) {
    const isWatched = (site: Site): boolean => site.field?.deprecated === false && !isIdentifier(site);
    if (sampledPaths.has(path) || !sitesAt(judge.root, path).some(isWatched)) continue;
    const message = "History has values here, and every sample has zero or none.";
    findings.push(
      finding(driftRules.notCompared, {
        event: judge.event,
        path,
        change: "zero",
        message,
        fix: "Check that the producer still sets it.",
      }),
    );
  }
  return { findings, tooFewRows: sampled.size > 0 && !compared };
}
