import { expect, test } from "vitest";
import { TypePrinter } from "../../src/codegen/typescript.js";
import { project } from "../support/cli.js";
import { codecsOf, ledger, object, payments, proto, typeErrors } from "./support.js";

const shipment = proto(`
  import "google/protobuf/wrappers.proto";
  // A parcel left. */ still a comment
  message Shipped {
    option (outbox.v1.event) = {};
    enum State { STATE_NEW = 0; STATE_LOST = 1; }
    message Box { repeated Box inside = 1; map<string, int32> weights_kg = 2; }
    // How long to wait.
    int32 timeout_ms = 1;
    State state = 2;
    optional Box box = 3;
    oneof via { string road = 4; bytes rail = 5 [deprecated = true]; }
    google.protobuf.Int64Value at = 6 [(outbox.v1.field) = { unit: "epoch.s" }];
  }`);

test.each(["esm", "commonjs"])("units, enums and events are checked by the compiler, as %s", async (module) => {
  const folder = project({
    ...payments.avro,
    "schemas/shipped.proto": shipment,
    "package.json": { type: module === "esm" ? "module" : "commonjs" },
  });
  await codecsOf(folder, { out: "generated" });
  const use = `
    import { type AnyEvent, DecodeError, PaymentSettled, type Quantity, Shipped, decodeEvent, units } from "./generated/index.js";
    const { convert, minor, major, seconds, milliseconds } = units;
    const payment: PaymentSettled = { payment_id: "p", amount: minor(3n), net: minor(2n), fee: minor(1n), currency: "EUR" };
    const bytes: Uint8Array = PaymentSettled.encode(payment);
    const text: string = PaymentSettled.toRow(payment, { encoding: "json" }).payload;
    const plain: bigint = PaymentSettled.decode(text, 1).amount;
    // @ts-expect-error major for minor
    PaymentSettled.encode({ ...payment, amount: major(3n) });
    // @ts-expect-error no unit
    PaymentSettled.encode({ ...payment, amount: 3n });
    // @ts-expect-error a number for a 64-bit integer
    PaymentSettled.encode({ ...payment, amount: minor(3) });
    PaymentSettled.encode({ ...payment, amount: convert(major(12.5), { from: major, to: minor, currency: "EUR", as: "bigint" }) });
    const shown: Quantity<string, "money.major"> = convert(payment.amount, { from: minor, to: major, currency: "EUR", as: "decimal" });
    // @ts-expect-error money needs its currency
    convert(payment.amount, { from: minor, to: major });
    // @ts-expect-error it is not in major units
    convert(payment.amount, { from: major, to: minor, currency: "EUR" });
    // @ts-expect-error money is not time
    convert(payment.amount, { from: minor, to: seconds, currency: "EUR" });
    // @ts-expect-error a constructor does not relabel
    major(payment.amount);
    const shipped: Shipped = { timeout_ms: convert(seconds(2), { from: seconds, to: milliseconds }), state: "STATE_NEW", at: { value: units.epochSeconds(1n) } };
    // @ts-expect-error seconds for milliseconds
    Shipped.encode({ ...shipped, timeout_ms: seconds(2) });
    // @ts-expect-error an open enum may be unknown
    const state: "STATE_NEW" | "STATE_LOST" = Shipped.decode(bytes).state;
    const weight: Quantity<number, "kg"> | undefined = shipped.box?.inside[0]?.weights_kg.a;
    function handle(event: AnyEvent): string {
      switch (event.eventType) {
        case "PaymentSettled": return event.payload.currency;
        case "Shipped": return event.payload.road ?? "";
      }
    }
    // @ts-expect-error an event is left out
    function partial(event: AnyEvent): string { switch (event.eventType) { case "Shipped": return ""; } }
    try { handle(decodeEvent({})); } catch (error) { if (error instanceof DecodeError && error.code === "unknown-version") error.path.length; }`;
  expect(await typeErrors(folder, { "use.ts": use })).toBe("");
  const types = folder.read("generated/events/Shipped.d.ts");
  for (const doc of [
    "How long to wait.",
    "In milliseconds. Make one with `units.milliseconds`.",
    "Excludes `rail`.",
    "@deprecated",
  ])
    expect(types).toContain(doc);
});

