import { posix } from "node:path";
import * as v from "valibot";
import { fileNameOf } from "../history/project.js";
import { WorkingTree } from "../history/tree.js";
import { FORMAT_VERSION } from "../io/stored-file.js";
import { InputError } from "../model/input-error.js";
import type { Project } from "../model/settings.js";

const captureNote = v.object({
  formatVersion: v.number(),
  /** The fingerprint of the pseudonym key. */
  key: v.string(),
  /** Keyed tags of the original row and of its aggregate id. */
  row: v.string(),
  aggregate: v.optional(v.string()),
  /** Paths, in the type of that day, whose values are pseudonyms. */
  redacted: v.array(v.string()),
  /** A digest of the `assignVersions` under which the copy was seen to get its original's version. */
  assigned: v.optional(v.string()),
  /** `rule path` of each fault that the original had. */
  faults: v.optional(v.array(v.string())),
});

/** The `captured` column of a row that `capture` wrote. */
export type CaptureNote = v.InferOutput<typeof captureNote>;

export interface CapturedLine {
  readonly text: string;
  /** Absent on a line that someone added. */
  readonly note?: CaptureNote;
}

export const CAPTURED_SUFFIX = ".captured.jsonl";

export function capturedPath({ settings }: Project, event: string): string {
  return posix.join(settings.fixtures, fileNameOf(event) + CAPTURED_SUFFIX);
}

function noteOf(text: string, file: string, line: number): CaptureNote | undefined {
  if (text.trim() === "") return undefined;
  let captured: { formatVersion?: unknown } | undefined;
  try {
    ({ captured } = JSON.parse(text));
  } catch (cause) {
    throw new InputError("the line is not a JSON object.", { file, line, fix: "Keep one row a line.", cause });
  }
  if (Number(captured?.formatVersion) > FORMAT_VERSION)
    throw new InputError("a newer outbox-schema captured this row.", { file, line, fix: "Upgrade outbox-schema." });
  if (captured === undefined || v.is(captureNote, captured)) return captured as CaptureNote | undefined;
  throw new InputError('the "captured" column was edited.', { file, line, fix: "Restore it from git." });
}

/** One entry for each line of the file, which need not exist. */
export function readCaptured({ root }: Project, file: string): CapturedLine[] {
  const content = new WorkingTree(root).read(file)?.trimEnd();
  const lines = content ? content.split("\n") : [];
  return lines.map((text, index) => ({ text, note: noteOf(text, file, index + 1) }));
}
