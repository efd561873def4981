import { isUtf8 } from "node:buffer";
import type { RowOrigin } from "../../model/row.js";
import { EnvelopeReader } from "../../runtime/envelope.js";
import { parseExactJson } from "../../runtime/exact-json.js";
import { escapesIn, statedEscapes, undoCopy } from "./copy-text.js";
import { type ChunkReader, countLines, type Dialect, errorAt, type FileFormat, truncated } from "./format.js";
import { readJsonRecord } from "./json-record.js";

const [QUOTE, BACKSLASH, COMMA, CLOSE] = [0x22, 0x5c, 0x2c, 0x5d];

/** Where the item at `start` ends: at the next comma or closing bracket of the array itself, or -1. */
function endOfItem(bytes: Buffer, start: number): number {
  let depth = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === 0x7b || byte === 0x5b) depth++;
    else if (depth === 0 && (byte === COMMA || byte === CLOSE)) return at;
    else if (byte === 0x7d || byte === CLOSE) depth--;
  }
  return -1;
}

interface ArrayDialect extends Dialect {
  /** It is on one line, as COPY would have written it. */
  readonly mayBeCopy: boolean;
}

function refuseCopied(item: string, origin: RowOrigin): void {
  if (escapesIn(item) === "copy")
    throw errorAt(origin, "the array's backslashes were doubled by PostgreSQL's COPY.", "Export it with `psql -At`.");
}

/** One JSON array of rows, of any length. */
export const format: FileFormat<ArrayDialect> = {
  seekable: false,
  dialect(head, file, { dump }): ArrayDialect {
    const text = head.toString("latin1").trim();
    const isPossible = !text.includes("\n") && undoCopy(text.replace(/\\+$/, "")) !== undefined;
    return { skip: head.indexOf("[") + 1, mayBeCopy: isPossible && statedEscapes(file, dump) !== "json" };
  },
  nextRecord(bytes, from): number {
    for (let end = endOfItem(bytes, 0); bytes[end] === COMMA; end = endOfItem(bytes, end + 1))
      if (end + 1 >= from) return end + 1;
    return -1;
  },
  reader({ mayBeCopy }, options): ChunkReader {
    const envelopes = new EnvelopeReader(options);
    return ({ bytes, last, originAt }, batch) => {
      let line = 0;
      for (let start = 0; last || start < bytes.length; ) {
        const end = endOfItem(bytes, start);
        const item = bytes.subarray(start, end < 0 ? bytes.length : end);
        const latin1 = !isUtf8(item);
        const text = item.toString(latin1 ? "latin1" : "utf8");
        const indent = text.search(/\S/);
        const origin = originAt(line + countLines(text, 0, indent));
        if (mayBeCopy) refuseCopied(text, origin);
        if (end < 0) throw truncated(origin);
        try {
          if (indent >= 0) batch.add(readJsonRecord(parseExactJson(text), envelopes, latin1), origin);
        } catch (error) {
          if (error instanceof SyntaxError) batch.unreadable.push({ origin, reason: "the row is not valid JSON" });
          else batch.refuse(error, origin);
        }
        line += countLines(text);
        start = end + 1;
        if (bytes[end] !== CLOSE) continue;
        if (bytes.toString("latin1", start).trim() !== "")
          throw errorAt(originAt(line), "text follows the array of rows.");
        break;
      }
      return line;
    };
  },
};
