// It lies here, apart from the rest of replay, so that a command can start a thread before it has loaded all that.
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { packageFile } from "./package.js";

/** One core reads this much in about the time that a thread takes to start and warm up. */
const BYTES_PER_THREAD = 64 * 2 ** 20;

/** Whoever asks for threads may have slower rows. */
const BYTES_PER_ASKED_THREAD = 4 * 2 ** 20;

/** Each takes about 20 MB, and more than these would take a long run past 200 MB. */
const USUAL_THREADS = Math.min(availableParallelism(), 4);

// Room for a batch to die young. Under a lower ceiling than the default, V8 also lets less old garbage pile up.
const resourceLimits = { maxYoungGenerationSizeMb: 6, maxOldGenerationSizeMb: 1024 };

const spares: Worker[] = [];

/** How many threads, this one among them, are worth reading so many bytes with. */
export function threadsFor(bytes: number, asked: number | undefined): number {
  return Math.min(asked ?? USUAL_THREADS, bytes / (asked === undefined ? BYTES_PER_THREAD : BYTES_PER_ASKED_THREAD));
}

function start(): Worker {
  // The caller's own flags, such as `--input-type` or `--eval`, would stop a worker from starting.
  return new Worker(packageFile("dist/replay-worker.js"), { resourceLimits, execArgv: [] });
}

function sizeOf(source: string): number {
  try {
    return statSync(source).size;
  } catch {
    // It is an address, or reading it will say what is wrong.
    return 0;
  }
}

/** Lets the threads that large files will need load their code meanwhile. One that is not used keeps nothing alive. */
export function prepareThreads(sources: readonly string[], threads: number | undefined): void {
  const bytes = sources.reduce((sum, source) => sum + sizeOf(source), 0);
  while (spares.length + 1 < threadsFor(bytes, threads)) {
    const spare = start();
    const drop = (): unknown => spares.includes(spare) && spares.splice(spares.indexOf(spare), 1);
    spares.push(spare.on("error", drop).on("exit", drop));
    spare.unref();
  }
}

/**
 * Left to itself, V8 lets a long run's young objects take 32 MB, and its old ones four times what is in use. Each flag
 * waits, since it makes Node compile its own modules anew in a thread that starts later, and the second slows a short
 * run. They are for a whole process, so only a command sets them.
 */
export function limitHeapLater(): void {
  const set = async (flag: string): Promise<void> => (await import("node:v8")).setFlagsFromString(flag);
  setTimeout(set, 200, "--semi-space-growth-factor=1").unref();
  setTimeout(set, 1500, "--heap-growing-percent=20").unref();
}

export function takeThread(): Worker {
  const worker = spares.shift() ?? start();
  worker.ref();
  return worker;
}
