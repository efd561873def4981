import type { Rule } from "../model/finding.js";

const NEW_FIELD =
  "Add a new field and keep writing this one, or use `release --breaking`. If only the label was wrong: `release --correct`.";

export const semanticsRules = {
  unitChanged: {
    id: "semantics/unit-changed",
    severity: "error",
    summary: "A number counts another unit than it did.",
    reason: "The bytes still parse, so every reader accepts the value and is wrong by the ratio of the two units.",
    example:
      '- int64 amount = 2 [(outbox.v1.field) = { unit: "money.minor" }];\n+ int64 amount = 2 [(outbox.v1.field) = { unit: "money.major" }];',
    fix: NEW_FIELD,
  },
  scaleChanged: {
    id: "semantics/scale-changed",
    severity: "error",
    summary: "A number's decimal point moved.",
    reason: "The same digits now stand for a value that is a power of ten larger or smaller.",
    example: '- "x-outbox": { "unit": "1", "scale": 4 }\n+ "x-outbox": { "unit": "1", "scale": 6 }',
    fix: NEW_FIELD,
  },
  currencyChanged: {
    id: "semantics/currency-changed",
    severity: "error",
    summary: "An amount is in another currency, or takes its currency from another field.",
    reason: "Stored amounts would be read in a currency that they were not written in.",
    example: '- "x-outbox": { "currencyField": "currency" }\n+ "x-outbox": { "currencyField": "payout_currency" }',
    fix: NEW_FIELD,
  },
  zoneChanged: {
    id: "semantics/zone-changed",
    severity: "error",
    summary: "A local date or time is in another time zone.",
    reason: "The same text names another moment, so events move across days and cut-offs.",
    example: '- "x-outbox": { "zone": "UTC" }\n+ "x-outbox": { "zone": "Europe/Berlin" }',
    fix: NEW_FIELD,
  },
  meaningChanged: {
    id: "semantics/meaning-changed",
    severity: "error",
    summary: "A field or enum value has a new `meaning` label, or words that contradict its old ones.",
    reason: "It stands for something else, while readers go on treating it as before.",
    example: '- "x-outbox": { "meaning": "gross" }\n+ "x-outbox": { "meaning": "after-discount" }',
    fix: NEW_FIELD,
  },
  meaningRemoved: {
    id: "semantics/meaning-removed",
    severity: "error",
    summary:
      "The schema no longer says something that it said: a unit, scale, currency, zone, label, key, `open` or `sensitive`.",
    reason: "Without it, nothing shows that the value still means what readers were told.",
    example: '- int64 tax = 8 [(outbox.v1.field) = { unit: "money.minor", currency: "EUR" }];\n+ int64 tax = 8;',
    fix: "Say it again, best as an annotation. If it was never true: `release --correct`.",
  },
  defaultChanged: {
    id: "semantics/default-changed",
    severity: "error",
    summary: "A field's default changed or went away.",
    reason: "Every stored event that left the field out would read as another value than its producer meant.",
    example: '- "attempts": { "type": "integer", "default": 1 }\n+ "attempts": { "type": "integer", "default": 3 }',
    fix: "Keep the default, and have producers write the new value explicitly.",
  },
  keyChanged: {
    id: "semantics/key-changed",
    severity: "error",
    summary: "Another field holds the aggregate id.",
    reason: "The key picks the Kafka partition, so old and new events of one aggregate lose their order.",
    example:
      '- option (outbox.v1.event) = { key: "payment_id" };\n+ option (outbox.v1.event) = { key: "merchant_id" };',
    fix: "Keep the key, and publish events of the other aggregate as a new type. If only the label was wrong: `release --correct`.",
  },
  kindChanged: {
    id: "semantics/kind-changed",
    severity: "error",
    summary: "The event changed between `delta` and `snapshot`.",
    reason: "Consumers apply every delta but only the latest snapshot, so they would drop changes or count them twice.",
    example: '- "x-outbox": { "kind": "delta" }\n+ "x-outbox": { "kind": "snapshot" }',
    fix: "Publish the other kind as a new event type. If only the label was wrong: `release --correct`.",
  },
  invariantRemoved: {
    id: "semantics/invariant-removed",
    severity: "error",
    summary: "An invariant is gone or weaker, though its fields remain.",
    reason: "Readers were promised that it holds, and may compute one field from the others.",
    example: '- "invariants": ["amount == net + fee"]\n+ "invariants": ["amount >= net"]',
    fix: "Keep it, and add others beside it; to loosen it, `release --breaking`. If it was never true: `release --correct`.",
  },
  fieldRemoved: {
    id: "semantics/field-removed",
    severity: "error",
    summary: "A field is gone that someone may still read.",
    reason: "Events without it still parse, so its readers silently get a default in place of the value.",
    example: "- optional int32 hold = 16;\n+ reserved 16;",
    fix: "Release the field as deprecated first, or declare every consumer and set the event's `consumersComplete`.",
  },
  replacementUnfilled: {
    id: "semantics/replacement-unfilled",
    severity: "warning",
    summary: "A field replaces a deprecated one, and older rows would be read without the value that they hold.",
    reason:
      "Nothing copies a value from the old field to the new one, so a reader of the new one gets a zero or nothing.",
    example: '+ int64 wait_ms = 2;\n+ invariants: ["wait_ms == wait_s * 1000"]',
    fix: "Make the new field optional, and keep the old one while anyone replays its rows.",
  },
  enumValueRemoved: {
    id: "semantics/enum-value-removed",
    severity: "error",
    summary: "An Avro enum with a `default` lost a symbol.",
    reason: "Stored events that hold the symbol still decode, and silently read as the default.",
    example:
      '- "symbols": ["UNKNOWN", "FINAL", "HELD"], "default": "UNKNOWN"\n+ "symbols": ["UNKNOWN", "FINAL"], "default": "UNKNOWN"',
    fix: "Keep the symbol, and stop writing it.",
  },
  numberReused: {
    id: "semantics/number-reused",
    severity: "error",
    summary:
      "A field or enum value takes the Protobuf number of another thing, such as one that an earlier version removed.",
    reason: "Stored events still carry the old field under that number, and would be read as the new one.",
    example: "  // v1: int32 hold = 16;  v2: removed\n+ int32 priority = 16;",
    fix: "Give the new field a number that was never used, and reserve the old one.",
  },
  eventRemoved: {
    id: "semantics/event-removed",
    severity: "error",
    summary: "A released event has no schema any more.",
    reason: "Its consumers would wait for events that never come, with no error to tell them.",
    example: "- schemas/PaymentRefunded.avsc",
    fix: "Restore the schema; after a rename, keep the old name as the annotation's `type`. To end the event, run `retire`.",
  },
} satisfies Record<string, Rule>;

