import { existsSync, statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { readSettings } from "../history/project.js";
import { schemaFiles } from "../history/schemas.js";
import { WorkingTree } from "../history/tree.js";
import type { Contract } from "../model/contract.js";
import { InputError } from "../model/input-error.js";
import { isInside } from "../model/paths.js";
import { contractsIn } from "./diff.js";

/** The events of a schema file on disk. It may refer to files in the current folder or, if it lies outside, in its own. */
export async function contractsOfFile(path: string, name: string | undefined): Promise<Contract[]> {
  if (!existsSync(path) || !statSync(path).isFile()) throw new InputError("there is no such file.", { file: path });
  const here = new WorkingTree(".");
  const inner = here.target(relative(".", path));
  const tree = inner === undefined ? new WorkingTree(dirname(path)) : here;
  const root = inner ?? basename(path);
  const settings = readSettings(tree);

  // Imports are relative to some folder above the file: the nearest that lets it load is taken.
  const own = root
    .split("/")
    .map((_, depth, parts) => parts.slice(0, depth).join("/"))
    .reverse();
  const choices = [
    ...(settings.schemas.some((folder) => isInside(folder, root)) ? [settings.schemas] : []),
    ...own.map((folder) => [folder]),
  ];
  let failure: unknown;
  for (const schemas of choices) {
    const files = schemaFiles(tree, { ...settings, schemas });
    try {
      return await contractsIn(files, { root, name });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      failure ??= error;
    }
  }
  throw failure;
}
