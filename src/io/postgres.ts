import type { Client } from "pg";
import { InputError } from "../model/input-error.js";
import { connectionFault, shownAddress } from "./address.js";

const CONNECT_MS = 15_000;
const TLS_FILES = ["sslrootcert", "sslcert", "sslkey"];

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** What went wrong with a database, for the user. It never holds the password. */
export function postgresError(url: string, cause: unknown): InputError {
  if (cause instanceof InputError) return cause;
  if (String(cause).includes("client password must be a string"))
    return new InputError("the server asks for a password.", {
      file: shownAddress(url),
      fix: "Put it in PGPASSWORD, in ~/.pgpass or in the address.",
      cause,
    });
  const fix = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)/.test(String((cause as { code?: unknown })?.code))
    ? "Name the server's authority with sslrootcert=FILE, or check nothing with sslmode=no-verify."
    : undefined;
  return new InputError(`${connectionFault(cause)}.`, { file: shownAddress(url), fix, cause });
}

/** The address with libpq's TLS settings as `pg` needs them. It reads none of their files from the environment. */
export function driverUrl(url: string): string {
  const [address, query] = url.split(/\?(.*)/s);
  const settings = new URLSearchParams(query);
  const mode = settings.get("sslmode") ?? (settings.has("ssl") ? undefined : process.env.PGSSLMODE);
  const usesTls = mode && mode !== "allow" && mode !== "disable";
  // The environment's mode must not weaken an address that names a certificate.
  const inherited = [TLS_FILES.some((name) => settings.has(name)) ? [] : "sslmode", TLS_FILES].flat();
  const added = [];
  for (const name of usesTls ? inherited : []) {
    const value = process.env[`PG${name.toUpperCase()}`];
    if (value && !settings.has(name)) added.push(`${name}=${encodeURIComponent(value)}`);
  }
  const whole = (added.length === 0 ? url : `${address}?${[query || [], added].flat().join("&")}`)
    // Node's own authorities are the default.
    .replace(/(?<=[?&])sslrootcert=system(?=&|$)/, usesTls ? "sslrootcert=" : "sslmode=verify-full");
  if (whole.includes("uselibpqcompat=true")) return whole;
  // `pg` takes these modes for `verify-full`, and prints a page about it unless it is told so.
  return whole.replace(/(?<=[?&]sslmode=)(?:prefer|require|verify-ca)(?=&|$)/, "verify-full");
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
  if (/^[^/]*\/\/(?:[^/]*@)?[^/@?]*,[^/@?]*(?:[/?][^@]*)?$/.test(url))
    throw new InputError("the address names several hosts.", { file: shownAddress(url), fix: "Name one." });
  // The driver would take part of such a password for the host or the database, and print it.
  if (/^[^/]*\/\/[^@]*[/#][^?]*@/.test(url) || !URL.canParse(url.replace(/@\//, "@host/")))
    throw new InputError("the address is not a valid URL.", {
      file: shownAddress(url),
      fix: "Percent-encode the password, or put it in PGPASSWORD.",
    });
  try {
    const client = new pg.Client({
      connectionString: driverUrl(url),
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
