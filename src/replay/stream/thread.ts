import { Worker } from "node:worker_threads";
import { packageFile } from "../../io/package.js";
import type { Project } from "../../model/settings.js";
import type { Part } from "../../rows/index.js";
import type { JobSpec } from "./job.js";
import { type PackedError, type PackedHistory, unpackError } from "./transfer.js";

export interface WorkerInput {
  readonly spec: JobSpec;
  readonly project: Project;
  readonly histories: readonly PackedHistory[];
}

export type Reply = { readonly result: unknown } | { readonly error: PackedError };

// Room for a batch to die young. Under a lower ceiling than the default, V8 also lets less old garbage pile up.
const resourceLimits = { maxYoungGenerationSizeMb: 12, maxOldGenerationSizeMb: 1024 };

/** A worker thread that runs a job on the parts that it is given, in order. */
export class JobThread {
  readonly #worker: Worker;
  readonly #waiting: { resolve(result: unknown): void; reject(error: Error): void }[] = [];
  #failure: Error | undefined;

  constructor(workerData: WorkerInput) {
    // The caller's own flags, such as `--input-type` or `--eval`, would stop a worker from starting.
    this.#worker = new Worker(packageFile("dist/replay-worker.js"), { workerData, resourceLimits, execArgv: [] });
    this.#worker.on("message", (reply: Reply) => {
      const next = this.#waiting.shift();
      if ("error" in reply) next?.reject(unpackError(reply.error));
      else next?.resolve(reply.result);
    });
    this.#worker.on("error", (error) => this.#fail(error));
    this.#worker.on("exit", () => this.#fail(new Error("a worker thread stopped before it had read its rows.")));
  }

  readonly run = (part: Part): Promise<unknown> =>
    new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#waiting.push({ resolve, reject });
      this.#worker.postMessage(part);
    });

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }

  #fail(error: Error): void {
    this.#failure ??= error;
    for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
  }
}
