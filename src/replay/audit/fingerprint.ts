import { hash } from "node:crypto";
import type { Row } from "../../model/row.js";
import { MAX_DEPTH } from "../../runtime/errors.js";
import { parseExactJson } from "../../runtime/exact-json.js";
import { jsonWithin } from "../../runtime/payload.js";

function mix(state: number, word: number): number {
  const product = Math.imul(state ^ word, 0x9e3779b1);
  return Math.imul(product ^ (product >>> 15), 0x85ebca6b) ^ (product >>> 13);
}

export function hashText(text: string, seed: number): number {
  let state = seed ^ 0x811c9dc5;
  for (let at = 0; at < text.length; at++) state = Math.imul(state ^ text.charCodeAt(at), 0x01000193);
  return mix(state, text.length);
}

/** The same for equal JSON values, in whatever order their keys are. */
function hashValue(value: unknown, depth: number): number {
  if (typeof value === "string") return hashText(value, 1);
  if (typeof value === "number" && (value | 0) === value) return mix(2, value);
  if (typeof value !== "object" || value === null) return hashText(String(value), 3);
  if (depth > MAX_DEPTH) return 4;
  let state = 5;
  if (Array.isArray(value)) for (const item of value) state = mix(state + 1, hashValue(item, depth + 1));
  else for (const key in value) state = (state + hashText(key, hashValue(value[key as never], depth + 1))) | 0;
  return mix(state, Array.isArray(value) ? 6 : 7);
}

function contentOf({ payload }: Row): unknown {
  const json = payload?.kind === "bytes" ? (jsonWithin(payload.bytes) ?? payload) : payload;
  if (json?.kind === "bytes") return hash("sha1", json.bytes, "base64");
  if (json?.kind !== "text") return json?.value;
  try {
    return parseExactJson(json.text);
  } catch {
    return json.text;
  }
}

/** Tells a redelivery from another event. It is only compared between rows with one id or version, so 32 bits do. */
export function fingerprint(row: Row): number {
  return hashValue([row.eventType, row.aggregateId, row.aggregateVersion, contentOf(row)], 0);
}
