import type { Json } from "./json.js";

/**
 * A payload with its text wrappers (base64, hex) taken off. Bytes keep any Confluent prefix until they are decoded,
 * since bare Avro can begin with 0x00 too.
 */
export type Payload =
  | { readonly kind: "bytes"; readonly bytes: Uint8Array; readonly framed?: boolean }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "value"; readonly value: Json };

/** Where a row came from: a file and line, a table and key, or a topic and offset. Never holds a password. */
export interface RowOrigin {
  readonly source: string;
  readonly line?: number;
  readonly position?: string;
}

/** One stored event, whatever table, dump or topic it came from. */
export interface Row {
  /** Absent where the record names none; its schema id or `--event` then tells. */
  readonly eventType?: string;
  readonly eventId?: string;
  /** A CloudEvent's source, within which its id is unique. */
  readonly eventSource?: string;
  readonly aggregateId?: string;
  readonly aggregateType?: string;
  readonly aggregateVersion?: number | bigint;
  readonly schemaVersion?: number;
  readonly minReader?: number;
  /** The id in the payload's Confluent framing. */
  readonly schemaId?: number;
  /** `schemaVersion` was looked up by that id. */
  readonly identified?: boolean;
  /** The schema's GUID, from Confluent's header. */
  readonly schemaGuid?: string;
  /** Lets a reader decode Avro binary of a version newer than any that it knows. */
  readonly writerLayout?: string;
  /** ISO 8601, in UTC. */
  readonly occurredAt?: string;
  /** Absent for a tombstone or a NULL column. */
  readonly payload?: Payload;
  /** The row had no payload column, so the payload is the row less the columns above. */
  readonly flat?: boolean;
  /** Absent where the layout does not record delivery. */
  readonly published?: boolean;
  readonly kafka?: {
    readonly topic?: string;
    readonly partition?: number;
    readonly offset?: string;
    readonly key?: string;
  };
  readonly origin: RowOrigin;
}
