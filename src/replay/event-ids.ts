import { unescape as unescaped } from "node:querystring";
import { formatJson } from "../model/json.js";
import type { Row } from "../model/row.js";

const GENERATED = /^(?:[a-z]?\d+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;

/** An event id is shown unless it was built from the aggregate id, an address, or a value in the payload. */
export function shownEventId({
  eventId,
  kafka,
  payload,
  aggregateId = kafka?.key ?? "",
}: Pick<Row, "eventId" | "aggregateId" | "kafka" | "payload">): string | undefined {
  return eventId === undefined ||
    /@|%(?:25)?40/.test(eventId) ||
    isBuiltFrom(eventId, aggregateId) ||
    quotesPayload(eventId, payload)
    ? undefined
    : eventId;
}

/** As `Cust:7708:1` and `7708-1` are from `cust-7708`, `lot-48-3` from `48`, or `scan-0146000125` from `JD0146000125`. */
export function isBuiltFrom(id: string, text: string): boolean {
  const mailbox = /^([^@]{4,})@/.exec(text)?.[1];
  if (mailbox && isBuiltFrom(id, mailbox)) return true;
  const [own, words] = [wordsOf(unescaped(id)), wordsOf(text)];
  const serial = words.findLast((word) => word.length > 3 && /\d/.test(word));
  const spelt = words.join("");
  const unpadded = (word: string): string => word.replace(/^0+(?=\d{4})/, "");
  return (
    (text.length > 3 && id.includes(text)) ||
    (spelt.length > 3
      ? own.join("").includes(spelt)
      : spelt.length > 1 && ` ${own.join(" ")} `.includes(` ${words.join(" ")} `)) ||
    (serial !== undefined && own.map(unpadded).includes(unpadded(serial))) ||
    (text.match(/\d{7,}/g)?.some((digits) => id.includes(digits.replace(/^0+(?=\d{7})/, ""))) ?? false)
  );
}

function wordsOf(id: string): string[] {
  return id.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** It goes by the payload's text, so that it needs no schema and holds for a row that does not decode. */
export function quotesPayload(id: string, payload: Row["payload"]): boolean {
  const words = payload && !GENERATED.test(id) ? wordsOf(unescaped(id)).filter((word) => word.length > 4) : [];
  if (!payload || words.length === 0) return false;
  const text =
    payload.kind === "bytes"
      ? Buffer.from(payload.bytes).toString()
      : payload.kind === "text"
        ? payload.text
        : formatJson(payload.value);
  const values = text.replace(/"\w+"\s*:/g, "").toLowerCase();
  return words.some((word) => values.includes(word));
}
