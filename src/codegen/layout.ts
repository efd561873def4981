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

// A project's code runs to millions of lines, and a string for each took a fifth of `generate`. So this works on bytes.
const buffers = { input: Buffer.allocUnsafeSlow(0), output: Buffer.allocUnsafeSlow(0) };

/** One of the buffers, with its content kept and room for `size` bytes. */
function withRoom(name: keyof typeof buffers, size: number): Buffer {
  if (buffers[name].length < size) buffers[name] = Buffer.concat([buffers[name]], size * 2);
  return buffers[name];
}

/** UTF-8 of the parts in turn: text as it is, and code indented by the brackets that open and close its lines. */
export function layOut(parts: readonly (Code | string)[]): Buffer {
  let end = 0;
  for (const part of parts) {
    const text = typeof part === "string" ? part : part.text;
    // A template or a continued string, as an upcaster may have, would change with its indentation.
    if (text === part || (text.startsWith("const ") && /`|\\\n/.test(text))) {
      end += withRoom("output", end + text.length * 3).write(text, end);
    } else {
      const input = withRoom("input", text.length * 3 + 1);
      end = indentLines(input, input.write(text), end);
    }
  }
  return Buffer.from(buffers.output.subarray(0, end));
}

export function indent(code: Code): string {
  return layOut([code]).toString();
}

/** Appends `size` bytes of `input` to the output at `start`, and gives where the output ends. */
function indentLines(input: Buffer, size: number, start: number): number {
  /** For each open bracket, the depth of its own line, and that of the statements after it. */
  const open: number[] = [];
  let depth = 0;
  let end = start;
  input[size] = NEWLINE;
  for (let at = 0; at < size; at++) {
    const first = input[at] as number;
    if (first <= SPACE) continue;
    let own = depth;
    if (closes(first)) {
      depth = open.pop() ?? 0;
      own = open.pop() ?? 0;
    } else if (isLabel(input, at)) {
      own = (open.at(-2) ?? 0) + 1;
      depth = own + 1;
    }
    const output = withRoom("output", end + 2 + own * 2 + size - at);
    if (end > start) {
      output[end++] = NEWLINE;
      for (let spaces = own * 2 + (first === STAR ? 1 : 0); spaces > 0; spaces--) output[end++] = SPACE;
    }
    for (let byte = first; byte !== NEWLINE; byte = input[++at] as number) output[end++] = byte;
    while ((output[end - 1] as number) <= SPACE) end--;
    if (first === STAR || first === SLASH || !opens(output[end - 1] as number)) continue;
    open.push(own, depth);
    depth = own + 1;
  }
  return end;
}

function isLabel(input: Buffer, at: number): boolean {
  return (
    startsWith(input, at, CASE) ||
    (startsWith(input, at, DEFAULT) &&
      DEFAULT_LABEL.test(input.toString("utf8", at, input.indexOf(NEWLINE, at)).trim()))
  );
}

function startsWith(input: Buffer, at: number, word: Buffer): boolean {
  for (let index = 0; index < word.length; index++) if (input[at + index] !== word[index]) return false;
  return true;
}
