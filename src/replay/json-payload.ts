import type { Json } from "../model/json.js";
import type { Payload } from "../model/row.js";
import { parseExactJson } from "../runtime/exact-json.js";
import { jsonWithin } from "../runtime/payload.js";

/** The payload as plain JSON, whatever its schema says, if it is JSON. */
export function jsonOf(given: Payload): Json | undefined {
  const payload = given.kind === "bytes" ? jsonWithin(given.bytes) : given;
  if (payload?.kind !== "text") return payload?.kind === "value" ? (payload.value as Json) : undefined;
  try {
    return parseExactJson(payload.text) as Json;
  } catch {
    return undefined;
  }
}
