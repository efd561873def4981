// A made-up payments outbox of any size: four event types, six currencies, two years.
import { closeSync, openSync, writeSync } from "node:fs";

const text = { type: "string" };
const minor = { type: "integer", "x-outbox": { unit: "money.minor", currencyField: "currency" } };
const currency = { type: "string", minLength: 3, maxLength: 3 };
const object = (properties, optional = []) => ({
  type: "object",
  required: Object.keys(properties).filter((name) => !optional.includes(name)),
  properties,
});
const event = (says, ...shape) => ({ "x-outbox": says, ...object(...shape) });

export const schemas = {
  PaymentAuthorized: event(
    { key: "payment_id" },
    {
      payment_id: text,
      amount: minor,
      currency,
      method: { enum: ["CARD", "SEPA", "WALLET"] },
      holder: text,
      secure: { type: "boolean" },
    },
    ["holder"],
  ),
  PaymentSettled: event(
    { key: "payment_id", invariants: ["amount == net + fee"] },
    {
      payment_id: text,
      amount: minor,
      net: minor,
      fee: minor,
      currency,
      settled_at: { type: "integer", "x-outbox": { unit: "epoch.s" } },
    },
  ),
  PaymentRefunded: event(
    { key: "payment_id" },
    { payment_id: text, adjustment: minor, currency, reason: { ...text, maxLength: 200 } },
  ),
  OrderPlaced: event(
    { key: "order_id" },
    {
      order_id: text,
      customer_number: { type: "integer" },
      total: minor,
      currency,
      lines: {
        type: "array",
        items: object({
          sku: text,
          quantity: { type: "integer", minimum: 1 },
          weight: { type: "number", "x-outbox": { unit: "kg" } },
        }),
      },
    },
  ),
};

export const schemaFiles = Object.fromEntries(
  Object.entries(schemas).map(([name, schema]) => [`schemas/${name}.json`, JSON.stringify(schema)]),
);

const TYPES = Object.keys(schemas);
const CURRENCIES = ["EUR", "EUR", "USD", "USD", "GBP", "JPY", "CHF", "KWD"];
const NAMES = ["Ada Smith", "José Núñez", "李雷", undefined, "Zoë O'Neil", "Sam Okafor"];
const REASONS = ["Damaged in transit", "Größe passt nicht", 'Customer said "no"', "Duplicate charge"];
const START = Date.UTC(2025, 0);
const SPAN = 730 * 86_400_000;
/** Each row at a multiple of this fails validation. */
export const INVALID_EVERY = 100_003;

export function* outboxRows(count) {
  let state = 1;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const pick = (list) => list[Math.floor(random() * list.length)];
  const hex = () =>
    Math.floor(random() * 2 ** 32)
      .toString(16)
      .padStart(8, "0");
  const uuid = () => `${hex()}-${hex().slice(4)}-4${hex().slice(5)}-8${hex().slice(5)}-${hex()}${hex().slice(4)}`;
  for (let index = 1; index <= count; index++) {
    const [eventType, id, time] = [pick(TYPES), uuid(), START + Math.floor((SPAN * index) / count)];
    const amount = Math.round(10 ** (2.5 + random() + random()));
    const currency = index % INVALID_EVERY === 0 ? 978 : pick(CURRENCIES);
    const fee = Math.ceil(amount * 0.029);
    const line = () => ({
      sku: `SKU-${hex()}`,
      quantity: 1 + Math.floor(random() * 4),
      weight: Math.ceil(random() * 900) / 100,
    });
    const payload = {
      PaymentAuthorized: () => ({
        payment_id: id,
        amount,
        currency,
        method: pick(["CARD", "SEPA", "WALLET"]),
        holder: pick(NAMES),
        secure: random() < 0.7,
      }),
      PaymentSettled: () => ({
        payment_id: id,
        amount,
        net: amount - fee,
        fee,
        currency,
        settled_at: Math.floor(time / 1000),
      }),
      PaymentRefunded: () => ({ payment_id: id, adjustment: -amount, currency, reason: pick(REASONS) }),
      OrderPlaced: () => ({
        order_id: id,
        customer_number: Math.floor(random() * 1e15),
        total: amount,
        currency,
        lines: Array.from({ length: 1 + Math.floor(random() * 3) }, line),
      }),
    }[eventType]();
    yield {
      eventId: uuid(),
      eventType,
      aggregateId: id,
      aggregateVersion: 1 + (index % 7),
      occurredAt: new Date(time).toISOString(),
      payload,
    };
  }
}

/** As PostgreSQL prints `jsonb`: keys by length and then bytes, with spaces. */
export function asJsonb(value) {
  if (Array.isArray(value)) return `[${value.map(asJsonb).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  keys.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  return `{${keys.map((key) => `"${key}": ${asJsonb(value[key])}`).join(", ")}}`;
}

export function writeLines(path, rows, print = JSON.stringify) {
  const file = openSync(path, "w");
  let pending = "";
  for (const row of rows) {
    pending += `${print(row)}\n`;
    if (pending.length < 2 ** 16) continue;
    writeSync(file, pending);
    pending = "";
  }
  writeSync(file, pending);
  closeSync(file);
}
