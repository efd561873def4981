import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { InputError, messageOf } from "../model/input-error.js";

/** Writes a file whole or not at all, making its folder if need be. */
export function writeAtomically(path: string, data: string | Uint8Array): void {
  writeTogether([[path, data]]);
}

const INTERRUPTS = ["SIGINT", "SIGTERM"] as const;

// With a listener, an interrupt waits for synchronous work rather than ending the process in the middle of it.
function defer(): void {}

/** Writes, or for `undefined` deletes, all the files or none: each is staged before the first is put in place. */
export function writeTogether(
  files: readonly (readonly [path: string, data: string | Uint8Array | undefined])[],
): void {
  const staged = (path: string): string => join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);
  if (files.length > 1) for (const signal of INTERRUPTS) process.off(signal, defer).on(signal, defer);
  const made: string[] = [];
  const folders = new Set<string>();
  try {
    for (const [path, data] of files) {
      if (data === undefined) continue;
      const folder = folders.has(dirname(path)) ? undefined : mkdirSync(dirname(path), { recursive: true });
      folders.add(dirname(path));
      made.push(staged(path), ...(folder === undefined ? [] : [folder]));
      writeFileSync(staged(path), data);
    }
  } catch (cause) {
    for (const path of made) rmSync(path, { recursive: true, force: true });
    throw new InputError(`nothing was written: ${messageOf(cause)}`, { cause });
  } finally {
    setImmediate(() => {
      for (const signal of INTERRUPTS) process.off(signal, defer);
    });
  }
  for (const [path, data] of files) {
    if (data === undefined) rmSync(path, { force: true });
    else renameSync(staged(path), path);
  }
}
