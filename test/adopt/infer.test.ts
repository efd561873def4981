import Ajv from "ajv";
import addFormats from "ajv-formats";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { inferSchema } from "../../src/adopt/infer/schema.js";
import { EventSurvey } from "../../src/adopt/infer/survey.js";
import { formatJson } from "../../src/model/json.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const people = ["alice", "bob", "carol", "dave", "erin", "frank"];

/** A payload is a value, or JSON text. */
function infer(payloads, row = () => ({})) {
  const survey = new EventSurvey("PaymentSettled");
  for (const [index, payload] of payloads.entries()) {
    const text = typeof payload === "string" ? payload : JSON.stringify(payload);
    survey.add({ payload: { kind: "text", text }, origin: { source: "" }, ...row(index) });
  }
  return JSON.parse(formatJson(inferSchema(survey, { doubted: new Set() })));
}
const fieldOf = (name, make, beside = {}) =>
  infer(times(200, (n) => ({ [name]: make(n), ...beside }))).properties[name];

describe("types", () => {
  test.each([
    ["whole numbers", (n) => n, { type: "integer" }],
    ["fractions", (n) => n / 4, { type: "number" }],
    ["a rare fraction", (n) => (n === 7 ? 0.5 : n), { type: "integer" }],
    ["a rare text", (n) => (n === 7 ? "7" : n), { type: "integer" }],
    ["two usual types", (n) => (n % 2 ? "x" : n), { type: ["string", "integer"] }],
    ["a rare null", (n) => (n === 7 ? null : true), { type: "boolean" }],
    ["frequent nulls", (n) => (n % 10 ? true : null), { type: ["boolean", "null"] }],
    ["a rare value among nulls", (n) => (n === 7 ? true : null), { type: ["boolean", "null"] }],
    ["only nulls", () => null, {}],
    ["empty lists", () => [], { type: "array" }],
    ["dates, one of them bad", (n) => (n ? "2026-03-01" : "soon"), { type: "string", format: "date" }],
    ["times", () => "2026-03-01T10:00:00Z", { type: "string", format: "date-time" }],
    [
      "times, some with no zone",
      (n) => `2026-03-01T10:00:00${n % 2 ? "Z" : ""}`,
      { type: "string", format: "iso-date-time" },
    ],
    ["ids, only some of them UUIDs", (n) => (n % 2 ? crypto.randomUUID() : "a"), { type: "string" }],
  ])("%s", (_, make, schema) => expect(fieldOf("x", make)).toEqual(schema));

  test.each([
    ["9007199254740993", { type: "integer", format: "int64" }],
    ["18446744073709551615", { type: "integer", format: "uint64" }],
    ["99999999999999999999999", { type: "number" }],
    ["12.00", { type: "number" }],
  ])("%s", (text, schema) => expect(infer([`{"x": ${text}}`, '{"x": 1}']).properties.x).toEqual(schema));

  test("a field is required unless it is often missing, or was added or dropped", () => {
    const has = {
      always: () => true,
      slip: (n) => n % 400 !== 7,
      often: (n) => n % 10,
      added: (n) => n >= 12,
      dropped: (n) => n < 988,
    };
    const payloads = times(1000, (n) =>
      Object.fromEntries(Object.keys(has).flatMap((name) => (has[name](n) ? [[name, 1]] : []))),
    );
    expect(infer(payloads).required).toEqual(["always", "slip"]);
    // The rows' times count, and not their order.
    const shuffled = times(1000, (n) => (n * 7) % 1000);
    const dated = infer(
      shuffled.map((n) => payloads[n]),
      (n) => ({ occurredAt: new Date(shuffled[n] * 1000).toISOString() }),
    );
    expect(dated.required).toEqual(["always", "slip"]);
  });

  test("with too few rows for any to be rare, the schema accepts them all", () => {
    const key = fc.constantFrom("a", "b", "amount", "status", "metadata", "__proto__x", "7", "x y", "");
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(null, true, 1, 2.5, "A", "2026-03-01"),
        fc.array(tie("value"), { maxLength: 2 }),
        fc.dictionary(key, tie("value"), { maxKeys: 2 }),
      ),
    }));
    const ajv = addFormats(new Ajv({ strict: false }));
    fc.assert(
      fc.property(fc.array(fc.dictionary(key, value, { maxKeys: 2 }), { minLength: 1, maxLength: 4 }), (payloads) => {
        const validate = ajv.compile(infer(payloads));
        return payloads.every((payload) => validate(payload));
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe("stored values", () => {
  test("a category's recurring identifiers are an open enum, and its strays are left out", () => {
    const stray = { 3: "SETLED", 5: "bob", 6: "bob" };
    expect(fieldOf("status", (n) => stray[n] ?? (n % 2 ? "HELD" : "SETTLED"))).toEqual({
      type: "string",
      enum: ["HELD", "SETTLED"],
      "x-outbox": { open: true },
    });
  });

  test.each([
    ["firstName", (n) => people[n % 3].toUpperCase()],
    ["assignee", (n) => people[n % 3]],
    ["tenantId", () => "ACME"],
    ["bloodType", () => "AB"],
    ["gender", () => "FEMALE"],
    ["reason", () => "asked by alice"],
    ["source", () => "alice@example.com"],
    ["type", () => "cus_4821907"],
    ["address", () => ({ state: "ALICE" })],
    ["shipTo", () => ({ city: "x", state: "ALICE" })],
    ["hivStatus", () => "ALICE"],
    ["visit", () => ({ patientId: "p", provider: "Alice", reason: "BOB" })],
    ["allergies", () => ({ alice: true })],
    ["votes", (n) => ({ [people[n % 6]]: 1, [people[(n + 1) % 6]]: 2 })],
    ["scoreByPlayer", () => ({ alice: 1 })],
    ["seen", () => ({ "alice@example.com": true })],
    ["orders", (n) => ({ [`cus_${4821907 + n}`]: { total: 1 } })],
    ["people", () => ({ "Alice Smith": 1 })],
  ])("none of %s reaches the schema", (name, make) => {
    expect(JSON.stringify(fieldOf(name, make))).not.toMatch(/alice|bob|acme|female|"AB"|4821|enum/i);
  });

  test("a map's values are described together", () => {
    expect(fieldOf("stock", (n) => ({ [people[n % 6]]: n % 2 ? { count: n } : { count: n, note: "x" } }))).toEqual({
      type: "object",
      additionalProperties: {
        type: "object",
        properties: { count: { type: "integer" }, note: { type: "string" } },
        required: ["count"],
      },
    });
  });

  test("a record keeps its names, however sparse or unusual", () => {
    const changes = [{ title: "a" }, { pages: 1 }, { draft: true }, { isbn13: "b" }, { sha256: "c" }];
    expect(Object.keys(fieldOf("changes", (n) => changes[n % 5]).properties)).toEqual(changes.flatMap(Object.keys));
  });

  test("endless keys and depth end in a schema of bounded size", () => {
    const word = (n) => [...String(n)].map((digit) => "abcdefghij"[digit]).join("");
    const deep = `{"x":${"[".repeat(3000)}${"]".repeat(3000)}}`;
    const schema = infer([deep, ...times(20_000, (n) => ({ wide: { [word(n)]: { [word(n + 1)]: n } } }))]);
    expect(JSON.stringify(schema).length).toBeLessThan(2000);
  });
});

describe("suggestions", () => {
  const euros = { currency: "EUR" };
  const minor = { unit: "money.minor", currencyField: "currency" };
  const major = { unit: "money.major", currencyField: "currency" };
  test.each([
    ["amount", (n) => 500 + n, euros, minor],
    ["amount", (n) => n / 4, euros, major],
    ["amount", (n) => `${n}.50`, euros, major],
    ["amount", (n) => n % 50, euros, { currencyField: "currency" }],
    ["amount", (n) => 500 + n, { currency: "eur" }, { unit: "money.minor" }],
    ["amount", (n) => 500 + n, {}, undefined],
    ["total_items", (n) => 500 + n, euros, undefined],
    ["fee_amount", () => 250, { ...euros, fee_currency: "USD" }, { ...minor, currencyField: "fee_currency" }],
    ["priceCents", () => 5, euros, minor],
    ["createdAt", (n) => n && 1_780_000_000, {}, { unit: "epoch.s" }],
    ["created_ms", () => 1_780_000_000_000, {}, { unit: "epoch.ms" }],
    ["accountId", () => 1_780_000_000, {}, undefined],
    ["timeout_ms", () => 30, {}, { unit: "ms" }],
    ["phoneNumber", () => "555", {}, { sensitive: true }],
    ["fare", (n) => 500 + n, euros, minor],
    ["riderName", () => "Ann", {}, { sensitive: true }],
    ["productName", () => "Mug", {}, undefined],
    ["salaryCents", () => 5, euros, { ...minor, sensitive: true }],
    ["max_age", () => 5, {}, undefined],
    ["token_count", () => 5, {}, undefined],
  ])("%s, case %#", (name, make, beside, annotations) => {
    expect(fieldOf(name, make, beside)["x-outbox"]).toEqual(annotations);
  });

  test("the key is the field that equals the aggregate id, or else the event's namesake", () => {
    const payloads = times(20, (n) => ({ paymentId: `p${n}`, order: { id: n } }));
    const keyOf = (row) => infer(payloads, row)["x-outbox"].key;
    expect(keyOf((n) => ({ aggregateId: String(n) }))).toBe("order.id");
    expect(keyOf(() => ({ aggregateId: "other" }))).toBeUndefined();
    expect(keyOf(() => ({}))).toBe("paymentId");
  });
});
