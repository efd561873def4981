import { lstatSync, readFileSync } from "node:fs";
import { posix, resolve } from "node:path";
import { packageFile } from "../io/package.js";
import { writeTogether } from "../io/write.js";
import { InputError } from "../model/input-error.js";

export type NewFile = readonly [path: string, content: string];

export function isTaken(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Such as a file where a folder should be, which the write reports.
    return false;
  }
}

/** Writes all the files, or none if any is there already. */
export function createFiles(root: string, files: readonly NewFile[]): void {
  const [taken] = files.find(([path]) => isTaken(resolve(root, path))) ?? [];
  if (taken !== undefined)
    throw new InputError("this file exists, and `init` overwrites nothing.", {
      file: taken,
      fix: "Move it away, and run this again.",
    });
  writeTogether(files.map(([path, content]) => [resolve(root, path), content]));
}

const ANNOTATIONS = "outbox/v1/annotations.proto";

/** Copies the Protobuf options below a folder that imports start at, and gives the copy's path. */
export function copyAnnotations(root: string, folder: string): string {
  const path = posix.join(folder, ANNOTATIONS);
  createFiles(root, [[path, readFileSync(packageFile(`assets/proto/${ANNOTATIONS}`), "utf8")]]);
  return path;
}