test("a message fits kafkajs's types, and a role's types have one side", async () => {
  const folder = project(payments.protobuf);
  for (const role of ["producer", "consumer"]) await codecsOf(folder, { role, out: role });
  const use = `
    import type { EachMessagePayload, Message } from "kafkajs";
    import * as producer from "./producer/index.js";
    import * as consumer from "./consumer/index.js";
    declare const delivered: EachMessagePayload;
    const event = consumer.decodeEvent(delivered);
    if (event.eventType === "PaymentSettled") { const message: Message = producer.PaymentSettled.toKafka(event.payload); }
    // @ts-expect-error
    producer.PaymentSettled.decode;
    // @ts-expect-error
    consumer.PaymentSettled.encode;`;
  expect(await typeErrors(folder, { "use.mts": use }, { nodeTypes: true })).toBe("");
});

test("a consumer's types hold only what its file declares, at the version that it declares", async () => {
  const line = object({ price: { type: "integer" }, sku: { type: "string" } });
  const v1 = object({ id: { type: "string" }, note: { type: "string" }, lines: { type: "array", items: line } });
  const declare = (events) => ({ "contracts/consumers/billing.json": { formatVersion: 1, owner: "billing", events } });
  const folder = project({
    ...(await ledger("Order", "json-schema", [
      { schema: v1 },
      { schema: v1, kind: "breaking", upcaster: "(old) => old" },
    ])),
    ...(await ledger("Other", "json-schema", [{ schema: line }])),
    ...declare({ Order: { version: 1, fields: ["id", "lines[].price"] } }),
  });
  const { Order, Other } = await codecsOf(folder, { consumer: "billing", out: "generated" });
  expect([Order.schemaVersion, Order.encode, Other]).toEqual([1, undefined, undefined]);
  const use = `
    import { Order } from "./generated/index.js";
    const order = Order.decode("");
    const total: number | undefined = order.id ? order.lines[0]?.price : 0;
    // @ts-expect-error
    order.note;
    // @ts-expect-error
    order.lines[0]?.sku;`;
  expect(await typeErrors(folder, { "use.mts": use })).toBe("");

  await expect(codecsOf(folder, { consumer: "biling" })).rejects.toThrow('Did you mean "billing"?');
  for (const [events, message] of [
    [{ Order: { version: 1, fields: ["lines[].prise"] } }, 'Did you mean "price"?'],
    [{ Order: { version: 3 } }, "Order has no v3"],
    [{ Ordr: { version: 1 } }, 'Did you mean "Order"?'],
  ])
    await expect(codecsOf(folder.write(declare(events)), { consumer: "billing" })).rejects.toThrow(message);
});

test.each(["esm", "commonjs"])("any event name, field name or comment is safe, as %s", async (module) => {
  const events = [
    "order.placed",
    "order/placed",
    "Order-Placed",
    "OrderPlaced",
    "../../up",
    "class",
    "Object",
    "Uint8Array",
    "units",
    "Events",
    "__proto__",
    "CON",
    "1st",
    "注文",
    "a'\"`\\\n*/",
    "require",
    "exports",
    "Versions",
    "index",
  ];
  const names = ["__proto__", "constructor", "new", "a-b", "", "1", "*/", "\u2028", "value"];
  const description = "*/ process.exit(3) /*\n// @ts-nocheck\u2028`{";
  const properties = Object.fromEntries(names.map((name) => [name, { type: "string", description }]));
  const nested = {
    Uint8Array: object({ a: { enum: ["*/", 1, null] } }),
    tree: { type: "array", items: { $ref: "#/properties/tree" } },
  };
  const schema = (type) =>
    object(
      { ...properties, ...nested },
      {
        description,
        required: [],
        "x-outbox": { type, key: "__proto__", owner: description, invariants: ['this["*/"] != "*/"'] },
      },
    );
  const folder = project(Object.fromEntries(events.map((type, index) => [`schemas/${index}.json`, schema(type)])));
  const { codecs, decodeEvent, OrderPlaced } = await codecsOf(folder, { module, out: "generated" });
  expect(OrderPlaced.eventType).toBe("OrderPlaced");
  const value = Object.fromEntries(names.map((name) => [name, `is ${name}`]));
  for (const eventType of events) {
    const decoded = decodeEvent(codecs[eventType].toRow(value));
    expect(decoded).toMatchObject({ eventType, aggregateId: "is __proto__" });
    expect(
      Object.entries(decoded.payload)
        .filter(([, held]) => held !== undefined)
        .sort(),
    ).toEqual(Object.entries(value).sort());
  }
  expect(await typeErrors(folder, { "use.mts": 'export * from "./generated/index.js";' })).toBe("");
});

test("prints self-contained types for other tools", () => {
  const amount = { name: "amount", shape: { kind: "scalar", type: "int64" }, annotations: { unit: "money.minor" } };
  const printed = new TypePrinter().declare("Old", { kind: "record", fields: [amount] }).print();
  expect(printed).toBe("export interface Old {\n  /** In minor units. */\n  amount: bigint;\n}");
});
