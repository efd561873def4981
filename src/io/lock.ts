import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, messageOf } from "../model/input-error.js";
import { cleaningUp, holdInterrupts, isRunning } from "./interrupts.js";

const PATIENCE_MS = 120_000;
/** A lock is empty for a moment after it is made. */
const EMPTY_MS = 2000;
/** No write takes this long, so by then the process id is another's. */
const ABANDONED_MS = 3_600_000;

function create(lock: string): boolean {
  try {
    writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw new InputError(`nothing was written: ${messageOf(cause)}`, { cause });
  }
}

function isAbandoned(lock: string): boolean {
  try {
    const owner = Number(readFileSync(lock, "utf8"));
    const age = Date.now() - statSync(lock).mtimeMs;
    // An owner that ended in the meantime removed its lock, and the one there now is another's.
    const isGone = owner > 0 ? !isRunning(owner) && Number(readFileSync(lock, "utf8")) === owner : age > EMPTY_MS;
    return isGone || age > ABANDONED_MS;
  } catch {
    // Its owner has just removed it.
    return false;
  }
}

function take(lock: string): boolean {
  holdInterrupts();
  if (create(lock)) return true;
  // Two may find it abandoned at once, and the second must not remove the lock that the first has made since.
  const takeover = `${lock}.takeover`;
  if (!isAbandoned(lock) || !take(takeover)) return false;
  if (isAbandoned(lock)) rmSync(lock, { force: true });
  rmSync(takeover, { force: true });
  return create(lock);
}

/** Runs `work` while no other process holds the file `lock`. That of a process which died is taken over. */
export async function exclusively<T>(lock: string, work: () => T | Promise<T>): Promise<T> {
  for (const started = Date.now(); !take(lock); await sleep(20))
    if (Date.now() - started > PATIENCE_MS)
      throw new InputError("another run of outbox-schema is still writing.", {
        file: basename(lock),
        fix: "If none is, delete this file.",
      });
  return cleaningUp(
    async () => work(),
    () => rmSync(lock, { force: true }),
  );
}
