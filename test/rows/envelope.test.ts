import avsc from "avsc";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { EventTypes } from "../../src/replay/event-types.js";
import { EnvelopeReader } from "../../src/runtime/envelope.js";
import { asTime } from "../../src/runtime/envelope-values.js";
import { decodePayload, unwrapPayload } from "../../src/runtime/payload.js";
import { contentOf, plain } from "./support.js";

const total = { total: 5 };
const text = JSON.stringify(total);
const base64 = Buffer.from(text).toString("base64");
const framing = Buffer.from([0, 0, 0, 0, 7]);
const read = (record, options) => plain(new EnvelopeReader(options).read(record));

test.each([
  [total],
  [text],
  [JSON.stringify(text)],
  [base64],
  [`\\x${Buffer.from(text).toString("hex")}`],
  [Buffer.concat([framing, Buffer.from(text)])],
])("a payload's wrappers come off: %j", (stored) => expect(contentOf(unwrapPayload(stored))).toEqual(total));

describe("Kafka values", () => {
  const row = { id: "e1", aggregateid: "o-7", type: "Paid", payload: text };
  const change = { before: null, after: row, source: { table: "outbox" }, op: "c", ts_ms: 1767323045000 };
  const routed = { id: "e1", eventType: "Paid" };
  const cloudEvent = { specversion: "1.0", id: "e1", source: "/s", type: "Paid" };

  test.each([
    ["routed, as a string", text, routed],
    ["routed and expanded", total, routed],
    ["with Connect's schema", { schema: { type: "string" }, payload: text }, routed],
    ["with the type in the envelope", { payload: total, eventType: "Paid" }, { id: "e1" }],
    ["a change event", change, {}],
    ["a change event with Connect's schema", { schema: { type: "struct" }, payload: change }, {}],
    [
      "a structured CloudEvent",
      { ...cloudEvent, data_base64: base64 },
      { "content-type": "application/cloudevents+json" },
    ],
    ["a binary CloudEvent", total, { ce_specversion: "1.0", ce_id: "e1", ce_type: "Paid" }],
  ])("%s", (_, value, headers) => {
    const message = { key: Buffer.from('"o-7"'), value: Buffer.from(JSON.stringify(value)), headers };
    const expected = { eventId: "e1", eventType: "Paid", aggregateId: "o-7", payload: total };
    expect(read({ topic: "t", partition: 0, message })).toMatchObject(expected);
  });

  test("a row's deletion is no event", () => {
    expect(new EnvelopeReader().read({ ...change, op: "d", after: null })).toBeUndefined();
  });

  test("an event's own `payload` field is not an envelope", () => {
    const own = { payload: { a: 1 }, size: 1 };
    const message = { value: JSON.stringify(own), headers: routed };
    expect(read(message, { fields: { Paid: ["payload", "size"] } }).payload).toEqual(own);
    expect(read({ ...message, headers: { ...routed, minReader: "1" } }).payload).toEqual(own);
  });

  test("a header that --column names need not be in the value too", () => {
    const options = { event: "Paid", columns: { aggregateVersion: "seq" } };
    expect(read({ value: text, headers: { seq: "4" } }, options)).toMatchObject({
      aggregateVersion: 4,
      payload: total,
    });
  });

  test("a framed value's own `type` field leaves the type to its schema id", () => {
    const value = Buffer.concat([framing, Buffer.from('{"type":"card"}')]);
    expect(read({ value }, { fields: { Paid: ["type"] } })).toMatchObject({ eventType: undefined, schemaId: 7 });
  });

  test("with a GUID header the value is bare", () => {
    const headers = { __value_schema_id: Buffer.from(`01${"ab".repeat(16)}`, "hex") };
    expect(new EnvelopeReader().read({ value: framing, headers })).toMatchObject({
      schemaId: undefined,
      schemaGuid: "abababab-abab-abab-abab-abababababab",
      payload: { framed: false },
    });
  });
});

describe("a flat row", () => {
  test.each([
    [{ id: 1, type: "card", created_at: "soon", published: true }],
    [{ data: { a: 1 }, size: 1 }],
    [{ id: 1, data: { a: 1 } }],
    [{ payload: "abcd", size: 1 }],
    [{ payload: { a: 1 } }],
    [{ aggregateId: "o-7", schemaVersion: "1.2.3" }],
  ])("keeps its own fields: %j", (own) => {
    const found = read({ eventType: "A", eventId: "e1", ...own }, { fields: { A: Object.keys(own) } });
    expect([found.eventType, found.eventId, found.payload]).toEqual(["A", "e1", own]);
  });

  test("is told from an outbox row of the same event", () => {
    const own = { payload: "abcd", size: 1 };
    expect(read({ eventType: "A", tenant: "t", payload: own }, { fields: { A: ["payload", "size"] } }).payload).toEqual(
      own,
    );
  });

  test("loses a generated id and time that its event does not declare, and keeps any other value there", () => {
    const fields = { A: ["size"] };
    const generated = { id: "1", event_type: "A", created_at: "2026-03-01 10:00:00", sent_at: null, size: 1 };
    expect(read(generated, { fields })).toMatchObject({ eventId: "1", occurredAt: "2026-03-01T10:00:00.000Z" });
    expect(read(generated, { fields }).payload).toEqual({ size: 1 });
    const own = { id: "ann", created_at: "soon", size: 1 };
    expect(read({ event_type: "A", ...own }, { fields }).payload).toEqual(own);
  });

  test("gives its own time as the row's", () => {
    const found = read({ eventType: "A", occurredAt: "2026-03-01T10:00:00Z" }, { fields: { A: ["occurredAt"] } });
    expect([found.occurredAt, found.payload]).toEqual([
      "2026-03-01T10:00:00.000Z",
      { occurredAt: "2026-03-01T10:00:00Z" },
    ]);
  });
});

