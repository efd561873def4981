import { closeSync, openSync, readSync } from "node:fs";
import type { RowOrigin } from "../../model/row.js";
import { countLines } from "./format.js";

/** A part in the middle of a file learns its line numbers only when one is asked for. */
export class LazyOrigin implements RowOrigin {
  constructor(
    readonly source: string,
    private readonly linesBefore: () => number,
    private readonly lineInPart: number,
  ) {}

  get line(): number {
    return this.linesBefore() + this.lineInPart;
  }

  toJSON(): RowOrigin {
    return { source: this.source, line: this.line };
  }
}

/** The line counts that this thread knows, by file and byte offset. */
const counted = new Map<string, Map<number, number>>();

/** `identity` changes when the file does. */
export function lineCounts(identity: string): Map<number, number> {
  const known = counted.get(identity) ?? new Map([[0, 0]]);
  counted.set(identity, known);
  return known;
}

export function linesBefore(path: string, offset: number, known: Map<number, number>): number {
  let lines = known.get(offset);
  if (lines !== undefined) return lines;
  let at = Math.max(...[...known.keys()].filter((start) => start < offset));
  lines = known.get(at) ?? 0;
  const buffer = Buffer.allocUnsafe(2 ** 20);
  const file = openSync(path, "r");
  try {
    for (let read = 1; at < offset && read > 0; at += read) {
      read = readSync(file, buffer, 0, Math.min(buffer.length, offset - at), at);
      lines += countLines(buffer.subarray(0, read));
    }
  } finally {
    closeSync(file);
  }
  known.set(offset, lines);
  return lines;
}
