import { formatLocation } from "./location.js";

export interface InputErrorDetails {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** What to do about it, as a sentence. */
  readonly fix?: string;
  readonly cause?: unknown;
}

/** The command cannot run on what it was given. The CLI prints it without a stack trace and exits 2. */
export class InputError extends Error {
  override readonly name = "InputError";
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly fix: string | undefined;

  constructor(reason: string, { file, line, column, fix, cause }: InputErrorDetails = {}) {
    super(file === undefined ? reason : `${formatLocation({ file, line, column })}: ${reason}`, { cause });
    this.file = file;
    this.line = line;
    this.fix = fix;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
