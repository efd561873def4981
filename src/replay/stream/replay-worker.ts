import { parentPort, workerData } from "node:worker_threads";
import type { Part } from "../../rows/index.js";
import { openJob } from "./job.js";
import type { Reply, WorkerInput } from "./thread.js";
import { packError, unpackHistory } from "./transfer.js";

const { spec, project, histories } = workerData as WorkerInput;
const job = await openJob(spec, { project, histories: await Promise.all(histories.map(unpackHistory)) });

let previous = Promise.resolve();
parentPort?.on("message", (part: Part) => {
  previous = previous.then(async () => {
    const reply: Reply = await job(part).then(
      (result) => ({ result }),
      (error: unknown) => ({ error: packError(error) }),
    );
    parentPort?.postMessage(reply);
  });
});
