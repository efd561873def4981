import { FORMAT_VERSION } from "../../io/stored-file.js";
import { digest } from "../../model/hash.js";
import { canonicalJson } from "../../model/json.js";
import { once } from "../../model/once.js";
import type { Row } from "../../model/row.js";
import { compareText } from "../../model/words.js";
import { EnvelopeReader } from "../../runtime/envelope.js";
import { plainName } from "../../runtime/envelope-values.js";
import { DecodeError } from "../../runtime/errors.js";
import { parseExactJson } from "../../runtime/exact-json.js";
import type { CapturedLine, CaptureNote } from "../captured-file.js";
import type { Causes } from "../causes.js";
import { compileExposures } from "../exposure.js";
import { faultLabel } from "../fault.js";
import { jsonOf } from "../json-payload.js";
import type { EventJudge } from "../judge.js";
import type { Pseudonyms } from "../pseudonym.js";
import { replayRules } from "../rules.js";
import type { Coverage } from "./coverage.js";
import { type Features, featuresOf, rowIdentity } from "./features.js";
import type { Redactor } from "./redactor.js";

function lineOf({ payload, origin: _, ...columns }: Row, captured: CaptureNote): string {
  const content =
    payload?.kind === "bytes" ? `\\x${Buffer.from(payload.bytes).toString("hex")}` : payload && jsonOf(payload);
  const members = Object.entries({ ...columns, payload: content, captured }).filter(([, value]) => value !== undefined);
  return `{${members.map(([name, value]) => `"${name}":${canonicalJson(value)}`).join(",")}}`;
}

