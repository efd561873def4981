import type { RowOrigin } from "../../model/row.js";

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
