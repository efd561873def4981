import type { Row } from "../model/row.js";
import type { CaptureNote } from "./captured-file.js";

/** A fixture row or a sample, once it has been judged. */
export interface Replayed {
  readonly row: Row;
  /** As today's type; `undefined` if it did not decode. */
  readonly value: unknown;
  readonly note?: CaptureNote | undefined;
}
