import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Project } from "../model/settings.js";
import { rowFilesIn } from "./files/folder.js";

/** The project's files of rows, sorted and relative to its root. */
export function fixtureFiles({ root, settings }: Project): string[] {
  const folder = resolve(root, settings.fixtures);
  return existsSync(folder) ? rowFilesIn(folder, root) : [];
}
