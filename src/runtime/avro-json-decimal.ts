// A decimal in JSON is its digits, or in the specification's encoding its bytes, which can spell digits too: "1" is
// also the bytes of 0.49. Only the rest of the payload can tell which was meant.
import { avroDecimalExact, avroDecimalText } from "./avro-decimal.js";
import { avroJsonBytes, avroJsonDecimal } from "./avro-json.js";
import { avroReject } from "./avro-read.js";

/** What the payload that is being decoded has shown of its encoding. */
export const avroSigns = {
  /** A decimal that can only be bytes. */
  bytes: false,
  /** A union's value that names its branch where plain JSON would not. */
  named: false,
  /** A union's bare value, or a decimal that is no bytes. */
  plain: false,
};

/** A fast path reads only a `part`. The general one goes through `all`, and then `again` if it had doubts. */
let reading: "part" | "all" | "again" = "part";
const met = { usualText: false, otherText: false };

export function avroWithDecimals<Value>(decode: (json: unknown) => Value, json: unknown): Value {
  avroSigns.bytes = avroSigns.named = avroSigns.plain = met.usualText = met.otherText = false;
  try {
    reading = "all";
    const value = decode(json);
    reading = "again";
    return met.otherText || (met.usualText && (avroSigns.bytes || avroSigns.named)) ? decode(json) : value;
  } finally {
    reading = "part";
  }
}

export function avroIsPrintable(json: unknown): boolean {
  return typeof json !== "string" || !/[^ -~]/.test(json);
}

/** `avroJsonDecimal`, within `avroWithDecimals` or on a fast path. */
export function avroPayloadDecimal(json: unknown, precision: number, scale: number, size?: number): string | undefined {
  if (typeof json !== "string") {
    avroSigns.plain = true;
    return avroJsonDecimal(json, precision, scale);
  }
  const asText = avroDecimalExact(json, precision, scale);
  // Encoders write it so, or drop trailing zeros. Bytes hardly ever spell digits around a point.
  const isUsual = asText === json || (asText !== undefined && json.includes("."));
  if (isUsual && reading !== "again") {
    met.usualText = true;
    avroSigns.plain ||= scale > 0;
    return asText;
  }
  if (reading === "part") avroReject("type", "only the whole payload can tell");
  const bytes = json === "" ? undefined : avroJsonBytes(json, size);
  const asBytes = bytes && avroDecimalText(bytes, 0, bytes.length, precision, scale);
  if (asBytes === undefined || !avroIsPrintable(json)) {
    avroSigns[asBytes === undefined ? "plain" : "bytes"] = true;
    return asBytes ?? asText;
  }
  met.otherText = true;
  if (reading === "all") return asBytes;
  // Some tools name branches, and yet write a decimal's digits.
  const isEncoded = avroSigns.bytes || (avroSigns.named && !(isUsual && scale > 0));
  if (!isEncoded && (isUsual || avroSigns.plain)) return asText;
  if (isEncoded && !avroSigns.plain && (avroSigns.bytes || !isUsual)) return asBytes;
  const usual = scale > 0 ? `digits with ${scale} after the point` : "a bare number";
  return avroReject(
    "type",
    `expected a decimal as ${usual}: this text could be its bytes in Avro's JSON encoding, and the rest of the payload does not tell`,
  );
}