/** The row as `check` will read it. */
function rowOf(line: string): Row | undefined {
  try {
    const envelope =
      line.trim() === "" ? undefined : new EnvelopeReader().row(parseExactJson(line) as Record<string, unknown>);
    return envelope && ({ ...envelope, origin: { source: "" } } as Row);
  } catch (error) {
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

function assignmentsOf({ history: { assignVersions } }: EventJudge): string | undefined {
  return assignVersions.length === 0 ? undefined : digest(canonicalJson(assignVersions)).slice(0, 12);
}

/** Whether a predicate that is newer than the copy would go by one of its pseudonyms. */
function mayBeMisassigned({ text, note }: CapturedLine, judge: EventJudge): boolean {
  if (!note || note.assigned === assignmentsOf(judge) || rowOf(text)?.schemaVersion !== undefined) return false;
  const read = judge.history.assignVersions.flatMap(({ when }) => when.split(/[^\w-]+/).map(plainName));
  const hidden = [
    ...note.redacted.map((path) => path.split(/[.[\]{}]+/).findLast(Boolean) ?? ""),
    "aggregateId",
    "aggregateType",
  ];
  return hidden.some((name) => read.includes(plainName(name)));
}

/** The stored lines, less those that were captured before one of their values was sensitive. */
function withoutExposed(stored: readonly CapturedLine[], judge: EventJudge): CapturedLine[] {
  const exposures = once(() => compileExposures(judge));
  return stored.filter(({ text, note }) => {
    const row = rowOf(text);
    if (!note || !row?.payload) return true;
    judge.judge(row, row.payload);
    return exposures()(note).length === 0;
  });
}

/** What a row and its copy have in common. Its tag is no use here: that changes with the key, and with today's type. */
function marksOf({ eventId, occurredAt, aggregateVersion }: Row, aggregateTag: string | undefined): string[] {
  const isPlaced = (occurredAt ?? aggregateVersion) !== undefined;
  return [eventId, isPlaced ? aggregateTag : undefined].flatMap((id) =>
    id === undefined ? [] : `${id} ${occurredAt} ${aggregateVersion}`,
  );
}

export interface Selection {
  readonly judge: EventJudge;
  readonly redactor: Redactor;
  readonly pseudonyms: Pseudonyms;
  readonly forgotten: ReadonlySet<string>;
  /** Is told of each row that had to be left out. */
  readonly omitted: Causes;
}

/** The redacted lines that add something to those that are already stored. */
function selectLines(
  coverage: Coverage,
  stored: readonly CapturedLine[],
  { judge, redactor, pseudonyms, forgotten, omitted }: Selection,
): CapturedLine[] {
  const covered: Features = new Map();
  const cover = (row: Row | undefined): void => {
    for (const [feature, score] of row?.payload ? featuresOf(judge, row, judge.judge(row, row.payload)) : [])
      covered.set(feature, Math.max(score, covered.get(feature) ?? score));
  };
  const storedMarks = new Set<string>();
  for (const { text, note } of stored) {
    const row = rowOf(text);
    cover(row);
    for (const mark of row ? marksOf(row, note?.aggregate) : []) storedMarks.add(mark);
  }
  const aggregateTag = (): string | undefined =>
    judge.aggregateId === undefined ? undefined : pseudonyms.aggregateTag(judge.aggregateId);
  /** A stored copy may have a pseudonym in place of its extreme, from before the field had a unit. */
  const isStoredExtreme = (feature: string, row: Row): boolean => {
    if (!feature.startsWith("extreme ") || !row.payload) return false;
    judge.judge(row, row.payload);
    return marksOf(row, aggregateTag()).some((mark) => storedMarks.has(mark));
  };

  const lines: CapturedLine[] = [];
  /** Whether each row that was tried, or is already stored, is in the file. */
  const outcomes = new Map(stored.map(({ note }) => [note?.row, true]));
  const add = (row: Row): boolean => {
    if (!row.payload) return false;
    const faults = judge.judge(row, row.payload).map(faultLabel);
    const tag = pseudonyms.tag(`row ${rowIdentity(row, judge.value)}`);
    const aggregate = aggregateTag();
    if (outcomes.has(tag)) return outcomes.get(tag) === true;
    outcomes.set(tag, false);
    const copy = forgotten.has(aggregate ?? "") ? undefined : redactor.redact(row, row.payload);
    if (!copy) return false;
    const note: CaptureNote = {
      formatVersion: FORMAT_VERSION,
      key: pseudonyms.fingerprint,
      row: tag,
      aggregate,
      redacted: copy.redacted,
      assigned: row.schemaVersion === undefined ? assignmentsOf(judge) : undefined,
      faults: faults.length > 0 ? faults : undefined,
    };
    const text = lineOf(copy.row, note);
    const written = rowOf(text);
    if (!written || redactor.verdict(written) !== redactor.verdict(row)) return false;
    lines.push({ text, note });
    cover(written);
    outcomes.set(tag, true);
    return true;
  };

  // Extremes sort first. Each needs a row of its own, which then often covers the rest.
  const missed = [...coverage]
    .sort(([a], [b]) => compareText(a, b))
    .filter(([feature, candidates]) => {
      const isCovered = (score: number): boolean => (covered.get(feature) ?? Number.NaN) >= score;
      return !candidates.some(({ score, row }) => isCovered(score) || isStoredExtreme(feature, row) || add(row));
    });
  const message = "No redacted copy of the row passed and failed as it does, and no other row stands in for it.";
  const lost = missed.filter(([feature]) => !covered.has(feature)).flatMap(([, [best]]) => best?.row ?? []);
  for (const row of new Map(lost.map((one) => [canonicalJson(one.origin), one])).values())
    omitted.add({ rule: replayRules.notCaptured, event: judge.event, change: "omitted", message }, row);
  return lines;
}

/** What a captured file is to hold: those of its lines that stay, and new ones. */
export function reviseLines(
  coverage: Coverage,
  before: readonly CapturedLine[],
  selection: Selection,
): { kept: CapturedLine[]; added: CapturedLine[] } {
  const stored = withoutExposed(before, selection.judge);
  const trusted = new Set(stored.filter((line) => !mayBeMisassigned(line, selection.judge)));
  const added = selectLines(coverage, [...trusted], selection);
  const marksIn = ({ text, note }: CapturedLine): (string | undefined)[] => {
    const row = rowOf(text);
    return [note?.row, ...(row ? marksOf(row, note?.aggregate) : [])];
  };
  const renewed = new Set(added.flatMap(marksIn));
  // The source may have lost the original, so a doubtful copy gives way only to a new one.
  const kept = stored.filter((line) => trusted.has(line) || !marksIn(line).some((mark) => renewed.has(mark)));
  return { kept, added };
}
