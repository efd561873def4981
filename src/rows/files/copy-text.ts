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

/** How COPY and MySQL write NULL. */
export const NULL_CELL = "\\N";

/** What a row of cells shows, if anything. COPY quotes nothing, and has only a few escapes. */
export function escapesInCells(cells: readonly string[]): Escapes | undefined {
  const values = cells.filter((cell) => cell !== NULL_CELL);
  if (values.some((cell) => /^"[{[]+""/.test(cell) || undoCopy(cell) === undefined)) return "json";
  const inJson = escapesIn(values.filter((cell) => /^"?[{[]/.test(cell)).join("\n"));
  return inJson ?? (cells.some((cell) => cell === NULL_CELL || /^\\\\x[0-9a-f]*$/.test(cell)) ? "copy" : undefined);
}

/** What the first whole line that shows anything says. */
export function escapesInTable(head: string, delimiter: string): Escapes | undefined {
  for (const line of head.split("\n").slice(0, -1)) {
    // COPY puts a backslash before a delimiter within a cell.
    const bare = line.trimEnd().replace(/\\(.)/g, (pair, next) => (next === delimiter ? "" : pair));
    const escapes = escapesInCells(bare.split(delimiter));
    if (escapes) return escapes;
  }
  return undefined;
}
