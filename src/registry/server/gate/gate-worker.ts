import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { parentPort } from "node:worker_threads";
import { InputError, messageOf } from "../../../model/input-error.js";
import { type TaskMessage, tasks, type WorkerMessage } from "./tasks.js";

function post(message: WorkerMessage): void {
  parentPort?.postMessage(message);
}

// Stopping a thread leaves its children running, so the pool is told of each compiler.
subscribe("child_process", (message) => {
  const { process: child } = message as { process: ChildProcess };
  child.once("spawn", () => post({ kind: "spawned", pid: child.pid as number }));
  child.once("exit", () => post({ kind: "exited", pid: child.pid as number }));
});

parentPort?.on("message", async ({ task, input }: TaskMessage) => {
  try {
    post({ kind: "done", output: await tasks[task](input as never) });
  } catch (error) {
    if (error instanceof InputError) post({ kind: "refused", message: error.message });
    else post({ kind: "failed", message: messageOf(error) });
  }
});
post({ kind: "ready" });
