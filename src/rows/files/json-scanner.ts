import { isAscii } from "node:buffer";
import type { Envelope } from "../../runtime/envelope.js";
import type { Columns } from "../../runtime/envelope-columns.js";
import { isObject } from "../../runtime/envelope-values.js";
import { parseExactJson } from "../../runtime/exact-json.js";

const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;
const PLAIN_TEXT = String.raw`[ !#-\[\]-~]*`;
const LITERAL = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|null|true|false`;
const IS_PLAIN_TEXT = new RegExp(`^${PLAIN_TEXT}$`);

/** Finds where an object ends, and leaves its syntax to whoever parses it. */
function balanced(depth: number): string {
  const inner = depth === 0 ? STRING : `(?:${STRING}|${balanced(depth - 1)})`;
  return String.raw`\{[^"{}\n]*(?:${inner}[^"{}\n]*)*\}`;
}

/** UTF-8 that is searched as Latin-1, which is much quicker to make, and decoded only where it is not ASCII. */
export class ByteText {
  readonly latin1: string;
  readonly #words: DataView | undefined;

  constructor(private readonly bytes: Buffer) {
    this.latin1 = bytes.toString("latin1");
    this.#words = isAscii(bytes) ? undefined : new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  slice(start: number, end: number): string {
    const words = this.#words;
    if (words === undefined) return this.latin1.slice(start, end);
    let bits = 0;
    let at = start;
    for (; at + 4 <= end; at += 4) bits |= words.getInt32(at, true);
    for (; at < end; at++) bits |= words.getUint8(at);
    return (bits & 0x80808080) === 0 ? this.latin1.slice(start, end) : this.bytes.toString("utf8", start, end);
  }
}

/**
 * Reads lines that have the keys, the kinds of values and the spacing of one that was parsed before. It builds no
 * object for the line, and a payload that is an object stays a slice of text.
 */
export class LineScanner {
  /** Up to a payload that is an object, or else the whole line. */
  readonly #head: RegExp;
  /** From that payload's end. */
  readonly #tail: RegExp | undefined;
  readonly #split: number;
  readonly #plain: readonly boolean[];
  readonly #values: unknown[];

  constructor(
    private readonly columns: Columns,
    sample: readonly unknown[],
    spaced: boolean,
  ) {
    const space = spaced ? " " : "";
    const { payload } = columns.at;
    this.#split = isObject(sample[payload]) ? payload : sample.length;
    this.#plain = sample.map((value) => typeof value === "string" && IS_PLAIN_TEXT.test(value));
    this.#values = sample.map(() => undefined);
    const members = columns.names.map((name, index) => {
      const key = `${JSON.stringify(name).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}:${space}`;
      if (index === this.#split) return `${key}\n`;
      return key + (this.#plain[index] ? `(?:"(${PLAIN_TEXT})"|null)` : `(${LITERAL}|${STRING}|${balanced(3)}|\\[\\])`);
    });
    const [head = "", tail] = `\\{${members.join(`,${space}`)}\\}\\r?\\n`.split("\n");
    this.#head = new RegExp(head, "y");
    this.#tail = tail === undefined ? undefined : new RegExp(tail, "y");
  }

  /** Where the next line begins, or -1 if the line at `start` is not of this kind. */
  scan(text: ByteText, start: number): number {
    const { latin1 } = text;
    const tail = this.#tail;
    const split = this.#split;
    try {
      const payloadStart = this.#match(this.#head, latin1, start, 0, split);
      if (payloadStart < 0 || tail === undefined) return payloadStart;
      const payloadEnd = endOfObject(latin1, payloadStart);
      if (payloadEnd < 0) return -1;
      this.#values[split] = text.slice(payloadStart, payloadEnd);
      if (split + 1 === this.#values.length && latin1.startsWith("}\n", payloadEnd)) return payloadEnd + 2;
      return this.#match(tail, latin1, payloadEnd, split + 1, this.#values.length);
    } catch {
      // A value that is not JSON, or one too long for the expression's stack.
      return -1;
    }
  }

  /** The line that was scanned last. Throws `DecodeError`. */
  envelope(): Envelope {
    return this.columns.read(this.#values);
  }

  #match(pattern: RegExp, text: string, start: number, first: number, end: number): number {
    pattern.lastIndex = start;
    const match = pattern.exec(text);
    if (match === null) return -1;
    for (let column = first; column < end; column++) {
      const found = match[column - first + 1];
      this.#values[column] = this.#plain[column] ? found : parsed(found as string);
    }
    return pattern.lastIndex;
  }
}

const ANY_OBJECT = new RegExp(balanced(8), "y");

/**
 * Where the object at `start` ends, on its line, or -1. It hops from brace to brace. A `{` before `"` and a letter
 * cannot be inside a string. A `}` that is inside one ends the object early, where the rest of the line cannot match.
 */
function endOfObject(text: string, start: number): number {
  if (text.charCodeAt(start) !== 0x7b) return -1;
  const lineEnd = text.indexOf("\n", start);
  let depth = 0;
  let open = start;
  for (let close = text.indexOf("}", start); close >= 0 && close < lineEnd; close = text.indexOf("}", close + 1)) {
    for (; open >= 0 && open < close; open = text.indexOf("{", open + 1)) {
      const letter = text.charCodeAt(open + 2) | 0x20;
      if (open + 1 === close || (text.charCodeAt(open + 1) === 0x22 && letter >= 0x61 && letter <= 0x7a)) depth++;
      else {
        ANY_OBJECT.lastIndex = start;
        return ANY_OBJECT.test(text) ? ANY_OBJECT.lastIndex : -1;
      }
    }
    if (--depth === 0) return close + 1;
  }
  return -1;
}

function parsed(latin1: string): unknown {
  const first = latin1.charCodeAt(0);
  if (first >= 0x30 && first <= 0x39 && latin1.length < 16) return Number(latin1);
  if (first === 0x6e) return null;
  const json = /[\x80-\xff]/.test(latin1) ? Buffer.from(latin1, "latin1").toString() : latin1;
  return first === 0x22 ? JSON.parse(json) : parseExactJson(json);
}
