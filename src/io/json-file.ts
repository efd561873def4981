import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { InputError, messageOf } from "../model/input-error.js";
import type { Json } from "../model/json.js";
import type { SourceLocation } from "../model/location.js";
import { parseExactJson } from "../runtime/exact-json.js";

export type JsonPath = readonly (string | number)[];

/** Schemas and settings nest far less; past this, recursive code could run out of stack. */
export const MAX_JSON_DEPTH = 500;

/** A parsed JSON file that can tell where each of its values is. */
export class JsonFile {
  readonly value: Json;
  #tree: Node | undefined;
  #lineStarts: number[] | undefined;

  /** Throws `InputError` with the line of the first fault. */
  constructor(
    readonly file: string,
    readonly text: string,
    conflictFix?: string,
  ) {
    try {
      this.value = parseExactJson(text) as Json;
    } catch (cause) {
      throw this.#syntaxError(cause, conflictFix);
    }
    if (nestsDeeperThan(this.value, MAX_JSON_DEPTH)) {
      throw new InputError(`JSON nests deeper than the limit of ${MAX_JSON_DEPTH} levels.`, { file, line: 1 });
    }
  }

  /** Where the value at `path` is declared, or else the nearest value that holds it. */
  locate(path: JsonPath): SourceLocation {
    this.#tree ??= parseTree(this.text);
    for (let length = path.length; this.#tree && length > 0; length--) {
      const node = findNodeAtLocation(this.#tree, path.slice(0, length));
      if (node) return this.#at(node.parent?.type === "property" ? node.parent.offset : node.offset);
    }
    return this.#at(this.#tree?.offset ?? 0);
  }

  error(path: JsonPath, reason: string, fix?: string): InputError {
    return new InputError(reason, { ...this.locate(path), fix });
  }

  /** Throws if an object has a key twice, as a merge can leave it. The first would be dropped unseen. */
  requireDistinctKeys(): void {
    const [repeated] = repeatedKeys(this.file, this.text);
    if (repeated) throw new InputError(`the key ${JSON.stringify(repeated.key)} is given twice.`, repeated.location);
  }

  #at(offset: number): SourceLocation {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    const starts = this.#lineStarts;
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { file: this.file, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }

  #syntaxError(cause: unknown, fix: string | undefined): InputError {
    const conflict = this.text.search(/^<{7} /m);
    if (conflict >= 0)
      return new InputError("the file holds an unresolved merge conflict.", { ...this.#at(conflict), fix, cause });
    const errors: ParseError[] = [];
    try {
      parseTree(this.text, errors, { disallowComments: true });
    } catch {
      // It nests too deep for the parser that knows positions.
    }
    const [first] = errors;
    const { offset, words } = first ? faultAt(this.text, first) : { offset: 0, words: messageOf(cause) };
    return new InputError(`not valid JSON: ${words}.`, { ...this.#at(offset), cause });
  }
}

export interface RepeatedKey {
  readonly key: string;
  readonly location: SourceLocation;
}

/** Each place where an object has a key again. */
export function repeatedKeys(file: string, text: string): RepeatedKey[] {
  const objects: Set<string>[] = [];
  const repeated: RepeatedKey[] = [];
  visit(text, {
    onObjectBegin: () => void objects.push(new Set()),
    onObjectEnd: () => void objects.pop(),
    onObjectProperty: (key, _offset, _length, line, column) => {
      if (objects.at(-1)?.has(key)) repeated.push({ key, location: { file, line: line + 1, column: column + 1 } });
      objects.at(-1)?.add(key);
    },
  });
  return repeated;
}

/** A syntax error in the words of the slip that made it. */
function faultAt(text: string, { error, offset, length }: ParseError): { offset: number; words: string } {
  const code = printParseErrorCode(error);
  const token = text.slice(offset, offset + length);
  const before = text.slice(0, offset).trimEnd();
  if (text.trim() === "") return { offset: 0, words: "the file is empty" };
  if (/^[\]}]$/.test(token) && before.endsWith(","))
    return { offset: before.length - 1, words: `a comma stands before "${token}"` };
  if (code === "InvalidCommentToken") return { offset, words: "comments are not allowed" };
  if (code === "InvalidSymbol") return { offset, words: `${JSON.stringify(token.slice(0, 40))} is unexpected` };
  return { offset, words: token === "" ? "the file ends too soon" : code.replace(/\B[A-Z]/g, " $&").toLowerCase() };
}

export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  for (const inner of Object.values(value)) if (nestsDeeperThan(inner, levels - 1)) return true;
  return false;
}
