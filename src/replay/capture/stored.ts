import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { nameOfFile } from "../../history/project.js";
import { InputError } from "../../model/input-error.js";
import type { Project } from "../../model/settings.js";
import { CAPTURED_SUFFIX } from "../captured-file.js";
import { PROFILE_SUFFIX, profilePath, readProfile } from "../profile-file.js";
import type { Pseudonyms } from "../pseudonym.js";

/** The events that `capture` has written a file for. */
export function capturedEvents({ root, settings }: Project): string[] {
  const folder = resolve(root, settings.fixtures);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const stems = [CAPTURED_SUFFIX, PROFILE_SUFFIX].flatMap((suffix) =>
    names.filter((name) => name.endsWith(suffix)).map((name) => name.slice(0, -suffix.length)),
  );
  return [...new Set(stems)].map(nameOfFile).sort();
}

const KEY_MARK = "key:";

/** Stands among the tags, to say which key made them. */
export function keyMark({ fingerprint }: Pseudonyms): string {
  return KEY_MARK + fingerprint;
}

/** The tags of the aggregates that must not be captured, whichever profile lists them. Throws if some are of another key. */
export function forgottenTags(project: Project, pseudonyms: Pseudonyms): Set<string> {
  const tags = capturedEvents(project).flatMap((event) => {
    const listed = [...readProfile(project, event).forgotten];
    const other = listed.find((tag) => tag.startsWith(KEY_MARK) && tag !== keyMark(pseudonyms));
    if (other === undefined) return listed;
    throw new InputError("aggregates were forgotten under another key, so this run could bring them back.", {
      file: profilePath(project, event),
      fix: `Set OUTBOX_SCHEMA_KEY to that key. To leave it behind, --forget each again with this one, then delete "${other}" from the file.`,
    });
  });
  return new Set(tags);
}
