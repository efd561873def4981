import { compileReader } from "../codegen/reader.js";
import { renamesIn } from "../history/upcasters.js";
import type { EventHistory, Upcaster, Version } from "../model/contract.js";
import { type Finding, finding } from "../model/finding.js";
import type { Row } from "../model/row.js";
import { allFields, type Field, fieldAt, type Shape } from "../model/shape.js";
import { describeUnit, identifyUnit, isCalendarUnit } from "../model/units.js";
import { counted } from "../model/words.js";
import { DecodeError } from "../runtime/errors.js";
import { align } from "../semantics/align.js";
import { pairBranches } from "../semantics/branches.js";
import { isInferred, type Meaning, meaningOf } from "../semantics/meaning.js";
import { countsTheSame, factorBetween, fitsLoosely } from "../semantics/same-unit.js";
import { currencyIn, currencyReader, currencySite } from "./currency.js";
import { replayRules } from "./rules.js";
import { Site } from "./site.js";
import { temperatures } from "./temperatures.js";
import { compileLeaves, type Leaf } from "./walk.js";

/** For a factor that people write in short, as 1.61 for miles. A whole one, such as 1,000, has only a float's error. */
const [SHORTENED, EXACT] = [0.01, 1e-6];
/** A month of 30 or 31 days, and a year of 360 to 366. */
const CALENDAR = 0.02;

/** Where a break changed a field's unit and nothing else about it, the factor is known, and the upcaster is held to it. */
export async function misconvertedUnits(history: EventHistory, rows: readonly Row[]): Promise<Finding[]> {
  const standing = history.versions.filter(({ withdrawn }) => !withdrawn);
  const findings: Finding[] = [];
  for (const [index, { upcaster, contract }] of standing.entries()) {
    // A later correction says what the upcaster's result is taken for.
    const next = standing.findIndex((later, at) => at > index && later.upcaster);
    const [older, newer] = [standing[index - 1], standing.at(next < 0 ? -1 : next - 1)];
    if (!upcaster || !older || !newer) continue;
    // One of a field that the break left alone relabels the older rows too.
    const converted = recounted(older.contract.shape, contract.shape, upcaster);
    const fields = [...recounted(older.contract.shape, newer.contract.shape, upcaster)];
    const successors = new Map(fields.filter(([field]) => converted.has(field)));
    findings.push(...(await acrossBreak(history, rows, { older, newer, upcaster, successors })));
  }
  for (const older of history.versions) {
    const newer = standing.find(({ version }) => version === older.rollback?.to);
    if (!older.rollback || !newer) continue;
    const { upcaster } = older.rollback;
    const successors = recounted(older.contract.shape, newer.contract.shape, upcaster);
    findings.push(...(await acrossBreak(history, rows, { older, newer, upcaster, successors })));
  }
  return findings;
}

interface Votes {
  readonly was: Site;
  readonly is: Site;
  readonly factor: number;
  right: number;
  wrong: number;
}

type Successors = ReadonlyMap<Field | undefined, Field | undefined>;

interface Break {
  readonly older: Version;
  readonly newer: Version;
  readonly upcaster: Upcaster;
  readonly successors: Successors;
}

/** The fields of which only the unit differs, each with what it became. */
function recounted(from: Shape, to: Shape, { javascript }: Upcaster): Successors {
  const renamed = renamesIn(javascript).flatMap(([path, name]) => {
    const [was, is] = [
      fieldAt(from, path),
      fieldAt(
        to,
        path.replace(/[^.]*$/, () => name),
      ),
    ];
    return was && is ? { older: { field: was }, newer: { field: is }, leaves: pairBranches(was.shape, is.shape) } : [];
  });
  const successors = new Map<Field | undefined, Field | undefined>();
  for (const { older: was, newer: is, leaves } of [...align(from, to).pairs, ...renamed])
    if (leaves.some(([one, other]) => onlyUnitDiffers(meaningOf(was.field, one), meaningOf(is.field, other))))
      successors.set(was.field, is.field);
  return successors;
}

