// Every command and library call, once, on a small project and on three that are ten times the usual size.
// `PROJECTS=wide,long` and `COMMANDS=publish,pull` pick some, and `EVENTS` sets the size of `many`.
// Rows, subjects and the relay have benches of their own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  bin,
  cli,
  peakIn,
  printTable,
  profile,
  profileCli,
  REPORT_MEMORY,
  repository,
  run,
  scratch,
  writeFiles,
} from "./measure.mjs";

const EVENTS = Number(process.env.EVENTS ?? 10_000);
const COMMANDS = process.env.COMMANDS?.split(",");
const shapes = {
  small: { label: "3 events", events: 3, versions: 2, fields: 10 },
  many: { label: `${EVENTS.toLocaleString("en")} events`, events: EVENTS, versions: 1, fields: 10 },
  long: { label: "3 events of 50 versions", events: 3, versions: 50, fields: 10 },
  wide: { label: "3 events of 2,000 fields", events: 3, versions: 2, fields: 2000 },
};

/** A label starts with its command, or with "library:" and then its command. */
const isWanted = (...labels) =>
  labels.some((label) => COMMANDS?.includes(/^(?:library: )?([\w-]+)/.exec(label)[1]) ?? true);
const range = (length) => Array.from({ length }, (_, index) => index);
const nameOf = (index) => `wait_${index}_ms`;

/** The formats take turns. Each version adds an optional field. */
function schema(event, fields) {
  const names = range(fields).map(nameOf);
  const name = `Event${event}`;
  if (event % 3 === 0) {
    const lines = names.map((field, index) => `  optional int32 ${field} = ${index + 2};\n`).join("");
    return [`schemas/${name}.proto`, `syntax = "proto3";\nmessage ${name} {\n  string id = 1;\n${lines}}\n`];
  }
  const properties = Object.fromEntries([
    ["id", { type: "string" }],
    ...names.map((field) => [field, { type: "integer" }]),
  ]);
  const declared = [
    { name: "id", type: "string" },
    ...names.map((field) => ({ name: field, type: ["null", "int"], default: null })),
  ];
  const [ending, document] =
    event % 3 === 1 ? ["json", { type: "object", properties }] : ["avsc", { type: "record", name, fields: declared }];
  return [`schemas/${name}.${ending}`, JSON.stringify(document, null, 1)];
}

/** `stop` gives how long it ran and its peak memory. */
async function startRegistry(folder) {
  // This process blocks while it times a command, so the server's log goes to a file.
  const log = join(folder, "log");
  const output = openSync(log, "a");
  const started = performance.now();
  const args = ["--import", REPORT_MEMORY, bin, "serve", "--port", "0", "--db", join(folder, "served.db")];
  const child = spawn(process.execPath, args, { stdio: ["ignore", output, output] });
  process.on("exit", () => child.kill());
  let url;
  for (; !url && child.exitCode === null; await sleep(20))
    url = /http:\/\/[\d.:]+/.exec(readFileSync(log, "utf8"))?.[0];
  return {
    url,
    async stop() {
      child.kill();
      await once(child, "exit");
      return { ms: performance.now() - started, megabytes: peakIn(readFileSync(log, "utf8")) };
    },
  };
}

