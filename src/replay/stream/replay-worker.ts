import { type MessagePort, parentPort } from "node:worker_threads";
import type { Part } from "../../rows/index.js";
// Nearly every job needs these, and the thread may have started before there is one.
import "../judge.js";
import "../tally-job.js";
import { projectFields } from "../deferred.js";
import { type Job, openJob } from "./job.js";
import type { Reply, WorkerInput } from "./thread.js";
import { packError, unpackHistory } from "./transfer.js";

const port = parentPort as MessagePort;

async function open({ spec, project, histories, deferred }: WorkerInput): Promise<Job<unknown>> {
  const events = { project, histories: await Promise.all(histories.map(unpackHistory)), deferred };
  const [job, fields] = await Promise.all([openJob(spec, events), projectFields(events)]);
  return (part) => job({ ...part, options: { ...part.options, ...fields } });
}

port.once("message", (input: WorkerInput) => {
  const opened = open(input);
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
