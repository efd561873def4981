import type { Client } from "pg";
import { configure } from "../database.js";
import { exactRows, type OutboxTable } from "../table.js";
import { unawaited } from "../timing.js";

interface Sent {
  readonly place: string;
  readonly id: string;
}

/** Sending waits when so many rows wait to be marked. It bounds what a crash repeats. */
const MOST_UNMARKED = 10_000;

/** Marks rows as published. A row that was changed since it was read stays unpublished, and is sent as it now is. */
export type Marker = (rows: readonly Sent[]) => Promise<void>;

export async function openMarker(client: Client, { sql, columns }: OutboxTable): Promise<Marker> {
  // The planner would rather scan a table than fetch a thousand places. A mark that a crash undoes costs a duplicate.
  await configure(client, { enable_seqscan: "off", jit: "off", synchronous_commit: "off" });
  const update = `UPDATE ${sql} SET ${columns.published.sql} = now() WHERE ${exactRows(columns.id.sql)}`;
  // A relay that can send and not mark would repeat the same rows without end.
  await client.query(update, [[], []]);
  return async (rows) => {
    const { rowCount } = await client.query(update, [rows.map(({ place }) => place), rows.map(({ id }) => id)]);
    if (rowCount === 0)
      throw new Error("rows were sent but not marked: another relay, a trigger or a policy intervened");
  };
}

/** Marks in the background. Rows that come meanwhile share the next statement, which costs less for each. */
export class MarkQueue {
  readonly #waiting: Sent[] = [];
  #marking = Promise.resolve();

  constructor(private readonly mark: Marker) {}

  async add(rows: readonly Sent[]): Promise<void> {
    if (this.#waiting.length === 0 && rows.length > 0)
      this.#marking = unawaited(this.#marking.then(() => this.mark(this.#waiting.splice(0))));
    // Without their payloads.
    for (const { place, id } of rows) this.#waiting.push({ place, id });
    if (this.#waiting.length >= MOST_UNMARKED) await this.#marking;
  }

  done(): Promise<void> {
    return this.#marking;
  }
}
