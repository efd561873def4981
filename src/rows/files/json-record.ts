import type { Envelope, EnvelopeReader } from "../../runtime/envelope.js";
import { isObject } from "../../runtime/envelope-values.js";
import { DecodeError } from "../../runtime/errors.js";
import { NOT_UTF8 } from "./format.js";

const DUMP_KEY = /^(?:topic|partition|offset|tstype|ts|timestamp|broker|headers|key|payload|value|\w+_schema_id)$/;

/** Whether it has the keys of a record as `kcat -J` or `rpk topic consume` prints it. */
export function mayBeKafkaDump(record: Readonly<Record<string, unknown>>): boolean {
  return "topic" in record && Object.keys(record).every((key) => DUMP_KEY.test(key));
}

function isKafkaDump(record: Readonly<Record<string, unknown>>): boolean {
  const { topic, partition, offset, payload, value } = record;
  if (typeof topic !== "string" || typeof partition !== "number" || offset === undefined) return false;
  return mayBeKafkaDump(record) && !Array.isArray(payload ?? value);
}

/** One parsed record of a dump. With `latin1`, each character of its strings stands for a byte. Throws `DecodeError`. */
export function readJsonRecord(record: unknown, reader: EnvelopeReader, latin1 = false): Envelope | undefined {
  // The console consumer's tombstone.
  if (record === null) return reader.message({ value: null });
  if (!isObject(record)) throw new DecodeError("malformed", "", "a row must be a JSON object");
  if (!isKafkaDump(record)) {
    if (latin1) throw new DecodeError("malformed", "", NOT_UTF8);
    return reader.row(record);
  }
  const bytesOf = (text: unknown): Uint8Array | null =>
    typeof text === "string" ? Buffer.from(text, latin1 ? "latin1" : "utf8") : null;
  const value = record.payload ?? record.value;
  if (typeof record.value === "string" && record.value.includes("\ufffd") && !record.value.startsWith("{"))
    throw new DecodeError("malformed", "", "rpk lost bytes of a binary value; dump it with -f '%v{base64}\\n'");
  return reader.message({
    topic: record.topic as string,
    partition: record.partition as number,
    offset: String(record.offset),
    timestamp: Number(record.ts ?? record.timestamp),
    key: bytesOf(record.key),
    value: isObject(value) ? (value as never) : bytesOf(value),
    headers: Object.fromEntries(headerPairs(record.headers).map(([name, text]) => [name, bytesOf(text)])),
  });
}

/** kcat lists names and values in turn; rpk lists `{ key, value }`. */
function headerPairs(headers: unknown): [string, unknown][] {
  if (!Array.isArray(headers)) return isObject(headers) ? Object.entries(headers) : [];
  return headers.flatMap((item: unknown, index): [string, unknown][] => {
    if (isObject(item)) return [[String(item.key), item.value]];
    return index % 2 === 0 ? [[String(item), headers[index + 1]]] : [];
  });
}
