import type { Client } from "pg";
import { configure } from "../database.js";
import { exactRows, type OutboxTable } from "../table.js";

/** Marks rows as published. A row that was changed since it was read stays unpublished, and is sent as it now is. */
export type Marker = (rows: readonly { readonly place: string; readonly id: string }[]) => Promise<void>;

export async function openMarker(client: Client, { sql, columns }: OutboxTable): Promise<Marker> {
  // The planner would rather scan a table than fetch a thousand places. A mark that a crash undoes costs a duplicate.
  await configure(client, { enable_seqscan: "off", jit: "off", synchronous_commit: "off" });
  const update = `UPDATE ${sql} SET ${columns.published.sql} = now() WHERE ${exactRows(columns.id.sql)}`;
  // A relay that can send and not mark would repeat the same rows without end.
  await client.query(update, [[], []]);
  return async (rows) => {
    if (rows.length === 0) return;
    const { rowCount } = await client.query(update, [rows.map(({ place }) => place), rows.map(({ id }) => id)]);
    if (rowCount === 0)
      throw new Error("rows were sent but not marked: another relay, a trigger or a policy intervened");
  };
}
