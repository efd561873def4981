// `serve` with 10,000 subjects: lookups by id against bare node:http sending the same bytes, start-up time and memory.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import Libsql from "libsql";
import { bin, cli, median, printTable, scratch } from "./measure.mjs";

const SUBJECTS = Number(process.env.SUBJECTS ?? 10_000);
/** So many are registered one by one, each with its own wait for the disk; the rest are written in bulk. */
const REGISTERED = 500;
const CONNECTIONS = 64;
const ROUNDS = 7;
const ROUND_MS = 400;
const TYPE = "application/vnd.schemaregistry.v1+json";

const BARE = `
const body = process.argv[1];
const headers = { "content-type": "${TYPE}", "content-length": body.length };
const server = require("node:http").createServer((request, response) => response.writeHead(200, headers).end(body, "latin1"));
server.listen(0, "127.0.0.1", () => console.log("listening at http://127.0.0.1:" + server.address().port));`;

async function start(args) {
  const began = performance.now();
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => child.kill());
  const [port] = /(?<=127\.0\.0\.1:)\d+/.exec(await once(child.stdout, "data"));
  child.stdout.resume();
  const stop = () => child.kill() && once(child, "exit");
  return { port: Number(port), url: `http://127.0.0.1:${port}`, startMs: performance.now() - began, stop };
}

/** Sends the requests in turn until `more` says stop, and gives answers a second. It parses little, so as not to be the limit. */
async function drive(port, requests, more) {
  let [sent, answered] = [0, 0];
  const began = performance.now();
  const connection = () =>
    new Promise((done, fail) => {
      const socket = connect({ port, host: "127.0.0.1", noDelay: true }).on("error", fail).on("close", done);
      const next = () => (more(sent, began) ? socket.write(requests[sent++ % requests.length]) : socket.end());
      let missing = 0;
      socket.on("connect", next).on("data", (chunk) => {
        if (missing === 0) {
          const head = chunk.latin1Slice(0, chunk.indexOf("\r\n\r\n") + 4);
          if (!head.startsWith("HTTP/1.1 200")) fail(new Error(chunk.toString()));
          missing = head.length + Number(/content-length: (\d+)/.exec(head)[1]);
        }
        missing -= chunk.length;
        if (missing > 0) return;
        answered++;
        next();
      });
    });
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  return (answered / (performance.now() - began)) * 1000;
}

const numbers = Array.from({ length: SUBJECTS }, (_, index) => index + 1);
const padded = (number) => String(number).padStart(6, "0");
const eachOnce = (sent) => sent < SUBJECTS;
const forOneRound = (_, began) => performance.now() - began < ROUND_MS;

function registration(number) {
  const fields = [
    { name: "id", type: "string" },
    { name: "amount", type: "long", "x-outbox": { unit: "money.minor", currencyField: "currency" } },
    { name: "currency", type: "string" },
    { name: "at", type: { type: "long", logicalType: "timestamp-millis" } },
    ...Array.from({ length: 8 }, (_, index) => ({ name: `detail${index}`, type: ["null", "string"], default: null })),
  ];
  const body = JSON.stringify({ schema: JSON.stringify({ type: "record", name: `Event${padded(number)}`, fields }) });
  const head = `host: localhost\r\ncontent-type: ${TYPE}\r\ncontent-length: ${body.length}`;
  return `POST /subjects/event-${padded(number)}-value/versions HTTP/1.1\r\n${head}\r\n\r\n${body}`;
}

const lookups = (header = "") =>
  numbers.map((id) => Buffer.from(`GET /schemas/ids/${id} HTTP/1.1\r\nhost: localhost\r\n${header}\r\n`));

async function compare(server, bare, requests) {
  for (const { port } of [server, bare]) await drive(port, requests, eachOnce);
  const [ours, theirs] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await drive(server.port, requests, forOneRound));
    theirs.push(await drive(bare.port, requests, forOneRound));
  }
  const share = median(ours.map((rate, round) => rate / theirs[round])) * 100;
  return { "serve, /s": median(ours), "node:http, /s": median(theirs), "share, %": share };
}

async function megabytes({ url }) {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Number(/^process_resident_memory_bytes (\d+)/m.exec(metrics)[1]) / 2 ** 20;
}

/** Copies the first schema's rows under each remaining id, with a name and keys of its own. */
function multiply(file) {
  const ids = `WITH RECURSIVE ids(n) AS (SELECT ${REGISTERED + 1} UNION ALL SELECT n + 1 FROM ids WHERE n < ${SUBJECTS})`;
  const renamed = (column) => `replace(${column}, 'Event${padded(1)}', printf('Event%06d', n))`;
  const key = "lower(hex(randomblob(16)))";
  new Libsql(file).exec(`
    ${ids} INSERT INTO registry_schemas
      SELECT n, printf('%08d', n) || substr(guid, 9), ${key}, ${key}, ${key}, ${renamed("body")}, NULL, ${renamed("contracts")}
      FROM ids, (SELECT * FROM registry_schemas WHERE body LIKE '%Event${padded(1)}%');
    ${ids} INSERT INTO registry_versions SELECT printf('event-%06d-value', n), 1, n, 0 FROM ids;
    PRAGMA wal_checkpoint(TRUNCATE)`);
}

const db = join(scratch(), "registry.db");
const serve = () => start([bin, "serve", "--port", "0", "--db", db]);

const loading = await serve();
const registered = await drive(
  loading.port,
  numbers.slice(0, REGISTERED).map(registration),
  (sent) => sent < REGISTERED,
);
await loading.stop();
multiply(db);

const server = await serve();
const idle = await megabytes(server);
const cold = await drive(server.port, lookups(), eachOnce);
const bare = await start(["-e", BARE, await (await fetch(`${server.url}/schemas/ids/1`)).text()]);
const rows = [{ "lookup by id": "no token", ...(await compare(server, bare, lookups())) }];
const busy = await megabytes(server);
const token = cli(["token", "create", "bench", "--db", db]).stdout.trim();
rows.push({
  "lookup by id": "bearer token",
  ...(await compare(server, bare, lookups(`authorization: Bearer ${token}\r\n`))),
});
await Promise.all([server.stop(), bare.stop()]);

printTable(rows);
printTable([
  {
    subjects: SUBJECTS,
    "registrations, /s": registered,
    "start-up, ms": server.startMs,
    "first lookups, /s": cold,
    "memory at start, MB": idle,
    "memory under load, MB": busy,
  },
]);
