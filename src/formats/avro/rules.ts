import type { Rule } from "../../model/finding.js";

export const avroRules = {
  invalidDefault: {
    id: "schema/avro-invalid-default",
    severity: "error",
    summary: "A default is not a value of its Avro type.",
    reason: "Readers refuse the schema, or fail on the first event that needs the default.",
    example: '{ "name": "attempts", "type": "int", "default": "1" }',
    fix: "Give a default of the field's type, or remove it.",
  },
  unionDefault: {
    id: "schema/avro-union-default",
    severity: "warning",
    summary: "A union's default is a value of a branch other than the first.",
    reason: "The specification long required the first branch, and readers that follow it refuse the schema.",
    example: '{ "name": "note", "type": ["string", "null"], "default": null }',
    fix: "Move the default's branch to the front of the union. That is a compatible change.",
  },
  invalidName: {
    id: "schema/avro-invalid-name",
    severity: "error",
    summary: "A name or symbol is not one that Avro allows, or an alias already names another field or union branch.",
    reason: "Other Avro readers and schema registries refuse the schema, or cannot tell which field is meant.",
    example: '{ "name": "unit-price", "type": "long" }',
    fix: "Use letters, digits and _, with no digit first, and give each name to one field.",
  },
  ignoredAttribute: {
    id: "schema/avro-ignored-attribute",
    severity: "warning",
    summary: "An attribute is misspelt, misplaced or invalid, so readers ignore it.",
    reason: "Avro takes any unknown attribute as a comment, so the default or logical type that was meant is absent.",
    example: '{ "name": "paid_at", "type": "long", "logicalType": "timestamp-millis" }',
    fix: "Correct the attribute, or move it to where it applies.",
  },
  openWithoutDefault: {
    id: "schema/avro-open-without-default",
    severity: "warning",
    summary: "An Avro enum is marked `open` but has no `default`.",
    reason: "Generated readers keep an unknown symbol, but every other Avro reader throws on it.",
    example:
      '{ "name": "status", "x-outbox": { "open": true },\n  "type": { "type": "enum", "name": "Status", "symbols": ["FINAL"] } }',
    fix: 'Set the enum\'s "default" to a symbol such as UNKNOWN. A released enum cannot gain one while old readers lack it: use a symbol that it has, or waive this until `oldestReader` is the open version.',
  },
  nameChanged: {
    id: "structure/name-changed",
    severity: "error",
    summary: "An Avro record, enum or fixed has a full name that the reader does not know.",
    reason: "Avro readers match named types by name, and some by namespace too. Only the reader's aliases count.",
    example: '- "name": "PaymentSettled", "namespace": "shop"\n+ "name": "PaymentSettled", "namespace": "billing"',
    fix: 'Keep the full name. Listing the old one in "aliases" lets new readers read old events, but not the reverse.',
  },
  aliasAmbiguous: {
    id: "structure/alias-ambiguous",
    severity: "error",
    summary: "Through its aliases, one of the reader's fields matches several written fields.",
    reason: "Readers refuse to choose between the written fields.",
    example:
      '- { "name": "fee", "type": "long" }, { "name": "charge", "type": "long" }\n+ { "name": "charge", "aliases": ["fee"], "type": "long" }',
    fix: "Remove the alias that names a field which was written beside this one.",
  },
  logicalTypeChanged: {
    id: "structure/logical-type-changed",
    severity: "error",
    summary: "The reader gives the written bytes another logical type.",
    reason: "Avro's resolution looks only at the underlying type, so the reader silently takes another time or amount.",
    example:
      '- { "type": "long", "logicalType": "timestamp-millis" }\n+ { "type": "long", "logicalType": "timestamp-micros" }',
    fix: "Add a new field and keep writing this one, or break on purpose with `release --breaking`.",
  },
} satisfies Record<string, Rule>;
