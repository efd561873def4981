import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";

const ROWS = /\.(?:jsonl|ndjson|json|csv|tsv)(?:\.gz)?$/i;

export function displayPath(path: string, from: string): string {
  return relative(from, path).replaceAll("\\", "/");
}

/** The files of rows in a folder and below it, sorted and relative to `from`. Sketches and hidden files are not rows. */
export function rowFilesIn(folder: string, from: string): string[] {
  const prefix = displayPath(folder, from);
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !/\.profile\.json$|^(?:\.|~\$)/.test(name))
    .flatMap((entry) => {
      const target = entry.isSymbolicLink() ? statSync(join(folder, entry.name), { throwIfNoEntry: false }) : entry;
      if (target?.isDirectory()) return rowFilesIn(join(folder, entry.name), from);
      return ROWS.test(entry.name) ? `${prefix && `${prefix}/`}${entry.name}` : [];
    })
    .sort();
}
