// `generate` on 1,000 Protobuf events, beside `buf generate` with protoc-gen-es writing the same .js and .d.ts.
import { strictEqual } from "node:assert";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { cli, interleave, printTable, repository, run, scratch, writeFiles } from "./measure.mjs";

const EVENTS = Number(process.env.EVENTS ?? 1000);
const HEAD = 'syntax = "proto3";\npackage shop.v1;\nimport "outbox/v1/annotations.proto";\n';
const MINOR = '[(outbox.v1.field) = { unit: "money.minor", currency_field: "currency" }]';

const event = (index, extra = "") => `${HEAD}import "google/protobuf/timestamp.proto";
import "shop/v1/common.proto";

// Something happened to an order.
message Event${index} {
  option (outbox.v1.event) = { key: "order_id", invariants: ["amount == net + fee"] };
  string order_id = 1;
  // What the customer paid.
  int64 amount = 2 ${MINOR};
  int64 net = 3 ${MINOR};
  int64 fee = 4 ${MINOR};
  string currency = 5;
  Status status = 6;
  google.protobuf.Timestamp at = 7;
  repeated Line lines = 8;
  map<string, string> labels = 9;
  optional int32 timeout_${index}_ms = 10;
  ${extra}
}
`;

const pathOf = (index) => `schemas/shop/v1/event_${index}.proto`;
const root = scratch({
  "package.json": '{ "type": "module" }',
  "schemas/shop/v1/common.proto": `${HEAD}enum Status { STATUS_NEW = 0; STATUS_PAID = 1; }\nmessage Line { string sku = 1; int32 quantity = 2; }\n`,
  ...Object.fromEntries(Array.from({ length: EVENTS }, (_, index) => [pathOf(index), event(index)])),
});

// buf gets a copy of its own, with the annotations beside the schemas, and runs without its npm wrapper.
const peer = scratch();
cpSync(join(root, "schemas"), peer, { recursive: true });
cpSync(join(repository, "assets/proto/outbox"), join(peer, "outbox"), { recursive: true });
const plugin = [process.execPath, join(repository, "node_modules/@bufbuild/protoc-gen-es/bin/protoc-gen-es")];
const template = JSON.stringify({
  version: "v2",
  plugins: [{ local: plugin, out: "generated", opt: "target=js+dts" }],
});
const architecture = process.arch === "arm64" && process.platform === "linux" ? "aarch64" : process.arch;
const buf = createRequire(import.meta.url).resolve(
  `@bufbuild/buf-${process.platform}-${architecture}/bin/buf${process.platform === "win32" ? ".exe" : ""}`,
);

cli(["release"], { cwd: root });
let edits = 0;
const prepare = {
  buf: () => rmSync(join(peer, "generated"), { recursive: true, force: true }),
  "all events": () => rmSync(join(root, "generated"), { recursive: true, force: true }),
  "one changed": () => writeFiles(root, { [pathOf(EVENTS >> 1)]: event(EVENTS >> 1, `string note_${edits++} = 11;`) }),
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
