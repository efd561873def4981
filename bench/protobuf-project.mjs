// A made-up project of many Protobuf events, for the benchmarks of `check` and `generate`.
import { createRequire } from "node:module";
import { cli, run, scratch, writeFiles } from "./measure.mjs";

const HEAD = 'syntax = "proto3";\npackage shop.v1;\nimport "outbox/v1/annotations.proto";\n';
const MINOR = '[(outbox.v1.field) = { unit: "money.minor", currency_field: "currency" }]';
const architecture = process.arch === "arm64" && process.platform === "linux" ? "aarch64" : process.arch;

/** buf's own binary, without its npm wrapper. */
export const buf = createRequire(import.meta.url).resolve(
  `@bufbuild/buf-${process.platform}-${architecture}/bin/buf${process.platform === "win32" ? ".exe" : ""}`,
);

export const eventPath = (index) => `schemas/shop/v1/event_${index}.proto`;

/** Each version has one more field than the last. */
export const eventFile = (index, version = 1, extra = "") => `${HEAD}import "google/protobuf/timestamp.proto";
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
${Array.from({ length: version - 1 }, (_, step) => `  optional string added_${step} = ${11 + step};\n`).join("")}  ${extra}
}
`;

const fixture = (index) =>
  `${JSON.stringify({ eventType: `Event${index}`, payload: { order_id: "o1", amount: 1000 + index, net: 970 + index, fee: 30, currency: "EUR" } })}\n`;

/** A git repository on `main`, with every event released `versions` times and a fixture file for each. */
export function protobufProject({ events, versions = 1 }) {
  const each = (path, text) =>
    Object.fromEntries(Array.from({ length: events }, (_, index) => [path(index), text(index)]));
  const root = scratch({
    "package.json": '{ "type": "module" }',
    "schemas/shop/v1/common.proto": `${HEAD}enum Status { STATUS_NEW = 0; STATUS_PAID = 1; }\nmessage Line { string sku = 1; int32 weight_grams = 2; }\n`,
    ...each((index) => `fixtures/Event${index}.jsonl`, fixture),
  });
  for (let version = 1; version <= versions; version++) {
    writeFiles(
      root,
      each(eventPath, (index) => eventFile(index, version)),
    );
    cli(["release"], { cwd: root });
  }
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  for (const args of [
    ["init", "-b", "main"],
    ["add", "-A"],
    [...identity, "commit", "-qm", "Release"],
  ])
    run("git", args, { cwd: root });
  return root;
}
