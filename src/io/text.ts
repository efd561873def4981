import { InputError } from "../model/input-error.js";

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** Decodes a text file: UTF-8, or UTF-16 with a byte order mark. Line ends become LF. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding =
    bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : "utf-8";
  try {
    return cleanText((encoding === "utf-8" ? UTF8 : new TextDecoder(encoding, { fatal: true })).decode(bytes));
  } catch (cause) {
    const [before = ""] = new TextDecoder(encoding).decode(bytes).split("\ufffd", 1);
    throw new InputError("the text is not valid UTF-8.", {
      file,
      line: before.split("\n").length,
      fix: "Save the file as UTF-8.",
      cause,
    });
  }
}

export function cleanText(text: string): string {
  const body = text.startsWith("\ufeff") ? text.slice(1) : text;
  return body.includes("\r") ? body.replace(/\r\n?/g, "\n") : body;
}
