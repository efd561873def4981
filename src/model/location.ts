/** A place in a user's file. `file` is relative to the project, with forward slashes; lines start at 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
  readonly column?: number;
}

/** Positions are worked out only for what gets reported. A released version has none. */
export type Locate = () => SourceLocation | undefined;

export function formatLocation({ file, line, column }: { file: string; line?: number; column?: number }): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}