export const schemaRules = {
  repeatedKey: {
    id: "schema/repeated-key",
    severity: "warning",
    summary: "An object in a JSON Schema or Avro file has a key twice, as a merge can leave it.",
    reason: "Only the last one counts, so the property, constraint or annotation in the first is lost.",
    example: '"amount": { "x-outbox": { "unit": "money.minor" }, "x-outbox": { "meaning": "gross" } }',
    fix: "Join the two, or remove one.",
  },
  unknownAnnotation: {
    id: "schema/unknown-annotation",
    severity: "error",
    summary: "An annotation has a key that does not exist, or that belongs elsewhere.",
    reason: "A misspelt key protects nothing, while its author believes that it does.",
    example: '"x-outbox": { "units": "ms" }',
    fix: "Use a key from docs/annotations.md.",
  },
  invalidAnnotation: {
    id: "schema/invalid-annotation",
    severity: "error",
    summary:
      "An annotation's value is of the wrong kind, or names a currency, zone, field or enum value that does not exist.",
    reason: "The rules cannot compare or enforce what they cannot understand.",
    example: '"x-outbox": { "unit": "money.minor", "currencyField": "no_such_field" }',
    fix: "Correct the value; docs/annotations.md lists what each key takes.",
  },
  unknownUnit: {
    id: "schema/unknown-unit",
    severity: "error",
    summary: "A unit is neither `money.*`, `epoch.*` nor a UCUM code.",
    reason: "Units are compared by what they measure, which takes one agreed spelling.",
    example: '"x-outbox": { "unit": "money.minr" }',
    fix: "Use `money.minor`, `money.major`, `epoch.<d|s|ms|us|ns>`, or a UCUM code such as `ms`, `kg` or `{request}/s`.",
  },
  unitConflict: {
    id: "schema/unit-conflict",
    severity: "warning",
    summary:
      "A field's annotation, type, name and description do not give the same unit. It is an error if the type disagrees.",
    reason:
      "People trust the name and description, libraries the type and the gate the annotation, so one of them is misled.",
    example: 'int32 timeout_ms = 1 [(outbox.v1.field) = { unit: "s" }];',
    fix: "Correct whichever is wrong.",
  },
  invalidInvariant: {
    id: "schema/invalid-invariant",
    severity: "error",
    summary: "An invariant is not a CEL condition over the event's fields.",
    reason: "An invariant that cannot be evaluated holds nothing.",
    example: '"invariants": ["amount == net + fees"]',
    fix: "Name fields as the schema does, and make the expression true or false.",
  },
  unitMissing: {
    id: "schema/unit-missing",
    severity: "note",
    summary: "Numeric fields have no declared or inferred unit.",
    reason: "A change of unit cannot be caught on a field whose unit was never known.",
    example: "int64 amount = 2;",
    fix: 'Annotate each with its `unit`; for a count or an id, use "1". `capture` keeps small numbers that have a unit, so mark a secret `sensitive` too.',
  },
} satisfies Record<string, Rule>;
