import kafkajs from "kafkajs";
import pg from "pg";
import { expect, test } from "vitest";
import {
  append,
  cleanOutbox,
  cleanProcessed,
  consume,
  debeziumConnector,
  Inbox,
  InputError,
  outboxSql,
  Relay,
  relayMetrics,
} from "../../src/delivery/delivery.entry.js";
import { recordSample } from "../../src/testing/testing.entry.js";

// Each call must refuse before it connects, or sends a statement.
const untouched = () => expect.unreachable("it went on to the database");
const client = { query: untouched };
const pool = Object.assign(new pg.Pool(), { query: untouched, connect: untouched });
const kafka = new kafkajs.Kafka({ brokers: untouched });
const events = { codecs: { Paid: { kind: "delta" } }, decodeEvent: untouched };
const consumer = { name: "billing", pool, kafka, topics: ["orders"], events, handlers: { Paid() {} } };
const relay = { connect: untouched, kafka, topic: "orders" };
const row = { eventId: "e", eventType: "Paid", aggregateId: "a", payload: "{}" };
const database = { host: "db", port: 5432, user: "cdc", name: "shop" };
const consuming = (more) => () => consume({ ...consumer, ...more });

test.each([
  ['no option "dryrun". Did you mean "dryRun"?', () => cleanOutbox(client, { olderThanSeconds: 0, dryrun: true })],
  ["dryRun must be true or false", () => cleanProcessed(client, { olderThanSeconds: 0, dryRun: "" })],
  ["olderThanSeconds is missing", () => cleanOutbox(client, {})],
  ['no option "tabel". Did you mean "table"?', () => append(client, row, { tabel: "other" })],
  ['no option "aggregateVersion"', () => append(client, row, { aggregateVersion: 3 })],
  ["the options must be an object", () => append(client, row, "other")],
  ["append needs a row", () => append(client, [row])],
  ["append needs a row", () => append(client, { ...row, payload: {} })],
  ['no option "startat". Did you mean "startAt"?', consuming({ startat: "first-seen" })],
  ['no option "topic". Did you mean "topics"?', consuming({ topic: "orders", topics: undefined })],
  ["topics must be a list", consuming({ topics: "orders" })],
  ['"a,b" is no topic name', consuming({ topics: ["a,b"] })],
  ["name is missing", consuming({ name: undefined })],
  ["pool must be a Pool", consuming({ pool: new pg.Client() })],
  ["kafka must be a Kafka", consuming({ kafka: { brokers: [] } })],
  ["events must be the whole generated module", consuming({ events: events.codecs.Paid })],
  ["handlers must be an object", consuming({ handlers() {} })],
  ["handlers has no handler", consuming({ handlers: {} })],
  ["handlers.Paid must be a function", consuming({ handlers: { Paid: undefined } })],
  ["handlers.Paid must be a function", consuming({ handlers: { Paid: {} } })],
  ["idleTimeoutMs must be from 0 ms to 24 days", consuming({ idleTimeoutMs: Number.POSITIVE_INFINITY })],
  ['Did you mean "maxWaiting"?', () => new Inbox({ ...consumer, maxWating: 1 })],
  ['Did you mean "verify"?', () => new Relay({ ...relay, verfy() {} })],
  ["topic is missing", () => new Relay({ ...relay, topic: undefined })],
  ['Did you mean "table"?', () => relayMetrics({}, { connect: untouched, tabel: "other" })],
  ["payload must be one of json, jsonb, text, bytea", () => outboxSql({ payload: "bytes" })],
  ['Did you mean "payload"?', () => debeziumConnector({ topic: "orders", database, paylod: "bytea" })],
  ["port is missing", () => debeziumConnector({ topic: "orders", database: { ...database, port: undefined } })],
  ['Did you mean "scenario"?', () => recordSample(row, { senario: "a basket" })],
])("a call is refused with: %s", async (message, call) => {
  const error = await Promise.resolve()
    .then(call)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
});

test("one object serves related calls", () => {
  expect(new Inbox(consumer)).toBeInstanceOf(Inbox);
  expect(relayMetrics(new Relay(relay).counts, relay)).toBeTypeOf("function");
});

test("Debezium sends the aggregate type only from a table that has one", () => {
  const placed = (aggregateType) =>
    debeziumConnector({ topic: "orders", database, aggregateType }).config[
      "transforms.outbox.table.fields.additional.placement"
    ];
  expect([true, false].map((has) => placed(has).includes("aggregate_type:header:aggregateType"))).toEqual([
    true,
    false,
  ]);
});
