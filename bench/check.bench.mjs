// `check` beside `buf breaking` on a large project, and beside an empty Node on the example.
import { match } from "node:assert";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { cli, interleave, printTable, repository, run, scratch, writeFiles } from "./measure.mjs";
import { buf, eventFile, eventPath, protobufProject } from "./protobuf-project.mjs";

const EVENTS = Number(process.env.EVENTS ?? 1000);
const VERSIONS = 5;

const small = await interleave(
  {
    node: () => run(process.execPath, ["-e", "0"]),
    check: () => cli(["check"], { cwd: repository }),
    "check --full": () => cli(["check", "--full"], { cwd: repository }),
  },
  { rounds: 21 },
);
printTable(
  Object.entries(small).map(([name, ms]) => ({ "the example": name, ms, "times node -e 0": ms / small.node })),
);

const origin = protobufProject({ events: EVENTS, versions: VERSIONS });
const peer = scratch();
cpSync(join(origin, "schemas"), peer, { recursive: true });
cpSync(join(repository, "assets/proto/outbox"), join(peer, "outbox"), { recursive: true });
const image = join(scratch(), "main.binpb");
run(buf, ["build", "--output", image], { cwd: peer });

const root = scratch();
run("git", ["clone", "--quiet", origin, root]);
const changed = eventFile(EVENTS >> 1, VERSIONS, "optional string memo = 99;");
writeFiles(root, { [eventPath(EVENTS >> 1)]: changed });
writeFiles(peer, { [eventPath(EVENTS >> 1).replace("schemas/", "")]: changed });

const check =
  (...args) =>
  () =>
    match(cli(["check", ...args], { cwd: root }).stdout, /has changed since v5.*Passed/s);
const large = await interleave({
  "buf breaking": () => run(buf, ["breaking", "--against", image], { cwd: peer }),
  check: check(),
  "check --against main": check("--against", "main"),
});
printTable(
  Object.entries(large).map(([name, ms]) => ({
    [`${EVENTS} events, one changed`]: name,
    ms,
    "times as fast as buf": large["buf breaking"] / ms,
  })),
);
