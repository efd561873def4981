import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { holdInterrupts, isRunning } from "../../io/interrupts.js";
import { InputError, messageOf } from "../../model/input-error.js";

/** No write takes this long, so by then the process id is another's. */
const ABANDONED_MS = 60_000;

function isAbandoned(lock: string): boolean {
  try {
    const owner = Number(readFileSync(lock, "utf8"));
    return (owner > 0 && !isRunning(owner)) || Date.now() - statSync(lock).mtimeMs > ABANDONED_MS;
  } catch {
    // Its owner has just removed it.
    return false;
  }
}

/** Runs synchronous work while no other process does so in the same folder. */
export async function exclusively<T>(folder: string, work: () => T): Promise<T> {
  const lock = join(folder, ".outbox-schema.lock");
  for (;;) {
    holdInterrupts();
    try {
      writeFileSync(lock, String(process.pid), { flag: "wx" });
      break;
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code !== "EEXIST")
        throw new InputError(`nothing was written: ${messageOf(cause)}`, { cause });
      if (isAbandoned(lock)) rmSync(lock, { force: true });
      else await sleep(20);
    }
  }
  try {
    return work();
  } finally {
    rmSync(lock, { force: true });
  }
}
