import type { Row, RowOrigin } from "../model/row.js";
import type { Envelope } from "../runtime/envelope.js";
import { DecodeError } from "../runtime/errors.js";
import type { RowBatch, SourceOptions, UnreadableRow } from "./part.js";

export function rowOf(envelope: Envelope, origin: RowOrigin): Row {
  const row = envelope as Envelope & { origin: RowOrigin };
  row.origin = origin;
  return row as Row;
}

export class Batch implements RowBatch {
  readonly rows: Row[] = [];
  readonly unreadable: UnreadableRow[] = [];
  readonly #since: string | undefined;

  constructor({ since }: SourceOptions) {
    this.#since = since;
  }

  add(envelope: Envelope | undefined, origin: RowOrigin): void {
    if (envelope === undefined) return;
    if (this.#since !== undefined && envelope.occurredAt !== undefined && envelope.occurredAt < this.#since) return;
    this.rows.push(rowOf(envelope, origin));
  }

  /** Whether `add` keeps every row of that date. */
  keepsAllOf(date: string | undefined): boolean {
    return this.#since === undefined || date === undefined || date > this.#since;
  }

  /** Notes a record that the envelope reader refused. Any other error is thrown again. */
  refuse(error: unknown, origin: RowOrigin): void {
    if (!(error instanceof DecodeError)) throw error;
    this.unreadable.push({ origin, reason: error.message });
  }
}
