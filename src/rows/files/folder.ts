import { readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";

const ROWS = /\.(?:jsonl|ndjson|json|csv|tsv)(?:\.gz)?$/i;

export function displayPath(path: string, from: string): string {
  return relative(from, path).replaceAll("\\", "/");
}

/** The files of rows in a folder and below it, sorted and relative to `from`. Sketches and hidden files are not rows. */
export function rowFilesIn(folder: string, from: string): string[] {
  return (readdirSync(folder, { recursive: true }) as string[])
    .filter((name) => ROWS.test(name) && !/\.profile\.json$|(?:^|[\\/])(?:\.|~\$)/.test(name))
    .map((name) => join(folder, name))
    .filter((path) => !statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .map((path) => displayPath(path, from))
    .sort();
}
