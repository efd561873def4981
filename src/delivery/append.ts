import type { ClientBase } from "pg";
import { InputError } from "../model/input-error.js";
import { requireKinds, text } from "../model/options.js";
import type { OutboxRow } from "../runtime/codec.js";
import { asInteger } from "../runtime/envelope-values.js";
import { DEFAULT_TABLE, queryText, quotedTable } from "./database.js";
import { describeTable, type OutboxTable } from "./table.js";

/** The row's version is not its aggregate's next. Roll back, read the aggregate again, and retry. */
export class VersionConflictError extends Error {
  override readonly name = "VersionConflictError";

  constructor(
    readonly version: bigint,
    readonly latest: bigint,
  ) {
    super(
      version > latest
        ? `version ${version} would leave a gap, since the aggregate is at version ${latest}`
        : `version ${version} of the aggregate is taken`,
    );
  }
}

const STORED = [
  "eventId",
  "eventType",
  "aggregateId",
  "aggregateVersion",
  "payload",
  "schemaVersion",
  "minReader",
  "writerLayout",
  "occurredAt",
] as const;

const tablesByClient = new WeakMap<ClientBase, Map<string, OutboxTable>>();

/**
 * Writes a row from `toRow` in the transaction that is open on `client`, and gives its aggregate version. A row with no
 * version takes the next one. Throws `VersionConflictError`.
 */
export async function append(
  client: ClientBase,
  row: OutboxRow<string, string | Uint8Array>,
  options: { readonly table?: string | undefined } = {},
): Promise<number | bigint> {
  requireKinds(options, { table: text });
  const { table: name = DEFAULT_TABLE } = options;
  if (typeof row?.eventType !== "string" || !(typeof row.payload === "string" || ArrayBuffer.isView(row.payload)))
    throw new InputError("append needs a row with an eventType and an encoded payload.", {
      fix: "Call append(client, Event.toRow(value)), once for each event.",
    });
  if ("idleCount" in client) throw notInTransaction("a pool");
  const table = await writableTable(client, name);
  const { columns } = table;
  const roles = STORED.filter((role) => columns[role]);
  const payload = payloadFor(table, row);
  // Not the schema that was found first: a pooled connection's search_path can be another tenant's by now.
  const outbox = quotedTable(name);
  const versions = `SELECT max(${columns.aggregateVersion.sql}) FROM ${outbox} WHERE ${columns.aggregateId.sql} = $1`;
  const insert = `INSERT INTO ${outbox} (${roles.map((role) => columns[role]?.sql)})
    VALUES (${roles.map((_, index) => `$${index + 1}`)})
    ON CONFLICT (${columns.aggregateId.sql}, ${columns.aggregateVersion.sql}) DO NOTHING`;
  for (let tried: bigint | undefined; ; ) {
    const [[last] = [null]] = await queryText<[string | null]>(client, versions, [row.aggregateId]);
    // Older versions of pg do not tell.
    if (client.getTransactionStatus?.() === "I") throw notInTransaction("a connection with no transaction");
    const latest = BigInt(last ?? 0);
    const version = row.aggregateVersion === undefined ? latest + 1n : BigInt(row.aggregateVersion);
    // Only a committed version, or this transaction's own, can be followed. So versions commit in order.
    if (last !== null && version !== latest + 1n) throw new VersionConflictError(version, latest);
    if (version === tried)
      throw new InputError(`${name} takes no version ${version} of the aggregate, and shows none.`, {
        fix: "See whether a row security policy hides that row, or a trigger drops this one.",
      });
    tried = version;
    const values = { ...row, payload, aggregateVersion: String(version) };
    // It waits for a rival that claimed the version and has not yet committed.
    const { rowCount } = await client.query(
      insert,
      roles.map((role) => values[role]),
    );
    if (rowCount === 1) return asInteger(values.aggregateVersion, "aggregateVersion") as number | bigint;
    if (row.aggregateVersion !== undefined) throw new VersionConflictError(version, version);
  }
}

function notInTransaction(given: string): InputError {
  return new InputError(`append was given ${given}, so the event would commit without the change that it tells of.`, {
    fix: "Pass the client on which you ran BEGIN.",
  });
}

async function writableTable(client: ClientBase, name: string): Promise<OutboxTable> {
  const tables = tablesByClient.get(client) ?? new Map<string, OutboxTable>();
  const table = tables.get(name) ?? (await describeTable(client, name));
  if (table.versionIndex !== "unique")
    throw new InputError(`nothing in ${name} stops two writers from claiming one version.`, {
      fix: `Run: CREATE UNIQUE INDEX ON ${table.sql} (aggregate_id, aggregate_version).`,
    });
  tablesByClient.set(client, tables.set(name, table));
  return table;
}

function payloadFor({ name, columns }: OutboxTable, row: OutboxRow<string, string | Uint8Array>): string | Buffer {
  const { payload, writerLayout, eventType } = row;
  if (writerLayout !== undefined && !columns.writerLayout)
    throw new InputError(`${name} has no column writer_layout, which older readers of ${eventType} need.`, {
      fix: "Add it, as text.",
    });
  if (row.minReader > 1 && !columns.schemaVersion)
    throw new InputError(`${name} has no column schema_version, so older readers of ${eventType} would misread this.`, {
      fix: "Add schema_version and min_reader, as integers.",
    });
  // As a string, bytea would take the JSON's backslashes for escapes of its own.
  if (columns.payload.type === "bytea") return Buffer.from(payload);
  if (typeof payload === "string") return payload;
  throw new InputError(`${eventType} was encoded as bytes, and ${name}.payload holds text.`, {
    fix: 'Make the column bytea or, unless the event is only binary, call toRow with encoding: "json".',
  });
}
