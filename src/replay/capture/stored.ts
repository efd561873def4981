import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { nameOfFile } from "../../history/project.js";
import type { Project } from "../../model/settings.js";
import { CAPTURED_SUFFIX } from "../captured-file.js";
import { PROFILE_SUFFIX, readProfile } from "../profile-file.js";

/** The events that `capture` has written a file for. */
export function capturedEvents({ root, settings }: Project): string[] {
  const folder = resolve(root, settings.fixtures);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const stems = [CAPTURED_SUFFIX, PROFILE_SUFFIX].flatMap((suffix) =>
    names.filter((name) => name.endsWith(suffix)).map((name) => name.slice(0, -suffix.length)),
  );
  return [...new Set(stems)].map(nameOfFile).sort();
}

/** The tags of the aggregates that must not be captured, whichever profile lists them. */
export function forgottenTags(project: Project): Set<string> {
  return new Set(capturedEvents(project).flatMap((event) => [...readProfile(project, event).forgotten]));
}
