import { setImmediate } from "node:timers/promises";
import { threadsFor } from "../../io/replay-thread.js";
import { InputError } from "../../model/input-error.js";
import type { Part } from "../../rows/index.js";
import type { ReplaySetup } from "../replayer.js";
import { type Job, type JobSpec, openJob } from "./job.js";
import type { Plan } from "./plan.js";
import { JobThread } from "./thread.js";
import { packHistory } from "./transfer.js";

export interface Progress {
  readonly rows: number;
  /** From 0 to 1, where the source's size is known. */
  readonly share?: number;
}

export interface ScanOptions {
  /** The most threads to read with; by default, one a core, up to four. */
  readonly threads?: number | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

/** Runs a job on every part of a plan, on this thread and on as many more as the input is worth. */
export async function scan<Result extends { readonly rows: number }>(
  spec: JobSpec,
  setup: ReplaySetup,
  plan: Plan,
  { threads, onProgress }: ScanOptions,
  take: (result: Result, part: Part) => void,
): Promise<void> {
  const { project, histories, deferred } = setup;
  const parts = plan.remaining();
  const { size: total, isLive } = plan;
  const workers: JobThread[] = [];
  const lanes: Promise<void>[] = [];
  let [rows, size, finished] = [0, 0, false];
  let fail: (error: unknown) => void = () => {};
  const failed = new Promise<never>((_, reject) => {
    fail = reject;
  });

  const drain = async (run: Job<unknown>): Promise<void> => {
    for (let next = await parts.next(); !next.done && !finished; next = await parts.next()) {
      const result = (await run(next.value)) as Result;
      if (finished) return;
      take(result, next.value);
      rows += result.rows;
      size += next.value.size;
      onProgress?.({ rows, share: total ? Math.min(1, size / total) : undefined });
      addThreads(threadsFor(size, threads));
    }
  };
  const start = (run: Job<unknown>): unknown => lanes.push(drain(run).catch(fail));

  const addThreads = (wanted: number): void => {
    while (workers.length + 1 < wanted) {
      const worker = new JobThread({ spec, project, histories: histories.map(packHistory), deferred });
      workers.push(worker);
      start(worker.run);
      // A second part waits at the worker, which then never idles while this thread is busy.
      if (!isLive) start(worker.run);
    }
  };

  try {
    const local = openJob(spec, setup);
    start(async (part) => {
      // Files are read synchronously, so first let the other threads' replies in, and give them their next parts.
      await setImmediate();
      return (await local)(part);
    });
    addThreads(
      isLive
        ? Math.min(plan.parts.length, threadsFor(Number.POSITIVE_INFINITY, threads))
        : threadsFor(plan.bytes, threads),
    );
    await Promise.race([failed, local]);
    for (let index = 0; index < lanes.length; index++) await Promise.race([failed, lanes[index]]);
    await Promise.race([failed, setImmediate()]);
    if (rows === 0 && plan.expectsRows)
      throw new InputError("the input holds no rows.", { fix: "Check that the export which wrote it succeeded." });
  } finally {
    finished = true;
    // Not awaited: a pipe may never give the piece that is being waited for.
    parts.return(undefined).catch(() => {});
    await Promise.all(workers.map((worker) => worker.stop()));
  }
}
