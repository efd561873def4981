// `diff` beside npm's json-schema-diff, in one process, on the pairs that the peer finishes.
// DIFF_PAIRS names a folder of *.jsonl files whose lines are { format, old, new }, each side { format, files, root }.
// Without it, the pairs are generated. The ratio grows with DIFF_PEER_LIMIT_MS, as a few pairs take most of the peer's time.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import jsonSchemaDiff from "json-schema-diff";
import { diff } from "../dist/index.js";
import { interleave, printTable } from "./measure.mjs";

const PEER_TIME_LIMIT_MS = Number(process.env.DIFF_PEER_LIMIT_MS ?? 5000);
const ROUNDS = Number(process.env.DIFF_ROUNDS ?? 3);

function storedPairs(folder) {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .flatMap((name) =>
      readFileSync(join(folder, name), "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    )
    .filter((pair) => pair.format === "json-schema");
}

function generatedPairs() {
  const leaves = [
    { type: "string", maxLength: 255 },
    { type: ["integer", "null"], minimum: 0 },
    { type: "string", enum: ["new", "paid", "void"] },
    { type: "array", items: { type: "number" } },
    { type: "string", format: "date-time" },
  ];
  const record = (width, depth) => ({
    type: "object",
    properties: Object.fromEntries(
      Array.from({ length: width }, (_, at) => [
        `field_${at}`,
        depth > 0 && at % 6 === 5 ? record(6, depth - 1) : leaves[at % leaves.length],
      ]),
    ),
    required: ["field_0", "field_2"],
  });
  const edits = [
    (schema) => ({ ...schema, description: "Reworded." }),
    (schema) => ({ ...schema, properties: { ...schema.properties, note: { type: "string" } } }),
    (schema) => ({ ...schema, properties: { ...schema.properties, field_1: { type: "string" } } }),
    (schema) => ({ ...schema, required: [...schema.required, "field_3"] }),
  ];
  const side = (schema) => ({
    format: "json-schema",
    files: { "event.json": JSON.stringify(schema) },
    root: "event.json",
  });
  return [5, 10, 20, 40, 80].flatMap((width) =>
    [0, 1, 2].flatMap((depth) =>
      edits.map((edit) => ({ old: side(record(width, depth)), new: side(edit(record(width, depth))) })),
    ),
  );
}

/** The peer reads one draft-07 file, so other files are put in place for it before the clock starts. */
function peerText({ files, root }) {
  const inline = (path) =>
    JSON.parse(files[path], (key, value) => {
      if (typeof value === "string" && (key === "$schema" || key === "$id")) return undefined;
      if (typeof value?.$ref !== "string" || value.$ref.startsWith("#")) return value;
      const target = value.$ref.replace(/^file:\/\//, "");
      return inline([posix.join(posix.dirname(path), target), target].find((file) => file in files));
    });
  try {
    return JSON.stringify(inline(root));
  } catch {
    return files[root];
  }
}

const peer = ([older, newer]) =>
  jsonSchemaDiff.diffSchemas({ sourceSchema: JSON.parse(older), destinationSchema: JSON.parse(newer) });

/** Tries each pair in a worker, which is stopped when it runs out of time. */
async function finishedByPeer(pairs) {
  const finished = [];
  let worker;
  for (const pair of pairs) {
    if (!worker) {
      worker = new Worker(new URL(import.meta.url), { resourceLimits: { maxOldGenerationSizeMb: 1024 } });
      await new Promise((ready) => worker.once("message", ready));
    }
    let timer;
    const outcome = await new Promise((done) => {
      timer = setTimeout(done, PEER_TIME_LIMIT_MS, "stopped");
      worker.removeAllListeners("message").removeAllListeners("error");
      worker
        .once("message", done)
        .once("error", () => done("stopped"))
        .postMessage(pair.texts);
    });
    clearTimeout(timer);
    if (outcome === "finished") finished.push(pair);
    if (outcome === "stopped") worker = void (await worker.terminate());
  }
  await worker?.terminate();
  return finished;
}

async function inTurn(pairs, work) {
  for (const pair of pairs) await work(pair);
}

if (isMainThread) {
  const folder = process.env.DIFF_PAIRS;
  const pairs = (folder ? storedPairs(folder) : generatedPairs()).map((pair) => ({
    ...pair,
    texts: [pair.old, pair.new].map(peerText),
  }));
  const finished = await finishedByPeer(pairs);
  const ours = (pair) => diff(pair.old, pair.new, { mode: "full" });
  const times = await interleave(
    {
      all: () => inTurn(pairs, ours),
      ours: () => inTurn(finished, ours),
      peer: () => inTurn(finished, (pair) => peer(pair.texts)),
    },
    { rounds: ROUNDS },
  );
  printTable([
    {
      "JSON Schema pairs": `${finished.length} that the peer finishes in ${PEER_TIME_LIMIT_MS} ms`,
      "diff, ms": times.ours,
      "json-schema-diff, ms": times.peer,
      ratio: times.peer / times.ours,
    },
    { "JSON Schema pairs": `all ${pairs.length}`, "diff, ms": times.all },
  ]);
} else {
  parentPort.on("message", (texts) =>
    peer(texts).then(
      () => parentPort.postMessage("finished"),
      () => parentPort.postMessage("refused"),
    ),
  );
  parentPort.postMessage("ready");
}
