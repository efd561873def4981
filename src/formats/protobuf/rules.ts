import type { Rule } from "../../model/finding.js";

export const protobufRules = {
  fieldRenumbered: {
    id: "structure/number-changed",
    severity: "error",
    summary: "A Protobuf field or enum value kept its name but has another number.",
    reason: "The binary wire holds only numbers, so the reader loses the value or takes it for something else.",
    example: "- int64 fee = 2;\n+ string region = 2;\n+ int64 fee = 3;",
    fix: "Give it back its number. Something new takes a number and a name that were never used.",
  },
  jsonNameChanged: {
    id: "structure/json-name-changed",
    severity: "error",
    summary: "A Protobuf field or enum value has another name in ProtoJSON.",
    reason: "ProtoJSON holds names, and a reader skips those that it does not know, so the value is silently lost.",
    example: "- string merchant_id = 2;\n+ string counterparty = 2;",
    fix: 'Keep the name. If no payload was ever stored as JSON, waive this; versions that say `encoding: "binary"` are not held to it.',
  },
  cardinalityChanged: {
    id: "structure/cardinality-changed",
    severity: "error",
    summary: "A Protobuf field moved between a single value, a list and a map.",
    reason: "A reader of one value keeps only the last of many, and ProtoJSON spells the three differently.",
    example: "- repeated string tags = 4;\n+ string tags = 4;",
    fix: "Add a new field and keep writing this one, or break on purpose with `release --breaking`.",
  },
  oneofConflict: {
    id: "structure/oneof-conflict",
    severity: "error",
    summary: "The writer can set two fields that share a oneof in the reader.",
    reason: "A binary reader keeps only the last of them, and a ProtoJSON reader rejects the event.",
    example:
      "- optional int64 card = 2;\n- optional int64 bank = 3;\n+ oneof source { int64 card = 2; int64 bank = 3; }",
    fix: "Leave existing fields in the oneof that they were in, or in none. An invariant can say that only one is set.",
  },
  presenceChanged: {
    id: "structure/presence-changed",
    severity: "error",
    summary: "The writer leaves a zero value out, and the reader takes that to mean that there is no value.",
    reason:
      'A field without presence never writes 0, false or "". To a reader with presence, a fee of 0 is a missing fee.',
    example: "- int64 fee = 5;\n+ optional int64 fee = 5;",
    fix: "Add a new `optional` field and keep writing this one.",
  },
  fallbackChanged: {
    id: "structure/unset-value-changed",
    severity: "error",
    summary: "A Protobuf field that was not written stands for another value in the reader.",
    reason: "Defaults are not on the wire: each side takes its own, from `default` or from the enum's first value.",
    example: "- enum Tier { BASIC = 1; GOLD = 2; }\n+ enum Tier { GOLD = 2; BASIC = 1; }",
    fix: "Keep the default, and keep an enum's first value first.",
  },
  reservedReused: {
    id: "structure/reserved-reused",
    severity: "error",
    summary: "A Protobuf number or name that was reserved is in use again.",
    reason: "Events from before it was reserved still hold it, and would be read as the new field or value.",
    example: "- reserved 16;\n+ int32 retries = 16;",
    fix: "Take a number and a name that were never used, and put the reservation back.",
  },
  reservationDropped: {
    id: "structure/reservation-dropped",
    severity: "error",
    summary: "A Protobuf number or name is no longer reserved.",
    reason: "The reservation is all that stops the compiler from handing it to a new field, while old events hold it.",
    example: '- reserved 16;\n- reserved "hold";',
    fix: "Put the reservation back.",
  },
} satisfies Record<string, Rule>;
