import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleaningUp, isRunning } from "../../io/interrupts.js";
import { InputError, messageOf } from "../../model/input-error.js";

const LOCK_FILE = ".outbox-schema-capture.lock";
const PATIENCE_MS = 120_000;
/** A lock is empty for a moment after it is made. */
const EMPTY_MS = 2000;

function isAbandoned(path: string): boolean {
  const pid = Number(readFileSync(path, "utf8"));
  return pid > 0 ? !isRunning(pid) : Date.now() - statSync(path).mtimeMs > EMPTY_MS;
}

function take(path: string): boolean {
  try {
    writeFileSync(path, String(process.pid), { flag: "wx" });
    return true;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "EEXIST")
      throw new InputError(`nothing was written: ${messageOf(cause)}`, { cause });
  }
  try {
    if (isAbandoned(path)) rmSync(path);
  } catch {
    // Its holder has just removed it.
  }
  return false;
}

/** Runs `work` while no other process changes the project's captured files, each of which is read and then replaced. */
export async function aloneWithFixtures<T>(root: string, work: () => Promise<T>): Promise<T> {
  const path = join(root, LOCK_FILE);
  for (const started = Date.now(); !take(path); await sleep(50))
    if (Date.now() - started > PATIENCE_MS)
      throw new InputError("another `capture` is still writing.", {
        file: LOCK_FILE,
        fix: "If none is, delete this file.",
      });
  return cleaningUp(work, () => rmSync(path, { force: true }));
}