describe("Confluent framing", () => {
  test.each([["00"], ["0202"], ["040200"], ["028001"], [""]])("Protobuf indexes %j are skipped", (indexes) => {
    const bytes = Buffer.concat([framing, Buffer.from(`${indexes}0801`, "hex")]);
    expect(
      decodePayload({ kind: "bytes", bytes }, { format: "protobuf", binary: (rest) => rest.toString("hex") }),
    ).toBe("0801");
  });

  test("Avro that begins with 0x00 is never misread, bare or framed", () => {
    const type = avsc.Type.forSchema({
      type: "record",
      name: "A",
      fields: [
        { name: "a", type: "int" },
        { name: "b", type: "string" },
        { name: "c", type: "int" },
      ],
    });
    const decoders = { format: "avro", binary: (bytes) => ({ ...type.fromBuffer(bytes) }) };
    let refused = 0;
    fc.assert(
      fc.property(fc.record({ a: fc.constant(0), b: fc.string(), c: fc.integer() }), fc.boolean(), (value, framed) => {
        const bytes = Buffer.concat([framed ? framing : Buffer.alloc(0), type.toBuffer(value)]);
        expect(decodePayload({ kind: "bytes", bytes, framed }, decoders)).toEqual({ ...value });
        try {
          expect(decodePayload({ kind: "bytes", bytes }, decoders)).toEqual({ ...value });
        } catch (error) {
          expect(error.message).toContain("both as bare Avro and as Confluent-framed");
          refused++;
        }
      }),
      { seed: 3, numRuns: 1000 },
    );
    expect(refused).toBeLessThan(20);
  });
});

test.each([
  "2026-01-02 03:04:05+00",
  "2026-01-02T08:34:05.0+05:30",
  "2026/01/02 03:04:05",
  "2 Jan 2026 3:04:05 AM",
  "2026-01-02T04:04:05+01:00[Europe/Berlin]",
  "2026-01-02T03:04:05Z[UTC]",
  "2026-01-02 04:04:05.000 +0100 CET",
  "Fri Jan 02 2026 04:04:05 GMT+0100 (Central European Standard Time)",
  "Fri, 02 Jan 2026 03:04:05 GMT",
  "1767323045",
  "46024.1278356",
  1767323045000,
  1767323045000000,
  new Date(1767323045000),
])("%j is a time", (stored) => expect(asTime(stored, "time")).toBe("2026-01-02T03:04:05.000Z"));

test.each([
  "13.03.2026 15:00:00 CET",
  "2026-03-13 15:00:00 EST",
  "2026-03-13-15.00.00.000000",
  "2026-03-13T15+01",
  "13 Mar 2026 15:00 CET",
])("%s is not taken for midnight", (stored) =>
  expect(() => asTime(stored, "time")).toThrow("time has an unknown layout or zone"),
);

test("a timestamp that no date can hold makes its message unreadable", () => {
  expect(() => new EnvelopeReader().message({ timestamp: 1e18, value: "{}" })).toThrow("the timestamp is not a date");
});

test.each([
  ["Acme.Orders.OrderPlaced, Acme, Version=1.0.0.0", ["OrderPlaced"], "OrderPlaced"],
  ["Acme.Orders.OrderPlaced,Acme", ["OrderPlaced", "Orders.OrderPlaced"], "Orders.OrderPlaced"],
  ["urn:message:Shop:Paid;urn:message:Shop:IEvent", ["IEvent", "Paid"], "Paid"],
  ["com.shop.order.paid", ["order.paid"], "order.paid"],
  ["Paid", ["shop.Paid"], "shop.Paid"],
  ["Paid", ["shop.Paid", "bank.Paid"], undefined],
  ["shop.order_placed", ["order_placed"], "order_placed"],
  ["shop.orderPlaced", ["orderPlaced"], "orderPlaced"],
  ["refund.created", ["created"], undefined],
  ["com.shop.Unpaid", ["paid"], undefined],
])("consumers and replay take %s among %j for the same event", (type, events, event) => {
  const fields = Object.fromEntries(events.map((name) => [name, ["total"]]));
  expect(read({ id: "e1", type, payload: total }, { fields }).eventType).toBe(event ?? type);
  expect(new EventTypes(events, {}).named(type)).toBe(event);
});

test("an event whose fields were not loaded keeps its rows", () => {
  const options = { events: ["Paid", "shop.Paid"], fields: { Paid: ["total"] } };
  expect(read({ id: "e1", type: "shop.Paid", payload: total }, options).eventType).toBe("shop.Paid");
});
