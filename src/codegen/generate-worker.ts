import { parentPort, workerData } from "node:worker_threads";
import { schemaFormat } from "../formats/index.js";
import { WorkingTree } from "../history/tree.js";
import { emitEvent } from "./event-job.js";
import { type ThreadInput, takeJobs } from "./threads.js";

const input = workerData as ThreadInput;
const tree = new WorkingTree(input.run.project.root);
const results = await takeJobs(input, async (index) => {
  const { working, ...job } = input.jobs[index] as ThreadInput["jobs"][number];
  const contract = working && (await schemaFormat(working.format)).open(job.event, working.document);
  return emitEvent(input.run, tree, { ...job, working: contract });
});
// Node will not hand over a small buffer, which shares its memory with others; that is copied.
const large = [...results.values()].flatMap((emitted) =>
  emitted && emitted.source.length === emitted.source.buffer.byteLength ? (emitted.source.buffer as ArrayBuffer) : [],
);
parentPort?.postMessage(results, large);
