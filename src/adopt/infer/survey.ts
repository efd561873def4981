import { setImmediate } from "node:timers/promises";
import { InputError } from "../../model/input-error.js";
import { isJsonObject } from "../../model/json.js";
import type { Row } from "../../model/row.js";
import { compareText, grouped } from "../../model/words.js";
import type { ScanOptions } from "../../replay/stream/scan.js";
import { readRows, type SourceOptions, type UnreadableRow, unreadableError } from "../../rows/index.js";
import { DecodeError } from "../../runtime/errors.js";
import { parseJsonPayload } from "../../runtime/json-read.js";
import { decodePayload, type PayloadDecoders } from "../../runtime/payload.js";
import { Place, type Sighting } from "./place.js";

const MAX_EVENTS = 2000;
const MAX_NESTED_FIELDS = 10_000;
const MAX_VERSION = 100;
const EVENT_TYPE = /^[^\p{Cc}\s][^\p{Cc}]{0,199}$/u;
const WHOLE_WITH_POINT = /"([\w-]{1,64})"\s*:\s*-?\d+\.0+\s*[,}]/g;

/** What the rows of one event type are like. */
export class EventSurvey {
  /** Those with a payload, JSON or not. */
  rows = 0;
  /** Those that name their aggregate. */
  keyed = 0;
  /** Of the payloads that are JSON objects or arrays. */
  readonly payloads = new Place();
  /** How many rows name each schema version. */
  readonly versions = new Map<number, number>();
  /** How often a field of each name was written as `12.00`, which parses to an integer. */
  readonly pointed = new Map<string, number>();
  readonly #sighting: Sighting = { at: 0, aggregateId: undefined, room: MAX_NESTED_FIELDS };
  readonly #decoders: PayloadDecoders<unknown> = {
    format: "json-schema",
    value: (value) => value,
    text: (text) => this.#parse(text),
  };

  constructor(readonly event: string) {}

  add({ payload, schemaVersion: version, occurredAt, kafka, aggregateId = kafka?.key }: Row): void {
    if (!payload) return;
    this.rows++;
    if (version !== undefined && version <= MAX_VERSION)
      this.versions.set(version, (this.versions.get(version) ?? 0) + 1);
    let value: unknown;
    try {
      value = decodePayload(payload, this.#decoders);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
    }
    if (!isJsonObject(value) && !Array.isArray(value)) return;
    if (aggregateId !== undefined) this.keyed++;
    this.#sighting.aggregateId = aggregateId;
    this.#sighting.at = occurredAt === undefined ? this.rows : Date.parse(occurredAt);
    this.payloads.observe(value, this.#sighting);
  }

  #parse(text: string): unknown {
    const value = parseJsonPayload(text);
    if (/\.0+\s*[,}]/.test(text))
      for (const [, name = ""] of text.matchAll(WHOLE_WITH_POINT)) {
        const count = this.pointed.get(name);
        if (count !== undefined) this.pointed.set(name, count + 1);
        else if (this.pointed.size < MAX_NESTED_FIELDS) this.pointed.set(structuredClone(name), 1);
      }
    return value;
  }
}

/** Reads a source once. Gives a survey for each event type, the one with the most rows first. */
export async function surveyRows(source: string, options: SourceOptions & ScanOptions): Promise<EventSurvey[]> {
  const { onProgress, ...reading } = options;
  const events = new Map<string, EventSurvey>();
  const start = (type: string): EventSurvey | undefined => {
    if (!EVENT_TYPE.test(type)) return undefined;
    if (events.size === MAX_EVENTS)
      throw new InputError(`the rows name more than ${grouped(MAX_EVENTS)} event types.`, {
        fix: "If another column holds the type, name it with --column eventType=NAME.",
      });
    // A copy, since a slice would keep its whole batch alive.
    const survey = new EventSurvey(structuredClone(type));
    events.set(survey.event, survey);
    return survey;
  };
  let count = 0;
  let firstUnreadable: UnreadableRow | undefined;
  for await (const { rows, unreadable } of readRows(source, reading)) {
    firstUnreadable ??= unreadable[0];
    for (const row of rows) if (row.eventType) (events.get(row.eventType) ?? start(row.eventType))?.add(row);
    count += rows.length;
    onProgress?.({ rows: count });
    // Files are read synchronously, so let an interrupt in.
    await setImmediate();
  }
  if (events.size > 0) return [...events.values()].sort((a, b) => b.rows - a.rows || compareText(a.event, b.event));
  if (count > 0)
    throw new InputError("no row names an event type.", {
      fix: "Name its column with --column eventType=NAME, or give all rows one with --event TYPE.",
    });
  if (firstUnreadable) throw unreadableError(firstUnreadable);
  throw new InputError("there are no rows to infer schemas from.", {
    fix: "If published rows are deleted from the table, read the topic: --from kafka://host:port/topic.",
  });
}
