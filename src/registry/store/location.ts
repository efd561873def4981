import { shownAddress } from "../../io/address.js";
import { InputError } from "../../model/input-error.js";

const URL_START = /^\w[\w+]+:\/\//;
/** JDBC's, libpq's and .NET's forms, and a URL that lost its scheme. As a file's name, each would spread its password. */
const CONNECTION_STRING =
  /:\/\/|^postgres(?:ql)?:|(?:^|[\s;?&])(?:host|server|dbname|password|pwd)\s*=|^[^/\\]{2,}:.*@/i;

/** Whether `--db` names a PostgreSQL server, and not a SQLite file. Throws `InputError` if it is neither. */
export function isPostgres(location: string): boolean {
  if (/^postgres(ql)?:\/\//.test(location)) return true;
  if (!CONNECTION_STRING.test(location)) return false;
  throw new InputError("the database is a SQLite file or a postgres:// URL.", {
    file: URL_START.test(location) ? shownAddress(location) : undefined,
    fix: "Write a connection as postgres://user@host:5432/database.",
  });
}
