import { shownAddress } from "../../io/address.js";
import { InputError } from "../../model/input-error.js";
import { percentDecoded } from "../../model/words.js";

/** Where a registry is, apart from how to get in. */
export interface Address {
  /** With no credentials and no trailing slash: safe to print and to store. */
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** Each spelling in which a server might echo the credentials. */
  readonly secrets: readonly string[];
}

export const AUTHENTICATION =
  "Set OUTBOX_REGISTRY_TOKEN, or OUTBOX_REGISTRY_USER and OUTBOX_REGISTRY_PASSWORD, or put user:password@ in the URL.";

/** Confluent Cloud wants the last two beside an OAuth token. */
const BEARER_HEADERS = {
  TOKEN: "authorization",
  CLUSTER: "target-sr-cluster",
  IDENTITY_POOL: "confluent-identity-pool-id",
};

/** Credentials in the URL come before those in the environment. */
export function addressOf(given: string, env: NodeJS.ProcessEnv): Address {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  // A `/`, `?` or `#` in a password that was not escaped makes the user look like the host, and the rest like a path.
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash || url.pathname.includes("@")) {
    throw new InputError(`${shownAddress(given)} is not a registry's address.`, {
      fix: "Write it as https://host:port/path, with no query. Percent-encode any user and password in it.",
    });
  }
  const bare = url.origin + url.pathname.replace(/\/+$/, "");
  if (url.username || url.password) return basic(bare, percentDecoded(url.username), percentDecoded(url.password));
  // A secret that was read from a file often ends in a line break.
  const [token, user, password] = ["TOKEN", "USER", "PASSWORD"].map((name) => env[`OUTBOX_REGISTRY_${name}`]?.trim());
  if (token && (user || password))
    throw new InputError("OUTBOX_REGISTRY_TOKEN is set, and so is OUTBOX_REGISTRY_USER or _PASSWORD.", {
      fix: "Keep one of the two.",
    });
  if (user || password) return basic(bare, user ?? "", password ?? "");
  if (!token) return { url: bare, headers: {}, secrets: [] };
  const headers: Record<string, string> = {};
  for (const [name, header] of Object.entries(BEARER_HEADERS)) {
    const value = env[`OUTBOX_REGISTRY_${name}`]?.trim();
    if (/[^!-~]/.test(value ?? ""))
      throw new InputError(`OUTBOX_REGISTRY_${name} holds a character that cannot be sent.`);
    if (value) headers[header] = name === "TOKEN" ? `Bearer ${value}` : value;
  }
  return { url: bare, headers, secrets: [token] };
}

function basic(url: string, user: string, password: string): Address {
  const encoded = Buffer.from(`${user}:${password}`).toString("base64");
  return { url, headers: { authorization: `Basic ${encoded}` }, secrets: [encoded, password || user] };
}
