import type { Rule } from "./finding.js";
import type { SourceLocation } from "./location.js";
import type { Payload } from "./row.js";

export type ObjectModel = "declared" | "open";
export type Encoding = "binary" | "json" | "both";

/** The one structural question, "can this reader read that writer?", is asked with these. */
export interface ReadOptions {
  readonly objects: ObjectModel;
  readonly encoding: Encoding;
  /** What messages call the two sides: "v1", "this change". */
  readonly labels: { readonly writer: string; readonly reader: string };
  /** The side whose field names go into paths. */
  readonly newer: "writer" | "reader";
  /** Stored payloads that may be shown. One that the writer accepts and that shows the break is the best witness. */
  readonly stored?: () => readonly Payload[];
}

/** Something that the writer can write and the reader rejects or misreads, or a part that could not be decided. */
export interface StructuralBreak {
  readonly rule: Rule;
  readonly path: string;
  /** What changed, free of labels and positions, such as "int64 > uint32". */
  readonly change: string;
  readonly message: string;
  readonly fix?: string;
  /** Absent if no payload can show it, as when it is undecided. `outcome` is the reader's error, or the different value that it reads. */
  readonly witness?: { readonly payload: unknown; readonly outcome: string };
  /** In the newer schema; by default, where `path` leads. */
  readonly location?: SourceLocation;
}

const ADD_A_FIELD = "Add a new field and keep writing this one, or break on purpose with `release --breaking`.";

/** The structural rules that more than one format reports. */
export const structureRules = {
  typeChanged: {
    id: "structure/type-changed",
    severity: "error",
    summary: "The writer can write a value of a type that the reader rejects or misreads.",
    reason: "A reader that meets the other type fails on the event, or silently takes a different value from it.",
    example: "- string merchant_id = 2;\n+ int64 merchant_id = 2;",
    fix: ADD_A_FIELD,
  },
  rangeNarrowed: {
    id: "structure/range-narrowed",
    severity: "error",
    summary: "The writer can write a number that the reader cannot hold.",
    reason: "Values outside the reader's range or precision are rejected, wrapped around or rounded.",
    example: "- int64 amount = 3;\n+ uint32 amount = 3;",
    fix: ADD_A_FIELD,
  },
  requiredMissing: {
    id: "structure/required-missing",
    severity: "error",
    summary: "The reader requires a field that the writer may leave out.",
    reason: "Every event written without the field fails to decode, and stored events never gain it.",
    example: '- "required": ["id"]\n+ "required": ["id", "region"]',
    fix: "Make a new field optional or give it a default. Keep writing a field that old readers require, until `oldestReader` or `release --breaking` leaves them behind.",
  },
  enumValueUnknown: {
    id: "structure/enum-value-unknown",
    severity: "error",
    summary: "The writer can write an enum value that the reader does not know.",
    reason: "A reader that does not expect new values rejects the event or takes another value in its place.",
    example: '- "enum": ["FINAL", "HELD"]\n+ "enum": ["FINAL", "HELD", "DISPUTED"]',
    fix: "Keep every value that was ever written. To add values, release the field as `open`; once every reader has that version, set the event's `oldestReader` to it.",
  },
  formatChanged: {
    id: "structure/format-changed",
    severity: "error",
    summary: "The event moved to another schema format, or to a Protobuf encoding that its readers do not expect.",
    reason: "The formats encode values differently, so neither side's decoder reads the other's bytes.",
    example: "- schemas/OrderPlaced.avsc\n+ schemas/order_placed.proto",
    fix: "Publish the new format as a new event type, or break on purpose with `release --breaking`.",
  },
  undecided: {
    id: "structure/undecided",
    severity: "error",
    summary: "The change could be proven neither compatible nor breaking.",
    reason: "A gate that passes what it cannot prove would pass harmful changes too.",
    example: '- "pattern": "^(a+)\\\\1$"\n+ "pattern": "^(a*)\\\\1$"',
    fix: "Simplify the part that the message names, or review it yourself and accept it with `waive`.",
  },
} satisfies Record<string, Rule>;