async function acrossBreak(
  history: EventHistory,
  rows: readonly Row[],
  { older, newer, upcaster: { file }, successors }: Break,
): Promise<Finding[]> {
  if (successors.size === 0) return [];
  const { versionOf } = await compileReader(history);
  const isRollback = older.rollback !== undefined;
  const [before, after] = await Promise.all(
    isRollback
      ? [
          leavesAs(history, [{ ...older, withdrawn: false, rollback: undefined }]),
          leavesAs(history, upTo(history, newer, older)),
        ]
      : [leavesAs(history, upTo(history, older)), leavesAs(history, upTo(history, newer))],
  );
  const tallies = new Map<string, Votes>();
  /** By field, how many more stored values were lost than were kept. */
  const lost = new Map<Field | undefined, number>();
  for (const row of rows) {
    const version = (row.payload && versionOf(row.payload, row)) ?? older.version;
    if (isRollback ? version !== older.version : version >= newer.minReader) continue;
    const [stored, results] = [before(row, version), after(row, version)];
    if (!stored || !results) continue;
    for (const [field, successor] of successors) {
      const old = stored.find(({ site, value }) => site.field === field && site.isNumber && Number(value) !== 0);
      const converted = results.filter(({ site }) => site.field === successor && site.isNumber);
      const [was, is] = [old?.site, converted[0]?.site];
      if (old) lost.set(successor, (lost.get(successor) ?? 0) + (is ? -1 : 1));
      if (!old || !was || !is) continue;
      const heat = temperatures(Number(old.value), was, is);
      const factors = heat ? [] : factorsFor(old, is, stored);
      const [factor = Number.NaN] = factors;
      const expected = heat ?? factors.map((one) => Number(old.value) * one).filter(Boolean);
      if (expected.length === 0) continue;
      const key = `${is.path} ${factor}`;
      const votes = tallies.get(key) ?? { was, is, factor, right: 0, wrong: 0 };
      tallies.set(key, votes);
      const slack = slackFor(factor, was.meaning, is.meaning);
      votes[
        converted.some((leaf) => expected.some((one) => isNear(Number(leaf.value), one, slack))) ? "right" : "wrong"
      ]++;
    }
  }
  // It may also mend some rows that were written wrong, so most must be off.
  const dropped = allFields(newer.contract.shape)
    .filter(({ field }) => (lost.get(field) ?? 0) > 0)
    .map(({ path }) =>
      finding(replayRules.upcastMisconverts, {
        event: history.event,
        path,
        change: `v${older.version} dropped`,
        message: `Rows of v${older.version} hold a value here that must be converted, and the upcaster gives none.`,
        location: { file, line: 1 },
      }),
    );
  const misconverted = [...tallies.values()]
    .filter(({ right, wrong }) => wrong > right)
    .map(({ was, is, factor, wrong }) => {
      const [from, to] = [was, is].map(({ meaning }) => describeUnit(meaning.unit ?? "", meaning.scale));
      const units = [was, is].map(({ meaning }) => identifyUnit(meaning.unit ?? "", meaning.scale));
      const times = Number(factor.toPrecision(6));
      return finding(replayRules.upcastMisconverts, {
        event: history.event,
        path: is.path,
        change: `v${older.version} ${units.join(" > ")} by ${times}`,
        message: `v${older.version} counts ${from} and v${newer.version} counts ${to}, so ${counted(wrong, "stored value")} must be ${times ? `multiplied by ${times}` : "converted"}. The upcaster gives something else.`,
        location: { file, line: 1 },
      });
    });
  return [...dropped, ...misconverted];
}

/** One for each size of minor unit but the yen's, whose factor of 1 would pass a conversion that was forgotten. */
const ANY_CURRENCY = ["EUR", "KWD"];

/** An amount with no currency of its own is in one that its row holds. */
function factorsFor({ site: was, record }: Leaf, is: Site, row: readonly Leaf[]): number[] {
  const factorIn = (code: string): number => factorBetween(was.meaning, is.meaning, code);
  const own = factorIn(currencyReader(was)(record).code);
  if (own || currencySite(was)) return [own];
  const held = row.flatMap(({ site, value }) => site.meaning.currency ?? (currencyIn(site, value) || []));
  return (held.length > 0 ? held : ANY_CURRENCY).map(factorIn);
}

function onlyUnitDiffers(was: Meaning, is: Meaning): boolean {
  const kept = (["label", "currency", "zone"] as const).every((key) => (was[key] ?? is[key]) === is[key]);
  const same = countsTheSame(was, is) || (isInferred(was) && fitsLoosely(was, is));
  return kept && !same && was.unit !== undefined && is.unit !== undefined;
}

function slackFor(factor: number, was: Meaning, is: Meaning): number {
  if (isCalendarUnit(was.unit) !== isCalendarUnit(is.unit)) return CALENDAR;
  return Number.isInteger(Number(Math.max(factor, 1 / factor).toPrecision(12))) ? EXACT : SHORTENED;
}

function isNear(value: number, expected: number, slack: number): boolean {
  const error = Math.abs(value - expected);
  return error <= Math.abs(expected) * slack || error < lastPlace(value);
}

/** The step to which a value may have been rounded. A float's noise is no part of its digits. */
function lastPlace(value: number): number {
  const written = Number(value.toPrecision(Math.fround(value) === value ? 6 : 15));
  const [, fraction = "", exponent] = /(?:\.(\d+))?e(.+)/.exec(written.toExponential()) ?? [];
  return Math.min(1, 10 ** (Number(exponent) - fraction.length));
}

/** The versions that a reader of `last` knows, which ends them. */
function upTo({ versions }: EventHistory, last: Version, withdrawn?: Version): Version[] {
  const earlier = versions.filter((one) => one === withdrawn || (one !== last && one.minReader <= last.minReader));
  return [...earlier, last];
}

/** The values in a row of some version, as a reader of the last of the `versions` gets them. Undefined if it cannot read the row. */
async function leavesAs(
  history: EventHistory,
  versions: readonly Version[],
): Promise<(row: Row, version: number) => Leaf[] | undefined> {
  const { read } = await compileReader({ ...history, versions, assignVersions: [] });
  const { shape } = (versions.at(-1) as Version).contract;
  const leavesOf = compileLeaves(Site.root(shape, [shape]));
  return ({ payload }, schemaVersion) => {
    try {
      return payload ? leavesOf(read(payload, { schemaVersion })) : undefined;
    } catch (error) {
      if (error instanceof DecodeError) return undefined;
      throw error;
    }
  };
}
