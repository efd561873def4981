// Generated Avro codecs beside avsc.
import { compareCodecs, generateCodecs } from "./codecs.mjs";
import { avroPeers } from "./codecs-peers.mjs";
import { printTable } from "./measure.mjs";

const record = (name, fields) => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});
const timestamp = { type: "long", logicalType: "timestamp-millis" };

const payment = record("PaymentSettled", {
  payment_id: "string",
  merchant: "string",
  amount: "long",
  fee: "long",
  currency: "string",
  status: { type: "enum", name: "Status", symbols: ["FINAL", "HELD", "DISPUTED"] },
  settled_at: timestamp,
  fx_rate: "double",
  attempts: "int",
  captured: "boolean",
  reference: ["null", "string"],
});

const order = record("OrderPlaced", {
  order_id: "string",
  placed_at: timestamp,
  customer: record("Customer", { id: "long", name: "string", email: "string", phone: ["null", "string"] }),
  tags: { type: "map", values: "string" },
  lines: {
    type: "array",
    items: record("Line", {
      sku: "string",
      title: "string",
      quantity: "int",
      price: "long",
      weight: "double",
      gift: "boolean",
      discount: ["null", "int"],
    }),
  },
});

let state = 1;
const below = (limit) => {
  state = (state * 48271) % 2147483647;
  return state % limit;
};
const pick = (...choices) => choices[below(choices.length)];
// Through bytes, so that it is a flat string, as one from a database or a request is.
const flat = (text) => Buffer.from(text).toString();
const hex = (length) => Array.from({ length }, () => below(16).toString(16)).join("");
const uuid = () => flat([8, 4, 4, 4, 12].map(hex).join("-"));
const name = () =>
  pick("Northwind Traders", "Café Müller", "Acme Ltd", "東京商店", "Blue Harbour Books", "Ada Lovelace");
const moment = () => 1_772_359_200_000n + BigInt(below(1e9));

const makePayment = () => ({
  payment_id: uuid(),
  merchant: name(),
  amount: pick(BigInt(below(1e6)), -BigInt(below(1e4)), 2n ** 50n + BigInt(below(1e9))),
  fee: BigInt(below(500)),
  currency: pick("EUR", "USD", "JPY"),
  status: pick("FINAL", "HELD", "DISPUTED"),
  settled_at: moment(),
  fx_rate: below(1e6) / 1e4,
  attempts: below(5),
  captured: pick(true, false),
  reference: pick(null, flat(`inv-${hex(24)}`), flat(`po-${hex(30)}`)),
});

const makeOrder = (lines) => ({
  order_id: uuid(),
  placed_at: moment(),
  customer: {
    id: 2n ** 45n + BigInt(below(1e9)),
    name: name(),
    email: flat(`${hex(8)}@example.com`),
    phone: pick(null, "+44 20 7946 0958"),
  },
  tags: { channel: pick("web", "app"), campaign: hex(6), [pick("locale", "region")]: pick("de-DE", "en-GB") },
  lines: Array.from({ length: lines }, () => ({
    sku: flat(`SKU-${hex(8)}`),
    title: pick(
      "Stainless steel water bottle",
      "Crème brûlée torch",
      "USB-C cable, 2 m",
      "Notebook, dotted, A5",
      "Wool socks (3 pairs)",
    ),
    quantity: 1 + below(200),
    price: BigInt(below(1e5) - 1000),
    weight: below(1e5) / 1000,
    gift: pick(true, false),
    discount: pick(null, -below(3000) - 1),
  })),
});

const generated = await generateCodecs({
  "schemas/PaymentSettled.avsc": JSON.stringify(payment),
  "schemas/OrderPlaced.avsc": JSON.stringify(order),
});

const rows = [];
for (const [label, schema, count, make] of [
  ["Avro, small", payment, 256, makePayment],
  ["Avro, medium", order, 64, () => makeOrder(17)],
  ["Avro, large", order, 4, () => makeOrder(1000)],
]) {
  const values = Array.from({ length: count }, make);
  rows.push(await compareCodecs(label, { values, codec: generated[schema.name], peers: avroPeers(schema).binary }));
}
printTable(rows);
