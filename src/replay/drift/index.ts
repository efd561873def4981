import type { Finding } from "../../model/finding.js";
import { addTo } from "../../model/groups.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { sourceKind } from "../../rows/index.js";
import { Causes } from "../causes.js";
import type { EventJudge } from "../judge.js";
import { readProfile } from "../profile-file.js";
import type { Replayed } from "../replayed.js";
import { shiftedScales } from "./distributions.js";
import { compileScenarios } from "./scenarios.js";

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
    if (eventId !== undefined) addTo(scenarios, eventId, fixture);
  }
  const compare = compileScenarios(judge);
  const changes = new Causes();
  const unmatched: unknown[] = [];
  for (const { row, value } of decoded(samples)) {
    const results = scenarios
      .get(row.eventId)
      ?.map((fixture) => compare(fixture.value, value, fixture.note?.redacted ?? []));
    if (!results) unmatched.push(value);
    else if (results.every(({ length }) => length > 0)) for (const fault of results[0] ?? []) changes.add(fault, row);
  }
  // Captured rows were picked for being extreme, and the sketches already stand for them.
  const typical = decoded(fixtures).flatMap(({ value, note }) => (note ? [] : [value]));
  const profile = readProfile(project, judge.event);
  return [...changes.findings(), ...shiftedScales(judge, { fixtures: typical, profile, samples: unmatched })];
}

export function noSamples(source: string): InputError {
  return new InputError("the samples hold no row of a known event, so nothing was compared.", {
    file: sourceKind(source) === "file" ? source : undefined,
    fix: "Check that the producer's tests wrote them, and that each row names its event type.",
  });
}
