import { type Chunk, countLines, errorAt } from "./format.js";

/** How a file writes backslashes: as JSON does, or doubled by PostgreSQL's COPY. */
export type Escapes = "json" | "copy";

const CONTROLS: Readonly<Record<string, string>> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\\": "\\" };

/** The text that COPY was given, or `undefined` if COPY cannot have written this. */
export function undoCopy(line: string): string | undefined {
  let possible = true;
  const text = line.replace(/\\(.?)/g, (_, letter: string) => {
    possible &&= letter in CONTROLS;
    return CONTROLS[letter] ?? "";
  });
  return possible ? text : undefined;
}

function parses(text: string | undefined): boolean {
  try {
    return text !== undefined && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

/** What the first line that can only be read one way says. Many lines parse both ways, with different values. */
export function escapesIn(text: string): Escapes | undefined {
  for (let at = text.indexOf("\\"); at >= 0; ) {
    const end = text.indexOf("\n", at) + 1 || text.length;
    const line = text.slice(text.lastIndexOf("\n", at) + 1, end);
    const plain = parses(line);
    if (plain !== parses(undoCopy(line))) return plain ? "json" : "copy";
    if (plain && /": ?"\\{4}x[0-9a-f]*"/.test(line)) return "copy";
    at = text.indexOf("\\", end);
  }
  return undefined;
}

/** Our own rows, written by a program other than PostgreSQL, are never COPY's. */
export function couldBeCopy(line: string): boolean {
  const ours = line.includes('"eventType":"') && !/": |\+00:00"/.test(line);
  return !ours && line.includes("\\\\") && parses(line) && parses(undoCopy(line));
}

/** What the user says of a file of JSON, by a flag or by its name. */
export function statedEscapes(file: string, dump: string | undefined): Escapes | undefined {
  const stated = dump ?? (/\.copy\.\w/i.test(file) ? "copy" : /\.plain\.\w/i.test(file) ? "json" : undefined);
  return stated === "json" || stated === "copy" ? stated : undefined;
}

export const USE_COPY = "Export the table with psql: \\copy TABLE to FILE csv header";

/** Which of the two wrote a line of cells, if it shows. COPY quotes nothing, and has only a few escapes. */
function writerOf(line: string, delimiter: string): "copy" | "other" | undefined {
  // COPY puts a backslash before a delimiter within a cell.
  const cells = line
    .trimEnd()
    .replace(/\\(.)/g, (pair, next) => (next === delimiter ? "" : pair))
    .split(delimiter);
  if (cells.includes("\\N")) return "copy";
  if (cells.some((cell) => /^"[{[]+""/.test(cell) || undoCopy(cell) === undefined)) return "other";
  const escapes = escapesIn(cells.filter((cell) => /^"?[{[]/.test(cell)).join("\n"));
  return escapes === "json" ? "other" : escapes;
}

/** Whether a file's start shows COPY's own format for several columns. */
export function isCopyTable(head: string): boolean {
  return /^[^{\n][^\n]*\t/.test(head) && writerIn(head, "\t") === "copy";
}

/** What the first whole line that shows its writer says. */
export function writerIn(head: string, delimiter: string): ReturnType<typeof writerOf> {
  for (const line of head.split("\n").slice(0, -1)) {
    const writer = writerOf(line, delimiter);
    if (writer) return writer;
  }
  return undefined;
}

/**
 * COPY's text format reads as it stands up to its first backslash; from there, its NULLs would be values and its
 * backslashes doubled. Throws at a line with such a NULL or, where `mayBeCopy`, with any backslash that could be COPY's.
 */
export function refuseCopyText(
  { bytes, originAt }: Chunk,
  { delimiter = "\t", mayBeCopy }: { readonly delimiter?: string; readonly mayBeCopy?: boolean },
  dump: "csv" | "console",
): void {
  const sign = mayBeCopy ? "\\" : "\\N";
  for (let at = bytes.indexOf(sign); at >= 0; ) {
    const start = bytes.lastIndexOf(10, at) + 1;
    const end = bytes.indexOf(10, at) + 1 || bytes.length;
    const writer = writerOf(bytes.toString("latin1", start, end), delimiter);
    if (writer === "copy" || (mayBeCopy && !writer))
      throw errorAt(
        originAt(countLines(bytes, 0, start)),
        writer ? "this is COPY's text format." : "the row's backslashes could be its own, or COPY's text format's.",
        `${USE_COPY}. If \\copy did not write it, pass --dump ${dump}.`,
      );
    at = bytes.indexOf(sign, end);
  }
}
