import { takeThread } from "../../io/replay-thread.js";
import type { Project } from "../../model/settings.js";
import type { Part } from "../../rows/index.js";
import type { ProjectEvents } from "../deferred.js";
import type { JobSpec } from "./job.js";
import { type PackedError, type PackedHistory, unpackError } from "./transfer.js";

export interface WorkerInput {
  readonly spec: JobSpec;
  readonly project: Project;
  readonly histories: readonly PackedHistory[];
  readonly deferred: ProjectEvents["deferred"];
}

export type Reply = { readonly result: unknown } | { readonly error: PackedError };

/** A worker thread that runs a job on the parts that it is given, in order. */
export class JobThread {
  readonly #worker = takeThread();
  readonly #waiting: { resolve(result: unknown): void; reject(error: Error): void }[] = [];
  #failure: Error | undefined;

  constructor(input: WorkerInput) {
    this.#worker.postMessage(input);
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
      // The thread has the events' fields already.
      this.#worker.postMessage({
        ...part,
        options: {
          ...part.options,
          fields: undefined,
          textFields: undefined,
          numberFields: undefined,
          nullFields: undefined,
        },
      });
    });

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }

  #fail(error: Error): void {
    this.#failure ??= error;
    for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
  }
}
