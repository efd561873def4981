// What the `codecs-<format>.bench.mjs` files share.
import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { cli, interleave, scratch } from "./measure.mjs";

/** Generates codecs with the built CLI from files such as `schemas/a.proto`, and imports them as a user would. */
export function generateCodecs(files) {
  const root = scratch(files);
  cli(["generate", "--module", "esm"], { cwd: root });
  return import(pathToFileURL(join(root, "generated/index.js")));
}

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

/** Keeps each result reachable, so that no call can be optimised away. */
const kept = new Array(16);
let loops = 0;

/** Otherwise each contender pays for the garbage of the one before it, which can double its time. */
function clearGarbage() {
  kept.fill(undefined);
  for (let pass = 0; pass < 2; pass++) collect({ type: "minor" });
}

/** Each contender gets a loop compiled for it alone; a shared one would be tuned to whichever came first. */
function loopOver(work, inputs) {
  const body = `// ${loops++}
    return (passes) => {
      for (let pass = 0; pass < passes; pass++) for (let i = 0; i < inputs.length; i++) kept[i & 15] = work(inputs[i]);
    };`;
  return new Function("work", "inputs", "kept", body)(work, inputs, kept);
}

/** Reading a character joins a string that was built from pieces, as writing it to a socket would. */
export function finishText(payload) {
  payload.charCodeAt(payload.length >> 1);
  return payload;
}

const sizeOf = (payload) => (typeof payload === "string" ? Buffer.byteLength(payload) : payload.length);

/**
 * Times a generated codec beside its peers on the same `values`, and gives a row for `printTable`.
 *
 * A peer is `{ encode, decode, from, to }`. `from` turns one of our values into the peer's and `to` turns it back;
 * neither is timed, and both default to no change. A peer may lack `encode` or `decode`. Before anything is timed, each
 * side has to read what the other wrote. `finish` runs on every encoder's result, inside the timing. `via` picks
 * the functions of ours to time.
 */
export async function compareCodecs(
  name,
  {
    values,
    codec: generated,
    via = (codec) => codec,
    peers,
    finish = (payload) => payload,
    milliseconds = 40,
    rounds = 11,
  },
) {
  const codec = via(generated);
  const payloads = values.map((value) => codec.encode(value));
  const expected = payloads.map((payload) => codec.decode(payload));
  // A string that was built piece by piece is slower to read than one that came from a socket.
  const received = payloads.map((payload) =>
    typeof payload === "string" ? Buffer.from(payload).toString() : Buffer.from(payload),
  );
  const work = {};
  for (const [peer, { encode, decode, from = (value) => value, to = (value) => value }] of Object.entries({
    ours: codec,
    ...peers,
  })) {
    const own = values.map((value) => from(value));
    for (const [index, value] of expected.entries()) {
      if (encode) deepStrictEqual(codec.decode(encode(own[index])), value, `${name}: ${peer} encodes another value`);
      if (decode)
        deepStrictEqual(
          codec.decode(codec.encode(to(decode(received[index])))),
          value,
          `${name}: ${peer} decodes another value`,
        );
    }
    if (encode) work[`encode ${peer}`] = loopOver(finishing(encode, finish), own);
    if (decode) work[`decode ${peer}`] = loopOver(decode, received);
  }

  const passes = Object.fromEntries(
    Object.entries(work).map(([label, loop]) => [label, calibrate(loop, milliseconds)]),
  );
  const runs = Object.fromEntries(Object.entries(work).map(([label, loop]) => [label, () => loop(passes[label])]));
  const times = Object.entries(await interleave(runs, { rounds, warmUp: 2, before: clearGarbage }));
  const nanoseconds = new Map(times.map(([label, ms]) => [label, (ms * 1e6) / passes[label] / values.length]));

  const row = { event: name, bytes: payloads.reduce((sum, payload) => sum + sizeOf(payload), 0) / values.length };
  const total = { ours: 0, peers: 0 };
  for (const step of ["encode", "decode"]) {
    const ours = nanoseconds.get(`${step} ours`);
    const timed = Object.keys(peers).map((peer) => [
      peer,
      nanoseconds.get(`${step} ${peer}`) ?? Number.POSITIVE_INFINITY,
    ]);
    const [[fastest, theirs]] = timed.toSorted((a, b) => a[1] - b[1]);
    Object.assign(row, { [`${step} ns`]: ours, [`fastest ${step}r`]: fastest, [`${step} x`]: theirs / ours });
    total.ours += ours;
    total.peers += theirs;
  }
  return { ...row, "both x": total.peers / total.ours };
}

function finishing(encode, finish) {
  return new Function("encode", "finish", `// ${loops++}\nreturn (value) => finish(encode(value));`)(encode, finish);
}

/** How many passes take about this long, once the code is warm. */
function calibrate(loop, milliseconds) {
  for (let passes = 1; ; passes *= 2) {
    const started = performance.now();
    loop(passes);
    const taken = performance.now() - started;
    if (taken > milliseconds * 2) return Math.ceil((passes * milliseconds) / taken);
  }
}
