import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix, resolve } from "node:path";
import { decodeText } from "../io/text.js";
import { InputError } from "../model/input-error.js";
import type { Settings } from "../model/settings.js";
import { git, gitOutput, readBlobs } from "./git.js";
import { filesIn } from "./git-changes.js";
import { cleanFolder, SETTINGS_FILE } from "./project.js";

function withoutPasswords(text: string): string {
  return text.replace(/(:\/\/)[^/\s]*@/g, "$1");
}

/** The JSON files below a path of another repository, each as a label and its text. Nothing is checked out or run. */
export async function fetchJsonFiles(
  root: string,
  source: Settings["consumerSources"][number],
): Promise<[string, string][]> {
  const { ref = "HEAD", path = "contracts/consumers" } = source;
  const url = /^[\w+]+:\/\/|^[\w.-]+@[\w.-]+:/.test(source.git) ? source.git : resolve(root, source.git);
  const label = withoutPasswords(source.git);
  const scratch = mkdtempSync(join(tmpdir(), "outbox-schema-"));
  try {
    await gitOutput(scratch, ["init", "--quiet", "--bare"]);
    const { ok, complaint } = await git(scratch, [
      "fetch",
      "--quiet",
      "--depth=1",
      "--no-tags",
      "--end-of-options",
      url,
      ref,
    ]);
    if (!ok)
      throw new InputError(`cannot fetch ${ref} of ${label}: ${withoutPasswords(complaint)}`, { file: SETTINGS_FILE });
    const folder = cleanFolder(path);
    const entries = (await filesIn(scratch, "FETCH_HEAD", folder))
      .map(([file, { id }]) => ({ id, file: `${label}/${posix.join(folder, file)}` }))
      .filter(({ file }) => /\.json$/i.test(file));
    // A source that lists nothing would make a complete consumer list silently wrong.
    if (entries.length === 0)
      throw new InputError(`${label} has no consumer files in ${path}.`, { file: SETTINGS_FILE });
    const blobs = readBlobs(
      scratch,
      entries.map(({ id }) => id),
    );
    return entries.map(({ id, file }) => [file, decodeText(blobs.get(id) ?? new Uint8Array(), file)]);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
