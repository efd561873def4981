import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { packageFile } from "../../../io/package.js";
import { type Finding, finding } from "../../../model/finding.js";
import { InputError } from "../../../model/input-error.js";
import { structureRules } from "../../../model/structure.js";
import { RegistryError } from "../errors.js";
import type { TaskMessage, Tasks, WorkerMessage } from "./tasks.js";

/** Never one alone, so that a slow check does not hold up all others. */
const THREADS = Math.min(4, Math.max(2, availableParallelism() - 1));
const MAX_WAITING = 1000;
const HEAP_MEGABYTES = 512;
/** How long a thread whose compiler was killed gets to remove the compiler's folder. */
const GRACE_MS = 500;

/** A task ran out of time or memory, or crashed. The same input would do so again. */
export class Unfinished extends InputError {
  get finding(): Finding {
    return finding(structureRules.undecided, { message: `Nothing was proven: ${this.message}` });
  }
}

/** One worker thread, which runs one task at a time. */
class Thread {
  alive = true;
  readonly #worker: Worker;
  readonly #ready: Promise<unknown>;
  readonly #children = new Set<number>();
  #settle: ((message: WorkerMessage) => void) | undefined;

  constructor(temporary: string | undefined) {
    this.#worker = new Worker(packageFile("dist/gate-worker.js"), {
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MEGABYTES },
      env: { ...process.env, ...(temporary && { TMPDIR: temporary, TEMP: temporary }) },
    });
    this.#ready = once(this.#worker, "message");
    this.#worker.on("message", (message: WorkerMessage) => {
      if (message.kind === "spawned") this.#children.add(message.pid);
      else if (message.kind === "exited") this.#children.delete(message.pid);
      else if (message.kind !== "ready") this.#settle?.(message);
      if (!this.alive) this.#killChildren();
    });
    this.#worker.on("error", ({ code, message }: NodeJS.ErrnoException) =>
      this.#lose(code === "ERR_WORKER_OUT_OF_MEMORY" ? `it reached its limit of ${HEAP_MEGABYTES} MB` : message),
    );
    this.#worker.on("exit", () => this.#lose("it was stopped"));
  }

  async run(message: TaskMessage, limitMs: number): Promise<unknown> {
    await this.#ready;
    const answered = new Promise<WorkerMessage>((settle) => {
      this.#settle = settle;
    });
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      void this.stop();
    }, limitMs);
    this.#worker.postMessage(message);
    const answer = await answered;
    clearTimeout(timer);
    this.#settle = undefined;
    if (late) throw new Unfinished(`the check was stopped at its limit of ${limitMs / 1000} s.`);
    if (answer.kind === "refused") throw new InputError(answer.message);
    if (answer.kind === "failed") throw new Unfinished(`the check could not finish: ${answer.message}.`);
    return answer.kind === "done" ? answer.output : undefined;
  }

  async stop(): Promise<void> {
    this.alive = false;
    if (this.#killChildren()) await new Promise((resume) => setTimeout(resume, GRACE_MS));
    await this.#worker.terminate();
  }

  #lose(message: string): void {
    this.alive = false;
    this.#killChildren();
    this.#settle?.({ kind: "failed", message });
  }

  #killChildren(): boolean {
    const pids = [...this.#children];
    this.#children.clear();
    for (const pid of pids) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It has just ended by itself.
      }
    }
    return pids.length > 0;
  }
}

/** Runs tasks off the main thread, each within a time limit. Threads start when they are first needed. */
export class GatePool {
  readonly #threads = new Set<Thread>();
  readonly #idle: Thread[] = [];
  readonly #waiting: (() => void)[] = [];
  #running = 0;

  constructor(
    private readonly limitMs: number,
    private readonly options: { readonly threads?: number; readonly temporary?: string } = {},
  ) {}

  get pending(): number {
    return this.#running + this.#waiting.length;
  }

  /** Throws `InputError` if the task refuses its input, and `Unfinished` if it gives no answer in `limits` limits. */
  async run<K extends keyof Tasks>(
    task: K,
    input: Parameters<Tasks[K]>[0],
    limits = 1,
  ): Promise<Awaited<ReturnType<Tasks[K]>>> {
    if (this.#waiting.length >= MAX_WAITING) throw new RegistryError(429, "Too many checks are waiting. Try again.");
    if (this.#running < (this.options.threads ?? THREADS)) this.#running++;
    else await new Promise<void>((turn) => this.#waiting.push(turn));
    const thread = this.#take();
    try {
      return (await thread.run({ task, input }, limits * this.limitMs)) as Awaited<ReturnType<Tasks[K]>>;
    } finally {
      this.#idle.push(thread);
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }

  /** The thread that ran last, whose code and last schema are warm. */
  #take(): Thread {
    for (let thread = this.#idle.pop(); thread; thread = this.#idle.pop()) {
      if (thread.alive) return thread;
      this.#threads.delete(thread);
    }
    const thread = new Thread(this.options.temporary);
    this.#threads.add(thread);
    return thread;
  }

  async close(): Promise<void> {
    this.#waiting.length = 0;
    await Promise.all([...this.#threads].map((thread) => thread.stop()));
  }
}
