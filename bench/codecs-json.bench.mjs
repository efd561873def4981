// Generated JSON Schema codecs beside JSON.parse, JSON.stringify and fast-json-stringify, each validating with ajv.
import { compareCodecs, finishText, generateCodecs } from "./codecs.mjs";
import { jsonPeers } from "./codecs-peers.mjs";
import { printTable } from "./measure.mjs";

let seed = 1;
function below(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}
const pick = (choices) => choices[below(choices.length)];
const hex = (length) => Array.from({ length }, () => below(16).toString(16)).join("");
const uuid = () => [8, 4, 4, 4, 12].map(hex).join("-");
const instant = () => new Date(1.7e12 + below(2e9) * 37).toISOString();

const text = { type: "string" };
const integer = { type: "integer" };
const currencies = ["EUR", "USD", "JPY", "GBP"];
const currency = { type: "string", enum: currencies };
const record = (required, optional) => ({
  type: "object",
  properties: { ...required, ...optional },
  required: Object.keys(required),
});

const products = [
  "Desk lamp",
  "Stainless steel bottle",
  "Café crème",
  "Bolt",
  "Notebook A5",
  "USB-C cable, 2 m",
  "東京 postcard",
  'Monitor 27" matte',
  "Wool socks",
  "Espresso cups, set of 4",
];

/** Formats cost ajv much more than they cost us, so each size is measured with and without them. */
function schemas(withFormats) {
  const formatted = (format) => (withFormats ? { ...text, format } : text);
  const line = record(
    { sku: text, name: text, quantity: { ...integer, minimum: 1 }, price: integer, taxRate: { type: "number" } },
    { note: text },
  );
  return {
    Payment: record({ id: formatted("uuid"), at: formatted("date-time"), amount: integer, currency }),
    Order: record({
      id: formatted("uuid"),
      placedAt: formatted("date-time"),
      sequence: integer,
      currency,
      gift: { type: "boolean" },
      customer: record({ name: text, email: formatted("email"), city: { type: ["string", "null"] } }),
      tags: { type: "array", items: text },
      lines: { type: "array", items: line },
    }),
  };
}

const payment = () => ({ id: uuid(), at: instant(), amount: below(1e7) - 1e6, currency: pick(currencies) });

const order = (lines) => ({
  id: uuid(),
  placedAt: instant(),
  sequence: 2 ** 52 + below(2e9),
  currency: pick(currencies),
  gift: below(2) === 0,
  customer: {
    name: pick(["Ada Lovelace", "Zoë Müller", "Grace Hopper"]),
    email: `user${below(1e6)}@example.com`,
    city: pick(["London", "Kraków", null]),
  },
  tags: ["web", "promo", "repeat"].slice(below(3)),
  lines: Array.from({ length: lines }, () => ({
    sku: `SKU-${below(1e6)}`,
    name: pick(products),
    quantity: 1 + below(12),
    price: below(1e6) - 1e5,
    taxRate: below(3000) / 10000,
    ...(below(4) === 0 && { note: "Leave at the door" }),
  })),
});

// Parsed, so that every string is flat, as it is in a request or a row.
const sample = (count, make) => JSON.parse(JSON.stringify(Array.from({ length: count }, make)));
const events = [
  ["small", "Payment", sample(2000, payment)],
  ["medium", "Order", sample(200, () => order(8))],
  ["large", "Order", sample(8, () => order(520))],
];

const rows = [];
for (const withFormats of [true, false]) {
  const all = schemas(withFormats);
  const files = Object.entries(all).map(([name, schema]) => [`schemas/${name}.json`, JSON.stringify(schema)]);
  const api = await generateCodecs(Object.fromEntries(files));
  for (const [size, event, values] of events) {
    const label = `${size}, ${withFormats ? "with" : "no"} formats`;
    rows.push(
      await compareCodecs(label, { values, codec: api[event], peers: jsonPeers(all[event]), finish: finishText }),
    );
  }
}
printTable(rows);
