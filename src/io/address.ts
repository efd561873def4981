import { messageOf } from "../model/input-error.js";

/** An address as it may be printed: without its user, password and query. */
export function shownAddress(url: string): string {
  const [, scheme = "", rest = ""] = /^([^:/]*:\/\/)?(.*)$/s.exec(url) ?? [];
  // A password that was not escaped can hold any character, so all before the last `@` goes.
  const at = rest.lastIndexOf("@");
  const inQuery = /\?[\w.-]+=/.test(rest.slice(0, Math.max(at, 0)));
  return inQuery ? `${scheme}…` : scheme + rest.slice(at + 1).replace(/[?#].*/s, "");
}

/** A refused connection to a host with several addresses has no message of its own. */
export function connectionFault(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, "");
}
