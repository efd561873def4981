import { fullFormats } from "ajv-formats/dist/formats.js";
import { uriFormat } from "../../../runtime/json-formats.js";
import type { Expression } from "./automata.js";

const LEAP_YEAR = String.raw`(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)`;
const DATE = String.raw`(?:\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)|${LEAP_YEAR}-02-29)`;
const ZONE = String.raw`(?:z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)`;
const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d`;
const BASE64 = String.raw`(?:[a-z\d+/]{4})*(?:[a-z\d+/]{2}==|[a-z\d+/]{3}=)?`;
const LINE_END = String.raw`[\n\r\u2028\u2029]`;

/**
 * An expression that matches all strings of a format, or only such strings. The two differ where no expression is
 * exact: a leap second is valid only in the last minute of a UTC day, and `regex` is no regular language.
 */
export function formatExpression(format: string, covers: "all" | "some"): Expression {
  const clock =
    covers === "all"
      ? String.raw`(?:${CLOCK}|[0-4]\d:\d\d:(?:[0-5]\d|60))(?:\.\d+)?`
      : String.raw`${CLOCK}(?:\.\d{1,9})?`;
  const written: Record<string, string> = {
    date: DATE,
    time: clock + ZONE,
    "iso-time": `${clock}${ZONE}?`,
    "date-time": String.raw`${DATE}[t\s]${clock}${ZONE}`,
    "iso-date-time": String.raw`${DATE}[t\s]${clock}${ZONE}?`,
    byte: `(?:[^]*${LINE_END})?${BASE64}(?:${LINE_END}[^]*)?`,
    regex: covers === "all" ? "[^]*" : String.raw`[\w ,:;=@/.^$|-]*`,
  };
  const source = written[format];
  if (source !== undefined) return { source: `^${source}$`, flags: "i" };
  return (format === "uri" ? uriFormat : fullFormats[format as "uuid"]) as RegExp;
}

const wider: Record<string, string> = { time: "iso-time", "date-time": "iso-date-time", uri: "uri-reference" };

/** The formats that every string of this one has, itself included. */
export function impliedFormats(format: string): string[] {
  return [format, wider[format] ?? format];
}
