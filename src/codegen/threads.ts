import { once } from "node:events";
import type { Tree } from "../history/tree.js";
import { packageFile } from "../io/package.js";
import type { Contract } from "../model/contract.js";
import { type Emitted, emitEvent, type Job, type Run } from "./event-job.js";

/** A thread takes about as long to warm up as this many events take. */
const EVENTS_FOR_A_THREAD = 250;
const MAX_THREADS = 4;

export interface ThreadInput {
  readonly run: Run;
  readonly jobs: readonly (Omit<Job, "working"> & { readonly working?: Pick<Contract, "format" | "document"> })[];
  /** The index of the first job that no thread has taken. */
  readonly next: Int32Array;
}

/** By the job's index. */
export type Results = Map<number, Emitted | undefined>;

/** Does jobs until none is left. One that fails stops all threads, and has no result. */
export async function takeJobs(
  { jobs, next }: { readonly jobs: readonly unknown[]; readonly next: Int32Array },
  emit: (index: number) => Promise<Emitted | undefined>,
): Promise<Results> {
  const results: Results = new Map();
  try {
    for (let index = Atomics.add(next, 0, 1); index < jobs.length; index = Atomics.add(next, 0, 1))
      results.set(index, await emit(index));
  } catch {
    Atomics.store(next, 0, jobs.length);
  }
  return results;
}

/** Each job's result, in order. Many jobs are shared with other threads. */
export async function emitEvents(run: Run, tree: Tree, jobs: readonly Job[]): Promise<(Emitted | undefined)[]> {
  const emit = (index: number): Promise<Emitted | undefined> => emitEvent(run, tree, jobs[index] as Job);
  const done: Results = jobs.length < 2 * EVENTS_FOR_A_THREAD ? new Map() : await share(run, jobs, emit);
  const results: (Emitted | undefined)[] = [];
  // A job that failed is done again here, so the error is always the first event's, and has its place in the schema.
  for (const index of jobs.keys()) results.push(done.has(index) ? done.get(index) : await emit(index));
  return results;
}

async function share(run: Run, jobs: readonly Job[], emit: Parameters<typeof takeJobs>[1]): Promise<Results> {
  const [{ availableParallelism }, { Worker }] = await Promise.all([import("node:os"), import("node:worker_threads")]);
  const threads = Math.min(MAX_THREADS, availableParallelism(), Math.floor(jobs.length / EVENTS_FOR_A_THREAD));
  const workerData: ThreadInput = {
    run,
    jobs: jobs.map(({ working, ...job }) => ({
      ...job,
      working: working && { format: working.format, document: working.document },
    })),
    next: new Int32Array(new SharedArrayBuffer(4)),
  };
  const replies = Array.from({ length: threads - 1 }, async () => {
    const worker = new Worker(packageFile("dist/generate-worker.js"), { workerData, execArgv: [] });
    return (await once(worker, "message"))[0] as Results;
  });
  const all = await Promise.all([takeJobs(workerData, emit), ...replies]);
  return new Map(all.flatMap((results) => [...results]));
}
