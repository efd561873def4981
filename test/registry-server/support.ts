import { afterAll, beforeAll, describe, expect } from "vitest";
import { describePostgres, usePostgres } from "../support/postgres.js";
import { launchRegistry } from "../support/registry.js";

export const avro = (fields, more = {}) => ({
  schema: JSON.stringify({ type: "record", name: "Payment", namespace: "shop", fields, ...more }),
});
export const json = (properties, more = {}) => ({
  schemaType: "JSON",
  schema: JSON.stringify({ type: "object", properties, ...more }),
});
export const proto = (text, references) => ({
  schemaType: "PROTOBUF",
  schema: `syntax = "proto3";\npackage shop;\n${text}\n`,
  references,
});

/** A payment in each format, whose amount has this unit, and which has some more optional fields. */
export const payments = {
  AVRO: (unit, ...more) =>
    avro([
      { name: "amount", type: "int", "x-outbox": { unit, currency: "EUR" } },
      ...more.map((name) => ({ name, type: "string", default: "" })),
    ]),
  JSON: (unit, ...more) =>
    json({
      amount: { type: "integer", "x-outbox": { unit, currency: "EUR" } },
      ...Object.fromEntries(more.map((name) => [name, { type: "string" }])),
    }),
  PROTOBUF: (unit, ...more) =>
    proto(`import "outbox/v1/annotations.proto";
message Payment {
  int32 amount = 1 [(outbox.v1.field) = { unit: "${unit}", currency: "EUR" }];
  ${more.map((name, index) => `string ${name} = ${index + 2};`).join(" ")}
}`),
};
export const cents = (...more) => payments.AVRO("money.minor", ...more);
export const euros = (...more) => payments.AVRO("money.major", ...more);

/** Shorthands over a registry's `call`. */
export function apiOf(registry, options) {
  const call = (method, path, body) => registry.call(method, path, body, options);
  const ok = async (...args) => {
    const { status, body } = await call(...args);
    expect(status, `${args[0]} ${args[1]}: ${JSON.stringify(body)}`).toBe(200);
    return body;
  };
  const versions = (subject, query = "") => `/subjects/${encodeURIComponent(subject)}/versions${query}`;
  return {
    call,
    ok,
    get: (path) => ok("GET", path),
    /** The error code, which starts with the status. */
    async code(...args) {
      const { status, body } = await call(...args);
      expect(String(body.error_code).slice(0, 3), JSON.stringify(body)).toBe(String(status));
      return body.error_code;
    },
    register: (subject, schema, query) => ok("POST", versions(subject, query), schema),
    /** The rules that refuse a registration. */
    async refused(subject, schema, query) {
      const { status, body } = await call("POST", versions(subject, query), schema);
      expect(status, JSON.stringify(body)).toBe(409);
      return body.findings.map(({ rule }) => rule);
    },
  };
}

/** One server for a `describe` block. */
export function useRegistry(options = async () => ({})) {
  const registry = {};
  beforeAll(async () => void Object.assign(registry, await launchRegistry(await options())));
  afterAll(() => registry.stop?.());
  return registry;
}

/** Runs the tests once on each store. */
export function onBothStores(flags, tests) {
  describe("on SQLite", () => tests(useRegistry(async () => ({ flags }))));
  describePostgres("on PostgreSQL", () => {
    const postgres = usePostgres();
    tests(useRegistry(async () => ({ flags, db: postgres.url })));
  });
}
