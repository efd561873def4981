import { type MessagePort, parentPort } from "node:worker_threads";
import type { Part } from "../../rows/index.js";
// Nearly every job needs these, and the thread may have started before there is one.
import "../judge.js";
import "../tally-job.js";
import { openJob } from "./job.js";
import type { Reply, WorkerInput } from "./thread.js";
import { packError, unpackHistory } from "./transfer.js";

const port = parentPort as MessagePort;

port.once("message", ({ spec, project, histories }: WorkerInput) => {
  const opened = Promise.all(histories.map(unpackHistory)).then((all) => openJob(spec, { project, histories: all }));
  let previous: Promise<unknown> = opened;
  port.on("message", (part: Part) => {
    previous = previous.then(async () => {
      const reply: Reply = await (await opened)(part).then(
        (result) => ({ result }),
        (error: unknown) => ({ error: packError(error) }),
      );
      port.postMessage(reply);
    });
  });
});
