import type { Rule } from "../../model/finding.js";

const KEEP_OR_ADD =
  "Keep the constraint as it was and put the new data in a new field, or break on purpose with `release --breaking`.";

export const jsonSchemaRules = {
  unknownKeyword: {
    id: "schema/unknown-keyword",
    severity: "warning",
    summary: "A JSON Schema has a keyword or format that validators do not know.",
    reason: "Validators skip what they do not know, so a misspelt constraint constrains nothing.",
    example: '{ "type": "string", "mexLength": 64 }',
    fix: "Correct the spelling, or start the name of a keyword of your own with `x-`.",
  },
  ignoredKeyword: {
    id: "schema/ignored-keyword",
    severity: "warning",
    summary: "A JSON Schema keyword has no effect where it stands.",
    reason: "It reads like a constraint, but its draft lacks it, or it needs another keyword beside it.",
    example: '{ "$schema": "http://json-schema.org/draft-07/schema#", "unevaluatedProperties": false }',
    fix: "Add what the keyword needs, or remove it.",
  },
  malformedKeyword: {
    id: "schema/malformed-keyword",
    severity: "error",
    summary: "A JSON Schema keyword has a value that the specification does not allow.",
    reason: "Validators refuse such a schema or guess at it, so nothing can be proven about it.",
    example: '{ "type": "string", "maxLength": "64" }',
    fix: "Give the keyword a value of the kind that the message names.",
  },
  annotationUnread: {
    id: "schema/annotation-unread",
    severity: "error",
    summary: "An `x-outbox` annotation stands where no comparison would see it change.",
    reason: "It looks like a guard on the value's meaning, and is none.",
    example: '{ "oneOf": [{ "const": 0 }, { "const": 60, "x-outbox": { "unit": "s" } }] }',
    fix: "Put the annotation on the field itself, beside its `allOf`, `anyOf` or `oneOf`.",
  },
  stringNarrowed: {
    id: "structure/string-narrowed",
    severity: "error",
    summary: "The writer can write a string whose length, pattern or format the reader rejects.",
    reason: "A reader that validates refuses the whole event for one such string.",
    example: '- "maxLength": 255\n+ "maxLength": 64',
    fix: KEEP_OR_ADD,
  },
  arrayNarrowed: {
    id: "structure/array-narrowed",
    severity: "error",
    summary: "The writer can write an array whose length or mix of items the reader rejects.",
    reason: "Each item may be valid, and the event still fails on their number, a repeat or a missing one.",
    example: '  "type": "array",\n+ "uniqueItems": true',
    fix: KEEP_OR_ADD,
  },
  propertyRejected: {
    id: "structure/property-rejected",
    severity: "error",
    summary: "The writer can write a property, or a number of them, that the reader does not allow.",
    reason: "A closed object refuses every event with a property that it does not list, even an optional one.",
    example: '  "additionalProperties": false,\n  "properties": {\n+   "note": { "type": "string" }',
    fix: "Keep every property that was ever written. To add properties, release the object without `additionalProperties: false`; once every reader has that version, set the event's `oldestReader` to it.",
  },
  variantRejected: {
    id: "structure/variant-rejected",
    severity: "error",
    summary:
      "The writer can write a value that fits no branch of the reader's union, fits two of a `oneOf`, or fits its `not`.",
    reason: "The reader cannot tell which kind of value it has, and refuses the event.",
    example: '  "oneOf": [\n    { "$ref": "card.json" },\n+   { "$ref": "wallet.json" }',
    fix: "Keep every variant that was ever written, each apart from the others. Publish a new variant in a new field or event.",
  },
} satisfies Record<string, Rule>;
