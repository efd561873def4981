import type { IncomingHttpHeaders } from "node:http";
import { BoundedMap } from "../../model/remembered.js";
import { errorCodes } from "../protocol.js";
import type { Store } from "../store/store.js";
import { type Caller, LOOPBACK } from "./caller.js";
import { RegistryError } from "./errors.js";
import { tokenHash } from "./tokens.js";

const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const MAX_REMEMBERED = 1000;

function isLoopback(address: string): boolean {
  return LOOPBACK_HOST.test(address.includes(":") ? `[${address}]` : address);
}

/** A bearer token, or the password of basic authentication under any user name. */
function tokenIn(authorization: string): string {
  const [, scheme = "", value = ""] = /^(\w+) +(\S+)$/.exec(authorization) ?? [];
  if (scheme.toLowerCase() === "bearer") return value;
  return scheme.toLowerCase() === "basic" ? Buffer.from(value, "base64").toString().replace(/^.*:/s, "") : "";
}

/** Who may come in, as the store's tokens stood at one epoch. */
export class Access {
  readonly #byHeader = new BoundedMap<string, Caller>(MAX_REMEMBERED);

  private constructor(
    readonly epoch: number,
    /** By hash. */
    private readonly tokens: ReadonlyMap<string, Caller>,
    /** Set while no token is needed. */
    private readonly anonymous: Caller | undefined,
  ) {}

  /** Once a token was made, all callers need one: revoking the last does not open the door again. */
  static async of(store: Store, { host, allowOverride }: { host: string; allowOverride: boolean }): Promise<Access> {
    const { epoch } = store;
    const all = [...(await store.read.documents("token"))];
    const valid = all.filter(([, { revokedAt }]) => revokedAt === undefined);
    const open = all.length === 0 && isLoopback(host);
    return new Access(
      epoch,
      new Map(valid.map(([actor, { hash, role }]) => [hash, { actor, role }])),
      open ? { actor: LOOPBACK, role: allowOverride ? "admin" : "write" } : undefined,
    );
  }

  get admitsAnyone(): boolean {
    return this.anonymous !== undefined || this.tokens.size > 0;
  }

  callerOf({ host = "", authorization = "" }: IncomingHttpHeaders): Caller | undefined {
    // A page whose own name was made to resolve to 127.0.0.1 still sends that name.
    if (this.anonymous) return LOOPBACK_HOST.test(host) ? this.anonymous : undefined;
    const remembered = this.#byHeader.get(authorization);
    if (remembered) return remembered;
    const caller = this.tokens.get(tokenHash(tokenIn(authorization)));
    if (caller) this.#byHeader.set(authorization, caller);
    return caller;
  }

  /** Throws if the request may not come in. */
  admit(method: string, headers: IncomingHttpHeaders): Caller {
    // A browser attaches a remembered password to any page's request, so a token is no proof of intent.
    if (method !== "GET" && method !== "HEAD" && (headers.origin ?? headers["sec-fetch-site"]) !== undefined)
      throw new RegistryError(errorCodes.forbidden, "A web page may not write to the registry.");
    const caller = this.callerOf(headers);
    if (caller) return caller;
    if (!this.anonymous)
      throw new RegistryError(errorCodes.unauthenticated, "Send a valid token, as a bearer token or as the password.");
    const message = "Without tokens, the registry answers only to the host names localhost, 127.0.0.1 and [::1].";
    throw new RegistryError(errorCodes.forbidden, message);
  }
}
