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

/** COPY's own format for several columns. Read as CSV with tabs, its NULLs would be values and its backslashes doubled. */
export function isCopyTable(head: string): boolean {
  if (!/^[^{\n][^\n]*\t/.test(head)) return false;
  const jsonCells = head.match(/(?<=[\t\n])\{[^\t\n]*\}(?=[\t\r\n])/g) ?? [];
  return /\t\\N[\t\r\n]|^\\N\t/m.test(head) || escapesIn(jsonCells.join("\n")) === "copy";
}
