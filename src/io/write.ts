import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError, messageOf } from "../model/input-error.js";
import { holdInterrupts, isRunning } from "./interrupts.js";

/** Writes a file whole or not at all, making its folder if need be. */
export function writeAtomically(path: string, data: string | Uint8Array): void {
  writeTogether([[path, data]]);
}

const STAGED = /^\.outbox-schema-(\d+)-\d+\.tmp$/;

/** Removes what a run that was killed had staged in the folder. */
function sweep(folder: string): void {
  for (const name of readdirSync(folder)) {
    const pid = STAGED.exec(name)?.[1];
    if (pid && !isRunning(Number(pid))) rmSync(join(folder, name), { force: true });
  }
}

/**
 * Writes, or for `undefined` deletes, all the files or none: each is staged before the first is put in place. Only a
 * kill or a failing disk can stop it after that, and then the earlier files are in place and each is whole.
 */
export function writeTogether(
  files: readonly (readonly [path: string, data: string | Uint8Array | undefined])[],
): void {
  const staged = (path: string, index: number): string =>
    join(dirname(path), `.outbox-schema-${process.pid}-${index}.tmp`);
  holdInterrupts();
  const made: string[] = [];
  const folders = new Set<string>();
  try {
    for (const [index, [path, data]] of files.entries()) {
      if (data === undefined) continue;
      if (!folders.has(dirname(path))) {
        folders.add(dirname(path));
        const folder = mkdirSync(dirname(path), { recursive: true });
        if (folder === undefined) sweep(dirname(path));
        else made.push(folder);
      }
      made.push(staged(path, index));
      writeFileSync(staged(path, index), data);
    }
  } catch (cause) {
    for (const path of made) rmSync(path, { recursive: true, force: true });
    throw new InputError(`nothing was written: ${messageOf(cause)}`, { cause });
  }
  for (const [index, [path, data]] of files.entries()) {
    try {
      if (data === undefined) rmSync(path, { force: true });
      else renameSync(staged(path, index), path);
    } catch (cause) {
      for (const [at, [other]] of files.entries()) rmSync(staged(other, at), { force: true });
      const { code } = cause as NodeJS.ErrnoException;
      throw new InputError(`cannot be replaced (${code}).`, { file: path, fix: "Free it, and run this again.", cause });
    }
  }
}
