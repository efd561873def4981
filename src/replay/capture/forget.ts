import { resolve } from "node:path";
import { writeTogether } from "../../io/write.js";
import { type Report, reportOf } from "../../model/finding.js";
import type { Project } from "../../model/settings.js";
import { fixtureFiles, readAllRows } from "../../rows/index.js";
import { CAPTURED_SUFFIX, type CapturedLine, readCaptured } from "../captured-file.js";
import { Causes } from "../causes.js";
import { eventNames, openEvents, type ProjectEvents, projectFields } from "../deferred.js";
import { formatProfile, profilePath, readProfile } from "../profile-file.js";
import { loadPseudonyms } from "../pseudonym.js";
import { Counts, Replayer } from "../replayer.js";
import { replayRules } from "../rules.js";
import { aloneWithFixtures } from "./lock.js";
import { capturedEvents, keyMark } from "./stored.js";

export interface ForgetReport extends Report {
  readonly removed: number;
}

/** Removes the captured rows of some aggregates, and keeps later captures from adding them again. */
export async function forget(project: Project, aggregates: readonly string[]): Promise<ForgetReport> {
  const events = await openEvents(project);
  return aloneWithFixtures(project.root, () => remove(events, aggregates));
}

async function remove(events: ProjectEvents, aggregates: readonly string[]): Promise<ForgetReport> {
  const { project } = events;
  const names = eventNames(events);
  const reading = { cwd: project.root, ...(await projectFields(events)) };
  const pseudonyms = loadPseudonyms(project);
  const tags = aggregates.map((id) => pseudonyms.aggregateTag(id));
  const left = new Causes();
  const rule = replayRules.notForgotten;
  let lines: CapturedLine[] = [];

  const replayer = new Replayer(events, {
    stranger: (row) => look(row, row.aggregateId),
    judged(row, _, faults, judge) {
      look(row, judge ? judge.aggregateId : row.aggregateId);
      return faults;
    },
  });
  const look = ({ origin }: Parameters<Causes["add"]>[1], aggregate: string | undefined): void => {
    const note = lines[(origin.line ?? 0) - 1]?.note;
    if (note && note.key !== pseudonyms.fingerprint)
      left.add(
        { rule, change: note.key, message: "This row was captured with another key, so it may be the aggregate's." },
        { origin },
      );
    if (note && note.aggregate === undefined && aggregate !== undefined)
      left.add(
        {
          rule,
          change: "untagged",
          message: "This row was captured with no tag of its aggregate, so it may be this one's.",
          fix: "Delete it, and capture again.",
        },
        { origin },
      );
    if (!note && aggregate !== undefined && aggregates.includes(aggregate))
      left.add(
        { rule, change: origin.source, message: "This row is the aggregate's, and `capture` did not write it." },
        { origin },
      );
  };

  const counts = new Counts();
  const edits = new Map<string, string>();
  let removed = 0;
  const keys = new Set<string>();
  for (const file of fixtureFiles(project)) {
    lines = file.endsWith(CAPTURED_SUFFIX) ? readCaptured(project, file) : [];
    await replayer.replay({ rows: await readAllRows(file, reading), unreadable: [] }, counts);
    for (const { note } of lines) if (note) keys.add(note.key);
    const staying = lines.filter(({ note }) => !tags.includes(note?.aggregate ?? ""));
    if (staying.length < lines.length) edits.set(file, staying.map(({ text }) => `${text}\n`).join(""));
    removed += lines.length - staying.length;
  }
  // `capture` reads every profile's list, so one is enough.
  const [event = names[0]] = capturedEvents(project);
  if (event !== undefined) {
    const profile = readProfile(project, event);
    for (const tag of tags) profile.forgotten.add(tag);
    // A run with the wrong key, which fails, must not lock the right one out.
    if (keys.size === 0 || keys.has(pseudonyms.fingerprint)) profile.forgotten.add(keyMark(pseudonyms));
    edits.set(profilePath(project, event), formatProfile(event, profile));
  }
  writeTogether([...edits].map(([file, text]) => [resolve(project.root, file), text || undefined]));
  return { ...reportOf(left.findings(), { events: names.length, rows: counts.rows }), removed };
}
