import { readRows } from "../../src/rows/index.js";
import { parseExactJson } from "../../src/runtime/exact-json.js";
import { jsonWithin } from "../../src/runtime/payload.js";
import { project } from "../support/cli.js";

/** A payload's JSON value, or its bytes in hex. */
export function contentOf(payload) {
  const json = payload?.kind === "bytes" ? (jsonWithin(payload.bytes) ?? payload) : payload;
  if (json?.kind === "bytes") return Buffer.from(json.bytes).toString("hex");
  return json?.kind === "text" ? parseExactJson(json.text) : json?.value;
}

export const plain = (row) => ({ ...row, payload: contentOf(row.payload), line: row.origin?.line });

export async function collect(batches) {
  const all = { rows: [], unreadable: [] };
  for await (const { rows, unreadable } of batches) {
    all.rows.push(...rows.map(plain));
    all.unreadable.push(...unreadable.map(({ origin, reason }) => `${origin.line ?? origin.position}: ${reason}`));
  }
  return all;
}

export const read = (source, options) => collect(readRows(source, options));
export const readFile = (name, content, options) => read(name, { cwd: project({ [name]: content }).root, ...options });
