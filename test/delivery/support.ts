import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import pg from "pg";
import { expect, onTestFinished, vi } from "vitest";
import { Relay } from "../../src/delivery/delivery.entry.js";
import { generate } from "../../src/index.js";
import { install, project, repository } from "../support/cli.js";

/** Waits for a condition. The limit is only met when it never holds. */
export const until = (condition, timeout = 90_000) => vi.waitUntil(condition, { timeout, interval: 25 });

/** A copy of the example, with the packages that it imports. */
export function ledgerProject() {
  const folder = install(project());
  cpSync(join(repository, "examples/ledger"), folder.root, { recursive: true });
  for (const name of ["pg", "kafkajs"])
    symlinkSync(join(repository, "node_modules", name), join(folder.root, "node_modules", name));
  return folder;
}

export async function generatedIn(folder) {
  await generate({ cwd: folder.root, module: "esm" });
  return import(pathToFileURL(join(folder.root, "generated/index.js")).href);
}

export async function connect(url, settings = {}) {
  const client = new pg.Client({ connectionString: url, ...settings }).on("error", () => {});
  await client.connect();
  return client;
}

/** Another connection, which is closed after the test. */
export async function session(url) {
  const client = await connect(url);
  onTestFinished(() => client.end());
  return client;
}

/** Someone else's outbox: seven columns, and no index, key or trigger. */
export const foreignTable = ({ id = "bigserial", payload = "jsonb" } = {}) =>
  `CREATE TABLE outbox_events (id ${id}, event_id text, aggregate_id text, aggregate_version integer, event_type text,
    payload ${payload}, published_at timestamptz)`;

/** Inserts a row, as a writer that does not use `append`. Its event id is `a1` for version 1 of aggregate `a`. */
export const insert = (client, aggregate, version, payload = "{}", type = "Happened") =>
  client.query(
    "INSERT INTO outbox_events (event_id, aggregate_id, aggregate_version, event_type, payload) VALUES ($1, $2, $3, $4, $5)",
    [`${aggregate}${version}`, aggregate, version, type, payload],
  );

let topics = 0;

/** A relay to a new topic, unless `options` names one. It is stopped after the test. */
export function relayOf(url, kafka, options = {}) {
  const { topic = `topic-${++topics}` } = options;
  const notices = [];
  const onNotice = (notice) => notices.push(notice);
  const relay = new Relay({
    connect: () => connect(url),
    kafka: kafka.client,
    topic,
    onNotice,
    pollMs: 50,
    ...options,
  });
  const start = () => {
    const running = relay.run();
    onTestFinished(() => {
      relay.stop();
      return running;
    });
  };
  return { relay, topic, notices, start, sent: () => eventIdsOf(kafka, topic) };
}

/** A topic as librdkafka reads it, with its checksums verified. */
export function messagesOf(kafka, topic) {
  const flags = ["-C", "-t", topic, "-e", "-q", "-J", "-X", "check.crcs=true", "-X", "fetch.wait.max.ms=10"];
  const lines = kafka.kcat(flags).toString().split("\n").filter(Boolean);
  return lines.map((line) => {
    const { headers, ...message } = JSON.parse(line);
    const pairs = headers.flatMap((name, at) => (at % 2 ? [] : [[name, headers[at + 1]]]));
    return { ...message, headers: Object.fromEntries(pairs) };
  });
}

/** Each key's event ids, in the order of the log. */
export function eventIdsOf(kafka, topic) {
  const byKey = {};
  for (const { key, headers } of messagesOf(kafka, topic)) byKey[key] = [...(byKey[key] ?? []), headers.eventId];
  return byKey;
}

export async function expectUnpublished(query, eventIds) {
  const rows = await query("SELECT event_id FROM outbox_events WHERE published_at IS NULL ORDER BY 1");
  expect(rows.map((row) => row.event_id)).toEqual(eventIds);
}

/** By partition. The mock cluster gives a topic four. */
export function endOffsetsOf(kafka, topic) {
  const answer = String(kafka.kcat(["-Q", ...[0, 1, 2, 3].flatMap((partition) => ["-t", `${topic}:${partition}:-1`])]));
  return Object.fromEntries([...answer.matchAll(/\[(\d+)\] offset (\d+)/g)].map(([, at, end]) => [at, Number(end)]));
}
