import type { Client } from "pg";
import { exactRows, type OutboxTable, placesAndIds } from "../table.js";
import { unawaited } from "../timing.js";

interface Sent {
  readonly place: string;
  readonly id: string;
  readonly aggregate: string;
}

/** Sending waits when so many rows wait to be marked. It bounds what a crash repeats. */
const MOST_WAITING = 8000;

/** Marks rows as published. A row that was changed since it was read stays unpublished, and is sent as it now is. */
export type Marker = (rows: readonly Sent[]) => Promise<void>;

export async function openMarker(client: Client, { sql, columns, rowId }: OutboxTable): Promise<Marker> {
  const update = `UPDATE ${sql} SET ${columns.published.sql} = now() WHERE ${exactRows(rowId)}`;
  // A relay that can send and not mark would repeat the same rows without end.
  await client.query(update, placesAndIds([]));
  return async (rows) => {
    const { rowCount } = await client.query(update, placesAndIds(rows));
    if (rowCount === 0)
      throw new Error("rows were sent but not marked: another relay, a trigger or a policy intervened");
  };
}

/**
 * Marks in the background. Rows that come meanwhile share the next statement, which costs less for each. No row is marked
 * before an earlier one of its aggregate, so what a crash repeats ends with the aggregate's latest version.
 */
export class MarkQueue {
  #waiting: Sent[] = [];
  #marking = Promise.resolve();
  /** The rows of the background's latest statement. */
  #taken: readonly Sent[] = [];

  constructor(
    private readonly mark: Marker,
    /** Marks on another connection, when sending would otherwise only wait. */
    private readonly help: Marker,
  ) {}

  /** Calls must not overlap. */
  async add(rows: readonly Sent[]): Promise<void> {
    if (this.#waiting.length === 0 && rows.length > 0)
      this.#marking = unawaited(this.#marking.then(() => this.#markWaiting()));
    // Without their payloads.
    for (const { place, id, aggregate } of rows) this.#waiting.push({ place, id, aggregate });
    if (this.#waiting.length < MOST_WAITING) return;
    await this.#shareWaiting();
    if (this.#waiting.length >= MOST_WAITING) await this.#marking;
  }

  async done(): Promise<void> {
    await this.#shareWaiting();
    await this.#marking;
  }

  async #markWaiting(): Promise<void> {
    this.#taken = this.#waiting.splice(0);
    if (this.#taken.length > 0) await this.mark(this.#taken);
  }

  /** The background keeps half, so that it is not idle meanwhile, and each aggregate that it has begun. */
  async #shareWaiting(): Promise<void> {
    const kept = [...this.#taken, ...this.#waiting.slice(0, this.#waiting.length >> 1)];
    const begun = new Set(kept.map(({ aggregate }) => aggregate));
    const others = this.#waiting.filter(({ aggregate }) => !begun.has(aggregate));
    this.#waiting = this.#waiting.filter(({ aggregate }) => begun.has(aggregate));
    if (others.length > 0) await this.help(others);
  }
}
