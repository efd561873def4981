import { describe, expect, test } from "vitest";
import { project } from "../support/cli.js";
import { codecsFor, codecsOf, failure, object, payment, payments, proto } from "./support.js";

const asDelivered = ({ key, headers, value }) => ({
  key: Buffer.from(key),
  value,
  offset: "4",
  timestamp: "1772366400000",
  headers: Object.fromEntries(Object.entries(headers).map(([name, text]) => [name, Buffer.from(text)])),
});

describe.each(Object.keys(payments))("%s", (format) => {
  test.each(["esm", "commonjs"])("writes and reads rows and messages as %s", async (module) => {
    const { PaymentSettled, decodeEvent, codecs } = await codecsFor(payments[format], { module });
    const large = { ...payment, amount: 2n ** 62n + 1n, net: 2n ** 62n, fee: 1n };
    expect(PaymentSettled.decode(PaymentSettled.encode(large))).toEqual(large);
    expect(codecs.PaymentSettled).toMatchObject({
      eventType: "PaymentSettled",
      schemaVersion: 1,
      minReader: 1,
      kind: "delta",
      key: "payment_id",
    });

    const options = { aggregateVersion: 42, eventId: "e1", occurredAt: "2026-03-01T12:00:00+02:00" };
    const columns = {
      ...options,
      eventType: "PaymentSettled",
      aggregateId: "pay-é1",
      schemaVersion: 1,
      minReader: 1,
      occurredAt: "2026-03-01T10:00:00.000Z",
    };
    const row = PaymentSettled.toRow(large, options);
    expect(row).toEqual({ ...columns, payload: expect.stringMatching(/^\{/) });
    const bytea = PaymentSettled.toRow(large, { ...options, encoding: "binary" });
    expect(Buffer.isBuffer(bytea.payload)).toBe(true);
    const messages = [undefined, 7].map((schemaId) =>
      asDelivered(PaymentSettled.toKafka(large, { ...options, schemaId })),
    );
    for (const record of [row, bytea, ...messages, { topic: "t", partition: 0, message: messages[1] }])
      expect(decodeEvent(record)).toEqual({ ...columns, payload: large });
  });

  test("a producer is strict, and a consumer still reads what history holds", async () => {
    const { PaymentSettled, EncodeError } = await codecsFor(payments[format]);
    const cases = [
      [{ fee: 301n }, { code: "invariant", path: "amount" }],
      [{ currency: "EURO" }, { code: "currency", path: "currency" }],
      [{ currency: "" }, { code: "currency", path: "currency" }],
      [{ net: "9700" }, { code: "type", path: "net" }],
    ];
    for (const [change, expected] of cases) {
      for (const method of ["encode", "toRow", "toKafka"]) {
        const error = failure(() => PaymentSettled[method]({ ...payment, ...change }));
        expect(error).toBeInstanceOf(EncodeError);
        expect(error).toMatchObject(expected);
      }
    }
    expect(failure(() => PaymentSettled.toRow({ ...payment, payment_id: "" }))).toMatchObject({
      code: "required",
      path: "payment_id",
    });
    expect(PaymentSettled.decode('{"payment_id":"p","amount":1,"net":5,"fee":5,"currency":"EURO"}').amount).toBe(1n);
  });

  test("reads Debezium's records", async () => {
    const { PaymentSettled, decodeEvent } = await codecsFor(payments[format]);
    const { payload } = PaymentSettled.toRow(payment);
    const routed = {
      key: Buffer.from("p"),
      value: Buffer.from(JSON.stringify(payload)),
      headers: { id: Buffer.from("e1") },
    };
    expect(decodeEvent(routed, { eventType: "PaymentSettled" })).toMatchObject({
      eventId: "e1",
      aggregateId: "p",
      payload: payment,
    });
    expect(failure(() => decodeEvent(routed)).code).toBe("unknown-event");
    const change = {
      op: "c",
      source: { table: "outbox" },
      after: { id: "e1", aggregateid: "p", type: "PaymentSettled", payload },
    };
    expect(decodeEvent({ value: Buffer.from(JSON.stringify(change)) }).payload).toEqual(payment);
    expect(failure(() => decodeEvent({ ...change, op: "d", after: null })).code).toBe("unknown-event");
  });
});

test("refuses options that would make a wrong row", async () => {
  const { PaymentSettled, Unrelated, decodeEvent } = await codecsFor(payments.protobuf);
  const bad = [
    { aggregateVersion: 1.5 },
    { aggregate_version: 1 },
    { occurredAt: "2026-03-01 10:00" },
    { occurredAt: "2026-02-30T00:00:00Z" },
    { occurredAt: 1_772_359_200 },
    { aggregateId: "other" },
    { eventId: "" },
    { encoding: "xml" },
  ];
  for (const options of bad)
    expect(() => PaymentSettled.toRow(payment, options)).toThrow(`the option ${Object.keys(options)[0]}`);
  expect(() => PaymentSettled.toKafka(payment, { schemaId: 1, encoding: "json" })).toThrow("cannot frame");
  expect(() => Unrelated.toRow({ id: "a" })).toThrow("aggregateId is needed");
  expect(Unrelated.toKafka({ id: "a" }).key).toBeNull();
  expect(Unrelated.kind).toBe("snapshot");
  expect(PaymentSettled.toRow(payment).eventId).not.toBe(PaymentSettled.toRow(payment).eventId);
  for (const type of ["Other", "constructor", "__proto__"])
    expect(failure(() => decodeEvent({ event_type: type, payload: {} })).code).toBe("unknown-event");
  expect(failure(() => decodeEvent({ event_type: "Unrelated", payload: null })).code).toBe("malformed");
});

test("a Protobuf event is written only in the encodings that the gate proves", async () => {
  const message = (name, encoding) =>
    `message ${name} { option (outbox.v1.event) = { key: "id", encoding: "${encoding}" }; string id = 1; }`;
  const { Wire, Text } = await codecsFor({
    "schemas/a.proto": proto(message("Wire", "binary") + message("Text", "json")),
  });
  expect(Wire.toRow({ id: "a" }).payload).toEqual(Buffer.from([10, 1, 97]));
  expect(() => Wire.toRow({ id: "a" }, { encoding: "json" })).toThrow("only as binary");
  expect(Text.encode({ id: "a" })).toBe('{"id":"a"}');
  expect(Text.toKafka({ id: "a" }).value.toString()).toBe('{"id":"a"}');
});

test("checks currency codes wherever they are", async () => {
  const { Order } = await codecsFor({
    "schemas/a.proto": proto(`
      message Order { option (outbox.v1.event) = {}; repeated Line lines = 1; map<string, Line> extras = 2; }
      message Line { int32 price = 1 [(outbox.v1.field) = { unit: "money.minor", currency_field: "code" }]; string code = 2; Line part = 3; }`),
  });
  const [good, bad, unpriced] = [
    { price: 1, code: "DEM" },
    { price: 1, code: "eur" },
    { price: 0, code: "" },
  ];
  expect(Order.decode(Order.encode({ lines: [good, unpriced], extras: {} })).lines).toEqual([good, unpriced]);
  expect(failure(() => Order.encode({ lines: [{ ...good, part: bad }], extras: {} })).path).toBe("lines[].part.code");
  expect(failure(() => Order.encode({ lines: [], extras: { a: bad } })).path).toBe("extras{}.code");
});

test("a role has one side, and only the runtime that it needs", async () => {
  const folder = project(payments["json-schema"]);
  const producer = await codecsOf(folder, { role: "producer", out: "producer" });
  const consumer = await codecsOf(folder, { role: "consumer", out: "consumer" });
  expect(consumer.decodeEvent(producer.PaymentSettled.toRow(payment)).payload).toEqual(payment);
  expect([producer.decodeEvent, producer.PaymentSettled.decode, consumer.PaymentSettled.encode]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  for (const path of [
    "producer/runtime/envelope.js",
    "consumer/runtime/produce.js",
    "consumer/runtime/binary-reader.js",
  ])
    expect(() => folder.read(path)).toThrow("ENOENT");
});

test("an invariant or key that cannot work stops generation, with its place", async () => {
  const generateWith = (annotation) =>
    codecsFor({ "schemas/A.json": object({ amount: { type: "integer" } }, { "x-outbox": annotation }) });
  await expect(generateWith({ invariants: ["amuont > 0"] })).rejects.toThrow(
    /schemas\/A.json:\d+.*Did you mean "amount"/,
  );
  await expect(generateWith({ key: "amuont" })).rejects.toThrow(/schemas\/A.json:\d+.*Did you mean "amount"/);
});

test("units convert exactly, or not at all", async () => {
  const { units } = await codecsFor({
    "schemas/A.json": object({
      micros: { type: "integer", "x-outbox": { unit: "money.major", scale: 6, currency: "USD" } },
      ...Object.fromEntries(["kg", "g"].map((unit) => [`in_${unit}`, { type: "number", "x-outbox": { unit } }])),
    }),
  });
  const { convert, minor, major, seconds, milliseconds, minutes } = units;
  const toMinor = (value, currency, as) => convert(value, { from: major, to: minor, currency, as });
  expect([
    toMinor(19.99, "EUR"),
    toMinor(1999, "JPY"),
    toMinor("1.234", "KWD", "bigint"),
    toMinor(-0.07, "EUR"),
  ]).toEqual([1999, 1999, 1234n, -7]);
  expect(convert(2n ** 63n - 1n, { from: minor, to: major, currency: "EUR", as: "decimal" })).toBe(
    "92233720368547758.07",
  );
  expect(convert(1250n, { from: minor, to: major, currency: "EUR", as: "decimal" })).toBe("12.50");
  expect(convert(1_250_000, { from: units.majorScale6USD, to: minor })).toBe(125);
  expect(convert(1500, { from: milliseconds, to: seconds })).toBe(1.5);
  expect(convert(1.1, { from: units.kg, to: units.g })).toBe(1100);
  for (const inexact of [
    () => toMinor(19.999, "EUR"),
    () => toMinor(0.5, "JPY"),
    () => toMinor(1, "XAU"),
    () => toMinor(1, undefined),
    () => toMinor(Number.NaN, "EUR"),
    () => convert(1500n, { from: milliseconds, to: seconds }),
    () => convert(1, { from: seconds, to: minutes }),
    () => convert(2n ** 63n - 1n, { from: minor, to: major, currency: "EUR", as: "number" }),
    () => convert(1, { from: units.majorScale6USD, to: minor, currency: "EUR" }),
    () => convert(1, { from: seconds, to: units.epochSeconds }),
  ])
    expect(inexact).toThrow(RangeError);
});