async function measure({ events, versions, fields }) {
  const results = {};
  const cwd = scratch({ "package.json": '{ "type": "module" }' });
  const env = { XDG_CACHE_HOME: scratch(), OUTBOX_SCHEMA_KEY: "a key for the benchmark" };
  const record = (label, { ms, megabytes }) => {
    if (!isWanted(label)) return;
    results[label] = `${(ms / 1000).toFixed(2)} s, ${Math.round(megabytes)} MB`;
    console.error(`${label}: ${results[label]}`);
  };
  /** For a command that later ones depend on. */
  const always = (label, args, options) => record(label, profileCli(args, { cwd, env, ...options }));
  const time = (label, ...rest) => isWanted(label) && always(label, ...rest);
  const library = pathToFileURL(join(repository, "dist/index.js"));
  const call = (label, code) =>
    isWanted(label) &&
    record(
      label,
      profile(["--input-type=module", "-e", `import * as api from "${library}"; await api.${code};`], { cwd, env }),
    );
  const write = (count, more) =>
    writeFiles(cwd, Object.fromEntries(range(count).map((event) => schema(event, fields + more))));
  const row = (event) => ({
    eventId: `e${event}`,
    eventType: `Event${event}`,
    aggregateId: "a",
    aggregateVersion: event + 1,
    payload: { id: "a", ...Object.fromEntries(range(fields).map((index) => [nameOf(index), index])) },
  });
  const rows = range(events)
    .map((event) => `${JSON.stringify(row(event))}\n`)
    .join("");

  write(events, 0);
  writeFiles(cwd, { "fixtures/rows.jsonl": rows, "dump/rows.jsonl": rows });
  always("init", ["init", "schemas"]);
  for (let version = 2; version <= versions; version++) {
    write(events, version - 1);
    cli(["release"], { cwd });
  }
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  for (const args of [
    ["init", "-b", "main"],
    ["add", "-A"],
    [...identity, "commit", "-qm", "Release"],
  ])
    run("git", args, { cwd });
  time("check, nothing changed", ["check"]);
  time("check --full", ["check", "--full"]);
  write(3, versions);
  time("check, three changed", ["check"]);
  time("check --against main", ["check", "--against", "main"]);
  call("library: check", "check()");
  always("release", ["release"]);

  const sides = [0, 1].map((more) => schema(0, fields + more));
  writeFiles(cwd, { "old/a.proto": sides[0][1], "new/a.proto": sides[1][1] });
  time("diff", ["diff", "old/a.proto", "new/a.proto"]);
  call(
    "library: diff",
    `diff(...["old", "new"].map((side) => ({ root: "a.proto", files: { "a.proto": process.getBuiltinModule("fs").readFileSync(side + "/a.proto", "utf8") } })))`,
  );
  time("generate", ["generate"]);
  call("library: generate, nothing changed", "generate()");
  time("replay", ["replay", "dump"]);
  call("library: replay", 'replay({ sources: ["dump"] })');
  if (isWanted("merge")) {
    const { stdout } = cli(["replay", "dump", "--shard", "1/1", "--format", "json"], { cwd, env });
    writeFiles(cwd, { "shard.json": stdout });
    time("merge", ["merge", "shard.json"]);
  }
  time("audit", ["audit", "dump"]);
  time("can-i-deploy", ["can-i-deploy", "--producer", "--env", "production"]);
  time("deployed", ["deployed", "--producer", "--env", "production"]);
  time("catalog", ["catalog", "--out", scratch()]);
  time("debezium", ["debezium", "postgres://debezium@db/shop", "payments"]);
  time("sql", ["sql"]);
  time("explain", ["explain"]);

  const copy = join(scratch(), "copy.db");
  if (isWanted("publish", "pull", "import", "serve")) {
    const { url, stop } = await startRegistry(scratch());
    const publish = ["publish", "--registry", url];
    always("publish", publish);
    time("publish, nothing new", publish);
    if (isWanted("publish")) {
      write(1, versions + 1);
      cli(["release"], { cwd, env });
      time("publish, one changed", publish);
    }
    const consumer = scratch();
    time("pull", ["pull", "--registry", url], { cwd: consumer });
    time("pull, nothing new", ["pull", "--registry", url], { cwd: consumer });
    time("import", ["import", url, "--db", copy]);
    time("import, nothing new", ["import", url, "--db", copy]);
    record("serve, during those", await stop());
  }
  time("token", ["token", "create", "bench", "--role", "read", "--db", copy]);

  if (isWanted("waive", "retire")) {
    run("git", ["rm", "-qf", schema(2, 0)[0]], { cwd });
    const [{ id }] = JSON.parse(cli(["check", "--format", "json"], { cwd, expect: 1 }).stdout).findings;
    time("waive", ["waive", id, "--reason", "A benchmark", "--owner", "bench"]);
    time("retire", ["retire", "Event2", "--reason", "A benchmark"]);
  }
  time("capture", ["capture", "dump"]);
  return results;
}

const columns = {};
for (const name of process.env.PROJECTS?.split(",") ?? Object.keys(shapes))
  columns[shapes[name].label] = await measure(shapes[name]);
const commands = Object.keys(Object.values(columns)[0]);
printTable(
  commands.map((command) => ({
    command,
    ...Object.fromEntries(Object.entries(columns).map(([label, results]) => [label, results[command]])),
  })),
);
