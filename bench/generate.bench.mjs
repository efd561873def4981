// `generate` on 1,000 Protobuf events, beside `buf generate` with protoc-gen-es writing the same .js and .d.ts.
import { match, strictEqual } from "node:assert";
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

// The same schemas before their first release, when every one has to be compiled.
const draft = scratch({ "package.json": '{ "type": "module" }' });
cpSync(join(root, "schemas"), join(draft, "schemas"), { recursive: true });

let edits = 0;
const edit = (cwd, extra) => writeFiles(cwd, { [eventPath(EVENTS >> 1)]: eventFile(EVENTS >> 1, 1, extra) });
const clear = (cwd) => rmSync(join(cwd, "generated"), { recursive: true, force: true });
const prepare = { buf: () => clear(peer) };
const contenders = { buf: () => run(buf, ["generate", "--template", template], { cwd: peer }) };
for (const [state, cwd] of Object.entries({ released: root, "not released": draft })) {
  for (const [work, before, expected] of [
    ["all events", () => [edit(cwd), clear(cwd)], /wrote \d{2,} files/],
    ["one changed", () => edit(cwd, `string note_${edits++} = 11;`), /wrote 2 files/],
    ["none changed", () => {}, /up to date/],
  ]) {
    prepare[`${state}, ${work}`] = before;
    contenders[`${state}, ${work}`] = () => match(cli(["generate"], { cwd }).stdout, expected);
  }
}
const { buf: theirs, ...ours } = await interleave(contenders, { rounds: 7, before: (name) => prepare[name]() });
for (const cwd of [root, draft]) strictEqual(readdirSync(join(cwd, "generated/events")).length, EVENTS * 2);
strictEqual(readdirSync(join(peer, "generated/shop/v1")).length, EVENTS * 2 + 2);
printTable(
  Object.entries(ours).map(([work, ms]) => ({
    [`${EVENTS} events`]: work,
    ms,
    "buf generate ms": theirs,
    x: theirs / ms,
  })),
);
