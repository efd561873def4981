import type { Envelope } from "../../runtime/envelope.js";
import type { Columns } from "../../runtime/envelope-columns.js";
import { parseExactJson } from "../../runtime/exact-json.js";

const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;
const PLAIN_STRING = String.raw`"([^"\\\x00-\x1f]*)"`;
const LITERAL = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|null|true|false`;
const MAX_NESTING = 8;

/** Finds where an object ends, and leaves its syntax to whoever parses it. */
function balanced(depth: number): string {
  const inner = depth === 0 ? STRING : `(?:${STRING}|${balanced(depth - 1)})`;
  return String.raw`\{[^"{}\n]*(?:${inner}[^"{}\n]*)*\}`;
}

/**
 * Reads lines that have the keys and the spacing of one that was parsed before, with one regular expression. It builds
 * no object for the line, and the payload stays a slice of text.
 */
export class LineScanner {
  readonly #pattern: RegExp;
  readonly #values: unknown[];

  constructor(
    readonly columns: Columns,
    spaced: boolean,
  ) {
    const space = spaced ? " " : "";
    const members = columns.names.map((name) => {
      const key = JSON.stringify(name).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      return `${key}:${space}(?:${PLAIN_STRING}|(${LITERAL}|${balanced(MAX_NESTING)}|${STRING}|\\[\\]))`;
    });
    this.#pattern = new RegExp(`\\{${members.join(`,${space}`)}\\}\\r?\\n`, "y");
    this.#values = columns.names.map(() => undefined);
  }

  /** Where the next line begins, or -1 if the line at `start` is not of this kind. */
  scan(text: string, start: number): number {
    const pattern = this.#pattern;
    const values = this.#values;
    const payload = this.columns.at.payload;
    pattern.lastIndex = start;
    try {
      const match = pattern.exec(text);
      if (match === null) return -1;
      for (let index = 0; index < values.length; index++) {
        const json = match[2 * index + 2];
        values[index] = json === undefined ? match[2 * index + 1] : parsed(json, index === payload);
      }
      return pattern.lastIndex;
    } catch {
      // A value that is not JSON, or one too long for the expression's stack.
      return -1;
    }
  }

  /** The line that was scanned last. Throws `DecodeError`. */
  envelope(): Envelope {
    return this.columns.read(this.#values);
  }
}

function parsed(json: string, isPayload: boolean): unknown {
  const first = json.charCodeAt(0);
  if (first === 0x7b && isPayload) return json;
  if (first >= 0x30 && first <= 0x39 && json.length < 16) return Number(json);
  if (first === 0x6e) return null;
  return first === 0x22 ? JSON.parse(json) : parseExactJson(json);
}
