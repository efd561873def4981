import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { openProject } from "../history/project.js";
import { WorkingTree } from "../history/tree.js";
import { cleaningUp, isRunning } from "../io/interrupts.js";
import { parseStored } from "../io/stored-file.js";
import { InputError, messageOf } from "../model/input-error.js";
import { createFiles, isTaken, type NewFile } from "./create.js";
import { hasLedger } from "./layout.js";
import type { Adoption } from "./outcome.js";

/*
 * `init` refuses a project that has begun, so it could not finish one that a kill left half-made. While it writes, this
 * file holds all that it means to write. It also keeps a second `init` out.
 */
const JOURNAL = ".outbox-schema-init.json";

const insideProject = v.check((path: string) => !/^([\\/]|\w:)|(^|[\\/])\.(\.|git)([\\/]|$)/i.test(path));
const journalFile = v.object({
  pid: v.pipe(v.number(), v.integer(), v.minValue(1)),
  files: v.array(v.tuple([v.pipe(v.string(), insideProject), v.string()])),
});

function busy(): InputError {
  return new InputError("another `init` is writing this project.", {
    file: JOURNAL,
    fix: "Wait for it. If none is running, delete this file.",
  });
}

/** Creates a new project's files, and then runs `finish`. If it is killed on the way, `resumeInit` does the rest. */
export async function startProject<T>(root: string, files: readonly NewFile[], finish: () => Promise<T>): Promise<T> {
  const path = join(root, JOURNAL);
  let isOurs = false;
  return cleaningUp(
    () => {
      try {
        writeFileSync(path, JSON.stringify({ pid: process.pid, files }), { flag: "wx" });
      } catch (cause) {
        isOurs = (cause as NodeJS.ErrnoException).code !== "EEXIST";
        throw isOurs ? new InputError(`nothing was written: ${messageOf(cause)}`, { cause }) : busy();
      }
      isOurs = true;
      if (hasLedger(openProject(root))) throw new InputError("another `init` has set this project up meanwhile.");
      createFiles(root, files);
      return finish();
    },
    () => isOurs && rmSync(path, { force: true }),
  );
}

function readJournal(root: string): v.InferOutput<typeof journalFile> | undefined {
  try {
    return parseStored(journalFile, JOURNAL, new WorkingTree(root).read(JOURNAL) ?? "");
  } catch (error) {
    // The kill came while this file was being written, and so before any other.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Finishes an `init` that was killed, if one was. */
export async function resumeInit(cwd: string): Promise<Adoption | undefined> {
  if (!existsSync(join(cwd, JOURNAL))) return undefined;
  const { root } = openProject(cwd);
  const journal = readJournal(root);
  if (journal && isRunning(journal.pid)) throw busy();
  if (journal) {
    const missing = journal.files.filter(([path]) => !isTaken(join(root, path)));
    createFiles(root, missing);
  }
  const report = journal && (await (await import("../check/release/release.js")).release({ cwd }));
  rmSync(join(root, JOURNAL), { force: true });
  return report && { report, remarks: ["Finished the `init` that was cut short."] };
}
