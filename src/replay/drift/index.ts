import { type Finding, finding, particularOf } from "../../model/finding.js";
import { addTo } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { sourceKind } from "../../rows/index.js";
import { Causes } from "../causes.js";
import type { EventJudge } from "../judge.js";
import { readProfile } from "../profile-file.js";
import type { Replayed } from "../replayed.js";
import { driftRules } from "../rules.js";
import { shiftedScales } from "./distributions.js";
import { compileScenarios } from "./scenarios.js";
import { MIN_ROWS } from "./shift.js";

/** Compares one event's samples with its history: row by row where event ids match, and by distribution otherwise. */
export function findDrift(
  project: Project,
  judge: EventJudge,
  fixtures: readonly Replayed[],
  samples: readonly Replayed[],
): Finding[] {
  const decoded = (rows: readonly Replayed[]): Replayed[] => rows.filter(({ value }) => value !== undefined);
  const scenarios = new Map<string | undefined, Replayed[]>();
  for (const fixture of decoded(fixtures)) {
    const { eventId } = fixture.row;
    // A test's database counts from 1 as production's did, for other events.
    const isSerial = fixture.note !== undefined && /^\d+$/.test(eventId ?? "");
    if (eventId !== undefined && !isSerial) addTo(scenarios, eventId, fixture);
  }
  const compare = compileScenarios(judge);
  const changes = new Causes();
  const particulars = new Map<string | undefined, string[]>();
  const unmatched: unknown[] = [];
  for (const { row, value } of decoded(samples)) {
    const results = scenarios
      .get(row.eventId)
      ?.map((fixture) => compare(fixture.value, value, fixture.note?.redacted ?? []));
    if (!results) unmatched.push(value);
    else if (results.every(({ length }) => length > 0))
      for (const fault of results[0] ?? []) {
        changes.add(fault, row);
        addTo(particulars, fault.path || undefined, particularOf(row.eventId, fault.values));
      }
  }
  // Captured rows were picked for being extreme, and the sketches already stand for them.
  const typical = decoded(fixtures).flatMap(({ value, note }) => (note ? [] : [value]));
  const profile = readProfile(project, judge.event);
  const { findings, tooFewRows } = shiftedScales(judge, { fixtures: typical, profile, samples: unmatched });
  if (!tooFewRows || unmatched.length < decoded(samples).length)
    return [
      ...changes
        .findings()
        .map((found) => ({ ...found, particulars: [...new Set(particulars.get(found.path))].sort() })),
      ...findings,
    ];
  const message = `No sample has a fixture's event id, and no field has ${MIN_ROWS} values both in the samples and in history.`;
  return [finding(driftRules.notCompared, { event: judge.event, message })];
}

export function noSamples(source: string): InputError {
  return new InputError("the samples hold no row of a known event, so nothing was compared.", {
    file: sourceKind(source) === "file" ? source : undefined,
    fix: "Check that the producer's tests wrote them, and that each row names its event type.",
  });
}
