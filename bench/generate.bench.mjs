// `generate` on 1,000 Protobuf events, beside `buf generate` with protoc-gen-es writing the same .js and .d.ts.
import { strictEqual } from "node:assert";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cli, interleave, printTable, repository, run, scratch, writeFiles } from "./measure.mjs";
import { buf, eventFile, eventPath, protobufProject } from "./protobuf-project.mjs";

const EVENTS = Number(process.env.EVENTS ?? 1000);
const root = protobufProject({ events: EVENTS });

// buf gets a copy of its own, with the annotations beside the schemas, and runs without its npm wrapper.
const peer = scratch();
cpSync(join(root, "schemas"), peer, { recursive: true });
cpSync(join(repository, "assets/proto/outbox"), join(peer, "outbox"), { recursive: true });
const plugin = [process.execPath, join(repository, "node_modules/@bufbuild/protoc-gen-es/bin/protoc-gen-es")];
const template = JSON.stringify({
  version: "v2",
  plugins: [{ local: plugin, out: "generated", opt: "target=js+dts" }],
});

let edits = 0;
const prepare = {
  buf: () => rmSync(join(peer, "generated"), { recursive: true, force: true }),
  "all events": () => {
    writeFiles(root, { [eventPath(EVENTS >> 1)]: eventFile(EVENTS >> 1) });
    rmSync(join(root, "generated"), { recursive: true, force: true });
  },
  "one changed": () =>
    writeFiles(root, { [eventPath(EVENTS >> 1)]: eventFile(EVENTS >> 1, 1, `string note_${edits++} = 11;`) }),
  "none changed": () => {},
};
const generate = (expected) => () => {
  const { stdout } = cli(["generate"], { cwd: root });
  strictEqual(expected.test(stdout), true, stdout);
};
const { buf: theirs, ...ours } = await interleave(
  {
    buf: () => run(buf, ["generate", "--template", template], { cwd: peer }),
    "all events": generate(/wrote \d{2,} files/),
    "one changed": generate(/wrote 2 files/),
    "none changed": generate(/up to date/),
  },
  { rounds: 3, before: (name) => prepare[name]() },
);
strictEqual(readdirSync(join(root, "generated/events")).length, EVENTS * 2);
strictEqual(readdirSync(join(peer, "generated/shop/v1")).length, EVENTS * 2 + 2);
printTable(
  Object.entries(ours).map(([work, ms]) => ({
    [`${EVENTS} events`]: work,
    ms,
    "buf generate ms": theirs,
    x: theirs / ms,
  })),
);
