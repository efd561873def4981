import type { Session } from "./session.js";
import { quotedName, type Table } from "./table.js";

type Column = Table["columns"][number];

/** A column with no zone that the server's clock fills in holds the database's local time. Any other is in UTC. */
export async function zoneOf(session: Session, table: Table, { name, type }: Column): Promise<string | undefined> {
  if (type !== "timestamp") return undefined;
  const [[zone] = []] = await session.query(
    `SELECT (SELECT reset_val FROM pg_settings WHERE name = 'TimeZone')
      FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
      WHERE attrelid = $1::regclass AND attname = $2
        AND pg_get_expr(adbin, adrelid) ~* '^(now|(current_|clock_|statement_|transaction_|local)timestamp)'`,
    [quotedName(table), name],
  );
  return zone ?? undefined;
}

/** `since`, or what the column held at that moment if that is earlier, so that no later row is passed over. */
export async function earliestReading(session: Session, table: Table, time: Column, since: string): Promise<string> {
  const zone = await zoneOf(session, table, time);
  if (zone === undefined) return since;
  const [[seconds] = []] = await session.query(
    "SELECT extract(epoch FROM least($1::timestamptz, $1::timestamptz AT TIME ZONE $2 AT TIME ZONE 'UTC'))",
    [since, zone],
  );
  return new Date(Math.round(Number(seconds) * 1000)).toISOString();
}
