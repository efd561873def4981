import type { Code } from "../emit/code.js";

// Not a property called `default`.
const DEFAULT_LABEL = /^default:(?:$| (?:return|throw|break)\b|.*\);$)/;
const NEWLINE = 0x0a;
const SPACE = 0x20;
const STAR = 0x2a;
const SLASH = 0x2f;
const CASE = Buffer.from("case ");
const DEFAULT = Buffer.from("default:");

const opens = (byte: number): boolean => byte === 0x7b || byte === 0x5b || byte === 0x28;
const closes = (byte: number): boolean => byte === 0x7d || byte === 0x5d || byte === 0x29;

/** Bytes that grow on demand, and can be read and written four at a time. */
class Scratch {
  bytes = Buffer.allocUnsafeSlow(0);
  words = new DataView(this.bytes.buffer);

  /** Keeps the content. */
  reserve(size: number): void {
    if (this.bytes.length >= size) return;
    const larger = Buffer.allocUnsafeSlow(size * 2);
    this.bytes.copy(larger);
    this.bytes = larger;
    this.words = new DataView(larger.buffer);
  }
}

// A project's code runs to a million lines, and a string for each took a fifth of `generate`. So this works on bytes.
const input = new Scratch();
const output = new Scratch();
const WORD = 4;
const SPACES = 0x20202020;
const NEWLINES = 0x0a0a0a0a;

/** UTF-8 of the parts in turn: text as it is, and code indented by the brackets that open and close its lines. */
export function layOut(parts: readonly (Code | string)[]): Buffer {
  let end = 0;
  for (const part of parts) {
    const text = typeof part === "string" ? part : part.text;
    if (part === "\n") {
      output.reserve(end + 1);
      output.bytes[end++] = NEWLINE;
    } else if (text === part || (text.startsWith("const ") && /`|\\\n/.test(text))) {
      // A template or a continued string, as an upcaster may have, would change with its indentation.
      output.reserve(end + text.length * 3);
      end += output.bytes.write(text, end);
    } else {
      input.reserve(text.length * 3 + WORD);
      end = indentLines(input.bytes.write(text), end);
    }
  }
  return Buffer.from(output.bytes.subarray(0, end));
}

export function indent(code: Code): string {
  return layOut([code]).toString();
}

/** Appends `size` bytes of the input to the output at `start`, and gives where the output ends. */
function indentLines(size: number, start: number): number {
  const { bytes, words } = input;
  /** For each open bracket, the depth of its own line, and that of the statements after it. */
  const open: number[] = [];
  let depth = 0;
  let end = start;
  bytes[size] = NEWLINE;
  for (let at = 0; at < size; at++) {
    const first = bytes[at] as number;
    if (first <= SPACE) continue;
    let own = depth;
    if (closes(first)) {
      depth = open.pop() ?? 0;
      own = open.pop() ?? 0;
    } else if ((first === CASE[0] || first === DEFAULT[0]) && isLabel(bytes, at)) {
      own = (open.at(-2) ?? 0) + 1;
      depth = own + 1;
    }
    output.reserve(end + own * 2 + size - at + 2 * WORD);
    const { bytes: written, words: writtenWords } = output;
    if (end > start) {
      written[end++] = NEWLINE;
      const margin = own * 2 + (first === STAR ? 1 : 0);
      for (let offset = 0; offset < margin; offset += WORD) writtenWords.setInt32(end + offset, SPACES);
      end += margin;
    }
    for (let taken = WORD; taken === WORD; at += taken, end += taken) {
      const word = words.getInt32(at, true);
      writtenWords.setInt32(end, word, true);
      // The lowest bit that is set in `newlines` belongs to the word's first newline.
      const differences = word ^ NEWLINES;
      const newlines = (differences - 0x01010101) & ~differences & 0x80808080;
      taken = newlines === 0 ? WORD : (31 - Math.clz32(newlines & -newlines)) >> 3;
    }
    while ((written[end - 1] as number) <= SPACE) end--;
    if (first === STAR || first === SLASH || !opens(written[end - 1] as number)) continue;
    open.push(own, depth);
    depth = own + 1;
  }
  return end;
}

function isLabel(bytes: Buffer, at: number): boolean {
  return (
    startsWith(bytes, at, CASE) ||
    (startsWith(bytes, at, DEFAULT) &&
      DEFAULT_LABEL.test(bytes.toString("utf8", at, bytes.indexOf(NEWLINE, at)).trim()))
  );
}

function startsWith(bytes: Buffer, at: number, word: Buffer): boolean {
  for (let index = 0; index < word.length; index++) if (bytes[at + index] !== word[index]) return false;
  return true;
}
