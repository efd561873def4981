import type { Client } from "pg";
import { InputError } from "../model/input-error.js";
import { connectionFault, shownAddress } from "./address.js";

const CONNECT_MS = 15_000;

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** What went wrong with a database, for the user. It never holds the password. */
export function postgresError(url: string, cause: unknown): InputError {
  if (cause instanceof InputError) return cause;
  const fix = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)/.test(String((cause as { code?: unknown })?.code))
    ? "Name the server's authority with sslrootcert=FILE, or check nothing with sslmode=no-verify."
    : undefined;
  return new InputError(`${connectionFault(cause)}.`, { file: shownAddress(url), fix, cause });
}

/** `pg` takes these modes for `verify-full`, and prints a page about it unless it is told so. */
function withStrictTls(url: string): string {
  if (url.includes("uselibpqcompat=true")) return url;
  return url.replace(/(?<=[?&]sslmode=)(?:prefer|require|verify-ca)(?=&|$)/, "verify-full");
}

/** Node 20 has no `navigator`, and `pg` would then load all of `fetch` to see whether it runs on Cloudflare. */
export async function loadDriver(): Promise<typeof import("pg").default> {
  const isLent = !("navigator" in globalThis) && Reflect.set(globalThis, "navigator", { userAgent: "Node.js" });
  try {
    return (await import("pg")).default;
  } finally {
    if (isLent) Reflect.deleteProperty(globalThis, "navigator");
  }
}

/** The URL is libpq's, and the `PG*` variables fill in what it leaves out. Throws `InputError`. */
export async function connectPostgres(url: string): Promise<Client> {
  const pg = await loadDriver();
  // The driver would take part of such a password for the host or the database, and print it.
  if (/^[^/]*\/\/[^@]*[/#][^?]*@/.test(url) || !URL.canParse(url.replace(/@\//, "@host/")))
    throw new InputError("the address is not a valid URL.", {
      file: shownAddress(url),
      fix: "Percent-encode the password, or put it in PGPASSWORD.",
    });
  try {
    const client = new pg.Client({
      connectionString: withStrictTls(url),
      fallback_application_name: "outbox-schema",
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
    });
    // A dropped connection also fails the current or the next query, which is where it is reported.
    client.on("error", () => {});
    await client.connect().catch(async (error: unknown) => {
      await client.end();
      throw error;
    });
    return client;
  } catch (cause) {
    throw postgresError(url, cause);
  }
}
