import type { Envelope } from "../../runtime/envelope.js";
import type { Columns } from "../../runtime/envelope-columns.js";
import { isObject } from "../../runtime/envelope-values.js";
import { parseExactJson } from "../../runtime/exact-json.js";
import { CLOSE_BRACE, OPEN_BRACE } from "../../runtime/json-buffer.js";
import {
  asciiAt,
  byteAt,
  digitsEnd,
  Literal,
  loadedChunk,
  plainBytesEnd,
  TextCache,
  textAt,
} from "../../runtime/json-bytes.js";
import { utcDateAt } from "./utc-date.js";

const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;
const LITERAL = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false`;

/** Finds where an object ends, and leaves its syntax to whoever parses it. */
function balanced(depth: number): string {
  const inner = depth === 0 ? STRING : `(?:${STRING}|${balanced(depth - 1)})`;
  return String.raw`\{[^"{}\n]*(?:${inner}[^"{}\n]*)*\}`;
}

const ANY_OBJECT = new RegExp(balanced(8), "y");
const OTHER_VALUE = new RegExp(`${LITERAL}|${STRING}|${balanced(3)}|\\[\\]`, "y");
const NULL = new Literal(Buffer.from("null"));
const QUOTE = 0x22;

/** What a cell holds. Text and digits stay where they are until someone asks for them. */
const [IS_NULL, IS_DIGITS, IS_TEXT, IS_PARSED, IS_OBJECT] = [0, 1, 2, 3, 4];

class Cell {
  kind = IS_NULL;
  start = 0;
  end = 0;
  #parsed: unknown;

  /** `before` is all between the value before and this one. */
  constructor(readonly before: Literal) {}

  /** Takes the value at `start`, and gives its end, or -1. */
  scan(start: number): number {
    const first = byteAt(start);
    let end = start + 1;
    if (first === QUOTE) {
      end = plainBytesEnd(end);
      if (byteAt(end++) !== QUOTE) return this.#parse(start);
      this.kind = IS_TEXT;
    } else if (first > 0x30 && first <= 0x39) {
      end = digitsEnd(end);
      if (end - start > 15 || byteAt(end) === 0x2e || (byteAt(end) | 0x20) === 0x65) return this.#parse(start);
      this.kind = IS_DIGITS;
    } else if (NULL.isAt(start)) {
      end = start + NULL.length;
      this.kind = IS_NULL;
    } else return this.#parse(start);
    this.start = start;
    this.end = end;
    return end;
  }

  #parse(start: number): number {
    OTHER_VALUE.lastIndex = start;
    try {
      if (!OTHER_VALUE.test(loadedChunk.latin1)) return -1;
      const json = textAt(start, OTHER_VALUE.lastIndex);
      this.#parsed = byteAt(start) === QUOTE ? JSON.parse(json) : parseExactJson(json);
    } catch {
      // A value that is not JSON, or one too long for the expression's stack.
      return -1;
    }
    this.kind = IS_PARSED;
    return OTHER_VALUE.lastIndex;
  }

  /** It is certain to pass as a whole number, or as none. */
  get isCount(): boolean {
    return this.kind <= IS_DIGITS || (this.kind === IS_PARSED && this.#parsed === 0);
  }

  /** An object stays text. */
  get value(): unknown {
    const { kind, start, end } = this;
    if (kind === IS_TEXT) return asciiAt(start + 1, end - 1);
    if (kind === IS_OBJECT) return textAt(start, end);
    if (kind !== IS_DIGITS) return kind === IS_NULL ? null : this.#parsed;
    let number = 0;
    for (let at = start; at < end; at++) number = number * 10 + (byteAt(at) - 0x30);
    return number;
  }
}

const ABSENT = new Cell(NULL);

/**
 * Reads lines of the loaded chunk that have the keys and the spacing of one that was parsed before. It builds nothing
 * that is not asked for, and does not look inside a payload that is an object.
 */
export class LineScanner {
  /** What `glance` saw. */
  eventType: string | undefined;
  schemaVersion: number | undefined;
  date: string | undefined;
  /** The payload, if it is an object. */
  readonly payload: Cell;
  readonly #cells: readonly Cell[];
  /** The index of `payload`, or else past the last. */
  readonly #split: number;
  readonly #roles: Readonly<Record<"type" | "time" | "version" | "minReader" | "sequence", Cell>>;
  readonly #types = new TextCache(() => this.envelope().eventType);
  readonly #values: unknown[];
  readonly #isGlanceable: boolean;

  constructor(
    private readonly columns: Columns,
    sample: readonly unknown[],
    spaced: boolean,
  ) {
    const space = spaced ? " " : "";
    const { at, layout } = columns;
    const cells = columns.names.map((name, index) => {
      const before = `${index === 0 ? "{" : `,${space}`}${JSON.stringify(name)}:${space}`;
      return new Cell(new Literal(Buffer.from(before)));
    });
    const cellAt = (index: number): Cell => cells[index] ?? ABSENT;
    this.#cells = cells;
    this.#values = sample.map(() => undefined);
    this.#split = isObject(sample[at.payload]) ? at.payload : cells.length;
    this.payload = cellAt(this.#split);
    if (this.payload !== ABSENT) this.payload.kind = IS_OBJECT;
    this.#isGlanceable = this.payload !== ABSENT && (!layout?.derive || layout.derivesOnlyAbsentPayload === true);
    this.#roles = {
      type: cellAt(at.eventType),
      time: cellAt(at.occurredAt),
      version: cellAt(at.schemaVersion),
      minReader: cellAt(at.minReader),
      sequence: cellAt(at.aggregateVersion),
    };
  }

  /**
   * Where the next line begins, or -1 if the line at `start` is not of this kind. The end of `payload` is a guess until
   * it is decoded or `isPayloadWhole` says so.
   */
  scan(start: number): number {
    const { payload } = this;
    const split = this.#split;
    const headEnd = this.#scanCells(0, split, start);
    if (payload === ABSENT) return pastLineEnd(headEnd);
    if (headEnd < 0 || !payload.before.isAt(headEnd)) return -1;
    payload.start = headEnd + payload.before.length;
    if (byteAt(payload.start) !== OPEN_BRACE) return -1;
    const { latin1 } = loadedChunk;
    const lineEnd = latin1.indexOf("\n", payload.start);
    if (lineEnd < 0) return -1;
    const count = this.#cells.length;
    if (split + 1 === count) {
      payload.end = lineEnd - (byteAt(lineEnd - 1) === 13 ? 2 : 1);
      return pastLineEnd(payload.end);
    }
    for (let at = latin1.indexOf("}", payload.start); at >= 0 && at < lineEnd; at = latin1.indexOf("}", at + 1)) {
      payload.end = at + 1;
      const next = pastLineEnd(this.#scanCells(split + 1, count, at + 1));
      if (next >= 0) return next;
    }
    return -1;
  }

  #scanCells(first: number, last: number, start: number): number {
    let at = start;
    for (let index = first; index < last && at >= 0; index++) {
      const cell = this.#cells[index] as Cell;
      at = cell.before.isAt(at) ? cell.scan(at + cell.before.length) : -1;
    }
    return at;
  }

  isPayloadWhole(): boolean {
    const { payload } = this;
    return payload === ABSENT || endOfObject(loadedChunk.latin1, payload.start) === payload.end;
  }

  /** Sets the type, version and date as `envelope` would, if the payload is an object and no cell is out of the ordinary. */
  glance(): boolean {
    const { type, time, version, minReader, sequence } = this.#roles;
    if (!this.#isGlanceable) return false;
    if (!(version.isCount && minReader.isCount && sequence.isCount)) return false;
    this.date = time.kind === IS_TEXT ? utcDateAt(time.start + 1, time.end - 1) : undefined;
    if ((this.date === undefined && time.kind !== IS_NULL) || type.kind === IS_PARSED) return false;
    this.eventType = this.#types.get(type.start, type.end);
    this.schemaVersion = (version.value ?? undefined) as number | undefined;
    return true;
  }

  /** The line that was scanned last. Throws `DecodeError`. */
  envelope(): Envelope {
    const cells = this.#cells;
    for (let index = 0; index < cells.length; index++) this.#values[index] = (cells[index] as Cell).value;
    return this.columns.read(this.#values);
  }
}

/** Where the next line begins, if a record's closing brace is at `at` and ends its line; or -1. */
function pastLineEnd(at: number): number {
  if (at < 0 || byteAt(at) !== CLOSE_BRACE) return -1;
  const end = byteAt(at + 1) === 13 ? at + 2 : at + 1;
  return byteAt(end) === 10 ? end + 1 : -1;
}

/**
 * Where the object at `start` ends, on its line, or -1. It hops from brace to brace. A `{` before `"` and a letter
 * cannot be inside a string. A `}` that is inside one ends the object early, where the rest of the line cannot match.
 */
function endOfObject(text: string, start: number): number {
  const lineEnd = text.indexOf("\n", start);
  let depth = 0;
  let open = start;
  for (let close = text.indexOf("}", start); close >= 0 && close < lineEnd; close = text.indexOf("}", close + 1)) {
    for (; open >= 0 && open < close; open = text.indexOf("{", open + 1)) {
      const letter = byteAt(open + 2) | 0x20;
      if (open + 1 !== close && !(byteAt(open + 1) === QUOTE && letter >= 0x61 && letter <= 0x7a))
        return endOfAnyObject(text, start);
      depth++;
    }
    if (--depth === 0) return close + 1;
  }
  return -1;
}

function endOfAnyObject(text: string, start: number): number {
  ANY_OBJECT.lastIndex = start;
  try {
    return ANY_OBJECT.test(text) ? ANY_OBJECT.lastIndex : -1;
  } catch {
    // It is too long for the expression's stack.
    return -1;
  }
}
