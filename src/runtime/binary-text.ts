import { input, malformedBytes } from "./binary-reader.js";

/** A slice keeps the string that it was cut from alive, so this is the most that a decoded string can hold on to. */
const WINDOW = 2048;

/** Past this length the platform's own decoder is the faster. */
const LONG_TEXT = 512;

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The text from `start` to `end`, which the caller has checked to be in order and in the payload. */
export function readUtf8(b: Buffer, start: number, end: number): string {
  if (end - start > LONG_TEXT) return readLongUtf8(b, start, end);
  const { view } = input;
  let bits = 0;
  let p = start;
  for (; p + 4 <= end; p += 4) bits |= view.getInt32(p, true);
  for (; p < end; p++) bits |= view.getUint8(p);
  if ((bits & 0x80808080) !== 0) return readLongUtf8(b, start, end);
  if (end > input.textEnd || start < input.textStart) {
    input.textStart = start;
    input.textEnd = Math.min(start + WINDOW, input.end);
    input.text = b.toString("latin1", start, input.textEnd);
  }
  return input.text.substring(start - input.textStart, end - input.textStart);
}

function readLongUtf8(b: Buffer, start: number, end: number): string {
  const text = b.toString(undefined, start, end);
  if (!text.includes("\ufffd")) return text;
  try {
    return strictUtf8.decode(b.subarray(start, end));
  } catch {
    return malformedBytes("the text is not valid UTF-8");
  }
}
