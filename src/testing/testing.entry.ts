import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { canonicalJson } from "../model/json.js";
import { type Kinds, requireKinds, text } from "../model/options.js";
import { LAYOUTS } from "../runtime/envelope-layouts.js";
import { plainName } from "../runtime/envelope-values.js";

export interface SampleOptions {
  /** Becomes the event id. A sample with a fixture's id is the same scenario, and is compared with it value by value. */
  readonly scenario?: string;
  /** By default, what `OUTBOX_SCHEMA_SAMPLES` names. With neither, nothing is recorded. */
  readonly file?: string;
}

const OPTIONS: Kinds<SampleOptions> = { scenario: text, file: text };

/** What a dump of the outbox would hold: bytes as base64, times as ISO 8601, and integers exact. */
function stored(value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(stored);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, stored(inner)]));
}

function named(row: object, scenario: string): object {
  const names = Object.keys(row).map(plainName);
  // Some layouts, such as CloudEvents, go by `id` alone. In a flat row that may be a field of the event.
  const hasLayout = LAYOUTS.some(({ marks }) => marks.every((mark) => names.includes(mark)));
  const columns = Object.entries(row)
    .filter(([name]) => plainName(name) !== "eventid")
    .map(([name, value]) => [name, hasLayout && plainName(name) === "id" ? scenario : value]);
  return { eventId: scenario, ...Object.fromEntries(columns) };
}

/**
 * Appends an outbox row that a producer's test emitted to the samples for `check --samples`, and gives the row back.
 * Each row is one append, so tests in several processes can share the file.
 */
export function recordSample<Row extends object>(row: Row, options: SampleOptions = {}): Row {
  requireKinds(options, OPTIONS);
  const { scenario, file = process.env.OUTBOX_SCHEMA_SAMPLES } = options;
  if (!file) return row;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${canonicalJson(stored(scenario === undefined ? row : named(row, scenario)))}\n`);
  return row;
}
